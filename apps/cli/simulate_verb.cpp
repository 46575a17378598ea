#include "cli/search_options.hpp"
#include "cli/simulation_options.hpp"
#include "cli/verb.hpp"
#include "data/simulate/signal_band.hpp"
#include "data/simulate/simulation.hpp"
#include "data/simulate/timestamps.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>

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

void lay_out_new_sfts(const Options& options, Host& host, Simulation& simulation) {
    simulation.detectors = read_detectors(options);
    simulation.sft_seconds = real_between(options, "Tsft", 1, 1e6);
    simulation.bins = chosen_bins(options, simulation.sft_seconds);
    simulation.window = chosen_window(options);
    if (options.given("timestampsFiles")) {
        refuse_beside(options, "timestampsFiles", {"startTime", "duration", "SFToverlap"});
        read_timestamps_files(options, host, simulation.detectors);
        return;
    }
    const double overlap = options.real("SFToverlap");
    if (overlap < 0 || overlap >= simulation.sft_seconds)
        options.reject("SFToverlap", "it must be 0 or more, and less than --Tsft.");
    const GpsTime start = options.time("startTime");
    const auto starts =
        regular_starts(start, real_between(options, "duration", 1, most_int32), simulation.sft_seconds, overlap);
    for (SimulatedDetector& site : simulation.detectors) site.starts = starts;
}

SftCatalog open_background(const Options& options, const CatalogOptions& defaults) {
    refuse_beside(options, "noiseSFTs", {"IFOs", "timestampsFiles", "SFToverlap"});
    CatalogOptions limits = defaults;
    if (options.given("startTime") || options.given("duration")) {
        limits.min_start = options.time("startTime");
        limits.max_start = limits.min_start + real_between(options, "duration", 1, most_int32);
    }
    return SftCatalog(options.text("noiseSFTs"), limits);
}

void lay_out_like(const SftCatalog& background, const Options& options, Simulation& simulation) {
    simulation.background = &background;
    simulation.sft_seconds = background.sft_seconds();
    if (options.given("Tsft") && options.real("Tsft") != simulation.sft_seconds)
        options.reject("Tsft", fmt::format("the noise SFTs last {} s. Remove the option.", simulation.sft_seconds));
    const SftEntry& first = background.entries().front();
    simulation.bins = options.given("fmin") || options.given("Band")
                          ? chosen_bins(options, simulation.sft_seconds)
                          : BinRange{first.runs().front().first, first.runs().back().end};
    const bool window_given = options.given("SFTWindowType") || options.given("SFTWindowParam");
    simulation.window = window_given ? chosen_window(options) : first.window;

    std::map<Detector, std::vector<GpsTime>> starts;
    for (std::size_t index = 0; index < background.entries().size(); ++index) {
        const SftEntry& entry = background.entries()[index];
        starts[entry.detector].push_back(entry.start);
        if (entry.window == SftWindow{} && !window_given)
            options.reject("SFTWindowType",
                           background.describe(index) + " does not record its window. Name it with this option.");
        if (entry.window != SftWindow{} && entry.window != simulation.window.recorded())
            fail(ExitCode::input, "{} has the window {}, not {}. Add to SFTs of one window, and give no other.",
                 background.describe(index), to_string(entry.window), to_string(simulation.window.recorded()));
    }
    for (auto& [detector, times] : starts) simulation.detectors.push_back({detector, 0, std::move(times)});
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
    if (!std::ranges::all_of(simulation.label, [](unsigned char letter) { return std::isalnum(letter) != 0; }))
        options.reject("outLabel", "use only letters and digits.");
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
    const FileResolver resolve = [&](const std::filesystem::path& name) { return host.resolve(name); };
    Simulation simulation;
    simulation.threads = options.given("threads") ? unsigned(options.integer("threads", 1, 4096)) : available_cores();
    if (const std::optional<Assignment> assigned = host.assignment()) simulation.threads = assigned->threads;
    choose_output(options, simulation);
    std::optional<SftCatalog> background;
    if (options.given("noiseSFTs")) {
        background = open_background(options, {.threads = simulation.threads, .resolve = resolve});
        lay_out_like(*background, options, simulation);
    } else {
        lay_out_new_sfts(options, host, simulation);
    }
    if (options.given("injectionSources"))
        simulation.injections = parse_injections(options.list("injectionSources"), std::nullopt, resolve);
    if (options.real("sourceDeltaT") != 0)
        simulation.longest_step = std::min(simulation.longest_step, real_between(options, "sourceDeltaT", 0.01, 1e9));
    simulation.ephemeris = Ephemeris(ephemeris_file(options, "ephemEarth"), ephemeris_file(options, "ephemSun"));
    choose_noise(options, simulation, host);
    simulation.progress = [&](double fraction) {
        host.progress(fraction, 0);
        if (host.request() == Request::stop) fail(ExitCode::interrupted, "stopped on request. No SFT was written.");
    };

    if (options.given("logfile")) require_writable(options.path("logfile"));
    const std::vector<std::filesystem::path> files = write_simulation(simulation);
    if (options.given("logfile")) write_file(options.path("logfile"), simulation_log(options, simulation));
    for (const std::string& warning : band_warnings(simulation)) host.log(warning);
    if (!simulation.merged)
        host.log(fmt::format("Wrote {} SFT file(s) in {}", files.size(), printable(simulation.folder.string())));
    else
        for (const std::filesystem::path& file : files) host.log("Wrote " + printable(file.string()));
    return ExitCode::success;
}

}  // namespace

Verb simulate_verb() { return {simulate_usage(), run_simulate}; }

}  // namespace cwsearch
