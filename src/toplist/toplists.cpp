#include "toplist/toplists.hpp"

#include <algorithm>

namespace cwsearch {

Toplists::Toplists(const Ranking& ranking) : ranking_(ranking), thresholds_(ranking.open_thresholds()) {}

void Toplists::raise(const Thresholds& thresholds) {
    for (int list = 0; list < ranking_.lists; ++list)
        if (cw_reaches(thresholds[list], thresholds_[list])) thresholds_[list] = thresholds[list];
}

void Toplists::offer(int list, const Candidate& candidate) {
    const CwRank rank = ranking_.rank(ranking_.kinds[list], candidate);
    if (!cw_reaches(rank, thresholds_[list]) || (list != ranking_.loudest_list && !ranking_.admits(candidate))) return;
    std::vector<Entry>& entries = entries_[list];
    entries.push_back({candidate, rank.statistic});
    const std::uint64_t capacity = ranking_.capacity_of(list);
    if (entries.size() > capacity && entries.size() - capacity > capacity / 4) settle(list);
}

void Toplists::offer(const CandidateLists& lists) {
    for (std::size_t list = 0; list < lists.size(); ++list)
        for (const Candidate& candidate : lists[list]) offer(static_cast<int>(list), candidate);
}

void Toplists::settle() {
    for (int list = 0; list < ranking_.lists; ++list) settle(list);
}

void Toplists::settle(int list) {
    std::vector<Entry>& entries = entries_[list];
    CwRank& threshold = thresholds_[list];
    std::erase_if(entries, [&](const Entry& entry) { return !cw_reaches(entry.rank(), threshold); });
    if (entries.size() < ranking_.capacity_of(list)) return;
    const auto last = entries.begin() + static_cast<std::ptrdiff_t>(ranking_.capacity_of(list) - 1);
    std::nth_element(entries.begin(), last, entries.end());
    threshold = last->rank(threshold.kind);
    entries.resize(ranking_.capacity_of(list));
}

CandidateLists Toplists::members() {
    settle();
    CandidateLists lists(ranking_.lists);
    for (int list = 0; list < ranking_.lists; ++list) {
        lists[list].reserve(entries_[list].size());
        for (const Entry& entry : entries_[list]) lists[list].push_back(entry.candidate);
    }
    return lists;
}

std::vector<Candidate> Toplists::highest(int list, std::size_t count) {
    std::vector<Entry> best(std::min({count, entries_[list].size(), ranking_.capacity_of(list)}));
    std::partial_sort_copy(entries_[list].begin(), entries_[list].end(), best.begin(), best.end());
    std::vector<Candidate> candidates;
    candidates.reserve(best.size());
    for (const Entry& entry : best) candidates.push_back(entry.candidate);
    return candidates;
}

}  // namespace cwsearch
