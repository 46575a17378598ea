#include "backend/bundle_ladder.hpp"

#include <bit>
#include <cmath>
#include <optional>

namespace cwsearch {

namespace {

/// The next of 1, 2, 3, 4, 6, 8, 12, ... that divides `count` into fewer bundles.
int next_step(int step, int count) {
    const auto bundles = [&](int size) { return (count + size - 1) / size; };
    int next = step;
    while (next < count && bundles(next) == bundles(step)) next += std::max<int>(std::bit_floor(unsigned(next)) / 2, 1);
    return std::min(next, count);
}

/// The greatest of n values of noise grows as ln n, and neighbouring bins are alike over about two.
double screen_loss(const Job& job, const CwLevel& level) {
    double loss = 0;
    double product = 1;
    for (const CwSegment& segment : job.segments) {
        if (cw_pool_width(&segment, level) > CW_MAX_POOL_WIDTH) return infinity;
        constexpr double per_bin = 1.0 / (std::int64_t{1} << CW_SHIFT_BITS);
        product *= 1 + (1 << level.bin_shift) + static_cast<double>(cw_shift_range(&segment, level)) * per_bin;
        if (product > 1e200) loss += std::log(std::exchange(product, 1));
    }
    return loss + std::log(product);
}

}  // namespace

bool ladder_fits(std::span<const CwLevel> ladder, const Job& job) {
    if (ladder.size() < 2 || job.exhaustive) return false;
    // No level has wider pools than the top one.
    const CwLevel& top = ladder.back();
    return top.fine1 == job.fine.count1 && top.fine2 == job.fine.count2 && (1 << top.bin_shift) <= job.fine.bins &&
           screen_loss(job, top) < infinity;
}

std::vector<CwLevel> bundle_ladder(const Job& job) {
    const int count1 = job.fine.count1;
    const int count2 = job.fine.count2;
    const auto level_of = [&](int step1, int step2, int bin_shift) {
        return CwLevel{step1,  step2, bin_shift, (count1 + step1 - 1) / step1, (count2 + step2 - 1) / step2,
                       count1, count2};
    };
    const auto work_of = [](const CwLevel& level) { return std::ldexp(cw_bundles(level), -level.bin_shift); };

    constexpr int most_members = 2048;
    constexpr int most_bin_shift = 4;
    std::vector levels{level_of(1, 1, 0)};
    while (!job.exhaustive && cw_bundle_members(levels.back()) < most_members) {
        const CwLevel& last = levels.back();
        const double last_loss = screen_loss(job, last);
        const bool can_widen = last.bin_shift < most_bin_shift && (2 << last.bin_shift) <= job.fine.bins;
        std::optional<CwLevel> best;
        double best_price = infinity;
        for (const CwLevel& next : {level_of(next_step(last.step1, count1), last.step2, last.bin_shift),
                                    level_of(last.step1, next_step(last.step2, count2), last.bin_shift),
                                    level_of(last.step1, last.step2, last.bin_shift + (can_widen ? 1 : 0))}) {
            if (work_of(next) == work_of(last)) continue;
            const double price = (screen_loss(job, next) - last_loss) / std::log(work_of(last) / work_of(next));
            if (price < best_price) best = next;
            best_price = std::min(best_price, price);
        }
        if (!best) break;
        levels.push_back(*best);
    }
    return levels;
}

}  // namespace cwsearch
