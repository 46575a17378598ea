#include "formats/results/search_table.hpp"

#include "formats/results/row_writer.hpp"

#include <fmt/format.h>

#include <charconv>
#include <unordered_map>

namespace cwsearch {

namespace {

struct Row {
    RowKey key;
    const Candidate* candidate;
};

class SearchRows {
public:
    SearchRows(const Plan& plan, const SearchColumns& columns)
        : plan_(plan), columns_(columns), segments_(static_cast<double>(plan.observation().segments.size())) {
        for (std::size_t detector = 0; detector < plan.observation().detectors.size(); ++detector)
            detectors_.push_back({1 + detector, name_of(plan.observation().detectors[detector]),
                                  static_cast<double>(plan.observation().segments_with(detector))});
    }

    void write(RowWriter& row, const Template& point, const Candidate& found, const Recalculation& again) const {
        row.parameter("freq", point.spins[0], 16);
        row.parameter("alpha", point.sky.alpha);
        row.parameter("delta", point.sky.delta);
        row.parameter("f1dot", point.spins[1]);
        row.parameter("f2dot", point.spins[2]);
        if (columns_.f3dot) row.parameter("f3dot", point.spins[3]);
        if (plan_.motion().orbit_delay > 0) {
            row.parameter("asini", point.orbit.asini);
            row.parameter("period", point.orbit.period, 16);
            row.time("tp", point.orbit.periapsis_time);
            row.parameter("argp", point.orbit.periapsis_argument);
            row.parameter("ecc", point.orbit.eccentricity);
        }
        row.count("nc", found.count);
        row.statistic("<2F>", found.sum[0] / segments_);
        if (columns_.line_robust) {
            row.statistic("log10BSGL", log10_odds(CW_BY_BSGL, found));
            for (const Single& one : detectors_)
                row.statistic("<2F_{}>", found.sum[one.channel] / one.segments, one.name);
        }
        if (columns_.loudest) {
            if (columns_.line_robust) {
                row.statistic("log10BSGLtL", log10_odds(CW_BY_BSGLTL, found));
                row.statistic("log10BtSGLtL", log10_odds(CW_BY_BTSGLTL, found));
            }
            row.statistic("max2F", found.loudest[0]);
            row.count("max2Fseg", found.loudest_segment[0]);
            for (const Single& one : detectors_) row.statistic("max2F_{}", found.loudest[one.channel], one.name);
            for (const Single& one : detectors_) row.count("max2F_{}seg", found.loudest_segment[one.channel], one.name);
        }
        if (!columns_.recalculated) return;
        row.statistic("<2Fr>", again.sums.sum[0] / segments_);
        if (columns_.line_robust) row.statistic("log10BSGLr", log10_odds(CW_BY_BSGL, again.sums));
        for (const Single& one : detectors_)
            row.statistic("<2Fr_{}>", again.sums.sum[one.channel] / one.segments, one.name);
        if (columns_.loudest_recalculated) {
            row.count("lseg", again.sums.loudest_segment[0]);
            row.statistic("2Fl", again.sums.loudest[0]);
            for (const Single& one : detectors_)
                row.statistic("2Fl_{}", again.in_loudest_segment[one.channel - 1], one.name);
        }
        if (columns_.line_robust && columns_.loudest)
            row.statistic("log10BSGLtLr", log10_odds(CW_BY_BSGLTL, again.sums));
    }

private:
    struct Single {
        std::size_t channel;
        std::string_view name;
        double segments;  ///< In which the detector has data
    };

    double log10_odds(int kind, const Candidate& candidate) const {
        return plan_.ranking().rank(kind, candidate).statistic * log10_per_statistic;
    }

    const Plan& plan_;
    SearchColumns columns_;
    double segments_;
    std::vector<Single> detectors_;
};

/// As it will be printed, so that rows which show the same frequency are ordered by their next columns.
double to_16_digits(double value) {
    std::array<char, 32> digits;
    std::from_chars(digits.data(),
                    std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific, 15).ptr, value);
    return value;
}

}  // namespace

ResultTable search_table(const Plan& plan, const Snapshot& snapshot, int list, const SearchColumns& columns,
                         unsigned threads) {
    std::vector<Row> rows;
    for (const auto& [band, lists] : snapshot.bands)
        for (const Candidate& candidate : lists[list]) {
            const Template point = plan.bank().reported(candidate.index);
            rows.push_back({{plan.ranking().rank(plan.ranking().kinds[list], candidate),
                             band,
                             {to_16_digits(point.spins[0]), point.sky.alpha, point.sky.delta, point.spins[1]}},
                            &candidate});
        }
    std::ranges::sort(rows, [](const Row& a, const Row& b) { return a.key.precedes(b.key); });
    std::unordered_map<std::uint64_t, const Recalculation*> recalculations(snapshot.recalculations.size());
    for (const Recalculation& again : snapshot.recalculations) recalculations[again.sums.index] = &again;

    const SearchRows format(plan, columns);
    ResultTable table{std::string(statistic_name(plan.ranking().kinds[list])), {}, rows.size(), threads};
    RowWriter headings(table.columns);
    format.write(headings, {}, {}, {});
    const auto shared = std::make_shared<const std::vector<Row>>(std::move(rows));
    table.key = [shared](std::size_t row) { return (*shared)[row].key; };
    set_rows(table, [&plan, format, columns, shared, recalculations = std::move(recalculations)](
                        std::size_t first, std::size_t end, RowWriter& writer) {
        for (const Row& row : std::span(*shared).subspan(first, end - first)) {
            const Candidate& found = *row.candidate;
            format.write(writer, plan.bank().reported(found.index), found,
                         columns.recalculated ? *recalculations.at(found.index) : Recalculation{});
            writer.end_row();
        }
    });
    return table;
}

std::optional<Candidate> highest_candidate(const Plan& plan, const Snapshot& snapshot, int list) {
    Ranking best_only = plan.ranking();
    best_only.capacity = 1;
    Toplists best(best_only);
    for (const auto& [band, lists] : snapshot.bands)
        for (const Candidate& candidate : lists[list]) best.offer(list, candidate);
    return best.nth_highest(list, 1);
}

std::string describe_loudest(const Plan& plan, const Snapshot& snapshot) {
    const std::optional<Candidate> loudest = highest_candidate(plan, snapshot, 0);
    if (!loudest) return "No candidate passed the thresholds.";

    const Template point = plan.bank().reported(loudest->index);
    const std::size_t segments = plan.observation().segments.size();
    std::string text =
        fmt::format("Loudest candidate: {:.9f} Hz, f1dot {:.6g} Hz/s, alpha {:.6f}, delta {:.6f}, with {}2F = {:.3f}",
                    point.spins[0], point.spins[1], point.sky.alpha, point.sky.delta, segments > 1 ? "mean " : "",
                    loudest->sum[0] / static_cast<double>(segments));
    if (const int kind = plan.ranking().kinds[0]; kind >= CW_BY_BSGL)
        text += fmt::format(" and log10 {} = {:.3f}", statistic_name(kind),
                            plan.ranking().rank(kind, *loudest).statistic * log10_per_statistic);
    const auto is_cut_short = [&](const auto& band) {
        const Ranking& ranking = plan.ranking();
        for (int list = 0; list < ranking.lists; ++list)
            if (ranking.least_statistics[list] > -infinity && band.second[list].size() == ranking.capacity) return true;
        return false;
    };
    if (std::ranges::any_of(snapshot.bands, is_cut_short))
        text += fmt::format(". A toplist is full, so it holds only the highest {} above the threshold",
                            plan.ranking().capacity);
    return text + ".";
}

}  // namespace cwsearch
