#pragma once

#include "backend/engine.hpp"
#include "backend/screen.hpp"

#include <optional>

namespace cwsearch::cpu {

/// Sums a cell's rows of 2F over its fine grid, a tile of frequencies at a time, and fills the toplists.
class Selector {
public:
    explicit Selector(int row_stride) : row_stride_(row_stride) {}

    void begin(const Job& job);
    void select(int cell, const float* rows, Toplists& toplists, const Pulse& pulse);

private:
    int row_stride_;
    const Job* job_ = nullptr;
    std::optional<BlockLadder> ladder_;
    int pooled_stride_ = 0;
    std::vector<CwCode> pooled_;
    std::vector<float> scratch_;
    /// By tile, because a line disturbs only part of a band.
    std::vector<std::array<ScreenTuner, CW_MAX_LISTS>> tuners_;
};

}  // namespace cwsearch::cpu
