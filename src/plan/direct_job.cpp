#include "plan/job_builder.hpp"

namespace cwsearch {

DirectJob JobBuilder::direct_job(std::span<const Template> templates, int half_width) {
    const double to_middle = plan_.observation().span.middle() - plan_.grid().time;
    DirectJob job{half_width};
    int tracks = 0;
    for (const Template& point :
         templates.first(std::min<std::size_t>(templates.size(), plan_.shape().direct_templates))) {
        if (tracks == 0 || point.sky != track_.sky || point.orbit != track_.orbit) {
            if (tracks++ == plan_.shape().direct_tracks) break;
            track(point.sky, point.orbit);
            job.arrivals.insert(job.arrivals.end(), track_.arrivals->begin(), track_.arrivals->end());
        }
        job.templates.emplace_back(in_fixed_point(extrapolated(point.spins, to_middle))).track = tracks - 1;
    }
    return job;
}

}  // namespace cwsearch
