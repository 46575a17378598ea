#include "checkpoint/snapshot.hpp"

#include "checkpoint/codec.hpp"

#include <cmath>

namespace cwsearch {

void ChunkSet::insert(std::uint64_t first, std::uint64_t end) {
    size_ += end - first;
    if (const auto next = runs_.find(end); next != runs_.end()) {
        end = next->second;
        runs_.erase(next);
    }
    if (const auto after = runs_.lower_bound(first); after != runs_.begin() && std::prev(after)->second == first)
        first = std::prev(after)->first;
    runs_[first] = end;
}

std::uint64_t ChunkSet::next_missing(std::uint64_t chunk) const {
    const auto after = runs_.upper_bound(chunk);
    return after == runs_.begin() ? chunk : std::max(chunk, std::prev(after)->second);
}

namespace {

static_assert(sizeof(Candidate) == 80 && sizeof(Recalculation) == 104, "records have no padding, and a fixed layout");

constexpr FileFormat checkpoint_format{"CWSCHKPT", checkpoint_version, "checkpoint"};

void require_numbers(const Candidate& candidate) {
    for (int channel = 0; channel < CW_MAX_CHANNELS; ++channel)
        Decoder::require(std::isfinite(candidate.sum[channel]) && std::isfinite(candidate.loudest[channel]));
}

}  // namespace

bool looks_like_checkpoint(std::string_view start) { return start.starts_with(checkpoint_format.magic); }

std::string encode(const Snapshot& snapshot) {
    Encoder out(checkpoint_format);
    out.put(std::array{snapshot.plan_fingerprint, snapshot.first_chunk, snapshot.end_chunk});
    out.put_pairs(snapshot.data_fingerprints);
    out.put_pairs(snapshot.done.runs());
    out.put<std::uint64_t>(snapshot.bands.size());
    for (const auto& [band, lists] : snapshot.bands) {
        out.put(std::array<std::uint64_t, 2>{band, lists.size()});
        for (const std::vector<Candidate>& list : lists) out.put_all(list);
    }
    out.put_all(snapshot.recalculations);
    out.put_all(snapshot.summary.loudest);
    out.put_all(snapshot.summary.histogram);
    out.put_all(snapshot.summary.runs);
    out.put_all(snapshot.summary.values);
    out.put<std::uint64_t>(snapshot.notes.size());
    for (const std::string& note : snapshot.notes) out.put_all(note);
    return out.finish();
}

Snapshot decode_snapshot(std::string_view bytes) {
    using Pair = std::array<std::uint64_t, 2>;
    constexpr std::size_t word = sizeof(std::uint64_t);
    Decoder in(checkpoint_format, bytes);
    Snapshot snapshot{in.get<std::uint64_t>(), in.get<std::uint64_t>(), in.get<std::uint64_t>()};
    in.get_pairs(snapshot.data_fingerprints);
    std::uint64_t least = snapshot.first_chunk;
    Decoder::require(least <= snapshot.end_chunk);
    for (std::size_t runs = in.count(sizeof(Pair)); runs > 0; --runs) {
        const auto [first, end] = in.get<Pair>();
        Decoder::require(least <= first && first < end && end <= snapshot.end_chunk);
        snapshot.done.insert(first, end);
        least = end;
    }
    for (std::size_t bands = in.count(sizeof(Pair)); bands > 0; --bands) {
        const auto [band, count] = in.get<Pair>();
        Decoder::require(count <= CW_MAX_LISTS);
        CandidateLists& lists = snapshot.bands[band] = CandidateLists(count);
        for (std::vector<Candidate>& list : lists) {
            in.get_all(list);
            for (const Candidate& candidate : list) require_numbers(candidate);
        }
    }
    in.get_all(snapshot.recalculations);
    for (const Recalculation& recalculation : snapshot.recalculations) require_numbers(recalculation.sums);
    in.get_all(snapshot.summary.loudest);
    in.get_all(snapshot.summary.histogram);
    in.get_all(snapshot.summary.runs);
    in.get_all(snapshot.summary.values);
    snapshot.notes.resize(in.count(word));
    for (std::string& note : snapshot.notes) in.get_all(note);
    Decoder::require(in.finished());
    return snapshot;
}

}  // namespace cwsearch
