#pragma once

#include "run/device_check.hpp"
#include "run/phase_work.hpp"

#include <future>
#include <thread>

namespace cwsearch {

/// Decides when a device that resamples is checked in one phase, and checks it. The CPU computes each sample on a
/// thread of its own, so that the device does not wait for it.
class SampleChecks {
public:
    /// Starts on the first sample.
    explicit SampleChecks(const WorkSite& site);

    /// Starts on a sample of this chunk, if the device has worked long enough since the last check.
    void before_chunk(std::uint64_t chunk);
    bool check_is_due() const;
    /// Throws DeviceFailure if the device or its result for these chunks is wrong. If no new sample was started, it
    /// uses the last again.
    void check(const std::vector<std::uint64_t>& chunks, const JobResult& result);

private:
    void draw_sample(std::uint64_t chunk);

    WorkSite site_;
    DeviceCheck check_;
    DeviceCheck::Sample sample_;
    /// With the seconds that it took. Until it is ready, `check_` belongs to `drawer_`.
    std::future<std::pair<DeviceCheck::Sample, double>> coming_sample_;
    std::optional<Stopwatch> since_first_chunk_;
    Stopwatch since_check_;
    double check_seconds_ = 0;  ///< Of the last check
    std::jthread drawer_;       ///< Last, so that it ends first
};

}  // namespace cwsearch
