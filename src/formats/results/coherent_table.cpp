#include "formats/results/coherent_table.hpp"

#include "formats/results/row_writer.hpp"
#include "formats/results/value_table.hpp"
#include "support/fail.hpp"

#include <deque>

namespace cwsearch {

namespace {

/// Numbers a bank's templates from 0, in the order of a coherent search's rows. If its indices have gaps, it lists
/// them.
class ScanOrder {
public:
    ScanOrder(const TemplateBank& bank, bool orbits_fastest) : bank_(bank), orbits_fastest_(orbits_fastest) {
        if (!bank.has_gaps()) return;
        for (TemplateBox box = bank.box_from(0); box.first < bank.index_bound(); box = bank.box_from(box.end()))
            for (std::uint64_t index = box.first; index < box.end(); ++index)
                places_.push_back(bank.place_of(index, orbits_fastest));
        std::ranges::sort(places_);
    }

    std::uint64_t size() const { return places_.empty() ? bank_.templates() : places_.size(); }
    std::uint64_t index_at(std::uint64_t place) const {
        return bank_.index_at(places_.empty() ? place : places_[place], orbits_fastest_);
    }
    std::uint64_t place_of(std::uint64_t index) const {
        const std::uint64_t place = bank_.place_of(index, orbits_fastest_);
        return places_.empty() ? place : std::ranges::lower_bound(places_, place) - places_.begin();
    }

private:
    const TemplateBank& bank_;
    bool orbits_fastest_;
    std::vector<std::uint64_t> places_;
};

/// Writes rows, formatting what a box's rows share only once.
class TemplateRows {
public:
    TemplateRows(const Plan& plan, const CoherentRows& choice, bool statistics)
        : plan_(plan), statistics_(statistics),
          has_orbit_columns_(plan.bank().has_own_orbits() ||
                             (choice.shared_orbit_columns && plan.motion().orbit_delay > 0)) {}

    void write(RowWriter& row, const Candidate& found) {
        if (found.index < box_.first || found.index >= box_.end()) start_box(found.index);
        row.parameter("freq", box_.frequency.at(static_cast<double>(found.index - box_.first)), 16);
        row.shared(shared_, [&](RowWriter& cells) { write_cell(cells); });
        if (statistics_) {
            const Ranking& ranking = plan_.ranking();
            row.parameter("2F", found.sum[0], 9);
            if (ranking.line_robust)
                row.parameter("log10BSGL", ranking.rank(CW_BY_BSGL, found).statistic * log10_per_statistic, 9);
            for (int channel = 1; channel < ranking.channels; ++channel)
                row.parameter("2F_{}", found.sum[channel], 9, name_of(plan_.observation().detectors[channel - 1]));
        }
        if (has_orbit_columns_) row.shared(orbit_, [&](RowWriter& cells) { write_orbit(cells); });
        row.end_row();
    }

private:
    void start_box(std::uint64_t index) {
        box_ = plan_.bank().box_from(index);
        shared_.clear();
        orbit_.clear();
    }

    void write_cell(RowWriter& cells) const {
        cells.parameter("alpha", box_.corner.sky.alpha, 16);
        cells.parameter("delta", box_.corner.sky.delta, 16);
        for (std::size_t order = 1; order < box_.corner.spins.size(); ++order)
            cells.parameter(GridSettings::spin_names[order], box_.corner.spins[order], 16);
    }

    void write_orbit(RowWriter& cells) const {
        cells.parameter("asini", box_.corner.orbit.asini, 16);
        cells.parameter("period", box_.corner.orbit.period, 16);
        cells.parameter("tp", box_.corner.orbit.periapsis_time.seconds(), 16);
        cells.parameter("argp", box_.corner.orbit.periapsis_argument, 16);
        cells.parameter("ecc", box_.corner.orbit.eccentricity, 16);
    }

    const Plan& plan_;
    bool statistics_;
    bool has_orbit_columns_;  ///< Unless the options give the one orbit
    TemplateBox box_{.frequency = {.count = 0}};
    std::string shared_, orbit_;
};

RowKey key_of(const Plan& plan, const CoherentRows& choice, const Candidate& candidate) {
    const CwRank rank = plan.ranking().rank(plan.ranking().kinds[0], candidate);
    const std::uint64_t place = plan.bank().place_of(candidate.index, choice.orbits_fastest);
    return {rank,
            plan.chunking().band_of(candidate.index),
            {choice.ranked ? -rank.statistic : 0, static_cast<double>(place >> 32),
             static_cast<double>(place & 0xffffffff)}};
}

template <class CandidateInRow>
ResultTable table_of(const Plan& plan, const CoherentRows& choice, bool statistics, std::size_t rows, unsigned threads,
                     CandidateInRow in_row) {
    const int kind = plan.ranking().kinds[0];
    ResultTable table{!statistics ? "" : kind == CW_BY_BSGL ? "BSGL" : "2F", {}, rows, threads};
    RowWriter headings(table.columns);
    TemplateRows(plan, choice, statistics).write(headings, {});
    const auto candidate = std::make_shared<const CandidateInRow>(std::move(in_row));
    set_rows(table, [&plan, choice, statistics, candidate](std::size_t first, std::size_t end, RowWriter& writer) {
        TemplateRows templates(plan, choice, statistics);
        for (std::size_t row = first; row < end; ++row) templates.write(writer, (*candidate)(row));
    });
    table.key = [&plan, choice, candidate](std::size_t row) { return key_of(plan, choice, (*candidate)(row)); };
    return table;
}

/// Calls `keep` with each place below `count` whose value none within `reach` places exceeds.
template <class Value, class Keep>
void find_local_maxima(std::uint64_t count, std::uint64_t reach, const Value& value_at, const Keep& keep) {
    // The places so far that no later one exceeds.
    std::deque<std::pair<std::uint64_t, float>> leaders;
    for (std::uint64_t place = 0, next = 0; place < count; ++place) {
        for (; next < count && next <= place + reach; ++next) {
            const float value = value_at(next);
            while (!leaders.empty() && leaders.back().second <= value) leaders.pop_back();
            leaders.emplace_back(next, value);
        }
        while (leaders.front().first + reach < place) leaders.pop_front();
        if (value_at(place) >= leaders.front().second) keep(place);
    }
}

ResultTable table_of_values(const Plan& plan, const TwoFSummary& summary, const CoherentRows& choice,
                            unsigned threads) {
    const Ranking& ranking = plan.ranking();
    const ScanOrder order(plan.bank(), choice.orbits_fastest);
    const std::uint64_t templates = order.size();
    const auto at = [order, values = ValueTable(plan, summary), channels = ranking.channels](std::uint64_t place) {
        Candidate candidate{order.index_at(place)};
        std::copy_n(values[candidate.index], channels, candidate.sum);
        return candidate;
    };
    const bool whole = summary.values.size() == templates * ranking.channels;  // A shard has only a part
    if (whole && choice.neighbours == 0 && ranking.least_sum <= 0 && ranking.least_bsgl == -infinity)
        return table_of(plan, choice, true, templates, threads, at);

    std::vector<std::uint32_t> places;  // The limit on kept values is below 2^32
    const auto statistic = [&](std::uint64_t place) { return ranking.rank(ranking.kinds[0], at(place)).statistic; };
    const auto keep = [&](std::uint64_t place) {
        if (ranking.admits(at(place))) places.push_back(static_cast<std::uint32_t>(place));
    };
    if (whole) {
        find_local_maxima(templates, choice.neighbours, statistic, keep);
    } else {
        for (const TwoFSummary::Run& run : summary.runs)
            for (std::uint64_t index = run.first; index < run.first + run.count; ++index) keep(order.place_of(index));
        std::ranges::sort(places);
    }
    if (choice.ranked) {
        const auto end = places.begin() + static_cast<std::ptrdiff_t>(std::min(places.size(), ranking.capacity));
        std::ranges::partial_sort(places, end, {},
                                  [&](std::uint64_t place) { return std::pair(-statistic(place), place); });
        places.erase(end, places.end());
    }
    const std::size_t rows = places.size();
    return table_of(plan, choice, true, rows, threads,
                    [at, places = std::move(places)](std::size_t row) { return at(places[row]); });
}

}  // namespace

ResultTable coherent_table(const Plan& plan, const Snapshot& snapshot, const CoherentRows& choice, unsigned threads) {
    if (plan.settings().summary.every_value) return table_of_values(plan, snapshot.summary, choice, threads);
    struct Listed {
        std::array<double, 4> order;
        const Candidate* candidate;
    };
    std::vector<Listed> listed;
    for (const auto& [band, lists] : snapshot.bands)
        for (const Candidate& candidate : lists[0])
            listed.push_back({key_of(plan, choice, candidate).order, &candidate});
    const std::size_t rows = listed.size();
    if (!choice.ranked && rows == plan.ranking().capacity)
        fail(ExitCode::usage, "{} templates or more pass the thresholds. Raise them, or give `statistics.candidates`.",
             rows);
    std::ranges::sort(listed, {}, &Listed::order);
    return table_of(plan, choice, true, rows, threads,
                    [listed = std::move(listed)](std::size_t row) { return *listed[row].candidate; });
}

ResultTable coherent_row(const Plan& plan, const Candidate& candidate) {
    return table_of(plan, {}, true, 1, 1, [candidate](std::size_t) { return candidate; });
}

ResultTable grid_table(const Plan& plan, const CoherentRows& choice, unsigned threads) {
    const ScanOrder order(plan.bank(), choice.orbits_fastest);
    return table_of(plan, choice, false, order.size(), threads,
                    [order](std::uint64_t place) { return Candidate{order.index_at(place)}; });
}

}  // namespace cwsearch
