// What a search can keep of every 2F, beside its toplists.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cwsearch {

struct TallySettings {
    bool loudest = false;
    /// The width of a histogram's bins of 2F, or 0 for no histogram.
    double histogram_step = 0;

    bool wanted() const { return loudest || histogram_step > 0; }
};

struct Tally {
    /// Greater values count in the last bin.
    static constexpr std::size_t most_histogram_bins = 1 << 22;

    std::vector<float> loudest;  ///< In each segment
    std::vector<std::uint64_t> histogram;

    void add(const TallySettings& settings, std::size_t segment, std::span<const float> two_f);
    void add(const Tally& other);

    template <class Archive> void fields(Archive& archive) { archive(loudest, histogram); }
};

}  // namespace cwsearch
