#include "analysis/compare/checked_result.hpp"

#include "physics/spins.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <cmath>
#include <map>

namespace cwsearch {

namespace {

constexpr std::array<std::string_view, 11> parameter_names{"freq",  "f1dot",  "f2dot", "f3dot", "alpha", "delta",
                                                           "asini", "period", "tp",    "argp",  "ecc"};

/// The header lines that follow from a search's options and data alone.
constexpr std::array<std::string_view, 24> search_fields{"plan fingerprint",
                                                         "data fingerprint",
                                                         "format",
                                                         "detectors",
                                                         "SFTs",
                                                         "SFT length",
                                                         "segments",
                                                         "start time",
                                                         "end time",
                                                         "reference time",
                                                         "templates",
                                                         "bank",
                                                         "sky points",
                                                         "toplist size",
                                                         "toplist bands",
                                                         "toplist band layout",
                                                         "least 2F",
                                                         "least log10BSGL",
                                                         "steps",
                                                         "method",
                                                         "threshold on <2F>",
                                                         "threshold on BSGL",
                                                         "threshold on BSGLtL",
                                                         "threshold on BtSGLtL"};

ColumnRole role_of(std::string_view column) {
    if (std::ranges::count(parameter_names, column) > 0) return ColumnRole::parameter;
    if (column == "nc") return ColumnRole::count;
    if (column.ends_with("seg")) return ColumnRole::segment;
    if (column.starts_with("log10")) return ColumnRole::odds;
    if (column.starts_with("max2F") || column.starts_with("2Fl")) return ColumnRole::segment_two_f;
    return ColumnRole::mean_two_f;
}

double number_option(const Result& result, std::string_view name) {
    return parse_real(result.option(name).value_or("0")).value_or(0);
}

/// `coherent` may keep every template that passes its thresholds, and no toplist.
bool is_ranked(const Result& result) {
    return !result.column("2F") || number_option(result, "NumCandidatesToKeep") > 0 ||
           number_option(result, "FracCandidatesToKeep") > 0;
}

/// Its count of templates is an estimate, and its first and last toplist bands take those beyond the range.
bool has_metric_bank(const Result& result) { return result.field("bank") == "metric"; }

double frequency_step(const Result& result) {
    return parse_real(split(result.field("steps").value_or("0"), " ").front()).value_or(0);
}

double cluster_reach(const Result& result) { return number_option(result, "clusterOnScanline"); }

}  // namespace

const std::filesystem::path& require_size_within(const std::filesystem::path& path, std::uint64_t most_bytes) {
    std::error_code error;
    const std::uintmax_t bytes = file_size(path, error);
    if (error)
        fail(ExitCode::rejected, "the result '{}' cannot be read as an ordinary file: {}.", path.string(),
             error.message());
    if (bytes > most_bytes)
        fail(ExitCode::rejected, "the result '{}' has {} bytes, and `size_limit` is {}.", path.string(), bytes,
             most_bytes);
    return path;
}

CheckedResult::CheckedResult(const std::filesystem::path& path, std::uint64_t most_bytes)
    : CheckedResult(read_result(require_size_within(path, most_bytes)), path.string(), true) {}

CheckedResult::CheckedResult(Result result, const std::string& file, bool whole_search)
    : name_(fmt::format("'{}'", file)), result_(std::move(result)), whole_search_(whole_search) {
    if (result_.integrity != Integrity::verified || !result_.program.starts_with("cwsearch "))
        reject("was not written by cwsearch");
    read_header();
    for (std::size_t row = 0; row < rows(); ++row) check_row(row);
    check_row_counts();
}

void CheckedResult::reject(std::string_view problem) const {
    fail(ExitCode::rejected, "the result {} {}.", name_, problem);
}

std::int64_t CheckedResult::whole_field(std::string_view field) const {
    const std::optional<std::int64_t> value = parse_integer(result_.field(field).value_or(""));
    if (!value || *value < 1) reject(fmt::format("has no valid '{}' in its header", field));
    return *value;
}

std::size_t CheckedResult::required_column(std::string_view column) const {
    const std::optional<std::size_t> found = result_.column(column);
    if (!found) reject(fmt::format("has no column '{:.40}'", column));
    return *found;
}

void CheckedResult::read_header() {
    for (const std::string_view field : {"plan fingerprint", "data fingerprint"})
        if (result_.field(field).value_or("").size() != 16) reject(fmt::format("has no {}", field));
    segments_ = whole_field("segments");
    capacity_ = whole_field(is_ranked(result_) && result_.field("toplist size") ? "toplist size" : "templates");
    local_maxima_ = cluster_reach(result_) > 0;

    for (const std::string& column : result_.columns) {
        if (std::ranges::count(result_.columns, column) > 1) reject(fmt::format("has two columns '{:.40}'", column));
        roles_.push_back(role_of(column));
    }
    for (const std::string_view column : {"freq", "alpha", "delta", "f1dot", "f2dot"}) required_column(column);
    for (const std::string_view column : parameter_names) parameter_columns_.push_back(result_.column(column));
    two_f_column_ = required_column(result_.column("2F") ? "2F" : "<2F>");
    const std::string& statistic = result_.statistic;
    statistic_column_ = statistic == "<2F>" || statistic == "2F"
                            ? two_f_column_
                            : required_column(statistic == "nc" ? statistic : "log10" + statistic);

    const auto number = [&](const std::string& text) {
        const std::optional<double> value = parse_real(text);
        if (!value) reject(fmt::format("has '{:.40}' for a number in its header", text));
        return *value;
    };
    if (const auto least = result_.field("least 2F")) thresholds_.emplace_back(two_f_column_, number(*least));
    if (const auto least = result_.field("least log10BSGL"))
        thresholds_.emplace_back(required_column("log10BSGL"), number(*least));
    if (const auto least = result_.field("threshold on " + (statistic == "2F" ? "<2F>" : statistic)))
        thresholds_.emplace_back(statistic_column_, number(*least));
    bands_ = whole_field("toplist bands");
    if (bands_ == 1) return;
    const std::vector<std::string> layout = split(result_.field("toplist band layout").value_or(""), " ");
    if (layout.size() != 3 || number(layout[1]) <= 0) reject("has no valid 'toplist band layout' in its header");
    first_band_hertz_ = number(layout[0]);
    band_hertz_ = number(layout[1]);
    band_seconds_ = number(layout[2]);
}

void CheckedResult::check_row(std::size_t row) const {
    const auto segments = static_cast<double>(segments_);
    for (std::size_t column = 0; column < roles_.size(); ++column) {
        const double value = result_.at(row, column);
        const ColumnRole role = roles_[column];
        bool possible = std::abs(value) <= std::numeric_limits<float>::max();
        if (role != ColumnRole::parameter && role != ColumnRole::odds) possible = possible && value >= 0;
        if (role == ColumnRole::count) possible = possible && value == std::floor(value) && value <= segments;
        if (role == ColumnRole::segment) possible = possible && value == std::floor(value) && value < segments;
        if (column == parameter_columns_[0]) possible = possible && value > 0;
        // Less what printing may have rounded off
        for (const auto& [limited, least] : thresholds_)
            if (column == limited) possible = possible && value >= least - 1e-5 * (1 + std::abs(least));
        if (!possible)
            reject(fmt::format("has an impossible {:.40} of {} in row {}", result_.columns[column], value, row + 1));
    }
}

void CheckedResult::check_row_counts() const {
    std::map<std::int64_t, std::uint64_t> rows_by_band;
    const auto bands = static_cast<std::uint64_t>(bands_);
    const auto templates = static_cast<std::uint64_t>(whole_field("templates"));
    const bool is_metric = has_metric_bank(result_);
    const std::uint64_t most_rows = is_metric ? capacity_ : std::min(capacity_, templates);
    for (std::size_t row = 0; row < rows(); ++row) {
        if (++rows_by_band[band(row)] > most_rows) reject("has more rows than its toplist holds");
        if (rows_by_band.size() > bands) reject("has rows outside its toplist bands");
    }
    // A metric bank's last band, or one that is narrower than a step, may have no template.
    const std::uint64_t filled_bands = !is_metric ? bands : band_hertz_ >= frequency_step(result_) ? bands - 1 : 1;
    if (is_full() &&
        (rows_by_band.size() < filled_bands || rows() < std::min(capacity_, is_metric ? templates / 2 : templates)))
        reject(fmt::format("has only {} rows, too few for its toplist", rows()));
}

Template CheckedResult::point(std::size_t row) const {
    const auto value = [&](std::size_t index) {
        return parameter_columns_[index] ? result_.at(row, *parameter_columns_[index]) : 0;
    };
    // Limited to what a GpsTime can hold
    const GpsTime periapsis_time = GpsTime{} + std::clamp(value(8), -4e9, 4e9);
    return {{value(4), value(5)},
            {value(0), value(1), value(2), value(3)},
            {value(6), value(7), periapsis_time, value(9), value(10)}};
}

std::int64_t CheckedResult::band(std::size_t row) const {
    if (band_hertz_ == 0) return 0;
    const double place = (extrapolated(point(row).spins, band_seconds_)[0] - first_band_hertz_) / band_hertz_;
    if (has_metric_bank(result_) && std::abs(place) < 1e15)
        return std::clamp<std::int64_t>(static_cast<std::int64_t>(place), 0, bands_ - 1);
    if (!(place > -0.5 && place < 1e15)) reject(fmt::format("has row {} outside its toplist bands", row + 1));
    return static_cast<std::int64_t>(place);
}

double CheckedResult::magnitude(std::span<const double> row) const {
    double greatest = 0;
    for (std::size_t column = 0; column < roles_.size(); ++column)
        if (roles_[column] == ColumnRole::mean_two_f) greatest = std::max(greatest, row[column]);
    return greatest;
}

std::string CheckedResult::describe(std::size_t row) const {
    return fmt::format("row {} of {} ({:.9f} Hz)", row + 1, name_, point(row).spins[0]);
}

void require_same_search(const Result& one, std::string_view one_name, const Result& other,
                         std::string_view other_name) {
    for (const std::string_view field : search_fields)
        if (one.field(field) != other.field(field))
            fail(ExitCode::rejected, "{} and {} are not of one search: their {} is {:.60} against {:.60}.{}", one_name,
                 other_name, field, one.field(field).value_or("none"), other.field(field).value_or("none"),
                 field == "plan fingerprint"
                     ? " It differs with the options, and between versions of cwsearch that compute 2F differently."
                     : "");
    if (one.columns != other.columns || is_ranked(one) != is_ranked(other) ||
        cluster_reach(one) != cluster_reach(other))
        fail(ExitCode::rejected, "{} and {} are not of one search: their columns or their choice of rows differ.",
             one_name, other_name);
}

}  // namespace cwsearch
