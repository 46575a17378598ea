#include "backend/block_ladder.hpp"

#include <bit>
#include <cmath>
#include <optional>

namespace cwsearch {

namespace {

/// The next of 1, 2, 3, 4, 6, 8, 12, ... that divides `count` into fewer blocks.
int next_step(int step, int count) {
    const auto blocks = [&](int size) { return (count + size - 1) / size; };
    int next = step;
    while (next < count && blocks(next) == blocks(step)) next += std::max<int>(std::bit_floor(unsigned(next)) / 2, 1);
    return next;
}

}  // namespace

BlockLadder::BlockLadder(const Job& job, int row_stride, int pooled_stride)
    : job_(job), row_stride_(row_stride), pooled_stride_(pooled_stride) {
    const int count1 = job.fine.count1;
    const int count2 = job.fine.count2;
    const auto level_of = [&](int step1, int step2, int bin_shift) {
        return BlockLevel{step1, step2, bin_shift, (count1 + step1 - 1) / step1, (count2 + step2 - 1) / step2};
    };
    // The greatest of n values of noise grows as ln n, and neighbouring bins are alike over about two.
    const auto loss_of = [&](const BlockLevel& level) {
        double loss = 0;
        for (int segment = 0; segment < job.segment_count(); ++segment) {
            const double range1 = std::abs(shift(count1 - 1, 0, segment) - shift(0, 0, segment)) + 0.5;
            const double range2 = std::abs(shift(0, count2 - 1, segment) - shift(0, 0, segment)) + 0.5;
            const double window = (1 << level.bin_shift) + range1 * (level.step1 - 1) / std::max(count1 - 1, 1) +
                                  range2 * (level.step2 - 1) / std::max(count2 - 1, 1);
            loss += window < CW_MAX_WINDOW - 4 ? std::log(1 + window) : infinity;
        }
        return loss;
    };
    const auto work_of = [](const BlockLevel& level) { return std::ldexp(level.blocks(), -level.bin_shift); };

    constexpr int most_members = 2048;
    constexpr int most_bin_shift = 4;
    levels_.push_back(level_of(1, 1, 0));
    while (!job.exhaustive && levels_.back().members() < most_members) {
        const BlockLevel& last = levels_.back();
        const double last_loss = loss_of(last);
        const bool can_widen = last.bin_shift < most_bin_shift && (2 << last.bin_shift) <= job.fine.bins;
        std::optional<BlockLevel> best;
        double best_price = infinity;
        for (const BlockLevel& next : {level_of(next_step(last.step1, count1), last.step2, last.bin_shift),
                                       level_of(last.step1, next_step(last.step2, count2), last.bin_shift),
                                       level_of(last.step1, last.step2, last.bin_shift + (can_widen ? 1 : 0))}) {
            if (work_of(next) == work_of(last)) continue;
            const double price = (loss_of(next) - last_loss) / std::log(work_of(last) / work_of(next));
            if (price < best_price) best = next;
            best_price = std::min(best_price, price);
        }
        if (!best) break;
        levels_.push_back(*best);
    }
}

const BlockLevel& BlockLadder::operator[](std::size_t index) {
    BlockLevel& level = levels_[index];
    if (!level.windows.empty()) return level;
    const int segments = job_.segment_count();
    const int bins = 1 << level.bin_shift;
    level.windows.resize(segments);
    level.offsets.resize(static_cast<std::size_t>(level.blocks()) * segments);
    std::vector<int> widths(level.offsets.size());
    for (int block = 0; block < level.blocks(); ++block) {
        const int first1 = block / level.blocks2 * level.step1;
        const int first2 = block % level.blocks2 * level.step2;
        const int last1 = std::min(first1 + level.step1, job_.fine.count1) - 1;
        const int last2 = std::min(first2 + level.step2, job_.fine.count2) - 1;
        for (int segment = 0; segment < segments; ++segment) {
            // A shift is a rounded linear function of the fine point, so its extremes lie at the corners.
            const std::array corners{shift(first1, first2, segment), shift(first1, last2, segment),
                                     shift(last1, first2, segment), shift(last1, last2, segment)};
            const int least = std::min(std::min(corners[0], corners[1]), std::min(corners[2], corners[3]));
            const int greatest = std::max(std::max(corners[0], corners[1]), std::max(corners[2], corners[3]));
            const int width = widths[block * segments + segment] = greatest - least + bins;
            level.windows[segment] = std::max(level.windows[segment], width);
            level.offsets[block * segments + segment] = 2 * segment * pooled_stride_ +
                                                        (least & (bins - 1)) * (pooled_stride_ >> level.bin_shift) +
                                                        (least >> level.bin_shift);
        }
    }
    for (std::size_t first = 0; first < widths.size(); first += segments)
        for (int segment = 0; segment < segments; ++segment)
            level.offsets[first + segment] += widths[first + segment] < level.windows[segment] ? pooled_stride_ : 0;
    return level;
}

}  // namespace cwsearch
