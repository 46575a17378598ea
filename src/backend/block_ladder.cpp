#include "backend/screen.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace cwsearch {

namespace {

/// A level with each block's greatest shifts, from which the next level follows.
struct Rung {
    BlockLevel level;
    std::vector<int> greatest_shifts;
};

/// Joins neighbouring blocks in pairs along the axes for which the factor is 2.
Rung joined(const Rung& from, int factor1, int factor2, int segments) {
    const BlockLevel& old = from.level;
    Rung to{{old.step1 * factor1, old.step2 * factor2, old.bin_shift, (old.blocks1 + factor1 - 1) / factor1,
             (old.blocks2 + factor2 - 1) / factor2}};
    BlockLevel& level = to.level;
    level.least_shifts.resize(static_cast<std::size_t>(level.blocks()) * segments);
    to.greatest_shifts.resize(level.least_shifts.size());
    level.windows.assign(segments, 0);
    for (int block = 0; block < level.blocks(); ++block) {
        const int row = block / level.blocks2 * factor1;
        const int column = block % level.blocks2 * factor2;
        const int first = (row * old.blocks2 + column) * segments;
        const int second =
            (std::min(row + factor1, old.blocks1) - 1) * old.blocks2 + std::min(column + factor2, old.blocks2) - 1;
        for (int segment = 0; segment < segments; ++segment) {
            const int other = second * segments + segment;
            const int least = std::min(old.least_shifts[first + segment], old.least_shifts[other]);
            const int greatest = std::max(from.greatest_shifts[first + segment], from.greatest_shifts[other]);
            level.least_shifts[block * segments + segment] = least;
            to.greatest_shifts[block * segments + segment] = greatest;
            level.windows[segment] = std::max(level.windows[segment], greatest - least + (1 << level.bin_shift));
        }
    }
    return to;
}

/// The greatest of n samples of noise grows as ln n. Neighbouring bins are alike over about two bins.
double pooling_loss(const BlockLevel& level) {
    double loss = 0;
    for (const int window : level.windows) loss += std::log(1.0 + window);
    return loss;
}

}  // namespace

void BlockLevel::append_pooled_offsets(int stride, std::vector<int>& offsets) const {
    const std::size_t segments = windows.size();
    const int run_mask = (1 << bin_shift) - 1;
    const int run_stride = stride >> bin_shift;
    const std::size_t start = offsets.size();
    offsets.resize(start + least_shifts.size());
    for (std::size_t block = 0; block < least_shifts.size(); block += segments)
        for (std::size_t segment = 0; segment < segments; ++segment) {
            const int shift = least_shifts[block + segment];
            offsets[start + block + segment] =
                static_cast<int>(segment) * stride + (shift & run_mask) * run_stride + (shift >> bin_shift);
        }
}

std::vector<BlockLevel> block_ladder(const Job& job, int row_stride) {
    constexpr int most_members = 2048;
    constexpr int most_bin_shift = 4;
    const int segments = job.segment_count();
    Rung rung{{1, 1, 0, job.fine.count1, job.fine.count2, std::vector(segments, 1), job.shifts}};
    for (std::size_t point = 0; point < job.shifts.size(); point += segments)
        for (int segment = 0; segment < segments; ++segment)
            rung.level.least_shifts[point + segment] -= segment * row_stride;
    rung.greatest_shifts = rung.level.least_shifts;

    std::vector<BlockLevel> ladder{rung.level};
    while (!job.exhaustive && rung.level.members() < most_members) {
        std::optional<Rung> best;
        const auto consider = [&](Rung next) {
            if (std::ranges::max(next.level.windows) > CW_MAX_WINDOW) return;
            if (!best || pooling_loss(next.level) < pooling_loss(best->level)) best = std::move(next);
        };
        if (rung.level.blocks1 > 1) consider(joined(rung, 2, 1, segments));
        if (rung.level.blocks2 > 1) consider(joined(rung, 1, 2, segments));
        if (rung.level.bin_shift < most_bin_shift && (2 << rung.level.bin_shift) <= job.fine.bins) {
            Rung wider = rung;
            for (int& window : wider.level.windows) window += 1 << wider.level.bin_shift;
            ++wider.level.bin_shift;
            consider(std::move(wider));
        }
        if (!best) break;
        rung = std::move(*best);
        ladder.push_back(rung.level);
    }
    return ladder;
}

}  // namespace cwsearch
