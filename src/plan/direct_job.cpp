#include "plan/job_builder.hpp"

namespace cwsearch {

DirectJob JobBuilder::direct_job(std::span<const Template> templates, int half_width) {
    const double to_middle = plan_.observation().span.middle() - plan_.bank().time;
    DirectJob job{half_width};
    int locations = 0;
    for (const Template& point :
         templates.first(std::min<std::size_t>(templates.size(), plan_.shape().direct_templates))) {
        if (locations == 0 || point.sky != location_.sky || point.orbit != location_.orbit) {
            if (locations++ == plan_.shape().direct_locations) break;
            location(point.sky, point.orbit);
            job.arrivals.insert(job.arrivals.end(), location_.arrivals->begin(), location_.arrivals->end());
        }
        job.templates.emplace_back(in_fixed_point(extrapolated(point.spins, to_middle))).location = locations - 1;
    }
    return job;
}

}  // namespace cwsearch
