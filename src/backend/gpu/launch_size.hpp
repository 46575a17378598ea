#pragma once

#include <algorithm>

namespace cwsearch {

/// How many bundles to bound in one launch. It follows the measured time, to keep a desktop responsive.
class LaunchSize {
public:
    double bundles() const { return bundles_; }

    void observe(double bundles, double seconds) {
        // What even the least launch takes is a delay, as by another program on the card. Smaller ones cannot cure it.
        delay_ = bundles_ <= least_bundles ? seconds : delay_ * forgetting;
        const double aim = std::min(usual_seconds + 2 * delay_, most_seconds);
        const double suited = std::clamp(bundles * aim / (seconds + 1e-6), least_bundles, most_bundles);
        if (suited > bundles_ || seconds > aim) bundles_ = std::min(suited, 8 * bundles_);
    }

private:
    static constexpr double usual_seconds = 0.03;
    /// Intel's driver resets a card that cannot be pre-empted for 0.64, and Windows one that is busy for 2.
    static constexpr double most_seconds = 0.5;
    static constexpr double least_bundles = 1024;
    /// Counters are 32 bits wide.
    static constexpr double most_bundles = 0x1p30;
    /// A delay is halved in 140 launches, and measured again if it lasts.
    static constexpr double forgetting = 0.995;

    double bundles_ = 1 << 20;
    double delay_ = 0;
};

}  // namespace cwsearch
