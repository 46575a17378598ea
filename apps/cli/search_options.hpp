// Options that several verbs share.
#pragma once

#include "cli/options.hpp"
#include "cwsearch/host.hpp"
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

/// --Freq, --FreqBand and --dFreq, and the same for each spin-down.
std::array<Range, 4> read_spin_ranges(const Options& options);
/// --oLGX, if given.
std::vector<double> read_line_odds(const Options& options);
/// Accepts any of LALPulsar's names for an F-statistic method. The plan picks its own.
void check_method_name(const Options& options, std::string_view name);

}  // namespace cwsearch
