#include "backend/gpu/survivor_store.hpp"

namespace cwsearch {

namespace {

void check_counts(const std::vector<SurvivorStore::Launch>& launches, const CwOutcome& outcome) {
    std::int64_t total = 0;
    for (const CwCounts* counts = outcome.launches; const SurvivorStore::Launch& launch : launches) {
        if (counts->survivors < 0 || counts->survivors > launch.templates)
            throw DeviceFailure("wrong results: more candidates than templates");
        total += counts++->survivors;
    }
    if (total != outcome.survivors) throw DeviceFailure("wrong results: its counts of candidates differ");
}

}  // namespace

int SurvivorStore::expect(Launch launch) {
    launches_.push_back(std::move(launch));
    return static_cast<int>(std::min<std::size_t>(launches_.size(), CW_MOST_LAUNCHES)) - 1;
}

void SurvivorStore::offer(const std::vector<Launch>& launches, const CwOutcome& outcome, BandToplists& toplists) {
    survivors_.resize(std::min(outcome.survivors, workspace_.layout().survivor_capacity));
    workspace_[DeviceLayout::survivors].read(survivors_);
    std::span<const Candidate> rest = survivors_;
    for (const CwCounts* counts = outcome.launches; const Launch& launch : launches) {
        const std::span own = rest.first(std::min<std::size_t>(counts++->survivors, rest.size()));
        rest = rest.subspan(own.size());
        for (const Candidate& candidate : own) {
            const std::uint64_t band = launch.band_of(candidate.index);
            if (!launch.part.owns(band)) continue;
            Toplists& of_band = toplists[band];
            for (const int list : launch.lists) of_band.offer(list, candidate);
        }
    }
}

bool SurvivorStore::collect(BandToplists& toplists, const Ranking& ranking) {
    const CwOutcome outcome = workspace_.take_outcome();
    const std::vector<Launch> launches = std::exchange(launches_, {});
    traffic_.launches += static_cast<double>(launches.size());
    if (launches.size() > CW_MOST_LAUNCHES) return false;
    check_counts(launches, outcome);
    traffic_.survivors += outcome.survivors;
    if (const int capacity = workspace_.layout().survivor_capacity; outcome.survivors > capacity) {
        // What an overflow did store are real templates. They raise the thresholds, if they are enough to fill a list.
        if (std::cmp_greater(ranking.capacity, capacity)) return false;
        BandToplists sample(ranking);
        offer(launches, outcome, sample);
        toplists.raise(sample);
        return false;
    }
    bool is_whole = true;
    for (const CwCounts* counts = outcome.launches; const Launch& launch : launches) {
        is_whole = is_whole && counts->summed <= launch.most_summed;
        launch.observe(*counts++);
    }
    if (is_whole) offer(launches, outcome, toplists);
    return is_whole;
}

}  // namespace cwsearch
