#include "analysis/limits/limit_tables.hpp"

#include "formats/results/result_reader.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace cwsearch {

ResultTable table_of_lines(std::vector<std::string> columns, std::vector<std::string> lines,
                           std::vector<double> frequencies) {
    ResultTable table{.columns = std::move(columns), .rows = lines.size()};
    table.format = [lines = std::move(lines)](std::size_t first, std::size_t end, std::string& text) {
        for (std::size_t row = first; row < end; ++row) text += lines[row];
    };
    table.key = [frequencies = std::move(frequencies)](std::size_t row) {
        return RowKey{.band = std::bit_cast<std::uint64_t>(frequencies.at(row)), .order = {frequencies[row]}};
    };
    return table;
}

ResultTable sensitivity_table(std::span<const BandSensitivity> bands) {
    std::vector<std::string> lines;
    for (const BandSensitivity& row : bands)
        lines.push_back(fmt::format("{:.12g} {:.8g} {:.4g} {:.4g} {:.4g} {:.5g} {:.3f}\n", row.freq, row.band, row.h0,
                                    row.depth, row.sqrt_s, row.threshold, row.mismatch));
    return table_of_lines({"freq", "band", "h0", "depth", "sqrtS", "threshold", "mismatch"}, std::move(lines));
}

ResultTable two_f_table(std::span<const PredictedTwoF> sources) {
    std::vector<std::string> lines;
    for (const PredictedTwoF& row : sources)
        lines.push_back(fmt::format("{:.6g} {:.6g} {:.6g}\n", row.two_f, row.sigma, row.snr));
    return table_of_lines({"<2F>", "sigma", "snr"}, std::move(lines));
}

ResultTable limit_table(std::span<const UpperLimit> limits, std::optional<double> distance) {
    std::vector<std::string> columns{"freq",      "band",     "h0",        "h0_error", "depth",        "injections",
                                     "threshold", "stand_in", "disturbed", "sqrtS",    "predicted_h0", "refTime"};
    if (distance) columns.emplace_back("ellipticity");
    std::vector<std::string> lines;
    std::vector<double> frequencies;
    for (const UpperLimit& row : limits) {
        // The ellipticity is greatest at the band's lower edge.
        lines.push_back(fmt::format("{:.12g} {:.8g} {:.4g} {:.2g} {:.4g} {} {:.8g} {:d} {:d} {:.4g} {:.4g} {}{}\n",
                                    row.freq, row.band, row.h0, row.h0_error, row.depth, row.injections, row.threshold,
                                    row.stand_in, row.disturbed, row.sqrt_s, row.predicted_h0, to_string(row.time),
                                    distance ? fmt::format(" {:.4g}", ellipticity(row.h0, row.freq, *distance)) : ""));
        frequencies.push_back(row.freq);
    }
    return table_of_lines(std::move(columns), std::move(lines), std::move(frequencies));
}

ResultTable added_signal_table(std::span<const UpperLimit> limits) {
    std::vector<std::string> lines;
    for (const UpperLimit& limit : limits)
        for (const auto& [point, cosi, psi, phi0, h0] : limit.signals) {
            const Orbit& orbit = point.orbit;
            lines.push_back(fmt::format("{} {} {} {} {} {} {} {} {} {} {} {:.8g} {:.8g} {:.8g} {:.5g}\n",
                                        to_string(limit.time), point.spins[0], point.sky.alpha, point.sky.delta,
                                        fmt::join(std::span(point.spins).subspan(1), " "), orbit.asini, orbit.period,
                                        to_string(orbit.periapsis_time), orbit.periapsis_argument, orbit.eccentricity,
                                        limit.threshold, cosi, psi, phi0, h0));
        }
    return table_of_lines(
        split("refTime freq alpha delta f1dot f2dot f3dot asini period tp argp ecc threshold cosi psi "
              "phi0 h0",
              " "),
        std::move(lines));
}

std::vector<UpperLimit> read_limits(const std::filesystem::path& path) {
    // A result's values must be finite, so those that are not pass through as a negative number.
    std::string text = read_file(path, "file of upper limits");
    for (std::size_t place = 0; (place = text.find(" nan", place)) != std::string::npos;)
        text.replace(place, 4, " -1.");
    const Result result = parse_result(std::move(text), path.string(), EditedRows::accept);
    const std::pair<const char*, double UpperLimit::*> members[] = {
        {"freq", &UpperLimit::freq},   {"band", &UpperLimit::band},    {"h0", &UpperLimit::h0},
        {"depth", &UpperLimit::depth}, {"sqrtS", &UpperLimit::sqrt_s}, {"predicted_h0", &UpperLimit::predicted_h0}};
    if (!result.program.ends_with(" upper-limits") ||
        !std::ranges::all_of(members, [&](const auto& member) { return result.column(member.first).has_value(); }))
        fail(ExitCode::input, "'{}' holds no upper limits. Give a file from 'cwsearch upper-limits'.", path.string());
    std::vector<UpperLimit> limits(result.rows());
    for (const auto& [name, member] : members)
        for (std::size_t row = 0; const double value : result.column_values(name))
            limits[row++].*member = value >= 0 && value < 1e30 ? value : NAN;
    for (UpperLimit& limit : limits) {
        limit.disturbed = std::isnan(limit.h0);
        if (std::isnan(limit.freq + limit.band))
            fail(ExitCode::input, "'{}' has an impossible band. Copy the file again.", path.string());
    }
    return limits;
}

}  // namespace cwsearch
