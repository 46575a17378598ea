#pragma once

#include "backend/engine.hpp"
#include "backend/screen.hpp"

namespace cwsearch::cpu {

/// Sums a cell's rows of 2F over its fine grid, a tile of frequencies at a time, and fills the toplists.
class Selector {
public:
    explicit Selector(int row_stride) : row_stride_(row_stride) {}

    void begin(const Job& job);
    void select(int cell, const float* rows, Toplists& toplists, const Pulse& pulse);

private:
    const int* pooled_offsets(std::size_t level);

    int row_stride_;
    const Job* job_ = nullptr;
    std::vector<BlockLevel> ladder_;
    std::vector<std::vector<int>> pooled_offsets_;  ///< By level, made on first use
    int pooled_stride_ = 0;
    std::vector<float> pooled_;
    /// By tile, because a line disturbs only part of a band.
    std::vector<std::array<ScreenTuner, CW_MAX_LISTS>> tuners_;
};

}  // namespace cwsearch::cpu
