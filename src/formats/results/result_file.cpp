#include "formats/results/result_file.hpp"

#include "formats/results/noise_header.hpp"
#include "support/crc64.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace cwsearch {

namespace {

/// The first band's lower edge and each band's width [Hz], and how long after the reference time they hold [s].
std::string band_layout(const Plan& plan) {
    const ToplistBands& bands = plan.outline().bands;
    return fmt::format("{} {} {}", bands.first, bands.width, plan.bank().time - plan.bank().reference_time);
}

}  // namespace

std::string_view statistic_name(int kind) {
    constexpr std::array<std::string_view, 5> names{"<2F>", "nc", "BSGL", "BSGLtL", "BtSGLtL"};
    return names.at(kind);
}

std::string invocation_header(const Invocation& invocation) {
    std::string text = fmt::format("%% program: cwsearch {} {}\n%% format: {}\n", CWSEARCH_VERSION, invocation.verb,
                                   result_format_version);
    for (std::size_t index = 0; const auto& [name, value] : invocation.options)
        text += fmt::format("%% argv[{}]: '--{}={}'\n", ++index, name, printable(value));
    return text;
}

std::string plan_header(const Invocation& invocation, const Plan& plan, std::uint64_t plan_fingerprint) {
    const Observation& observation = plan.observation();
    std::string text = invocation_header(invocation);
    const auto line = [&](std::string_view key, const auto& value) { text += fmt::format("%% {}: {}\n", key, value); };
    line("plan fingerprint", fmt::format("{:016x}", plan_fingerprint));
    line("detectors", observation.detector_list());
    line("SFTs", observation.sfts());
    line("SFT length", observation.sft_seconds);
    line("segments", observation.segments.size());
    line("start time", to_string(observation.span.start));
    line("end time", to_string(observation.span.end));
    line("reference time", to_string(plan.bank().reference_time));
    line("templates", plan.bank().templates());
    for (const auto& [key, value] : plan.chunking().header(observation)) line(key, value);
    if (const auto mismatch = plan.chunking().mean_mismatch(observation))
        line("mean mismatch", fmt::format("{:.3f}", *mismatch));
    if (!plan.settings().summary.every_value) line("toplist size", plan.ranking().capacity);
    line("toplist bands", plan.toplist_bands());
    if (plan.toplist_bands() > 1) line("toplist band layout", band_layout(plan));
    if (const float least = plan.ranking().least_sum; least > 0)
        line("least 2F", least / static_cast<double>(observation.segments.size()));
    if (const float least = plan.ranking().least_bsgl; least > -infinity)
        line("least log10BSGL", least * log10_per_statistic);
    for (int list = 0; list < plan.ranking().lists; ++list) {
        const int kind = plan.ranking().kinds[list];
        const double scale = reported_per_statistic(kind, observation.segments.size());
        if (const float least = plan.ranking().least_statistics[list]; least > -infinity)
            line(fmt::format("threshold on {}", statistic_name(kind)), static_cast<float>(least * scale));
    }
    text += noise_header(plan);
    line("method", fmt::format("{}, {} SFT bins a side", plan.method().name(), plan.method().guard));
    return text;
}

std::string run_header(const DataFingerprints& data_fingerprints, std::span<const std::string> notes) {
    std::uint64_t data = 0;
    for (const auto& [slice, fingerprint] : data_fingerprints)
        data = crc64(std::as_bytes(std::span(&fingerprint, 1)), data);
    std::string text = fmt::format("%% data fingerprint: {:016x}\n", data);
    for (const std::string& note : notes) text += fmt::format("%% {}\n", printable(note));
    return text;
}

void format_rows(std::size_t rows, unsigned threads, const RowFormatter& format,
                 const std::function<void(std::string_view)>& take) {
    constexpr std::size_t rows_per_part = 1024;
    std::vector<std::string> parts(std::min<std::size_t>(32 * threads, 1024));
    for (std::size_t first = 0; first < rows; first += parts.size() * rows_per_part) {
        const std::size_t count = std::min(parts.size(), (rows - first - 1) / rows_per_part + 1);
        parallel_for(count, threads, [&](std::size_t part) {
            // A local string keeps threads off each other's cache lines.
            std::string text = std::move(parts[part]);
            text.clear();
            format(first + part * rows_per_part, std::min(first + (part + 1) * rows_per_part, rows), text);
            parts[part] = std::move(text);
        });
        for (std::size_t part = 0; part < count; ++part) take(parts[part]);
    }
}

std::string loudest_segments_text(const TwoFSummary& summary) {
    std::string text;
    for (const float two_f : summary.loudest) text += fmt::format("{:.6g}\n", two_f);
    return text;
}

std::string histogram_text(const TwoFSummary& summary, double step) {
    std::string text;
    for (std::size_t bin = 0; bin < summary.histogram.size(); ++bin)
        text +=
            fmt::format("{:.3f} {:.3f} {}\n", step * static_cast<double>(bin),
                        bin + 1 == TwoFSummary::most_histogram_bins ? infinity : step * static_cast<double>(bin + 1),
                        summary.histogram[bin]);
    return text + "%DONE\n";
}

std::string result_head(std::string_view header, const ResultTable& table, std::uint64_t checksum) {
    return fmt::format(
        "{}%% rows: {}\n%% rows checksum: {:016x}\n{}%% columns:\n%% {}\n", header, table.rows, checksum,
        table.statistic.empty() ? "" : "%% candidates selected by " + table.statistic + " as toplist statistic\n",
        fmt::join(table.columns, " "));
}

void write_result(AtomicFile& file, std::string_view header, const ResultTable& table) {
    std::uint64_t checksum = 0;
    const auto add = [&](std::string_view text) { checksum = crc64(std::as_bytes(std::span(text)), checksum); };
    const auto head = [&] { return result_head(header, table, checksum); };
    // The checksum precedes the rows, which may not fit in memory. A file gets it afterwards.
    if (file.is_stream()) format_rows(table.rows, table.threads, table.format, add);
    file.write(head());
    format_rows(table.rows, table.threads, table.format, [&](std::string_view text) {
        add(text);
        file.write(text);
    });
    if (!file.is_stream()) file.overwrite(0, head());
    file.write("%DONE\n");
}

}  // namespace cwsearch
