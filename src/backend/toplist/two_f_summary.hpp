// What a search can keep of every 2F, beside its toplists.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cwsearch {

struct SummarySettings {
    bool loudest = false;
    /// The width of a histogram's bins of 2F, or 0 for no histogram.
    double histogram_step = 0;

    /// Keep every 2F, at 4 bytes each. The grid must not be refined.
    bool every_value = false;

    bool wanted() const { return loudest || histogram_step > 0 || every_value; }
};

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
