// From chunks and templates to jobs. All that needs double precision happens here, on the host.
#pragma once

#include "plan/plan.hpp"

namespace cwsearch {

/// A sky position and orbit as the SFTs see it.
struct Location {
    SkyPosition sky;
    Orbit orbit;
    /// With the antenna patterns weighted.
    std::shared_ptr<const std::vector<CwArrival>> arrivals;
};

/// For one slice's data. It keeps the last location, so use one builder a thread.
class JobBuilder {
public:
    JobBuilder(const Plan& plan, std::shared_ptr<const SftData> data) : plan_(plan), data_(std::move(data)) {}

    /// A job over the given segments, or over all. Its thresholds are open.
    Job resampling_job(const Chunk& chunk, std::span<const std::size_t> segments = {});
    /// A job for as many of the first templates as the plan's shape allows. Their spins are at the grid's time.
    DirectJob direct_job(std::span<const Template> templates, int half_width);

    const Location& location(const SkyPosition& sky, const Orbit& orbit);

private:
    /// The unit of CwArrival's time [s]. Every emission time lies within half of it from the middle of the data.
    double time_unit() const { return 1.01 * (plan_.observation().span.seconds() + 2 * plan_.motion().delay); }
    /// `spins` are at the middle of the data.
    CwTemplate in_fixed_point(const Spins& spins) const;
    std::int64_t lay_shifts(CwSegment& segment, std::size_t index, const Chunk& chunk) const;
    CwSegment resampled_segment(std::size_t index, const Chunk& chunk, std::vector<Spins> cells,
                                std::vector<std::vector<CwSpectrum>>& spectra, int place) const;

    const Plan& plan_;
    std::shared_ptr<const SftData> data_;
    Location location_;
};

/// By how many bins a fine point, `offset1` and `offset2` from its cell in f1dot and f2dot, is shifted in a segment
/// (Pletsch and Allen, PRL 103, 181102).
struct BinShift {
    BinShift(const Plan& plan, std::size_t segment, const SkyPosition& sky);
    /// To be rounded down.
    double unrounded(double offset1, double offset2) const { return offset1 * per_f1dot + offset2 * per_f2dot + 0.5; }

    double per_f1dot = 0;
    double per_f2dot = 0;
};

}  // namespace cwsearch
