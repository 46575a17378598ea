// What a search can keep of every 2F, beside its toplists.
#pragma once

#include "cwsearch/settings.hpp"
#include <cstdint>
#include <span>
#include <vector>

namespace cwsearch {

struct TwoFSummary {
    /// Greater values count in the last bin.
    static constexpr std::size_t most_histogram_bins = 1 << 22;

    /// Templates with consecutive numbers.
    struct Run {
        std::uint64_t first;
        std::uint64_t count;
    };

    std::vector<float> loudest;  ///< In each segment
    std::vector<std::uint64_t> histogram;
    std::vector<Run> runs;      ///< In no order
    std::vector<float> values;  ///< 2F of those templates, by template, segment and channel

    /// Makes room for the values of more templates, each of which has `width`.
    std::span<float> append(Run run, std::size_t width);
    void add(const SummarySettings& settings, std::size_t segment, std::span<const float> two_f);
    void add(const TwoFSummary& other);

    template <class Archive> void fields(Archive& archive) { archive(loudest, histogram, runs, values); }
};

}  // namespace cwsearch
