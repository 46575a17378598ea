#include "plan/job_builder.hpp"

#include <cmath>

namespace cwsearch {

DirectJob JobBuilder::direct_job(std::span<const Template> templates, int half_width) {
    const Observation& observation = plan_.observation();
    const GpsTime middle = observation.span.middle();
    // In this unit, every emission time lies within 1/2 of the middle.
    const double unit = 1.01 * (observation.span.seconds() + 2 * plan_.motion().delay);
    const double fixed_time = 0x1p64 / unit;
    const double fixed_phase = std::ldexp(unit, CW_PHASE_BITS);
    const double fixed_bin = std::ldexp(observation.sft_seconds, CW_BIN_BITS);

    DirectJob job{half_width};
    std::int64_t tracks = 0;
    for (const Template& point :
         templates.first(std::min<std::size_t>(templates.size(), plan_.shape().direct_templates))) {
        if (tracks == 0 || point.sky != track_.sky || point.orbit != track_.orbit) {
            if (tracks++ == plan_.shape().direct_tracks) break;
            track(point.sky, point.orbit);
            job.responses.insert(job.responses.end(), track_.responses.begin(), track_.responses.end());
            const std::size_t first = job.arrivals.size();
            job.arrivals.resize(first + track_.receptions.size());
            for (std::size_t sft = 0; sft < track_.receptions.size(); ++sft) {
                const Reception& reception = track_.receptions[sft];
                const double time = observation.states[sft].time - middle + reception.delay;
                job.arrivals[first + sft] = {static_cast<CwInt64>(time * fixed_time),
                                             static_cast<CwInt64>(reception.rate * 0x1p64), reception.a, reception.b};
            }
        }
        const Spins spins = extrapolated(point.spins, middle - plan_.grid().time);
        CwTemplate fixed{.track = tracks - 1};
        double scale = 1;
        for (std::size_t order = 0; order < spins.size(); ++order) {
            const auto next_order = static_cast<double>(order + 1);
            fixed.frequency[order] = static_cast<CwInt64>(spins[order] * scale * fixed_bin);
            fixed.phase[order] = static_cast<CwInt64>(spins[order] * scale / next_order * fixed_phase);
            scale *= unit / next_order;
        }
        job.templates.push_back(fixed);
    }
    return job;
}

}  // namespace cwsearch
