// Options that several verbs share.
#pragma once

#include "cwsearch/host.hpp"
#include "formats/options/options.hpp"
#include "run/settings.hpp"

namespace cwsearch {

/// Back end, devices, threads and memory.
OptionGroup device_options();
RunSettings read_device_options(const Options& options);
double read_device_timeout(const Options& options);

/// Checkpoints, the dry run and figures on the run.
OptionGroup run_options();

/// Ephemeris, timing, noise, method and injections: what `search` and `coherent` spell alike.
OptionGroup data_options();
void read_data_options(const Options& options, Host& host, SearchSettings& settings);

/// --ephemEarth or --ephemSun. As in LALPulsar, ".gz" may be left out, and a bare name is also sought in LAL_DATA_PATH.
std::filesystem::path ephemeris_file(const Options& options, std::string_view name);

OptionGroup orbit_options();
OrbitBox<Range> read_orbit_options(const Options& options);

/// --mean-mismatch, and the ranges that only a metric bank takes.
OptionGroup metric_bank_options();
/// After the rest of `grid`. `conflicting` are the verb's own options that lay templates by hand.
void read_metric_bank_options(const Options& options, std::initializer_list<const char*> conflicting,
                              GridSettings& grid);
StarAge read_star_age(const Options& options);

/// --Freq, --FreqBand and --dFreq, and the same for each spin-down.
std::array<Range, 4> read_spin_ranges(const Options& options);
/// For a setting in which 0 means none. An option of 0 becomes -1, which `require_valid` refuses.
double above_zero(const Options& options, std::string_view name);
/// Accepts any of LALPulsar's names for an F-statistic method. The plan picks its own.
void check_method_name(const Options& options, std::string_view name);

void refuse_given(const Options& options, std::initializer_list<const char*> names, std::string_view problem);
/// The templates in the file that `option` names. Their reference time and orbits hold, unless the options give others.
void read_listed_templates(const Options& options, std::string_view option,
                           std::initializer_list<const char*> conflicting, SearchSettings& settings);

}  // namespace cwsearch
