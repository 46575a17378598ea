#pragma once

#include "backend/cpu/cache_lines.hpp"
#include "backend/cpu/lattice_loops.hpp"

#include <functional>
#include <mutex>

namespace cwsearch::cpu {

/// Turns a tile's rows of 2F into the candidates of a metric bank. The threads of a team share the work.
class LatticeSelector {
public:
    /// Calls `task(item, thread)` for each item below `count`, and returns when all are done.
    using Share = std::function<void(std::size_t count, const std::function<void(std::size_t, unsigned)>& task)>;

    LatticeSelector(unsigned threads, Share share) : scratch_(threads), share_(std::move(share)) {}

    static std::uint64_t bytes(const Shape& shape);

    void select(const Job& job, int cell, const float* rows, std::ptrdiff_t channel_stride, BandToplists& toplists);

private:
    void encode(LatticeTile& tile, const LatticeSweep& sweep);
    /// Screens from the batch `first` on until the sweep is stale. Returns the first batch that is left.
    int screen(const LatticeTile& tile, LatticeSweep& sweep, int first, BandRun bands, BandToplists& toplists);

    AlignedVector<CwCode> codes_;
    std::array<AlignedVector<CwByte>, CW_MAX_BOUNDS> bytes_;
    std::vector<AlignedVector<CwByte>> scratch_;  ///< Of each thread
    std::array<LatticeTuning, CW_MAX_LISTS> tunings_;
    Share share_;
    std::mutex mutex_;
};

}  // namespace cwsearch::cpu
