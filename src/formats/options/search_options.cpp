#include "formats/options/search_options.hpp"

#include "analysis/result_templates.hpp"
#include "formats/options/simulation_options.hpp"
#include "platform/environment.hpp"
#include "support/file_guard.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <cstdlib>

namespace cwsearch {

OptionGroup device_options() {
    return {"Devices",
            {
                {"backend", "NAME", "Where to start: auto, cuda, opencl or cpu", "auto"},
                {"device", "N,...|all",
                 "The back end's devices to use, as 'cwsearch devices' numbers them. By default its first"},
                {"threads", "N", "CPU threads. By default, the cores that this process may use"},
                {"nthreads", "N", "The same, as BOINC's plan classes spell it"},
                {"memory-budget", "SIZE",
                 "Device memory to use at most, as 96MiB. By default 256MiB, or less if less is free"},
                {"no-fallback", "", "Stop with an error if a device fails, rather than go on with the next back end",
                 "false"},
                {"device-timeout", "SECONDS", "A driver that is silent for this long has hung", "120"},
                {"opencl-fft", "NAME", "OpenCL's FFT library: vkfft, clfft, or auto for the first that works", "auto"},
            }};
}

double read_device_timeout(const Options& options) {
    const RunSettings run{.device_timeout = options.real("device-timeout")};
    options.naming_options([&] { require_valid(run); });
    return run.device_timeout;
}

RunSettings read_device_options(const Options& options) {
    RunSettings run;
    run.backend = Backend(options.choice("backend", {backend_names.begin(), backend_names.end()}));
    run.all_devices = options.given("device") && lower_case(options.text("device")) == "all";
    for (const std::string& item :
         options.given("device") && !run.all_devices ? options.list("device") : std::vector<std::string>()) {
        const std::optional<std::int64_t> number = parse_integer(item);
        run.devices.push_back(number >= 0 && number <= most_int32 ? static_cast<int>(*number) : -1);
    }
    run.threads = options.given("threads") ? options.integer("threads", 1, most_threads)
                  : options.given("nthreads")
                      ? static_cast<unsigned>(std::clamp<double>(options.real("nthreads"), 1, most_threads))
                      : available_cores();
    if (options.given("memory-budget")) run.memory_budget = std::max<std::uint64_t>(options.size("memory-budget"), 1);
    run.fallback = !options.flag("no-fallback");
    run.device_timeout = options.real("device-timeout");
    const std::vector<std::string> libraries{"auto", "vkfft", "clfft"};
    if (const std::size_t library = options.choice("opencl-fft", libraries); library > 0)
        run.device_options.fft_library = libraries[library];
    options.naming_options([&] { require_valid(run); });
    return run;
}

OptionGroup run_options() {
    return {"The run",
            {
                {"fnameChkPoint", "FILE", "The checkpoint. By default, the output's name with .checkpoint added"},
                {"checkpoint-interval", "SECONDS", "Time between checkpoints", "60"},
                {"dry-run", "", "Print the grid, the SFT band and the memory that the search needs, and stop", "false"},
                {"exhaustive", "", "Rank every template, with no screen. Slower, with the same candidates", "false"},
                {"shard", "I/N|auto",
                 "Do part I of N, from 0, for 'cwsearch merge'. auto takes them from mpiexec or Slurm"},
                {"shard-file", "FILE", "That part's result. By default, the output's name with .shard-I-of-N added"},
                {"stats-json", "FILE", "Write the device, the grid's size, seconds by stage and peak memory"},
            }};
}

OptionGroup data_options() {
    return {
        "Noise, timing and method",
        {
            {"assumeSqrtSX", "1/SQRT(HZ),...",
             "The noise level of each detector, or one for all, in place of an estimate"},
            {"ephemEarth", "FILE", "LALPulsar's table of the Earth, in place of the built-in DE405"},
            {"ephemSun", "FILE", "LALPulsar's table of the Sun, in place of the built-in DE405"},
            {"SSBprecision", "NAME", "Barycentring: newtonian, relativistic, relativisticopt (the same) or DMoff",
             "relativisticopt"},
            {"FstatMethod", "NAME", "Any of LALPulsar's names. The plan picks the method, and --backend the device"},
            {"Dterms", "N", "The least SFT bins to use on each side of a signal. At least 32 are used", "8"},
            {"SFTWindowType", "NAME", "The window of SFTs whose headers name none, as in 'cwsearch simulate'"},
            {"SFTWindowParam", "NUMBER", "Its parameter"},
            {"injectionSources", "SOURCE,...", "Signals to add to the data, as in 'cwsearch simulate'"},
            {"skip-crc", "",
             "Read only the bins that are needed, without checksums. For SFTs that are already validated", "false"},
            {"toplist-band", "HZ", "Keep a separate toplist for each such band of frequencies"},
        }};
}

void check_method_name(const Options& options, std::string_view name) {
    if (options.given(name))
        options.choice(name, {"DemodGeneric", "DemodOptC", "DemodAltivec", "DemodSSE", "DemodBest", "ResampGeneric",
                              "ResampCUDA", "ResampBest"});
}

std::filesystem::path ephemeris_file(const Options& options, std::string_view name) {
    std::filesystem::path file = options.path(name);
    if (file.empty()) return file;
    std::vector<std::string> folders{""};
    if (const auto listed = environment_variable("LAL_DATA_PATH"); listed && !file.has_parent_path())
        std::ranges::copy(split(*listed, folder_list_separator), std::back_inserter(folders));
    for (const std::filesystem::path folder : folders)
        for (const char* ending : {"", ".gz"}) {
            std::filesystem::path found = (folder / file).concat(ending);
            if (std::error_code absent; !exists(found, absent)) continue;
            note_input(found, "ephemeris");
            return found;
        }
    // With its ending, the default name selects the built-in ephemeris.
    if (file == "earth00-40-DE405.dat" || file == "sun00-40-DE405.dat") file += ".gz";
    return file;
}

double above_zero(const Options& options, std::string_view name) {
    const double value = options.real(name);
    return value == 0 ? -1 : value;
}

void read_data_options(const Options& options, Host& host, SearchSettings& settings) {
    settings.files.verify_crc = !options.flag("skip-crc");
    if (options.given("SFTWindowType") || options.given("SFTWindowParam"))
        settings.method.noise.window = chosen_window(options);
    if (options.given("assumeSqrtSX")) settings.method.noise.assumed = options.reals("assumeSqrtSX");
    settings.earth_file = ephemeris_file(options, "ephemEarth");
    settings.sun_file = ephemeris_file(options, "ephemSun");
    using enum TimingPrecision;
    constexpr std::array precisions{newtonian, relativistic, relativistic, none};
    settings.precision = precisions[options.choice("SSBprecision", {"newtonian", "relativistic", "relativisticopt",
                                                                    "DMoff", "0", "1", "2", "3"}) %
                                    4];
    check_method_name(options, "FstatMethod");
    settings.method.least_terms = static_cast<int>(options.integer("Dterms", 1, most_terms));
    if (options.given("injectionSources"))
        settings.injections = parse_injections(options.list("injectionSources"), {}, resolver_of(host));
    if (options.given("toplist-band")) settings.method.toplist_band = above_zero(options, "toplist-band");
}

OptionGroup orbit_options() {
    constexpr std::array<std::array<const char*, 3>, 5> described{{
        {"SECONDS", "SECONDS", "Projected semi-major axis, in light seconds. 0 for an isolated source"},
        {"SECONDS", "SECONDS", "Orbital period"},
        {"GPS", "SECONDS", "Time of periapsis"},
        {"RAD", "RAD", "Argument of periapsis"},
        {"NUMBER", "NUMBER", "Eccentricity"},
    }};
    OptionGroup group{"Binary orbits"};
    for (std::size_t index = 0; index < described.size(); ++index) {
        const std::string name = OrbitBox<Range>::names[index];
        const auto& [unit, band_unit, help] = described[index];
        group.options.insert(group.options.end(), {{name, unit, help, "0"},
                                                   {name + "Band", band_unit, "Its band", "0"},
                                                   {"d" + name, band_unit, "Its step"}});
    }
    return group;
}

namespace {

Range read_band(const Options& options, const std::string& name, double first) {
    const std::string step_name = "d" + name;
    const Range range{first, options.real(name + "Band"), options.given(step_name) ? options.real(step_name) : 0};
    return range.step < 0 && range.band == 0 ? Range{first} : range;
}

}  // namespace

OrbitBox<Range> read_orbit_options(const Options& options) {
    using Box = OrbitBox<Range>;
    Box box{options.time("orbitTp")};
    for (std::size_t index = 0; index < Box::parameters; ++index)
        box.of[index] = read_band(options, OrbitBox<Range>::names[index],
                                  index == Box::periapsis_time ? 0 : options.real(OrbitBox<Range>::names[index]));
    return box;
}

OptionGroup metric_bank_options() {
    return {"Searching by ranges",
            {
                {"mean-mismatch", "FRACTION",
                 "Cover the ranges with no step given, and lose this share of a signal's 2F on average: 0.02 to 0.7"},
                {"spindownAge", "SECONDS", "A star's age, which gives the ranges of f1dot and f2dot at each frequency"},
                {"minBraking", "INDEX", "Its least braking index", "2"},
                {"maxBraking", "INDEX", "Its greatest braking index", "7"},
                {"orbitTasc", "GPS", "Time of the ascending node, in place of --orbitTp"},
                {"orbitTascBand", "SECONDS", "Its band", "0"},
            }};
}

StarAge read_star_age(const Options& options) {
    return {options.real("spindownAge"), options.real("minBraking"), options.real("maxBraking")};
}

void read_metric_bank_options(const Options& options, std::initializer_list<const char*> conflicting,
                              GridSettings& grid) {
    if (options.given("orbitTasc")) {
        refuse_given(options, {"orbitTp", "orbitTpBand", "dorbitTp"}, "Give either that or --orbitTasc.");
        if (options.real("orbitTascBand") < 0) options.reject("orbitTascBand", "Give the range from its lower end.");
        if (options.real("orbitasini") + options.real("orbitasiniBand") == 0)
            options.reject("orbitTasc", "It needs an orbit. Give --orbitasini above 0.");
        grid.orbit.by_ascending_node = true;
        grid.orbit.epoch = options.time("orbitTasc");
        grid.orbit.of[OrbitBox<Range>::periapsis_time] = {0, options.real("orbitTascBand")};
    } else {
        refuse_given(options, {"orbitTascBand"}, "It needs --orbitTasc.");
    }
    if (!options.given("mean-mismatch")) return;
    grid.mean_mismatch = options.real("mean-mismatch");
    if (grid.mean_mismatch < least_mean_mismatch) options.reject("mean-mismatch", mean_mismatch_remedy);
    constexpr std::string_view conflict = "--mean-mismatch picks all templates and steps. Drop one of the two.";
    refuse_given(options, conflicting, conflict);
    refuse_given(options, {"dAlpha", "dDelta"}, conflict);
    if (options.given("spindownAge"))
        grid.age = read_star_age(options);
    else
        refuse_given(options, {"minBraking", "maxBraking"}, "It needs --spindownAge.");
}

std::array<Range, 4> read_spin_ranges(const Options& options) {
    std::array<Range, 4> ranges;
    for (std::size_t order = 0; order < ranges.size(); ++order)
        ranges[order] =
            read_band(options, GridSettings::spin_names[order], options.real(GridSettings::spin_names[order]));
    return ranges;
}

void refuse_given(const Options& options, std::initializer_list<const char*> names, std::string_view problem) {
    for (const char* name : names)
        if (options.given(name)) options.reject(name, problem);
}

void read_listed_templates(const Options& options, std::string_view option,
                           std::initializer_list<const char*> conflicting, SearchSettings& settings) {
    constexpr std::string_view problem = "A template list gives every parameter but the orbit. Drop this option.";
    refuse_given(options, conflicting, problem);
    for (const std::string spin : GridSettings::spin_names)
        for (const std::string& name : {spin, spin + "Band"})
            if (options.given(name) && options.real(name) != 0) options.reject(name, problem);
    settings.grid.spins = {};
    std::optional<GpsTime>& reference_time = settings.grid.reference_time;
    TimedTemplates listed = read_timed_templates(options.path(option), reference_time);
    reference_time = listed.reference_time;
    settings.templates = std::move(listed.templates);
    if (options.given("orbitasini") || options.given("orbitasiniBand")) {
        for (Template& point : settings.templates) point.orbit = {};
    } else if (std::ranges::any_of(settings.templates, [](const Template& point) { return point.orbit.asini > 0; })) {
        refuse_given(
            options, {"orbitPeriod", "orbitTp", "orbitArgp", "orbitEcc"},
            fmt::format("The result in --{} gives the orbit. Drop this option, or give a whole orbit.", option));
    }
}

}  // namespace cwsearch
