#include "analysis/limits/band_hurdles.hpp"

#include "analysis/candidate_table.hpp"
#include "formats/results/result_file.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

void require_same_search(const Result& result, const Plan& plan) {
    if (!result.program.starts_with("cwsearch "))
        fail(ExitCode::input, "the result is not cwsearch's, so its templates are not known. Search again with "
                              "cwsearch and the same options.");
    const std::pair<const char*, std::uint64_t> counts[] = {{"SFTs", plan.observation().sfts()},
                                                            {"segments", plan.observation().segments.size()},
                                                            {"templates", plan.bank().templates()}};
    for (const auto& [name, count] : counts)
        if (result.field(name) != std::to_string(count))
            fail(ExitCode::input,
                 "the result's search had {} {}, but its settings now give {}. Use the SFTs, lists and version of "
                 "cwsearch that it had.",
                 printable(result.field(name).value_or("unknown")), name, count);
}

int kind_in_column(std::string_view column) {
    for (const int kind : {CW_BY_BSGL, CW_BY_BSGLTL, CW_BY_BTSGLTL})
        if (column == fmt::format("log10{}", statistic_name(kind))) return kind;
    if (column == statistic_name(CW_BY_COUNT))
        fail(ExitCode::input, "the result is ranked by the number count, which stops rising with a signal's "
                              "amplitude. Give a toplist by 2F or by a line-robust statistic.");
    return CW_BY_TWO_F;
}

}  // namespace

BandHurdles::BandHurdles(const Result& result, const Plan& plan)
    : plan_(plan), lowest_(plan.toplist_bands(), infinity) {
    require_same_search(result, plan);
    const CandidateTable table(result, "result");
    kind_ = kind_in_column(result.columns[table.ranking_column()]);
    if (kind_ != CW_BY_TWO_F && !plan.ranking().line_robust)
        fail(ExitCode::usage, "the result is ranked by {}, so the settings need `statistics.line_robust`.",
             statistic_name(kind_));
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto& [frequency, value] = candidates_.emplace_back(
            extrapolated(table.point(row).spins, plan.bank().time - plan.bank().reference_time)[0],
            table.at(row, table.ranking_column()));
        // A candidate at a band's lower edge is rounded either way.
        double& lowest = lowest_[plan.outline().bands.of(frequency * (1 + printing_error))];
        lowest = std::min(lowest, value);
    }
    std::ranges::sort(candidates_);
}

std::optional<double> BandHurdles::loudest_in(FrequencyRange band) const {
    const auto frequency = &std::pair<double, double>::first;
    const std::span inside(std::ranges::lower_bound(candidates_, band.low * (1 - printing_error), {}, frequency),
                           std::ranges::upper_bound(candidates_, band.high * (1 - printing_error), {}, frequency));
    if (inside.empty()) return std::nullopt;
    return std::ranges::max_element(inside, {}, &std::pair<double, double>::second)->second;
}

double BandHurdles::stand_in(FrequencyRange band) const {
    const Ranking& ranking = plan_.ranking();
    double threshold = kind_ == CW_BY_TWO_F ? ranking.least_sum : kind_ == CW_BY_BSGL ? ranking.least_bsgl : -infinity;
    for (int list = 0; list < ranking.lists; ++list)
        if (ranking.kinds[list] == kind_) threshold = std::max<double>(threshold, ranking.least_statistics[list]);
    threshold *= reported_per_statistic(kind_, plan_.observation().segments.size());

    const ToplistBands& bands = plan_.outline().bands;
    const double margin = 1e-3 * (band.high - band.low);
    double most = -infinity;
    for (std::size_t own = bands.of(std::max(band.low + margin, bands.first));
         own <= bands.of(std::max(band.high - margin, bands.first)); ++own)
        most = std::max(most, lowest_[own] < infinity ? lowest_[own] : threshold);
    if (!(std::abs(most) < 1e29))
        fail(ExitCode::input,
             "the result has no candidate from {:.6f} to {:.6f} Hz, and none to stand in. Give a "
             "`threshold`.",
             band.low, band.high);
    return most;
}

}  // namespace cwsearch
