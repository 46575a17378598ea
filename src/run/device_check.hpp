// Checks of a device against the CPU. Each throws DeviceFailure if it finds the device wrong.
#pragma once

#include "backend/engine.hpp"
#include "plan/job_builder.hpp"
#include "run/direct_check.hpp"

#include <random>

namespace cwsearch {

/// For one slice's data.
class DeviceCheck {
public:
    /// `cpu` has the data loaded.
    DeviceCheck(const Plan& plan, std::shared_ptr<const SftData> data, Engine& cpu, std::uint64_t seed);

    /// Every candidate is a template of one of these chunks, once, with possible numbers.
    static void check_form(const Plan& plan, std::vector<std::uint64_t> chunks, const JobResult& result);
    /// A small job, with the CPU's 2F.
    struct Sample {
        Job job;
        std::vector<std::size_t> segments;
        std::vector<float> rows;
    };
    /// A random part of a chunk.
    Sample draw_sample(const Slice& slice, std::uint64_t chunk);
    /// Compares every 2F, too low or too high, and then the selection from them.
    void check_sample(Engine& device, const Sample& sample);
    /// Recomputes a candidate that the device found.
    void check_candidate(const Candidate& candidate);
    /// Recomputes a few of a direct job's values.
    void check_direct(const DirectJob& job, std::span<const float> two_f) { direct_.check(job, two_f); }

    /// A template, as the CPU's search finds it.
    Candidate resampled(std::uint64_t index);
    float root_error(std::size_t segment) { return direct_.root_error(segment); }

private:
    std::int64_t below(std::int64_t end) { return random_below(random_, end); }
    bool plausible(const Candidate& candidate);

    const Plan& plan_;
    std::shared_ptr<const SftData> data_;
    Engine& cpu_;
    JobBuilder builder_;
    std::mt19937_64 random_;
    DirectCheck direct_;
};

}  // namespace cwsearch
