// What the window that the data were multiplied by does to signals and noise.
#pragma once

#include "data/sft/catalog.hpp"
#include "data/sft/format.hpp"

namespace cwsearch {

struct WindowEffects {
    explicit WindowEffects(const Window& shape);

    Window window;
    /// The share of a signal's amplitude that the window w keeps, at the same level of noise: <w> / sqrt(<w^2>).
    double gain = 0;
    /// The sum of the squared correlations of a bin's noise with all other bins: <w^4> / <w^2>^2 - 1.
    double bin_correlation = 0;
};

/// The correlation of two SFTs' noise at one frequency, if the second starts `lag` of their length after the first.
double sft_correlation(const Window& first, const Window& second, double lag);

/// Whether the noise of these SFTs shows that they were tapered, which makes neighbouring bins anticorrelated.
/// It looks at a sample of them, near `bin`.
bool look_tapered(const SftCatalog& catalog, std::span<const std::size_t> entries, std::int64_t bin);

}  // namespace cwsearch
