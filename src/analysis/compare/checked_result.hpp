#pragma once

#include "cwsearch/result.hpp"
#include "cwsearch/source.hpp"

#include <cstdint>
#include <span>

namespace cwsearch {

/// What a column holds, which decides how closely two results must agree in it.
enum class ColumnRole : std::uint8_t {
    parameter,
    mean_two_f,     ///< Over the segments
    segment_two_f,  ///< Of one segment
    odds,           ///< log10 of a line-robust statistic
    count,
    segment,  ///< The number of one
};

/// A result file of cwsearch that is whole, and whose header and numbers are possible.
class CheckedResult {
public:
    /// Fails with the reason if it is not. A file over `most_bytes` is not read.
    CheckedResult(const std::filesystem::path& path, std::uint64_t most_bytes);
    /// A shard's toplist is not of the whole search, and may be short.
    CheckedResult(Result result, const std::string& file, bool whole_search);

    /// In quotes, for a message.
    const std::string& name() const { return name_; }
    const Result& result() const { return result_; }
    std::size_t rows() const { return result_.rows(); }
    const std::vector<ColumnRole>& roles() const { return roles_; }
    std::int64_t segments() const { return segments_; }
    /// The most rows in one toplist band.
    std::uint64_t capacity() const { return capacity_; }
    bool keeps_only_local_maxima() const { return local_maxima_; }
    /// Whether each band must have all the rows that it can hold.
    bool is_full() const { return whole_search_ && thresholds_.empty() && !local_maxima_; }
    /// The columns of the multi-detector 2F, and of the statistic that selected the rows.
    std::size_t two_f_column() const { return two_f_column_; }
    std::size_t statistic_column() const { return statistic_column_; }
    /// The values that a row had to reach, by column.
    const std::vector<std::pair<std::size_t, double>>& thresholds() const { return thresholds_; }

    /// With its spins at the reference time.
    Template point(std::size_t row) const;
    /// Equal for the rows of one toplist band.
    std::int64_t band(std::size_t row) const;
    std::span<const double> values(std::size_t row) const {
        return std::span(result_.values).subspan(row * roles_.size(), roles_.size());
    }
    /// A row's greatest mean 2F, to which its rounding errors are in proportion.
    double magnitude(std::span<const double> row) const;
    /// For a message.
    std::string describe(std::size_t row) const;

private:
    void read_header();
    void check_row(std::size_t row) const;
    void check_row_counts() const;
    std::int64_t whole_field(std::string_view field) const;
    std::size_t required_column(std::string_view column) const;
    [[noreturn]] void reject(std::string_view problem) const;

    std::string name_;
    Result result_;
    bool whole_search_;
    std::vector<ColumnRole> roles_;
    std::vector<std::optional<std::size_t>> parameter_columns_;
    std::int64_t segments_ = 0;
    std::int64_t bands_ = 1;
    std::uint64_t capacity_ = 0;
    bool local_maxima_ = false;
    std::size_t two_f_column_ = 0;
    std::size_t statistic_column_ = 0;
    std::vector<std::pair<std::size_t, double>> thresholds_;
    /// Bands start at this frequency and have this width, so many seconds after the reference time.
    double first_band_hertz_ = 0, band_hertz_ = 0, band_seconds_ = 0;
};

/// Fails unless `path` is an ordinary file of at most this size.
const std::filesystem::path& require_size_within(const std::filesystem::path& path, std::uint64_t most_bytes);

/// Fails unless the headers are of one search over the same data. They may be of different toplists.
void require_same_search(const Result& one, std::string_view one_name, const Result& other,
                         std::string_view other_name);

}  // namespace cwsearch
