#pragma once

#include <algorithm>

namespace cwsearch {

/// How much work of one kind to give a device at once. It follows the measured time, to keep a desktop responsive.
class LaunchSize {
public:
    /// No device takes long for the `first` work, in the caller's unit. Later sizes stay within a factor of 1,024 of
    /// it.
    explicit LaunchSize(double first) : least_(first / 1024), most_(first * 1024), work_(first) {}

    double work() const { return work_; }

    void observe(double work, double seconds) {
        // What even the least launch takes is a delay, as by another program on the card. Smaller ones cannot cure it.
        delay_ = work_ <= least_ ? seconds : delay_ * forgetting;
        const double aim = std::min(usual_seconds + 2 * delay_, most_seconds);
        const double suited = std::clamp(work * aim / (seconds + 1e-6), least_, most_);
        if (suited > work_ || seconds > aim) work_ = std::min(suited, 8 * work_);
    }

private:
    static constexpr double usual_seconds = 0.03;
    /// Intel's driver resets a card that cannot be pre-empted for 0.64, and Windows one that is busy for 2.
    static constexpr double most_seconds = 0.5;
    /// A delay is halved in 140 launches, and measured again if it lasts.
    static constexpr double forgetting = 0.995;

    double least_, most_, work_;
    double delay_ = 0;
};

}  // namespace cwsearch
