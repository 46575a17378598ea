// From chunks and templates to jobs. All that needs double precision happens here, on the host.
#pragma once

#include "backend/direct_job.hpp"
#include "plan/plan.hpp"

#include <complex>

namespace cwsearch {

/// A sky position and orbit as the SFTs see it.
struct Location {
    SkyPosition sky;
    Orbit orbit;
    /// With the antenna patterns weighted.
    std::shared_ptr<const std::vector<CwArrival>> arrivals;
};

/// A circular orbit delays what is emitted t after `time` by Im(this exp(2 pi i t / period)) [s].
std::complex<double> orbit_wave(const Orbit& orbit, GpsTime time);

/// The rows of 2F that a job computes in one segment. Spins hold at the bank's time.
struct SegmentRows {
    struct Row {
        Spins spins;  ///< Of its first bin, less `first_frequency`
        int cell;
        int first_output;  ///< From the segment's place in the cell's rows
        int length;
        /// Its orbit's `orbit_wave` less that of the job's, at the middle of the data.
        std::complex<double> swing{};
    };
    double first_frequency = 0;
    std::vector<Row> rows;
    std::array<CwInt64, 3> shift{};  ///< As in CwSegment
};

/// For one slice's data. It keeps the last location, so use one builder a thread.
class JobBuilder {
public:
    JobBuilder(const Plan& plan, std::shared_ptr<const SftData> data) : plan_(plan), data_(std::move(data)) {}

    const Plan& plan() const { return plan_; }

    /// The job of one of the plan's chunks. Its thresholds are open.
    Job resampling_job(const Slice& slice, std::uint64_t chunk) { return plan_.chunking().job_of(*this, slice, chunk); }
    /// The part of a job that makes rows of 2F for one location, over the given segments or over all.
    Job resampling_job(const Tiling& tiling, const Template& source, std::span<const std::size_t> segments,
                       const std::function<SegmentRows(std::size_t segment)>& rows_of);
    /// A job for as many of the first templates as the plan's shape allows. Their spins are at the bank's time.
    DirectJob direct_job(std::span<const Template> templates, int half_width) const;

    const Location& location(const SkyPosition& sky, const Orbit& orbit);

private:
    double time_unit() const { return time_unit_for(plan_.observation().span.seconds(), plan_.motion().delay); }
    CwSegment resampled_segment(const Tiling& tiling, std::size_t index, SegmentRows rows,
                                std::vector<std::vector<CwSpectrum>>& spectra, int place) const;

    const Plan& plan_;
    std::shared_ptr<const SftData> data_;
    Location location_;
};

}  // namespace cwsearch
