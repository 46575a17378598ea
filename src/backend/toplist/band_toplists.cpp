#include "backend/toplist/band_toplists.hpp"

namespace cwsearch {

void lower_to(Thresholds& thresholds, const Thresholds& other) {
    for (std::size_t list = 0; list < thresholds.size(); ++list)
        if (cw_reaches(thresholds[list], other[list])) thresholds[list] = other[list];
}

Thresholds least_thresholds(std::span<Toplists* const> toplists) {
    Thresholds least = toplists.front()->thresholds();
    for (const Toplists* other : toplists.subspan(1)) lower_to(least, other->thresholds());
    return least;
}

const Thresholds& BandToplists::thresholds(std::uint64_t band) const {
    const auto found = bands_.find(band);
    return found == bands_.end() ? open_ : found->second.thresholds();
}

std::vector<Thresholds> BandToplists::thresholds(BandRun bands) const {
    std::vector<Thresholds> all(bands.size(), open_);
    for (auto band = bands_.lower_bound(bands.first); band != bands_.end() && band->first < bands.end; ++band)
        all[band->first - bands.first] = band->second.thresholds();
    return all;
}

Thresholds BandToplists::least_thresholds(BandRun bands) const {
    const std::vector<Thresholds> all = thresholds(bands);
    Thresholds least = all.front();
    for (const Thresholds& own : all) lower_to(least, own);
    return least;
}

std::size_t BandToplists::open_bands(BandRun bands) const {
    std::size_t open = 0;
    for (const Thresholds& own : thresholds(bands)) open += ranking_.has_open_list(own) ? 1 : 0;
    return open;
}

void BandToplists::raise(std::uint64_t first, std::span<const Thresholds> thresholds) {
    for (const Thresholds& own : thresholds) (*this)[first++].raise(own);
}

void BandToplists::raise(BandToplists& sample) {
    for (auto& [band, toplists] : sample) {
        toplists.settle();
        (*this)[band].raise(toplists.thresholds());
    }
}

void BandToplists::take_from(BandToplists& other) {
    for (auto& [band, toplists] : other) (*this)[band].offer(toplists.take_members());
}

CandidateLists BandToplists::take_members() {
    if (bands_.size() == 1) return bands_.begin()->second.take_members();
    CandidateLists all(ranking_.lists);
    for (auto& [band, toplists] : bands_) {
        const CandidateLists own = toplists.take_members();
        for (std::size_t list = 0; list < all.size(); ++list)
            all[list].insert(all[list].end(), own[list].begin(), own[list].end());
    }
    return all;
}

}  // namespace cwsearch
