// Figures on a search: for the log, for --dry-run and for --stats-json.
#include "backend/cpu/cpu_engine.hpp"
#include "formats/options/search_command.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace cwsearch {

namespace {

double in_mebibytes(double bytes) { return std::ceil(bytes / (1 << 20)); }

/// The program, its libraries and its threads' stacks.
constexpr double program_bytes = 12 << 20;
/// The part of that which is first touched after planning.
constexpr double late_program_bytes = 4 << 20;

std::string rough_duration(double seconds) {
    for (const auto& [unit, name] : {std::pair(3.156e7, "years"), {86400, "days"}, {3600, "hours"}, {60, "minutes"}})
        if (seconds >= 1.5 * unit) return fmt::format("{:.3g} {}", std::round(seconds / unit), name);
    return fmt::format("{:.0f} s", std::ceil(seconds));
}

}  // namespace

double most_candidates(const Plan& plan, Share share) {
    const std::size_t bands = plan.toplist_bands(share);
    const Ranking& ranking = plan.ranking();
    // Chunks differ in size, by less than twice their mean.
    const double templates =
        plan.bank().size() *
        std::min(2.0 * static_cast<double>(parts_of(plan.chunks(), share.count)) / static_cast<double>(plan.chunks()),
                 1.0);
    if (plan.settings().summary.every_value) return templates;
    // A list of all above a threshold is taken to hold twice what noise gives, and the signals' templates.
    double candidates = 0;
    for (int list = 0; list < ranking.lists; ++list) {
        const double listed =
            static_cast<double>(ranking.capacity) == most_listed
                ? std::min(2 * plan.noise_candidates(list) * templates / plan.bank().size() + 1e5, most_listed)
                : static_cast<double>(ranking.capacity) * static_cast<double>(bands);
        candidates += std::min(listed, templates);
    }
    return candidates;
}

double host_bytes(const Plan& plan, Share share, unsigned threads, const PlanningMemory& planning) {
    const Shape& shape = plan.shape();
    const double data = 1.0 * sizeof(CwComplex) * shape.sfts * shape.bins_per_sft;
    const double headers = (sizeof(DetectorState) + sizeof(SftEntry) + sizeof(SftPiece) + 64.0) * shape.sfts;
    // Each candidate is held in its toplist, in the snapshot, as recalculated, and as text. A kept value is in the
    // summary, in the snapshot and in a checkpoint's bytes.
    const double each = plan.settings().summary.every_value      ? 12.0 * shape.segments * plan.ranking().channels
                        : plan.settings().least_recalc_terms > 0 ? 700
                                                                 : 400;
    const double toplists = most_candidates(plan, share) * each;
    const auto [first, end] = plan.chunks_of(share);
    std::vector<unsigned> teams = cpu_teams(shape, threads, end - first);
    teams.resize(std::min<std::uint64_t>(teams.size(), end - first));
    // Each team fills lists of its own from a chunk, and copies them once.
    const double in_a_chunk = plan.bank().size() / static_cast<double>(plan.chunks());
    const double in_a_list = std::min(static_cast<double>(plan.ranking().capacity), in_a_chunk);
    const double listed = std::min(in_a_list * plan.ranking().lists, most_candidates(plan, share));
    double engines = 2 * sizeof(Candidate) * listed * static_cast<double>(teams.size());
    for (const unsigned team : teams) engines += static_cast<double>(cpu_engine_bytes(shape, team));
    const double held = std::max(program_bytes + headers, planning.held_bytes + late_program_bytes);
    return std::max(held + data + toplists + engines, planning.peak_bytes + late_program_bytes);
}

std::vector<std::string> describe_plan(const Plan& plan) {
    const Observation& observation = plan.observation();
    const auto counted = [](std::uint64_t count, std::string_view noun) {
        return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
    };
    return {fmt::format("Data: {} of {:g} s from {}, in {} over {:.4g} days.", counted(observation.sfts(), "SFT"),
                        observation.sft_seconds, observation.detector_list(),
                        counted(observation.segments.size(), "segment"), observation.span.seconds() / 86400),
            fmt::format("Grid: {:.4g} templates {}, as {}, by {}.", plan.bank().size(),
                        plan.shape().has_lattice() ? "of a metric bank" : "in " + counted(plan.outline().cells, "cell"),
                        counted(plan.chunks(), "chunk"), plan.method().direct ? "the direct method" : "resampling")};
}

std::string describe_needs(const Problem& problem, const RunSettings& run) {
    const Plan& plan = problem.plan();
    const Shape& shape = plan.shape();
    std::string text;
    for (const std::string& line : describe_plan(plan)) text += line + "\n";
    const auto row = [&](std::string_view name, const std::string& value) {
        text += fmt::format("  {:<15}{}\n", name, value);
    };
    for (const auto& [name, value] : plan.chunking().description()) row(name, value);
    text += fmt::format("Plan fingerprint: {:016x}\n", problem.fingerprint());
    if (const std::optional<double> mismatch = plan.chunking().mean_mismatch(plan.observation()))
        text += fmt::format("Mean mismatch: about {:.2f} of a signal's 2F is lost.\n", *mismatch);
    text += fmt::format(
        "Time: roughly {} on one core of a CPU like AMD's Zen 3.\n",
        rough_duration(plan.method().seconds / static_cast<double>(run.share.count) + plan.recalc_seconds()));
    const auto band = [&](BinRange bins) {
        const double seconds = plan.observation().sft_seconds;
        return fmt::format("{:.4f} to {:.4f} Hz", static_cast<double>(bins.first) / seconds,
                           static_cast<double>(bins.end) / seconds);
    };
    text += fmt::format("SFT band: needs {}, and uses {} if present.\n", band(problem.loader().needed()),
                        band(problem.loader().wanted()));

    const std::uint64_t budget = run.memory_budget > 0 ? run.memory_budget : default_memory_budget;
    const auto device = [&](std::uint64_t limit) {
        return in_mebibytes(static_cast<double>(device_layout(shape, {limit}).peak()));
    };
    text += fmt::format("Host memory: {:.0f} MiB on the CPU with {} thread{}.\n",
                        in_mebibytes(host_bytes(plan, run.share, run.threads, PlanningMemory())), run.threads,
                        run.threads == 1 ? "" : "s");
    text += fmt::format("Device memory: {:.0f} MiB, and at least {:.0f} MiB, beside the driver's own.\n",
                        device(budget), device(0));
    return text;
}

std::string stats_json(const Search& search, double output_seconds, double total_seconds) {
    using Json = nlohmann::ordered_json;
    const RunReport& report = search.report();
    const Plan& plan = search.plan();
    const auto stages_of = [](const EngineUsage& usage) {
        return Json{{"resample", usage.seconds[EngineUsage::resample]},
                    {"fft", usage.seconds[EngineUsage::transform]},
                    {"select", usage.seconds[EngineUsage::select]},
                    {"direct", usage.seconds[EngineUsage::direct]}};
    };
    Json devices = Json::array();
    std::uint64_t device_bytes = 0;
    std::uint64_t driver_bytes = 0;
    for (const DeviceReport& device : report.devices) {
        devices.push_back({{"backend", name_of(device.backend)},
                           {"name", device.name},
                           {"seconds", stages_of(device.usage)},
                           {"peak_device_bytes", device.usage.peak_bytes}});
        device_bytes = std::max(device_bytes, device.usage.peak_bytes);
        driver_bytes += device.usage.peak_host_bytes;
    }
    const Json stats{{"version", CWSEARCH_VERSION},
                     {"device", report.devices.empty() ? "none" : report.devices.back().name},
                     {"devices", devices},
                     {"threads", report.threads},
                     {"method", plan.method().name()},
                     {"cells", plan.outline().cells},
                     {"templates", plan.bank().templates()},
                     {"chunks", plan.chunks()},
                     {"resumed_chunks", report.resumed_chunks},
                     {"fft_length", plan.shape().geometry.block_length},
                     {"fft_batch", 2 * plan.shape().geometry.streams * plan.shape().blocks_per_transform},
                     {"work",
                      {{"resample", report.work.resample_points},
                       {"fft", report.work.fft_points},
                       {"select", report.work.select_bytes}}},
                     {"seconds",
                      {{"total", total_seconds},
                       {"plan", report.plan_seconds},
                       {"load", report.load_seconds},
                       {"until_first_cell", report.start_seconds},
                       {"search", report.search_seconds},
                       {"recalc", report.recalc_seconds},
                       {"output", output_seconds},
                       {"device_checks", report.check_seconds},
                       {"checkpoints", report.checkpoint_seconds},
                       {"host_cpu", own_cpu_seconds() + child_cpu_seconds()}}},
                     {"cores_while_searching", {{"own", report.own_cores}, {"drivers", report.driver_cores}}},
                     {"peak_host_bytes", peak_resident_bytes()},
                     {"peak_driver_host_bytes", driver_bytes},
                     {"peak_device_bytes", device_bytes}};
    return stats.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace cwsearch
