#include "plan/job_builder.hpp"

#include <cmath>

namespace cwsearch {

const Location& JobBuilder::location(const SkyPosition& sky, const Orbit& orbit) {
    if (location_.arrivals && location_.sky == sky && location_.orbit == orbit) return location_;
    const Observation& observation = plan_.observation();
    location_.sky = sky;
    location_.orbit = orbit;
    const auto arrivals = std::make_shared<std::vector<CwArrival>>(observation.states.size());
    const CwLocation source{kernel_sky(sky), kernel_orbit(orbit, observation.span.middle())};
    const double fixed_time = 0x1p64 / time_unit();
    Receptions run;
    for (int first = 0; first < observation.sfts(); first += Receptions::most) {
        const int count = std::min(Receptions::most, observation.sfts() - first);
        observation.table->receive(source, first, count, run);
        for (int index = 0; index < count; ++index) {
            const float weight = data_->weights[first + index];
            (*arrivals)[first + index] = {static_cast<CwInt64>(run.time[index] * fixed_time),
                                          static_cast<CwInt64>(run.rate[index] * 0x1p64), run.a[index] * weight,
                                          run.b[index] * weight};
        }
    }
    location_.arrivals = arrivals;
    return location_;
}

}  // namespace cwsearch
