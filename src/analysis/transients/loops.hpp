// The loops over a line of transient windows, in the widest vector instructions that the processor has.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

namespace cwsearch::transient {

/// What 2F is made of: the real and imaginary parts of Fa and Fb, then the antenna sums aa, bb and ab.
inline constexpr std::size_t terms = 7;
inline constexpr std::size_t filter_terms = 4;
/// The last place fills a vector.
using Sums = std::array<double, terms + 1>;

/// Each array along a line has room for so many values beyond the line's end.
inline constexpr std::size_t padding = 16;

/// Sums as pairs of floats, so that the difference of two long sums keeps its precision. A column holds one term of
/// each sum. The `terms` columns of leading parts come first, then those of the remainders.
struct Columns {
    float* values;
    std::size_t stride;

    void set(std::size_t place, const Sums& sums) const {
        for (std::size_t term = 0; term < terms; ++term) {
            // By a mask, since GCC 12's vectoriser drops a conversion to float and back.
            const auto leading = std::bit_cast<double>(std::bit_cast<std::uint64_t>(sums[term]) >> 29 << 29);
            values[term * stride + place] = static_cast<float>(leading);
            values[(terms + term) * stride + place] = static_cast<float>(sums[term] - leading);
        }
    }
};

/// 2F of each of `count` sums less `before`. Returns the greatest. If `determinants` is not null, it gets those of the
/// antenna matrices, or 0 for one that is singular.
float line_two_f(Columns sums, const Sums& before, std::size_t count, float* two_f, float* determinants);

/// With odds = exp((two_f - reference) / 2), sets each total to total * rescale + odds. Returns the sum of the odds.
/// It overwrites the padding of `two_f`.
float add_odds(float* two_f, std::size_t count, float reference, float rescale, float* totals);

/// tails[i] = atoms[i] + decay * tails[i + 1], with the square of `decay` for the antenna sums. The last of
/// `atoms.size() + 1` tails is 0.
void decayed_tails(std::span<const Sums> atoms, double decay, Sums* tails);

/// A window's time bins [first, end), and the weights of those two.
struct DecayingWindow {
    std::size_t first, end;
    double first_weight, end_weight;
};

/// Sets the leading parts of each window's sums, from the tails.
void decayed_sums(const Sums* tails, std::span<const DecayingWindow> windows, Columns sums);

}  // namespace cwsearch::transient
