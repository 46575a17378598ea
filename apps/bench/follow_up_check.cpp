#include "bench/follow_up_check.hpp"

#include "backend/engine.hpp"
#include "cwsearch/result.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace cwsearch::bench {

namespace {

/// By candidate.
std::map<double, double> last_two_f(const std::filesystem::path& file) {
    const Result dropped = read_result(file);
    const std::vector<double> candidates = dropped.column_values("candidate"), two_f = dropped.column_values("2F");
    std::map<double, double> found;
    for (std::size_t row = 0; row < candidates.size(); ++row) found[candidates[row]] = two_f[row];
    return found;
}

}  // namespace

void require_same_outcomes(const std::filesystem::path& reference, const std::filesystem::path& dropped) {
    const std::map<double, double> expected = last_two_f(reference), found = last_two_f(dropped);
    std::size_t others = 0;
    for (const auto& [candidate, two_f] : expected)
        others += found.contains(candidate) && std::abs(found.at(candidate) - two_f) <= 0.01 * two_f ? 0 : 1;
    // Where two peaks of noise nearly tie, rounding decides which one a candidate follows.
    constexpr std::size_t candidates_per_tie = 20;
    if (others * candidates_per_tie > expected.size())
        throw DeviceFailure(
            fmt::format("{} of {} candidates end with another 2F than in the first result", others, expected.size()));
}

}  // namespace cwsearch::bench
