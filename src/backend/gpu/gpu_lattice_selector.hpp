#pragma once

#include "backend/gpu/launch_range.hpp"
#include "backend/gpu/launch_size.hpp"
#include "backend/gpu/survivor_store.hpp"
#include "backend/lattice_sweep.hpp"

namespace cwsearch {

/// Drives the kernels that turn a tile's rows of 2F into the candidates of a metric bank.
class GpuLatticeSelector {
public:
    explicit GpuLatticeSelector(Workspace& workspace) : workspace_(workspace), store_(workspace) {}

    /// The rows of the tiles [first_cell, end_cell) are on the device.
    void select(const Job& job, int first_cell, int end_cell, BandToplists& toplists);

private:
    /// Lines of bundles and positions, each as [first, end).
    using Range = LaunchRange<2>;

    /// Of a tile's frequencies.
    struct Piece {
        int bins = 0;
        int skipped_values = 0;  ///< Of each row, before it
        std::uint64_t first_index = 0;
        std::int64_t first_value = 0;  ///< Among the rows on the device
        BandRun bands;
    };

    std::vector<LatticeSweep> sweeps_of(const Piece& piece) const;
    Range whole_range(const LatticeSweep& sweep) const;
    void learn_from(const LatticeSweep& sweep);
    void run_alone(const Piece& piece);
    /// Queues some of the first pieces and waits once, which keeps a fast card busy. Returns how many are done.
    std::size_t run_together(std::span<const Piece> pieces);
    CwTileArguments tile_for(const LatticeSweep& sweep) const;
    void encode(const LatticeSweep& sweep);
    void run(LatticeSweep& sweep);
    /// Screens the current part's templates in these ranges.
    void screen(LatticeSweep& sweep, std::vector<Range> waiting, bool is_filling, bool has_begun);
    /// Does the same for each of its alike parts, and returns true, if it has several.
    bool screen_in_parts(LatticeSweep& sweep, const std::vector<Range>& waiting);
    void take_up(const Piece& piece);
    std::vector<BandPart> parts_for(const LatticeSweep& sweep) const;
    void launch(LatticeSweep& sweep, const Range& range);
    /// Returns false if the range must be searched again in parts.
    bool try_range(LatticeSweep& sweep, const Range& range);
    /// Returns how many frequencies share each set.
    int upload_thresholds();

    Workspace& workspace_;
    SurvivorStore store_;
    const Job* job_ = nullptr;
    Piece piece_;  ///< That is being searched
    BandPart part_;
    /// Little passed in the last pieces, so the next need not be watched one by one.
    bool is_calm_ = false;
    BandToplists* toplists_ = nullptr;
    std::array<LatticeTuning, CW_MAX_LISTS> tunings_;
    LaunchSize launch_size_{first_bundles};
};

}  // namespace cwsearch
