#include "cli/inspect.hpp"
#include "data/sft/summary.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace cwsearch {

namespace {

nlohmann::ordered_json describe_detector(const DetectorSummary& summary, double sft_seconds) {
    const auto rounded = [](double value, int digits) { return *parse_real(fmt::format("{:.{}g}", value, digits)); };
    nlohmann::ordered_json bands = nlohmann::ordered_json::array();
    for (const BinRange run : summary.common_bins)
        bands.push_back({{"from_hz", rounded(double(run.first) / sft_seconds, 12)},
                         {"below_hz", rounded(double(run.end) / sft_seconds, 12)},
                         {"bins", run.size()}});
    // Times are text, because a JSON number would lose their nanoseconds.
    return {{"sfts", summary.sfts},
            {"start_gps", to_string(summary.start)},
            {"end_gps", to_string(summary.end)},
            {"duty_factor", rounded(1 - summary.gap_seconds / (summary.end - summary.start), 4)},
            {"gaps", summary.gaps},
            {"longest_gap_seconds", summary.longest_gap_seconds},
            {"overlapping_sfts", summary.overlapping_sfts},
            {"all_zero_sfts", summary.zero_sfts},
            {"dead_sfts", summary.dead_sfts},
            {"dead_bin_share", rounded(double(summary.dead_bins) / double(summary.bins), 4)},
            {"windows", summary.windows},
            {"common_band", bands},
            {"sqrt_psd",
             {{"lowest", rounded(summary.lowest_noise, 3)},
              {"median", rounded(summary.median_noise, 3)},
              {"highest", rounded(summary.highest_noise, 3)}}}};
}

nlohmann::ordered_json describe_sfts(std::span<const std::filesystem::path> files, unsigned threads) {
    const SftCatalog catalog(files, {.threads = threads});
    nlohmann::ordered_json description = {
        {"valid", true}, {"files", files.size()}, {"sft_seconds", catalog.sft_seconds()}};
    for (const DetectorSummary& summary : summarise(catalog, threads))
        description["detectors"][std::string(name_of(summary.detector))] =
            describe_detector(summary, catalog.sft_seconds());
    return description;
}

}  // namespace

FileKind sft_file_kind() {
    return {"sfts", "SFTs", [](std::string_view head) { return starts_like_sft(std::as_bytes(std::span(head))); },
            describe_sfts};
}

}  // namespace cwsearch
