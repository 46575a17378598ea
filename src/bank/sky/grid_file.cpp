#include "bank/sky/layers.hpp"
#include "bank/sky/template_list.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace cwsearch {
namespace {

/// The column whose title's first word is one of `names`, as in "ra", "RA[rad]" or "alpha_rad".
std::optional<std::size_t> titled_column(const NumberTable& table, std::initializer_list<std::string_view> names) {
    for (std::size_t column = 0; column < table.titles().size(); ++column) {
        const std::string& title = table.titles()[column];
        const std::string word = title.substr(0, title.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789"));
        if (std::ranges::find(names, word) == names.end()) continue;
        if (title.find("deg") != std::string::npos) {
            table.reject(0, fmt::format("the column '{}' is in degrees; convert it to radians", printable(title)));
        }
        return column;
    }
    return std::nullopt;
}

std::optional<std::size_t> titled_alpha(const NumberTable& table) {
    return titled_column(table, {"alpha", "ra", "raj", "right", "rightascension", "longitude"});
}

std::optional<std::size_t> titled_delta(const NumberTable& table) {
    return titled_column(table, {"delta", "dec", "decj", "decl", "declination", "latitude"});
}

SkyPosition position_in(const NumberTable& table, std::size_t row, std::size_t alpha_column, std::size_t delta_column) {
    constexpr double rounding = 0.005;  // Lets 1.57 and 6.28 be rounded up
    const double alpha = table.real(row, alpha_column), delta = table.real(row, delta_column);
    if (std::abs(alpha) > 2 * std::numbers::pi + rounding || std::abs(delta) > std::numbers::pi / 2 + rounding) {
        table.reject(row, fmt::format("alpha {:g} and delta {:g} are not a sky position in radians; convert "
                                      "degrees or hours to radians, and put alpha first",
                                      alpha, delta));
    }
    return {alpha, delta};
}

}  // namespace

std::vector<SkyPosition> read_sky_grid(const std::filesystem::path& file) {
    if (file.empty()) fail(ExitCode::usage, "grid type 3 reads the sky grid from a file; name the file");
    const NumberTable table(file, "sky grid", 2, 64, "alpha delta, in radians", Surplus::anything);
    const auto alpha = titled_alpha(table);
    const auto delta = titled_delta(table);
    if (table.columns() > 2 && alpha.has_value() != delta.has_value()) {
        table.reject(0, "the titles name only one of the two angles; call the columns alpha and delta");
    }
    const std::size_t alpha_column = alpha.value_or(delta == std::size_t{0} ? 1 : 0);
    const std::size_t delta_column = delta.value_or(alpha_column == 1 ? 0 : 1);

    std::vector<SkyPosition> points(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row)
        points[row] = position_in(table, row, alpha_column, delta_column);
    return points;
}

std::vector<Template> read_template_list(const std::filesystem::path& file) {
    constexpr std::string_view layout = "freq alpha delta f1dot f2dot f3dot";
    const NumberTable table(file, "template list", 6, 64, layout, Surplus::anything);
    std::array<std::size_t, 6> columns{0, 1, 2, 3, 4, 5};
    const std::array titled{titled_column(table, {"freq", "frequency", "f", "f0"}),
                            titled_alpha(table),
                            titled_delta(table),
                            titled_column(table, {"f1dot", "fdot", "f1"}),
                            titled_column(table, {"f2dot", "fddot", "f2"}),
                            titled_column(table, {"f3dot", "f3"})};
    for (std::size_t index = 0; index < columns.size(); ++index) columns[index] = titled[index].value_or(index);
    for (const std::size_t column : columns)
        if (std::ranges::count(columns, column) > 1)
            table.reject(0, fmt::format("the titles leave the columns unclear; call them {}", layout));

    std::vector<Template> templates(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto value = [&](std::size_t index) { return table.real(row, columns[index]); };
        if (value(0) <= 0)
            table.reject(row, fmt::format("the frequency is not above 0; write each row as: {}", layout));
        templates[row] = {position_in(table, row, columns[1], columns[2]), {value(0), value(3), value(4), value(5)}};
    }
    return templates;
}

}  // namespace cwsearch
