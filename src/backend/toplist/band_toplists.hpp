#pragma once

#include "backend/toplist/toplists.hpp"

#include <map>
#include <span>

namespace cwsearch {

/// The toplist bands [first, end).
struct BandRun {
    std::uint64_t first = 0;
    std::uint64_t end = 1;

    std::size_t size() const { return end - first; }
};

/// Lowers each threshold to the other's, if that is less.
void lower_to(Thresholds& thresholds, const Thresholds& other);

/// A candidate that does not reach these can enter none of the toplists.
Thresholds least_thresholds(std::span<Toplists* const> toplists);

/// Toplists for each band of frequencies. A selector screens by the least thresholds of the bands that its templates
/// lie in, and offers each survivor to its own band.
class BandToplists {
public:
    explicit BandToplists(const Ranking& ranking) : ranking_(ranking), open_(ranking.open_thresholds()) {}

    /// They start empty, and stay where they are.
    Toplists& operator[](std::uint64_t band) { return bands_.try_emplace(band, ranking_).first->second; }
    /// The bands that have been used, in order.
    auto begin() { return bands_.begin(); }
    auto end() { return bands_.end(); }

    const Thresholds& thresholds(std::uint64_t band) const;
    std::vector<Thresholds> thresholds(BandRun bands) const;
    /// A candidate that does not reach these can enter none of the bands.
    Thresholds least_thresholds(BandRun bands) const;
    /// How many of them have a list that still takes any candidate.
    std::size_t open_bands(BandRun bands) const;
    /// As Toplists::raise, for the bands from `first` on.
    void raise(std::uint64_t first, std::span<const Thresholds> thresholds);
    /// Raises the thresholds to those of lists of some of the same templates.
    void raise(BandToplists& sample);

    /// `band_of` gives the band of a template's index.
    template <class BandOf> void offer(const CandidateLists& lists, const BandOf& band_of) {
        for (std::size_t list = 0; list < lists.size(); ++list)
            for (const Candidate& candidate : lists[list])
                (*this)[band_of(candidate.index)].offer(static_cast<int>(list), candidate);
    }
    /// Offers the other's members, and leaves it only its thresholds.
    void take_from(BandToplists& other);
    /// Each list's members in all bands, in no order. It leaves only the thresholds.
    CandidateLists take_members();

private:
    Ranking ranking_;
    Thresholds open_;
    std::map<std::uint64_t, Toplists> bands_;
};

}  // namespace cwsearch
