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

    /// A stamp costs the host as much as a launch or two. So stages may be timed together, and then share their time as
    /// those before them did.
    void time_apart(bool apart) { apart_ = apart; }
    void begin(EngineUsage::Stage stage);
    EngineUsage::Stage stage() const { return stage_; }
    /// Call it before a wait for the device, and `read` after.
    void stop() { device_.stamp(); }
    Reading read();
    const Seconds& seconds() const { return seconds_; }
    void restart() { seconds_ = {}; }

private:
    static constexpr EngineUsage::Stage together = EngineUsage::stages;

    Device& device_;
    bool apart_ = true;
    EngineUsage::Stage stage_ = EngineUsage::resample;
    std::vector<EngineUsage::Stage> stamped_;
    Seconds seconds_{};
    /// Of the latest stages that were timed apart, and whether others have been shared out by them since.
    Seconds shares_{};
    bool shares_used_ = false;
};

}  // namespace cwsearch
