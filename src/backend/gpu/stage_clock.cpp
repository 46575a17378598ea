#include "backend/gpu/stage_clock.hpp"

#include <numeric>

namespace cwsearch {

void StageClock::begin(EngineUsage::Stage stage) {
    device_.end_run();
    stage_ = stage;
    if (!apart_ && !stamped_.empty() && stamped_.back() == together) return;
    device_.stamp();
    stamped_.push_back(apart_ ? stage : together);
}

StageClock::Reading StageClock::read() {
    const std::vector<double> intervals = device_.take_intervals();
    Reading reading;
    const auto add = [&](std::size_t stage, double seconds) {
        seconds_[stage] += reading.last_stage = seconds;
        if (stage != EngineUsage::select) reading.without_selection += seconds;
    };
    for (std::size_t index = 0; index < std::min(intervals.size(), stamped_.size()); ++index) {
        if (stamped_[index] == together) {
            const double total = std::accumulate(shares_.begin(), shares_.end(), 1e-12);
            for (std::size_t stage = 0; stage < shares_.size(); ++stage)
                add(stage, intervals[index] * shares_[stage] / total);
            shares_used_ = true;
        } else {
            if (std::exchange(shares_used_, false)) shares_ = {};
            shares_[stamped_[index]] += intervals[index];
            add(stamped_[index], intervals[index]);
        }
    }
    stamped_.clear();
    return reading;
}

}  // namespace cwsearch
