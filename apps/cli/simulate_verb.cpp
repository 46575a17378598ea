#include "cli/verb.hpp"
#include "data/simulate/simulation.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/simulation_options.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

Usage simulate_usage() {
    const std::string no_frames = "Only SFTs are simulated. Use lalpulsar_Makefakedata_v5 for frames and time series.";
    return {
        .verb = "simulate",
        .summary =
            "Writes SFTs of Gaussian noise and simulated signals. It takes the options of lalpulsar_Makefakedata_v5.",
        .example = "cwsearch simulate --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1238166018 --duration=864000 \\\n"
                   "--fmin=99.5 --Band=1 --outSFTdir=. --randSeed=1 \\\n"
                   "--injectionSources='{Alpha=1; Delta=0.5; Freq=100; refTime=1238166018; h0=1e-24; cosi=0.3}'",
        .groups =
            {
                {"Detectors and times",
                 {
                     {"IFOs", "NAME,...", "The detectors, as in H1,L1,V1,K1,I1,E1", "", 'I'},
                     {"startTime", "GPS", "Start of the first SFT, in GPS seconds or as 58574.6MJD", "", 'G'},
                     {"duration", "SECONDS", "Time to cover from --startTime"},
                     {"timestampsFiles", "FILE,...",
                      "Or the start of each SFT: one file for each detector, or one for all"},
                     {"noiseSFTs", "PATTERNS",
                      "Or existing SFTs to add to, as 'a*.sft;b*.sft' or list:FILE. They set the detectors, times and "
                      "window, and by default the band",
                      "", 'D'},
                 }},
                {"SFTs",
                 {
                     {"fmin", "HZ", "Lowest frequency"},
                     {"Band", "HZ", "Width of the band"},
                     {"Tsft", "SECONDS", "Length of an SFT", "1800"},
                     {"SFToverlap", "SECONDS", "Overlap of successive SFTs", "0"},
                     {"SFTWindowType", "NAME",
                      "rectangular, hann, tukey, bartlett, creighton, gauss, hamming, kaiser, lanczos, papoulis, "
                      "parzen or welch",
                      "rectangular"},
                     {"SFTWindowParam", "NUMBER",
                      "The tapered part of a Tukey window, or the beta of creighton, gauss or kaiser"},
                 }},
                {"Noise and signals",
                 {
                     {"sqrtSX", "1/SQRT(HZ),...", "Noise level of each detector, or one for all", "0"},
                     {"randSeed", "N", "Seed of the noise. 0 draws one and logs it", "0"},
                     {"injectionSources", "SOURCE,...",
                      "Each is a pattern of files, or {name=value; ...} with Alpha, Delta, Freq, refTime, and "
                      "optionally h0 and cosi (or aPlus and aCross), psi, phi0, f1dot to f6dot, orbitasini, "
                      "orbitPeriod, orbitTp, orbitEcc, orbitArgp, transientWindowType (rect or exp), "
                      "transientStartTime and transientTau"},
                     {"sourceDeltaT", "SECONDS",
                      "Longest step between exact timings of a signal. 0 chooses it by accuracy", "0"},
                     {"ephemEarth", "FILE", "LALPulsar's table of the Earth, in place of the built-in DE405"},
                     {"ephemSun", "FILE", "LALPulsar's table of the Sun, in place of the built-in DE405"},
                 }},
                {"Output",
                 {
                     {"outSFTdir", "FOLDER", "An existing folder for the SFTs", "", 'n'},
                     {"outLabel", "LABEL", "Letters and digits for the file names", "mfdv5"},
                     {"outSingleSFT", "", "One file for each detector, rather than for each SFT", "true", 's'},
                     {"outPubObsRun", "N", "If positive, name the files as public SFTs of this observing run", "0",
                      'O'},
                     {"outPubRevision", "N", "The revision in those names", "0", 'R'},
                     {"logfile", "FILE", "Also write the options, as an option file", "", 'l'},
                     {"threads", "N", "Threads to use; by default, the cores that this process may use"},
                 }},
            },
        .refused = {{"TDDfile", no_frames, 't'},
                    {"outFrameDir", no_frames, 'F'},
                    {"inFrames", no_frames, 'C'},
                    {"inFrChannels", no_frames, 'N'},
                    {"outFrChannels", no_frames}},
        .replaces_lalpulsar = true,
    };
}

void refuse_beside(const Options& options, std::string_view given, std::initializer_list<std::string_view> others) {
    for (const std::string_view other : others)
        if (options.given(other) && (other != "SFToverlap" || options.real(other) != 0))
            options.reject(other, fmt::format("it cannot go with --{}. Remove one of them.", given));
}

BinRange chosen_bins(const Options& options, double sft_seconds) {
    const double lowest = options.real("fmin"), band = options.real("Band");
    if (lowest < 0) options.reject("fmin", "it must not be negative.");
    if (band <= 0) options.reject("Band", "it must be positive.");
    return covering_bins(lowest, band, sft_seconds);
}

Simulation of_new_sfts(const Options& options, Host& host) {
    Simulation simulation;
    simulation.detectors = read_detectors(options);
    simulation.sft_seconds = options.real("Tsft");
    require_valid_sft_length(simulation.sft_seconds);
    simulation.bins = chosen_bins(options, simulation.sft_seconds);
    simulation.window = chosen_window(options);
    if (options.given("timestampsFiles")) {
        refuse_beside(options, "timestampsFiles", {"startTime", "duration", "SFToverlap"});
        read_timestamps_files(options, host, simulation.detectors);
        return simulation;
    }
    const GpsTime start = options.time("startTime");
    const auto starts =
        regular_starts(start, options.real("duration"), simulation.sft_seconds, options.real("SFToverlap"));
    for (SimulatedDetector& site : simulation.detectors) site.starts = starts;
    return simulation;
}

Simulation onto_noise_sfts(const Options& options, Host& host) {
    refuse_beside(options, "noiseSFTs", {"IFOs", "timestampsFiles", "SFToverlap"});
    SftFiles files{options.text("noiseSFTs")};
    if (options.given("startTime") || options.given("duration")) {
        files.min_start = options.time("startTime");
        files.max_start = files.min_start + real_between(options, "duration", 1, most_int32);
    }
    Simulation simulation = simulation_onto(Sfts(files, host));
    if (options.given("Tsft")) simulation.sft_seconds = options.real("Tsft");
    if (options.given("fmin") || options.given("Band"))
        simulation.bins = chosen_bins(options, simulation.background->sft_seconds());
    if (options.given("SFTWindowType") || options.given("SFTWindowParam")) simulation.window = chosen_window(options);
    return simulation;
}

void choose_noise(const Options& options, Simulation& simulation, Host& host) {
    const std::int64_t seed = read_noise(options, "sqrtSX", host, simulation.detectors);
    simulation.seed = seed;
    simulation.comment = fmt::format("cwsearch {} simulate\nrandSeed={}", CWSEARCH_VERSION, seed);
    for (const auto& [name, value] : options.given_values())
        if (name != "randSeed" && name != "threads" && name != "outSFTdir" && name != "logfile")
            simulation.comment += "\n" + name + "=" + printable(value);
}

void choose_output(const Options& options, Simulation& simulation) {
    if (options.text("outSFTdir").empty()) options.reject("outSFTdir", "name a folder, such as '.'.");
    simulation.folder = options.path("outSFTdir");
    simulation.label = options.text("outLabel");
    simulation.merged = options.flag("outSingleSFT");
    simulation.public_run = int(options.integer("outPubObsRun", 0, most_int32));
    simulation.public_revision = int(options.integer("outPubRevision", simulation.public_run > 0 ? 1 : 0, most_int32));
}

/// An option file that makes the same SFTs again.
std::string simulation_log(const Options& options, const Simulation& simulation) {
    std::string text =
        fmt::format("# cwsearch {} simulate\nrandSeed = {}\n", CWSEARCH_VERSION, std::int64_t(simulation.seed));
    for (const auto& [name, value] : options.given_values()) {
        if (name == "randSeed" || name == "logfile") continue;
        const std::string_view quote = value.find('"') == std::string::npos ? "\"" : "";
        text += fmt::format("{0} = {1}{2}{1}\n", name, quote, printable(value));
    }
    return text;
}

ExitCode run_simulate(const Options& options, Host& host) {
    options.require("outSFTdir");
    Simulation simulation = options.given("noiseSFTs") ? onto_noise_sfts(options, host) : of_new_sfts(options, host);
    if (options.given("threads")) simulation.threads = unsigned(options.integer("threads", 1, most_threads));
    choose_output(options, simulation);
    if (options.given("injectionSources"))
        simulation.injections = parse_injections(options.list("injectionSources"), std::nullopt, resolver_of(host));
    if (options.real("sourceDeltaT") != 0)
        simulation.longest_step = std::min(simulation.longest_step, real_between(options, "sourceDeltaT", 0.01, 1e9));
    simulation.earth_file = ephemeris_file(options, "ephemEarth");
    simulation.sun_file = ephemeris_file(options, "ephemSun");
    choose_noise(options, simulation, host);

    if (options.given("logfile")) require_writable(options.path("logfile"));
    const std::vector<std::filesystem::path> files = write_simulation(simulation, host);
    if (options.given("logfile")) write_file(options.path("logfile"), simulation_log(options, simulation));
    if (!simulation.merged)
        host.log(fmt::format("Wrote {} SFT file(s) in {}", files.size(), printable(simulation.folder.string())));
    else
        for (const std::filesystem::path& file : files) host.log("Wrote " + printable(file.string()));
    return ExitCode::success;
}

}  // namespace

Verb simulate_verb() { return {simulate_usage(), run_simulate}; }

}  // namespace cwsearch
