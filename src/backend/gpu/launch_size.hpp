#pragma once

#include <algorithm>

namespace cwsearch {

/// How many blocks to bound in one launch. It follows the measured time, to keep a desktop responsive.
class LaunchSize {
public:
    double blocks() const { return blocks_; }

    void observe(double blocks, double seconds) {
        // What even the least launch takes is a delay, as by another program on the card. Smaller ones cannot cure it.
        delay_ = blocks_ <= least_blocks ? seconds : delay_ * forgetting;
        const double aim = std::min(usual_seconds + 2 * delay_, most_seconds);
        const double suited = std::clamp(blocks * aim / (seconds + 1e-6), least_blocks, most_blocks);
        if (suited > blocks_ || seconds > aim) blocks_ = std::min(suited, 8 * blocks_);
    }

private:
    static constexpr double usual_seconds = 0.03;
    /// A display's watchdog allows about two.
    static constexpr double most_seconds = 1;
    static constexpr double least_blocks = 1024;
    /// Counters are 32 bits wide.
    static constexpr double most_blocks = 0x1p30;
    /// A delay is halved in 140 launches, and measured again if it lasts.
    static constexpr double forgetting = 0.995;

    double blocks_ = 1 << 20;
    double delay_ = 0;
};

}  // namespace cwsearch
