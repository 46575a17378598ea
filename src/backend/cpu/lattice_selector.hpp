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

    /// A job's tiles come in order.
    void select(const Job& job, int cell, const float* rows, std::ptrdiff_t channel_stride, BandToplists& toplists);

private:
    /// A batch is a few neighbouring lines, which read nearly the same bytes. Batches run through f2dot, f3dot and the
    /// sky, and only then on in f1dot.
    struct Batches {
        Batches() = default;
        explicit Batches(const CwLattice& sizes);
        CwLine corner_of(int batch) const;

        int height = 1, width = 1;  ///< In values of f2dot and f1dot
        int up = 1, thirds = 1, points = 1;
        int count = 0;
        int slab_width = 1, slab_batches = 1;
    };
    static constexpr int batches_in_a_turn = 8;

    /// Screens the tile's part, from the batch `first` on.
    void run(LatticeTile& tile, LatticeSweep& sweep, int first, BandToplists& toplists);
    void encode_all_rows(LatticeTile& tile, const LatticeSweep& sweep);
    void encode(const LatticeTile& tile, const LatticeSweep& sweep, std::span<const NodeRings::Node> nodes);
    /// Screens the batches [first, end), unless the sweep grows stale. Returns the first that is left.
    int screen(const LatticeTile& tile, LatticeSweep& sweep, int first, int end, BandToplists& toplists);

    Batches batches_;
    NodeRings rings_;
    std::array<AlignedVector<CwCode>, CW_MAX_BOUNDS> codes_;
    std::array<AlignedVector<CwByte>, CW_MAX_BOUNDS> bytes_;
    std::vector<AlignedVector<CwByte>> scratch_;  ///< Of each thread
    std::array<LatticeTuning, CW_MAX_LISTS> tunings_;
    Share share_;
    std::mutex mutex_;
};

}  // namespace cwsearch::cpu
