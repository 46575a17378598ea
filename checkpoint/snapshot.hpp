// All that a search has achieved, in a form that depends on no machine or back end.
#pragma once

#include "backend/toplist/toplists.hpp"
#include "backend/toplist/two_f_summary.hpp"

#include <map>
#include <string>
#include <string_view>

namespace cwsearch {

/// A candidate's 2F at its own parameters, for all detectors together and for each.
struct Recalculation {
    Candidate sums;
    /// Each detector's 2F in the segment `sums.loudest_segment[0]`.
    std::array<float, CW_MAX_DETECTORS> in_loudest_segment;
};

/// A set of chunk numbers, held as runs.
class ChunkSet {
public:
    /// The run [first, end) must not overlap the set.
    void insert(std::uint64_t first, std::uint64_t end);
    /// The least number from `chunk` on that is not in the set.
    std::uint64_t next_missing(std::uint64_t chunk) const;
    std::uint64_t size() const { return size_; }
    /// The end of each run, by its first number.
    const std::map<std::uint64_t, std::uint64_t>& runs() const { return runs_; }

private:
    std::map<std::uint64_t, std::uint64_t> runs_;
    std::uint64_t size_ = 0;
};

/// Of each slice that was loaded, by its number.
using DataFingerprints = std::map<std::uint64_t, std::uint64_t>;

/// A task that restarts a thousand times must not grow without limit.
inline constexpr std::size_t most_header_notes = 100;

struct Snapshot {
    std::uint64_t plan_fingerprint = 0;
    /// The chunks [first, end) that this search is to do: all, or a shard's.
    std::uint64_t first_chunk = 0;
    std::uint64_t end_chunk = 0;
    DataFingerprints data_fingerprints;
    ChunkSet done;
    /// The toplists of each band that has candidates, by its number.
    std::map<std::uint64_t, CandidateLists> bands;
    std::vector<Recalculation> recalculations;
    TwoFSummary summary;
    /// Lines for the result's header: the devices that worked, and each fallback.
    std::vector<std::string> notes;
};

/// The format is described in docs/developer/checkpoint-format.md.
inline constexpr std::uint32_t checkpoint_version = 1;

std::string encode(const Snapshot& snapshot);
/// Fails with ExitCode::input, and a few words on why, unless `bytes` are a whole checkpoint.
Snapshot decode_snapshot(std::string_view bytes);
bool looks_like_checkpoint(std::string_view start);

}  // namespace cwsearch
