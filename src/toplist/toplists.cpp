#include "toplist/toplists.hpp"

#include <algorithm>

namespace cwsearch {

Toplists::Toplists(const Ranking& ranking) : ranking_(ranking), thresholds_(ranking.open_thresholds()) {}

bool Toplists::has_open_list() const {
    return std::ranges::any_of(std::span(thresholds_).first(ranking_.lists),
                               [](const CwRank& threshold) { return threshold.statistic == -infinity; });
}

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
    if (entries.size() == capacity || (entries.size() > capacity && entries.size() - capacity > capacity / 4))
        settle(list);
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
    const std::uint64_t capacity = ranking_.capacity_of(list);
    if (entries.size() >= capacity) {
        // Bare statistics are far quicker to order than entries, which then only break the tie at the end.
        std::vector<float> statistics(entries.size());
        std::ranges::transform(entries, statistics.begin(), &Entry::statistic);
        const auto cut = statistics.begin() + static_cast<std::ptrdiff_t>(capacity - 1);
        std::nth_element(statistics.begin(), cut, statistics.end(), std::greater());
        std::vector<CwRank> tied;
        for (const Entry& entry : entries)
            if (entry.statistic == *cut) tied.push_back(entry.rank(threshold.kind));
        const auto last = tied.begin() + std::count(statistics.begin(), cut, *cut);
        std::nth_element(tied.begin(), last, tied.end(), [](CwRank a, CwRank b) { return !cw_reaches(b, a); });
        if (cw_reaches(*last, threshold)) threshold = *last;
    }
    const auto stays = [&](const Entry& entry) { return cw_reaches(entry.rank(), threshold); };
    entries.erase(std::partition(entries.begin(), entries.end(), stays), entries.end());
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
