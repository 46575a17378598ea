#include "analysis/candidate_table.hpp"

#include "physics/orbit.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <tuple>

namespace cwsearch {

CandidateTable::CandidateTable(Result result, std::string_view file_name) : result_(std::move(result)) {
    const bool coherent = result_.column("2F").has_value();
    const std::string_view two_f = coherent ? "2F" : "<2F>";
    for (const std::string_view name : {two_f, {"freq"}, {"alpha"}, {"delta"}})
        if (!result_.column(name))
            fail(ExitCode::input, "the result '{}' has no column {}. Give a toplist of 'search' or 'coherent'.",
                 file_name, name);
    for (std::size_t index = 0; index < parameters_.size(); ++index)
        parameters_[index] = result_.column(template_parameters[index].column);
    two_f_ = *result_.column(two_f);
    // ComputeFstatistic_v2 names its statistic only among its options.
    const std::string statistic =
        result_.statistic.empty() ? result_.option("RankingStatistic").value_or("") : result_.statistic;
    ranking_ = result_.column("log10" + statistic).value_or(result_.column(statistic).value_or(two_f_));

    const std::string_view prefix = coherent ? "2F_" : "<2F_";
    for (std::size_t column = 0; column < result_.columns.size(); ++column)
        if (result_.columns[column].starts_with(prefix))
            detectors_.push_back({result_.columns[column].substr(prefix.size(), 2), column});
    if (detectors_.size() == 1) detectors_.clear();

    for (std::size_t row = 0; row < rows(); ++row)
        for (std::size_t column = 0; column < result_.columns.size(); ++column) {
            const double value = at(row, column);
            if (row == 0) ranges_.emplace_back(value, value);
            ranges_[column] = {std::min(ranges_[column].first, value), std::max(ranges_[column].second, value)};
        }
    check_values(file_name);
}

void CandidateTable::check_values(std::string_view file_name) const {
    for (std::size_t column = 0; column < ranges_.size(); ++column) {
        // The bounds keep times within 64 bits of nanoseconds, and sums and powers finite.
        const double limit = result_.columns[column] == "tp" ? 4e9 : 1e39;
        if (range(column).first < -limit || range(column).second > limit)
            fail(ExitCode::input, "the result '{}' has a value beyond {:g} in its column {}. Remove that row.",
                 file_name, limit, result_.columns[column]);
    }
    for (std::size_t row = 0; row < rows() && result_.column("asini"); ++row) {
        try {
            require_possible(point(row).orbit);
        } catch (const Error& error) {
            fail(ExitCode::input, "the result '{}', row {}: {}", file_name, row + 1, error.what());
        }
    }
}

Template CandidateTable::point(std::size_t row) const {
    std::array<double, template_parameters.size()> values{};
    for (std::size_t index = 0; index < values.size(); ++index)
        if (parameters_[index]) values[index] = at(row, *parameters_[index]);
    const auto [freq, f1dot, f2dot, f3dot, alpha, delta, asini, period, tp, argp, ecc] = values;
    return {{alpha, delta}, {freq, f1dot, f2dot, f3dot}, {asini, period, GpsTime{} + tp, argp, ecc}};
}

const CandidateTable::SingleDetector* CandidateTable::loudest_detector(std::size_t row) const {
    if (detectors_.empty()) return nullptr;
    return &*std::ranges::max_element(detectors_, {}, [&](const SingleDetector& one) { return at(row, one.column); });
}

bool CandidateTable::louder_in_one_detector(std::size_t row) const {
    const SingleDetector* const loudest = loudest_detector(row);
    return loudest != nullptr && at(row, loudest->column) > at(row, two_f_);
}

std::vector<std::size_t> CandidateTable::loudest_first() const {
    std::vector<std::tuple<double, double, std::size_t>> keys(rows());
    for (std::size_t row = 0; row < rows(); ++row) keys[row] = {-at(row, ranking_), -at(row, two_f_), row};
    std::ranges::sort(keys);
    std::vector<std::size_t> order(rows());
    std::ranges::transform(keys, order.begin(), [](const auto& key) { return std::get<2>(key); });
    return order;
}

}  // namespace cwsearch
