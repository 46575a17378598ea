// Which option stands for each setting that an Error can name.
#include "cwsearch/settings.hpp"
#include "formats/options/options.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace cwsearch {

namespace {

/// Where verbs spell an option differently, each spelling is listed.
std::map<std::string, std::string> options_by_setting() {
    std::map<std::string, std::string> options{
        {"files.patterns", "DataFiles1 DataFiles"},
        {"earth_file", "ephemEarth"},
        {"sun_file", "ephemSun"},
        {"segments.seconds", "tStack"},
        {"grid.reference_time", "refTime"},
        {"grid.refinement[0]", "gammaRefine"},
        {"grid.refinement[1]", "gamma2Refine"},
        {"grid.mean_mismatch", "mean-mismatch"},
        {"grid.age.seconds", "spindownAge"},
        {"grid.age.least_braking", "minBraking"},
        {"grid.age.most_braking", "maxBraking"},
        {"grid.orbit.by_ascending_node", "orbitTasc"},
        {"sky.region", "skyRegion"},
        {"alpha_band", "AlphaBand"},
        {"delta_band", "DeltaBand"},
        {"sky.alpha_step", "dAlpha"},
        {"sky.delta_step", "dDelta"},
        {"sky.partitions", "numSkyPartitions"},
        {"sky.partition_index", "partitionIndex"},
        {"sky.point_index", "skyPointIndex"},
        {"statistics.lists", "SortToplist RankingStatistic"},
        {"statistics.candidates", "nCand1 NumCandidatesToKeep"},
        {"statistics.candidate_share", "FracCandidatesToKeep"},
        {"statistics.count_threshold", "peakThrF"},
        {"statistics.thresholds", "threshold"},
        {"statistics.per_detector", "getMaxFperSeg"},
        {"statistics.line_robust", "computeBSGL"},
        {"statistics.transition_scale", "Fstar0sc Fstar0"},
        {"statistics.line_odds", "oLGX"},
        {"method.noise.assumed", "assumeSqrtSX"},
        {"method.noise.window", "SFTWindowType"},
        {"method.toplist_band", "toplist-band"},
        {"method.sft_mismatch", "allowedMismatchFromSFTLength"},
        {"method.summary.histogram_step", "FstatHistBin"},
        {"false_alarm", "false-alarm"},
        {"false_dismissal", "false-dismissal"},
        {"confirmation", "confirm"},
        {"devices", "device"},
        {"threads", "threads"},
        {"memory_budget", "memory-budget"},
        {"device_timeout", "device-timeout"},
        {"fallback", "no-fallback"},
        {"checkpoint", "fnameChkPoint"},
        {"checkpoint_interval", "checkpoint-interval"},
        {"detectors.sqrt_sx", "sqrtSX injectSqrtSX"},
        {"detectors.starts", "timestampsFiles"},
        {"sft_seconds", "Tsft"},
        {"overlap", "SFToverlap"},
        {"duration", "duration"},
        {"window", "SFTWindowType"},
        {"window.parameter", "SFTWindowParam"},
        {"label", "outLabel"},
        {"start", "start"},
        {"end", "end"},
        {"confidence", "confidence"},
        {"band", "band"},
        {"false_alarm", "false-alarm"},
        {"threshold", "threshold"},
        {"precision", "precision"},
        {"budget.seconds", "budget"},
        {"budget.speed", "speed"},
        {"size_limit", "size-limit"},
        {"windows.epoch", "transient-t0Epoch"},
        {"windows.start.first", "transient-t0Offset"},
        {"windows.start.band", "transient-t0Band"},
        {"windows.start.step", "transient-dt0"},
        {"windows.tau.first", "transient-tau"},
        {"windows.tau.band", "transient-tauBand"},
        {"windows.tau.step", "transient-dtau"},
    };
    const auto add_ranges = [&](std::string_view setting, std::span<const char* const> names) {
        for (std::size_t index = 0; const std::string name : names) {
            const std::string range = fmt::format("{}[{}]", setting, index++);
            options.insert({{range, name}, {range + ".band", name + "Band"}, {range + ".step", "d" + name}});
        }
    };
    add_ranges("grid.spins", GridSettings::spin_names);
    add_ranges("grid.orbit.of", OrbitBox<Range>::names);
    return options;
}

}  // namespace

void Options::rethrow_with_option_names(const Error& error) const {
    static const std::map<std::string, std::string> options = options_by_setting();
    const auto is_taken = [&](const std::string& name) {
        return std::ranges::any_of(entries_, [&](const Entry& option) { return option.spec.name == name; });
    };
    std::string message = error.what();
    std::string refused;  // The option whose value the message is about
    for (const std::string& setting : error.settings()) {
        const auto found = options.find(setting);
        if (found == options.end()) continue;
        const std::vector<std::string> names = split(found->second, " ");
        const auto taken = std::ranges::find_if(names, is_taken);
        // The option that turns the fallback off is a flag.
        const std::string marked = setting == "fallback" ? "`fallback` = false" : "`" + setting + "`";
        if (taken != names.end() && error.code() == ExitCode::usage && message.starts_with(marked + ": ")) {
            refused = *taken;
            message.erase(0, marked.size() + 2);
        } else if (const std::size_t place = message.find(marked); place != std::string::npos) {
            message.replace(place, marked.size(), "--" + (taken != names.end() ? *taken : names[0]));
        }
    }
    if (!refused.empty()) reject(refused, message);
    throw Error(error.code(), message);
}

}  // namespace cwsearch
