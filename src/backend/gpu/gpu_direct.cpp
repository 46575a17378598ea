#include "backend/gpu/gpu_direct.hpp"

#include <bit>
#include <cmath>

namespace cwsearch {

namespace {

/// The host's records hold doubles where the kernels' hold fixed point.
void fix(CwWide& value, double scale = 1) {
    value = std::bit_cast<double>(static_cast<CwInt64>(value * scale * 0x1p61));
}

CwDetectorState fixed_state(CwDetectorState state, double unit) {
    fix(state.time, 1 / unit);
    fix(state.rate);
    for (CwWide& coordinate : state.position) fix(coordinate, 1 / unit);
    for (CwWide& speed : state.velocity) fix(speed);
    for (float& rate : state.from_sun_rate) rate *= static_cast<float>(unit);
    state.shapiro /= static_cast<float>(unit);
    return state;
}

CwLocation fixed_location(CwLocation location, double unit) {
    for (CwWide& coordinate : location.sky.direction) fix(coordinate);
    CwOrbit& orbit = location.orbit;
    double whole_turns = 0;
    orbit.turns = std::modf(orbit.turns * unit, &whole_turns);
    orbit.whole_turns = static_cast<int>(std::min(whole_turns, 2e9));
    for (CwWide* length : {&orbit.offset, &orbit.along_sine, &orbit.along_cosine}) fix(*length, 1 / unit);
    for (CwWide* ratio : {&orbit.speed_sine, &orbit.speed_cosine, &orbit.k, &orbit.first_turns, &orbit.turns})
        fix(*ratio);
    return location;
}

/// The lanes that share a template's SFTs in a segment. With few or long segments, one would leave most of a large card
/// idle. It decides the order of the sums, so it does not depend on the job.
int parts_for(const Shape& shape, int group_size) {
    const int for_few = 16 / static_cast<int>(std::bit_floor(unsigned(shape.segments)));
    const auto for_long = static_cast<int>(std::bit_floor(unsigned(shape.sfts_in_a_segment) / 128));
    return std::clamp(std::max(for_few, for_long), 1, std::min(group_size, 128));
}

}  // namespace

std::vector<float> GpuDirect::evaluate(const DirectJob& job) {
    const Shape& shape = workspace_.shape();
    const int detectors = shape.geometry.detectors;
    workspace_.use_direct_method();
    upload(job);
    const std::vector<int>& first_sfts = workspace_.data().first_sfts;
    const auto sfts_of = [&](int segment) {
        return std::pair(first_sfts[segment * detectors], first_sfts[(segment + 1) * detectors]);
    };
    workspace_.for_resident_segments(0, shape.segments, sfts_of, [&](int first, int end, int first_resident) {
        launch(job, first, end, first_resident);
    });
    std::vector<float> two_f(job.templates.size() * shape.segments * (1 + detectors));
    workspace_[DeviceLayout::direct_results].read(two_f);
    return two_f;
}

void GpuDirect::upload(const DirectJob& job) {
    using enum DeviceLayout::Buffer;
    if (workspace_[states].takes(job.states, job.time_unit)) {
        std::vector<CwDetectorState> fixed(job.states->size);
        for (std::size_t sft = 0; sft < fixed.size(); ++sft)
            fixed[sft] = fixed_state(job.states->at(sft), job.time_unit);
        workspace_[states].write(fixed);
    }
    if (workspace_[weights].takes(workspace_.shared_data())) {
        workspace_[weights].write(workspace_.data().weights);
        workspace_[first_sfts].write(workspace_.data().first_sfts);
    }
    std::vector<CwLocation> places = job.locations;
    for (CwLocation& place : places) place = fixed_location(place, job.time_unit);
    workspace_[locations].write(places);
    std::vector<CwTemplate> points;
    points.reserve(job.templates.size());
    for (const DirectJob::Point& point : job.templates)
        points.emplace_back(in_fixed_point(point.spins, job.time_unit, job.sft_seconds)).location =
            static_cast<int>(point.location);
    workspace_[templates].write(points);
}

/// A launch takes all templates in several segments, or else some of them in one.
void GpuDirect::launch(const DirectJob& job, int first_segment, int end_segment, int first_resident_sft) {
    using enum DeviceLayout::Buffer;
    /// Even the slowest device should be given so many.
    constexpr double least_lanes = 4096;
    const Shape& shape = workspace_.shape();
    const int all = static_cast<int>(job.templates.size());
    const int parts = parts_for(shape, workspace_.group_size());
    for (int segment = first_segment, first = 0; segment < end_segment;) {
        const double pairs = launch_size_.work() / shape.sfts_in_a_segment;
        const auto count = static_cast<int>(std::min<double>(std::max(pairs, least_lanes / parts), all - first));
        const auto run = static_cast<int>(count < all ? 1 : std::clamp<double>(pairs / all, 1, end_segment - segment));
        const int tiles = (count * parts + workspace_.group_size() - 1) / workspace_.group_size();
        workspace_.begin(EngineUsage::direct);
        workspace_.launch(Kernel::direct, std::size_t(tiles) * run,
                          CwDirectArguments{shape.geometry.detectors, shape.segments, segment, first, count, parts,
                                            first_resident_sft, workspace_.data().bins_per_sft, job.half_width},
                          templates, locations, states, weights, first_sfts, first_bins, sfts, variances,
                          direct_results);
        launch_size_.observe(1.0 * count * run * shape.sfts_in_a_segment, workspace_.finish());
        first = (first + count) % all;
        if (first == 0) segment += run;
    }
}

}  // namespace cwsearch
