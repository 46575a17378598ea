#include "analysis/compare/agreement.hpp"

#include "backend/toplist/ranking.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace cwsearch {

namespace {

/// How far back ends may differ in a column, for a row whose multi-detector 2F and greatest 2F are these means.
class Tolerance {
public:
    Tolerance(std::int64_t segments, double two_f, double magnitude, double root_error = 0)
        : segments_(static_cast<double>(segments)), two_f_(two_f), magnitude_(magnitude), root_error_(root_error) {}

    double of(ColumnRole role, double value) const {
        switch (role) {
        case ColumnRole::mean_two_f:
            return of_mean(std::max(value, two_f_));
        case ColumnRole::segment_two_f:
            return std::sqrt(segments_) * of_mean(std::max(value, magnitude_));
        case ColumnRole::odds:
            // A difference of two sums over the segments, and of constants, in single precision
            return 2 * segments_ * of_mean(magnitude_) * log10_per_statistic + 1e-6 * std::abs(value);
        case ColumnRole::count:
            // Any segment's 2F may lie at the threshold.
            return 1 + std::floor(segments_ / 16);
        default:
            // Any two segments may be nearly as loud.
            return segments_;
        }
    }

private:
    double of_mean(double two_f) const {
        return 1e-3 + 1e-4 * two_f + root_error_ * (2 * std::sqrt(two_f) + root_error_);
    }

    double segments_, two_f_, magnitude_, root_error_;
};

/// From the lesser of two rows' values, so that a forged row cannot widen it.
Tolerance tolerance_of(const CheckedResult& file, std::size_t row, std::span<const double> other,
                       double root_error = 0) {
    const std::span<const double> own = file.values(row);
    return {file.segments(), std::min(own[file.two_f_column()], other[file.two_f_column()]),
            std::min(file.magnitude(own), file.magnitude(other)), root_error};
}

/// One of two results, with its rows in order of their templates.
class Side {
public:
    explicit Side(const CheckedResult& checked) : file(checked), order(checked.rows()) {
        std::iota(order.begin(), order.end(), 0);
        for (const std::size_t row : order) {
            Band& band = bands.try_emplace(file.band(row), Band{0, row}).first->second;
            ++band.rows;
            if (rank(row) < rank(band.last)) band.last = row;
            if (file.magnitude(file.values(row)) > file.magnitude(file.values(loudest))) loudest = row;
            highest = std::max(highest, rank(row).first);
        }
    }

    std::pair<double, double> rank(std::size_t row) const {
        return {file.result().at(row, file.statistic_column()), file.result().at(row, file.two_f_column())};
    }

    struct Band {
        std::uint64_t rows;
        std::size_t last;  ///< The row that ranks lowest
    };

    const CheckedResult& file;
    std::vector<std::size_t> order;
    std::map<std::int64_t, Band> bands;
    std::size_t loudest = 0;
    double highest = -infinity;  ///< Statistic of any row
};

/// Orders the rows of two results by template.
class TemplateOrder {
public:
    TemplateOrder(const Result& one, const Result& other, const std::vector<ColumnRole>& roles) {
        for (std::size_t column = 0; column < roles.size(); ++column) {
            if (roles[column] != ColumnRole::parameter) continue;
            Key& key = keys_.emplace_back(Key{column});
            if (one.columns[column] != "alpha" && one.columns[column] != "delta") continue;
            std::vector<double> angles;
            for (const Result* result : {&one, &other})
                for (std::size_t row = 0; row < result->rows(); ++row) angles.push_back(result->at(row, column));
            std::ranges::sort(angles);
            for (const double angle : angles)
                if (key.group_starts.empty() || angle - key.group_starts.back() > sky_tolerance)
                    key.group_starts.push_back(angle);
        }
    }

    std::partial_ordering operator()(const Result& one, std::size_t one_row, const Result& other,
                                     std::size_t other_row) const {
        for (const Key& key : keys_)
            if (const auto order = key.of(one, one_row) <=> key.of(other, other_row); std::is_neq(order)) return order;
        return std::partial_ordering::equivalent;
    }

private:
    struct Key {
        std::size_t column;
        std::vector<double> group_starts;  ///< Of angles that count as one

        double of(const Result& result, std::size_t row) const {
            const double value = result.at(row, column);
            return group_starts.empty() ? value : *std::prev(std::ranges::upper_bound(group_starts, value));
        }
    };
    std::vector<Key> keys_;
};

/// Fails unless rounding can have kept a row of `own` out of `other`. Returns whether that is an ordinary near-tie,
/// which needs neither another number count nor the wider tolerance of a loud row.
bool require_near_tie(const Side& own, std::size_t row, const Side& other) {
    const CheckedResult& file = own.file;
    const auto [statistic, two_f] = own.rank(row);
    const Tolerance widest = other.order.empty() ? Tolerance(file.segments(), 0, 0)
                                                 : tolerance_of(file, row, other.file.values(other.loudest));
    for (const auto& [column, least] : file.thresholds())
        if (file.result().at(row, column) <= least + widest.of(file.roles()[column], least)) return true;

    // A neighbour that is nearly as high may have taken the place of a local maximum.
    if (file.keeps_only_local_maxima() &&
        statistic <= other.highest + widest.of(file.roles()[file.statistic_column()], statistic))
        return false;

    const auto band = other.bands.find(file.band(row));
    if (band != other.bands.end() && band->second.rows == file.capacity()) {
        const auto [last_statistic, last_two_f] = other.rank(band->second.last);
        const Tolerance usual = tolerance_of(file, row, other.file.values(band->second.last));
        const ColumnRole role = file.roles()[file.statistic_column()];
        const double value = std::min(statistic, last_statistic);
        const double excess = std::abs(statistic - last_statistic);
        if (role == ColumnRole::count ? excess == 0 && two_f - last_two_f <= usual.of(ColumnRole::mean_two_f, 0)
                                      : excess <= usual.of(role, value))
            return true;
        if (excess <= widest.of(role, value)) return false;
    }
    fail(ExitCode::rejected, "{}, with {:.40} = {}, is not in {}, and is no near-tie at the end of that list.",
         file.describe(row), file.result().columns[file.statistic_column()], statistic, other.file.name());
}

}  // namespace

bool require_rows_agree(const CheckedResult& file, std::size_t row, std::span<const double> other,
                        std::string_view other_name, double root_error) {
    const Tolerance tolerance = tolerance_of(file, row, other, root_error);
    bool same_integers = true;
    bool same_loudest_segment = true;
    for (std::size_t column = 0; column < other.size(); ++column) {
        const ColumnRole role = file.roles()[column];
        const std::string& name = file.result().columns[column];
        const double first = file.values(row)[column];
        const double second = other[column];
        if (role == ColumnRole::parameter || first == second) continue;
        if (role == ColumnRole::count || role == ColumnRole::segment) same_integers = false;
        // The columns 2Fl_X follow lseg, and hold values of that segment.
        if (name == "lseg") same_loudest_segment = false;
        if (!same_loudest_segment && name.starts_with("2Fl_")) continue;
        const double allowed = tolerance.of(role, std::min(first, second));
        if (!(std::abs(first - second) <= allowed))
            fail(ExitCode::rejected, "{} has {:.40} = {}, but {} has {}. Rounding explains only {:.2g}.",
                 file.describe(row), name, first, other_name, second, allowed);
    }
    return same_integers;
}

Agreement require_agreement(const CheckedResult& one, const CheckedResult& other) {
    require_same_search(one.result(), one.name(), other.result(), other.name());
    if (one.result().statistic != other.result().statistic)
        fail(ExitCode::rejected, "{} ranks by {:.40}, but {} by {:.40}. Give both results' files in the same order.",
             one.name(), one.result().statistic, other.name(), other.result().statistic);
    const TemplateOrder compare(one.result(), other.result(), one.roles());
    Side left(one), right(other);
    for (Side* side : {&left, &right})
        std::ranges::stable_sort(side->order, [&, &result = side->file.result()](std::size_t a, std::size_t b) {
            return std::is_lt(compare(result, a, result, b));
        });

    Agreement agreement;
    std::size_t unusual = 0;
    for (auto a = left.order.begin(), b = right.order.begin(); a != left.order.end() || b != right.order.end();) {
        const std::partial_ordering order = a == left.order.end()    ? std::partial_ordering::greater
                                            : b == right.order.end() ? std::partial_ordering::less
                                                                     : compare(one.result(), *a, other.result(), *b);
        if (std::is_eq(order)) {
            ++agreement.shared_rows;
            agreement.greatest_two_f_difference =
                std::max(agreement.greatest_two_f_difference, std::abs(left.rank(*a).second - right.rank(*b).second));
            unusual += require_rows_agree(one, *a++, other.values(*b++), other.name()) ? 0 : 1;
        } else {
            ++agreement.near_ties;
            unusual +=
                (std::is_lt(order) ? require_near_tie(left, *a++, right) : require_near_tie(right, *b++, left)) ? 0 : 1;
        }
    }
    // About 1e-4 of all segments' 2F lie within rounding of the number count's threshold.
    const double share = 0.05 + 1e-4 * static_cast<double>(one.segments());
    if (static_cast<double>(unusual) > 4 + share * static_cast<double>(agreement.shared_rows))
        fail(ExitCode::rejected,
             "{} rows of {} and {} differ in a number count, a loudest segment or their place in the list, which is "
             "more than rounding explains.",
             unusual, one.name(), other.name());
    return agreement;
}

}  // namespace cwsearch
