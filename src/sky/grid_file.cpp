#include "sky/layers.hpp"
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
        const std::string word = title.substr(0, title.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
        if (std::ranges::find(names, word) == names.end()) continue;
        if (title.find("deg") != std::string::npos) {
            table.reject(0, fmt::format("the column '{}' is in degrees; convert it to radians", printable(title)));
        }
        return column;
    }
    return std::nullopt;
}

}  // namespace

std::vector<SkyPosition> read_sky_grid(const std::filesystem::path& file) {
    if (file.empty()) fail(ExitCode::usage, "grid type 3 reads the sky grid from a file; name the file");
    const NumberTable table(file, "sky grid", 2, 64, "alpha delta, in radians");
    const auto titled_alpha = titled_column(table, {"alpha", "ra", "raj", "right", "rightascension", "longitude"});
    const auto titled_delta = titled_column(table, {"delta", "dec", "decj", "decl", "declination", "latitude"});
    if (table.columns() > 2 && titled_alpha.has_value() != titled_delta.has_value()) {
        table.reject(0, "the titles name only one of the two angles; call the columns alpha and delta");
    }
    const std::size_t alpha_column = titled_alpha.value_or(titled_delta == std::size_t{0} ? 1 : 0);
    const std::size_t delta_column = titled_delta.value_or(alpha_column == 1 ? 0 : 1);

    constexpr double rounding = 0.005;  // Lets 1.57 and 6.28 be rounded up
    std::vector<SkyPosition> points(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const double alpha = table.real(row, alpha_column), delta = table.real(row, delta_column);
        if (std::abs(alpha) > 2 * std::numbers::pi + rounding || std::abs(delta) > std::numbers::pi / 2 + rounding) {
            table.reject(row, fmt::format("alpha {:g} and delta {:g} are not a sky position in radians; convert "
                                          "degrees or hours to radians, and put alpha first",
                                          alpha, delta));
        }
        points[row] = {alpha, delta};
    }
    return points;
}

}  // namespace cwsearch
