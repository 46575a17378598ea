#include "plan/direct_job.hpp"

#include "plan/job_builder.hpp"

namespace cwsearch {

DirectJob make_direct_job(const Observation& observation, std::span<const Template> templates, GpsTime time,
                          int half_width, double time_unit) {
    const GpsTime middle = observation.span.middle();
    DirectJob job{half_width, observation.sft_seconds, time_unit, observation.table};
    job.templates.reserve(templates.size());
    for (const Template* last = nullptr; const Template& point : templates) {
        if (last == nullptr || point.sky != last->sky || point.orbit != last->orbit)
            job.locations.push_back({kernel_sky(point.sky), kernel_orbit(point.orbit, middle)});
        job.templates.push_back({extrapolated(point.spins, middle - time), std::ssize(job.locations) - 1});
        last = &point;
    }
    return job;
}

DirectJob JobBuilder::direct_job(std::span<const Template> templates, int half_width) const {
    return make_direct_job(plan_.observation(),
                           templates.first(std::min<std::size_t>(templates.size(), plan_.shape().direct_templates)),
                           plan_.bank().time, half_width, time_unit());
}

}  // namespace cwsearch
