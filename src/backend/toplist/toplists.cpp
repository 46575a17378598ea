#include "backend/toplist/toplists.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace cwsearch {

namespace {

bool above(CwRank a, CwRank b) { return !cw_reaches(b, a); }

/// An integer in the order of the floats. Adding 0 makes -0 equal to +0.
std::uint32_t key_of(float value) {
    const auto bits = std::bit_cast<std::uint32_t>(value + 0.0F);
    return bits ^ (0x80000000U | (0U - (bits >> 31)));
}

}  // namespace

/// A histogram finds the few candidates near the wanted one, and only those are ordered.
CwRank Toplists::List::nth_rank(std::size_t count, int kind) const {
    std::uint32_t least = ~0U;
    std::uint32_t greatest = 0;
    for (const float statistic : statistics) {
        least = std::min(least, key_of(statistic));
        greatest = std::max(greatest, key_of(statistic));
    }
    const auto bucket_bits = static_cast<int>(std::bit_width(std::clamp<std::size_t>(statistics.size() / 8, 1, 2047)));
    const int dropped_bits = std::max(static_cast<int>(std::bit_width(greatest - least)) - bucket_bits, 0);
    const auto bucket_of = [&](float statistic) { return (greatest - key_of(statistic)) >> dropped_bits; };
    std::vector<std::size_t> sizes(std::size_t{1} << bucket_bits);
    for (const float statistic : statistics) ++sizes[bucket_of(statistic)];
    std::uint32_t bucket = 0;
    while (sizes[bucket] < count) count -= sizes[bucket++];

    std::vector<CwRank> near;
    near.reserve(sizes[bucket]);
    for (std::size_t place = 0; place < statistics.size(); ++place)
        if (bucket_of(statistics[place]) == bucket) near.push_back(rank(place, kind));
    std::ranges::nth_element(near, near.begin() + static_cast<std::ptrdiff_t>(count - 1), above);
    return near[count - 1];
}

Toplists::Toplists(const Ranking& ranking) : ranking_(ranking), thresholds_(ranking.open_thresholds()) {}

void Toplists::raise(const Thresholds& thresholds) {
    for (int list = 0; list < ranking_.lists; ++list)
        if (cw_reaches(thresholds[list], thresholds_[list])) thresholds_[list] = thresholds[list];
}

void Toplists::offer(int list, const Candidate& candidate) {
    const CwRank rank = ranking_.rank(ranking_.kinds[list], candidate);
    if (!cw_reaches(rank, thresholds_[list]) || (list != ranking_.loudest_list && !ranking_.admits(candidate))) return;
    lists_[list].candidates.push_back(candidate);
    lists_[list].statistics.push_back(rank.statistic);
    const std::size_t size = lists_[list].statistics.size();
    const std::uint64_t capacity = ranking_.capacity_of(list);
    if (size == capacity || (size > capacity && size - capacity > capacity / 2)) settle(list);
}

void Toplists::offer(const CandidateLists& lists) {
    for (std::size_t list = 0; list < lists.size(); ++list)
        for (const Candidate& candidate : lists[list]) offer(static_cast<int>(list), candidate);
}

void Toplists::settle() {
    for (int list = 0; list < ranking_.lists; ++list) settle(list);
}

void Toplists::settle(int list) {
    List& held = lists_[list];
    CwRank& threshold = thresholds_[list];
    std::size_t size = held.statistics.size();
    if (size >= ranking_.capacity_of(list))
        threshold = std::min(threshold, held.nth_rank(ranking_.capacity_of(list), threshold.kind), above);
    for (std::size_t place = size; place-- > 0;) {
        if (held.statistics[place] > threshold.statistic) continue;
        if (held.statistics[place] == threshold.statistic && cw_reaches(held.rank(place, 0), threshold)) continue;
        held.candidates[place] = held.candidates[--size];
        held.statistics[place] = held.statistics[size];
    }
    held.candidates.resize(size);
    held.statistics.resize(size);
}

CandidateLists Toplists::members() {
    settle();
    CandidateLists lists(ranking_.lists);
    for (int list = 0; list < ranking_.lists; ++list) lists[list] = lists_[list].candidates;
    return lists;
}

CandidateLists Toplists::take_members() {
    settle();
    CandidateLists lists(ranking_.lists);
    for (int list = 0; list < ranking_.lists; ++list) lists[list] = std::exchange(lists_[list], {}).candidates;
    return lists;
}

std::optional<Candidate> Toplists::nth_highest(int list, std::size_t count) const {
    const List& held = lists_[list];
    if (count > std::min(held.candidates.size(), ranking_.capacity_of(list))) return {};
    return *std::ranges::find(held.candidates, held.nth_rank(count, 0).index, &Candidate::index);
}

}  // namespace cwsearch
