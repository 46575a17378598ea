#include "run/settings.hpp"

#include "bank/grid.hpp"
#include "physics/orbit.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <set>

namespace cwsearch {

namespace {

bool is_within(double value, double least, double most) { return value >= least && value <= most; }

void require_whole_number(std::int64_t value, std::string_view setting, std::int64_t least, std::int64_t most) {
    if (value < least || value > most)
        fail(ExitCode::usage, "`{}`: write a whole number from {} to {}.", setting, least, most);
}

void require_valid_ranges(std::span<const Range> ranges, std::string_view setting) {
    for (std::size_t index = 0; const Range& range : ranges) {
        const std::string name = fmt::format("{}[{}]", setting, index++);
        require_setting(std::isfinite(range.first + range.band + range.step), name, "Give finite numbers.");
        require_setting(range.step >= 0, name + ".step", "Give a step above 0.");
    }
}

void require_valid_age(const GridSettings& grid) {
    const StarAge& age = *grid.age;
    require_setting(is_within(age.seconds, 1e6, 1e300), "grid.age.seconds",
                    "Give the age in seconds, 1e6 or more. A year has 3.156e7.");
    require_setting(is_within(age.least_braking, 1.001, 1e3), "grid.age.least_braking",
                    "Give an index above 1, such as 2.");
    require_setting(is_within(age.most_braking, age.least_braking, 1e3), "grid.age.most_braking",
                    "Give an index from `grid.age.least_braking` to 1000, such as 7.");
    for (const std::size_t order : {1, 2})
        if (const Range& range = grid.spins[order]; range.first != 0 || range.band != 0)
            fail(ExitCode::usage, "`grid.spins[{}]{}`: `grid.age.seconds` gives that range. Drop one of the two.",
                 order, range.first != 0 ? "" : ".band");
}

void require_valid_metric_bank(const SearchSettings& settings) {
    const GridSettings& grid = settings.grid;
    // ComputeFstatistic_v2's lattices may be finer than a user can ask for.
    require_setting(is_within(grid.mean_mismatch, settings.coherent ? least_lattice_mismatch : least_mean_mismatch,
                              most_mean_mismatch),
                    "grid.mean_mismatch", mean_mismatch_remedy);
    constexpr std::string_view conflict = "`grid.mean_mismatch` picks all templates and steps. Drop one of the two.";
    for (std::size_t order = 0; order < grid.spins.size(); ++order)
        require_setting(grid.spins[order].step == 0, fmt::format("grid.spins[{}].step", order), conflict);
    for (std::size_t index = 0; index < grid.orbit.of.size(); ++index)
        require_setting(grid.orbit.of[index].step == 0, fmt::format("grid.orbit.of[{}].step", index), conflict);
    require_setting(!grid.refinement[0], "grid.refinement[0]", conflict);
    require_setting(!grid.refinement[1], "grid.refinement[1]", conflict);
    require_setting(grid.step_mismatch == 0, "grid.step_mismatch", conflict);
    require_setting(settings.sky.type == SkyGridType::metric, "sky.type", conflict);
    require_setting(settings.sky.file.empty(), "sky.file", conflict);
    require_setting(settings.templates.empty(), "templates", conflict);
    require_setting(!settings.coarse, "coarse", conflict);
    constexpr std::string_view no_parts = "`grid.mean_mismatch` lays no sky grid to divide. Use shards instead.";
    require_setting(settings.sky.partitions <= 1, "sky.partitions", no_parts);
    require_setting(!settings.sky.point_index, "sky.point_index", no_parts);
    require_setting(std::min(grid.spins[0].first, grid.spins[0].first + grid.spins[0].band) > 0, "grid.spins[0]",
                    "Give frequencies above 0.");
    for (std::size_t order = 1; order < grid.spins.size(); ++order)
        require_setting(std::abs(grid.spins[order].first) + std::abs(grid.spins[order].band) <= 1,
                        fmt::format("grid.spins[{}]", order), "Give it and its band in Hz and seconds, below 1.");
    if (grid.age) require_valid_age(grid);
    require_possible_orbits(grid.orbit);
}

void require_valid_bank(const SearchSettings& settings) {
    const GridSettings& grid = settings.grid;
    require_valid_ranges(grid.spins, "grid.spins");
    require_valid_ranges(grid.orbit.of, "grid.orbit.of");
    for (std::size_t order = 0; order < grid.spins.size(); ++order)
        require_setting(settings.coherent || grid.spins[order].band >= 0, fmt::format("grid.spins[{}].band", order),
                        "Give the range from its lower end.");
    require_whole_number(grid.refinement[0].value_or(0), "grid.refinement[0]", 0, INT32_MAX);
    require_whole_number(grid.refinement[1].value_or(0), "grid.refinement[1]", -INT32_MAX, INT32_MAX);
    require_setting(is_within(grid.step_mismatch, 0, 1e300), "grid.step_mismatch", "Give a loss of 0 or more.");
    require_setting(std::isfinite(settings.sky.alpha_step + settings.sky.delta_step + settings.sky.mismatch), "sky",
                    "Give finite numbers.");
    require_valid(settings.templates);
    if (grid.mean_mismatch != 0) return require_valid_metric_bank(settings);
    constexpr std::string_view needs_ranges = "It needs `grid.mean_mismatch`, in place of steps.";
    require_setting(!grid.age, "grid.age.seconds", needs_ranges);
    require_setting(!grid.orbit.by_ascending_node, "grid.orbit.by_ascending_node", needs_ranges);
}

void require_valid_toplists(const StatisticSettings& statistics) {
    require_setting(!statistics.lists.empty() && statistics.lists.size() + statistics.loudest_list <= CW_MAX_LISTS,
                    "statistics.lists", "Give one to three statistics, or two with `statistics.loudest_list`.");
    const Statistic most_demanding = std::ranges::max(statistics.lists);
    require_setting(most_demanding < Statistic::bsgl || statistics.line_robust, "statistics.lists",
                    "That ranking needs `statistics.line_robust`.");
    require_setting(most_demanding < Statistic::bsgltl || statistics.per_detector, "statistics.lists",
                    "That ranking needs `statistics.per_detector`.");
    require_setting(statistics.candidates > 0 || statistics.candidate_share != 0 || statistics.all_above,
                    "statistics.candidates", "Give 1 or more.");
    require_setting(is_within(statistics.candidate_share, 0, 1), "statistics.candidate_share",
                    "Give a share above 0 and at most 1.");
    require_setting(!std::isnan(statistics.least_two_f), "statistics.least_two_f", "Give a number.");
    require_setting(!std::isnan(statistics.least_log10_bsgl), "statistics.least_log10_bsgl", "Give a number.");
    require_setting(statistics.count_threshold >= 0, "statistics.count_threshold", "Give an F of 0 or more.");
}

void require_valid_thresholds(const SearchSettings& settings) {
    const StatisticSettings& statistics = settings.statistics;
    if (statistics.thresholds.empty()) return;
    constexpr std::string_view name = "statistics.thresholds";
    require_setting(!settings.coherent, name, "A coherent search takes `statistics.least_two_f`.");
    require_setting(
        statistics.thresholds.size() == statistics.lists.size(), name,
        fmt::format("Give one value for each toplist. `statistics.lists` asks for {}.", statistics.lists.size()));
    require_setting(std::ranges::count(statistics.lists, Statistic::count) == 0, name,
                    "The number count takes no threshold. Change `statistics.lists`.");
    require_setting(settings.method.toplist_band == 0, name,
                    "It keeps all candidates above it in every band. Drop `method.toplist_band`.");
    for (const double threshold : statistics.thresholds)
        require_setting(is_within(threshold, -1e30, 1e30), name, "Give numbers between -1e30 and 1e30.");
}

}  // namespace

void require_valid(std::span<const Template> templates) {
    for (std::size_t index = 0; index < templates.size(); ++index) {
        const auto& [sky, spins, orbit] = templates[index];
        const double sum = sky.alpha + sky.delta + spins[0] + spins[1] + spins[2] + spins[3] + orbit.asini +
                           orbit.period + orbit.periapsis_argument + orbit.eccentricity;
        if (!std::isfinite(sum) || spins[0] <= 0)
            fail(ExitCode::usage, "template {} needs finite parameters and a frequency above 0.", index);
        try {
            require_possible(orbit);
        } catch (const Error& error) {
            fail(ExitCode::usage, "template {}: {}", index, error.what());
        }
    }
}

void require_valid_data(const SearchSettings& settings) {
    const SegmentSettings& segments = settings.segments;
    require_setting(is_within(segments.seconds, 0, 1e300), "segments.seconds",
                    "Give a segment list, or a length in seconds above 0.");
    require_setting(segments.most > 0, "segments.most", "Give 1 or more.");
    require_setting(int(!segments.list.empty()) + int(!segments.spans.empty()) + int(segments.seconds > 0) <= 1,
                    "segments", "Give only one of a list, spans and a length.");
    require_valid(settings.injections);

    const MethodSettings& method = settings.method;
    require_whole_number(method.noise.median_bins, "method.noise.median_bins", 1, most_median_bins);
    require_whole_number(method.least_terms, "method.least_terms", 1, most_terms);
    for (const double level : method.noise.assumed)
        require_setting(level > 1e-100 && level < 1e100, "method.noise.assumed",
                        "Give noise levels above 0, such as 1e-23.");
    require_setting(method.sft_mismatch > 0, "method.sft_mismatch", "Give a share of 2F, such as 0.05.");

    require_setting(std::abs(settings.statistics.transition_scale) <= 1e30, "statistics.transition_scale",
                    settings.coherent ? "Give a value of F, such as 15." : "Give a value of F, such as 60.");
    for (const double odds : settings.statistics.line_odds)
        require_setting(is_within(odds, 0, 1e30), "statistics.line_odds", "Give odds of 0 or more, such as 0.001.");
}

void require_valid(const SearchSettings& settings) {
    require_valid_data(settings);
    require_valid_bank(settings);
    require_valid_toplists(settings.statistics);
    require_valid_thresholds(settings);
    require_setting(!settings.coherent || settings.statistics.lists.size() == 1, "statistics.lists",
                    "A coherent search has one toplist.");
    const MethodSettings& method = settings.method;
    require_whole_number(method.least_recalc_terms, "method.least_recalc_terms", 0, most_terms);
    require_setting(is_within(method.toplist_band, 0, 1e300), "method.toplist_band", "Give a width in Hz above 0.");
    require_setting(is_within(method.summary.histogram_step, 0, 1e300), "method.summary.histogram_step",
                    "Give a width in 2F above 0.");
}

void require_valid(const RunSettings& run) {
    const std::set<int> devices(run.devices.begin(), run.devices.end());
    require_setting(devices.size() == run.devices.size() && (devices.empty() || *devices.begin() >= 0), "devices",
                    "Give 'all', or different numbers from 'cwsearch devices' with commas between.");
    require_whole_number(run.threads, "threads", 0, most_threads);
    require_setting(run.memory_budget == 0 || run.memory_budget >= (1 << 20), "memory_budget",
                    "That is under 1 MiB. Give a unit, as in 96MiB.");
    require_setting(is_within(run.device_timeout, 1e-300, 1e300), "device_timeout", "Give seconds above 0.");
    const std::string& library = run.device_options.fft_library;
    require_setting(library.empty() || library == "vkfft" || library == "clfft", "device_options.fft_library",
                    "Give vkfft, clfft or nothing.");
    require_setting(run.checkpoint_interval >= 0, "checkpoint_interval", "Give seconds, 0 or more.");
    require_setting(run.share.index < run.share.count, "share", "Give an index below the count.");
}

}  // namespace cwsearch
