#pragma once

#include "backend/gpu/device.hpp"

namespace cwsearch {

/// A device's time, by stage.
class StageClock {
public:
    using Seconds = std::array<double, EngineUsage::stages>;
    struct Reading {
        double last_stage = 0;
        double without_selection = 0;
    };

    explicit StageClock(Device& device) : device_(device) {}

    void begin(EngineUsage::Stage stage);
    EngineUsage::Stage stage() const { return stage_; }
    /// Call it before a wait for the device, and `read` after.
    void stop() { device_.stamp(); }
    Reading read();
    const Seconds& seconds() const { return seconds_; }
    void restart() { seconds_ = {}; }

private:
    Device& device_;
    EngineUsage::Stage stage_ = EngineUsage::resample;
    std::vector<EngineUsage::Stage> stamped_;
    Seconds seconds_{};
};

}  // namespace cwsearch
