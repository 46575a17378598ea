#include "backend/gpu/stage_clock.hpp"

namespace cwsearch {

void StageClock::begin(EngineUsage::Stage stage) {
    device_.stamp();
    stamped_.push_back(stage_ = stage);
}

StageClock::Reading StageClock::read() {
    const std::vector<double> intervals = device_.take_intervals();
    Reading reading;
    for (std::size_t index = 0; index < std::min(intervals.size(), stamped_.size()); ++index) {
        seconds_[stamped_[index]] += reading.last_stage = intervals[index];
        if (stamped_[index] != EngineUsage::select) reading.without_selection += intervals[index];
    }
    stamped_.clear();
    return reading;
}

}  // namespace cwsearch
