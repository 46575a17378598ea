#include "results/result_file.hpp"

#include "support/crc64.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cwsearch {

std::string_view statistic_name(int kind) {
    constexpr std::array<std::string_view, 5> names{"<2F>", "nc", "BSGL", "BSGLtL", "BtSGLtL"};
    return names.at(kind);
}

std::string plan_header(const Invocation& invocation, const Plan& plan, std::uint64_t plan_fingerprint) {
    const Observation& observation = plan.observation();
    const Grid& grid = plan.grid();
    std::string text;
    const auto line = [&](std::string_view key, const auto& value) { text += fmt::format("%% {}: {}\n", key, value); };
    line("program", fmt::format("cwsearch {} {}", CWSEARCH_VERSION, invocation.verb));
    line("format", result_format_version);
    for (std::size_t index = 0; const auto& [name, value] : invocation.options)
        line(fmt::format("argv[{}]", ++index), fmt::format("'--{}={}'", name, printable(value)));

    line("plan fingerprint", fmt::format("{:016x}", plan_fingerprint));
    line("detectors", observation.detector_list());
    line("SFTs", observation.sfts());
    line("SFT length", observation.sft_seconds);
    line("segments", observation.segments.size());
    line("start time", to_string(observation.span.start));
    line("end time", to_string(observation.span.end));
    line("reference time", to_string(grid.reference_time));
    line("templates", grid.templates());
    if (grid.list.empty()) {
        line("sky points", grid.sky.size());
        line("steps", fmt::format("{} {} {} {}", grid.spins[0].step, grid.spins[1].step, grid.spins[2].step,
                                  grid.spins[3].step));
    }
    line("toplist size", plan.ranking().capacity);
    line("toplist bands", plan.toplist_bands());
    line("method",
         fmt::format("{}, {} SFT bins a side", plan.tiling().direct ? "direct" : "resampling", plan.tiling().guard));
    return text;
}

std::string run_header(const DataFingerprints& data_fingerprints, std::span<const std::string> notes) {
    std::uint64_t data = 0;
    for (const auto& [window, fingerprint] : data_fingerprints)
        data = crc64(std::as_bytes(std::span(&fingerprint, 1)), data);
    std::string text = fmt::format("%% data fingerprint: {:016x}\n", data);
    for (const std::string& note : notes) text += fmt::format("%% {}\n", printable(note));
    return text;
}

void ResultTable::fill(std::size_t count, unsigned threads,
                       const std::function<void(std::size_t, std::string&)>& append_row) {
    constexpr std::size_t rows_per_part = 1024;
    rows = count;
    parts.assign((count + rows_per_part - 1) / rows_per_part, {});
    parallel_for(parts.size(), threads, [&](std::size_t part) {
        for (std::size_t row = part * rows_per_part; row < std::min((part + 1) * rows_per_part, count); ++row)
            append_row(row, parts[part]);
    });
}

std::string loudest_segments_text(const Tally& tally) {
    std::string text;
    for (const float two_f : tally.loudest) text += fmt::format("{:.6g}\n", two_f);
    return text;
}

void write_result(AtomicFile& file, std::string_view header, const ResultTable& table) {
    std::uint64_t checksum = 0;
    for (const std::string& part : table.parts) checksum = crc64(std::as_bytes(std::span(part)), checksum);
    file.write(
        fmt::format("{}%% rows: {}\n%% rows checksum: {:016x}\n%% candidates selected by {} as toplist statistic\n"
                    "%% columns:\n%% {}\n",
                    header, table.rows, checksum, table.statistic, table.columns));
    for (const std::string& part : table.parts) file.write(part);
    file.write("%DONE\n");
}

}  // namespace cwsearch
