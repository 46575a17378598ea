#include "backend/band_parts.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// Noise alone sets bands apart by less. A list that is still empty is like any other.
bool are_alike(const CwRank& one, const CwRank& other, int segments) {
    const float least = std::min(one.statistic, other.statistic);
    return !std::isfinite(least) ||
           std::abs(one.statistic - other.statistic) <= 0.1F * std::abs(least) + 20 + static_cast<float>(segments);
}

}  // namespace

std::vector<BandPart> alike_parts(const Job& job, std::uint64_t first_index, const BandPart& whole,
                                  std::span<const int> lists, const BandToplists& toplists) {
    std::vector<BandPart> parts{whole};
    for (std::uint64_t band = whole.bands.first + 1; band < whole.bands.end && !job.exhaustive; ++band) {
        if (std::ranges::all_of(lists, [&](int list) {
                return are_alike(toplists.thresholds(parts.back().bands.first)[list], toplists.thresholds(band)[list],
                                 job.segment_count());
            }))
            continue;
        const auto bands_at = [&](int bin) { return job.lattice.bands_of(first_index + bin, first_index + bin + 1); };
        BandPart next{{band, whole.bands.end}, parts.back().first_bin, whole.end_bin};
        while (next.first_bin + 1 < whole.end_bin && bands_at(next.first_bin).end <= band) ++next.first_bin;
        int end = next.first_bin + 1;
        while (end < whole.end_bin && bands_at(end).first < band) ++end;
        parts.back().bands.end = band;
        parts.back().end_bin = end;
        parts.push_back(next);
    }
    return parts;
}

}  // namespace cwsearch
