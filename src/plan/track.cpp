#include "plan/job_builder.hpp"

#include <cmath>

namespace cwsearch {

CwResponse AntennaMatrix::response() const {
    constexpr double greatest_condition = 1e4;
    const double spread = std::sqrt((aa - bb) * (aa - bb) + 4 * ab * ab);
    if (!(aa + bb + spread < greatest_condition * (aa + bb - spread))) return {0, 0, 0, 4};
    const double r = std::sqrt(2 / (bb - ab * ab / aa));
    return {static_cast<float>(std::sqrt(2 / aa)), static_cast<float>(-r * ab / aa), static_cast<float>(r), 0};
}

const Track& JobBuilder::track(const SkyPosition& sky, const Orbit& orbit) {
    if (!track_.receptions.empty() && track_.sky == sky && track_.orbit == orbit) return track_;
    const Observation& observation = plan_.observation();
    track_.sky = sky;
    track_.orbit = orbit;
    track_.receptions.resize(observation.states.size());
    receive(observation.states, sky, orbit, track_.receptions);

    const std::size_t detectors = observation.detectors.size();
    track_.responses.assign(observation.segments.size() * (1 + detectors), {});
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
        CwResponse* responses = &track_.responses[segment * (1 + detectors)];
        AntennaMatrix all;
        for (std::size_t detector = 0; detector < detectors; ++detector) {
            const int first = observation.first_sft(segment, detector);
            const int end = observation.first_sft(segment, detector + 1);
            AntennaMatrix own;
            for (int sft = first; sft < end; ++sft) {
                const double a = track_.receptions[sft].a *= data_->weights[sft];
                const double b = track_.receptions[sft].b *= data_->weights[sft];
                own = {own.aa + a * a, own.bb + b * b, own.ab + a * b};
            }
            all = {all.aa + own.aa, all.bb + own.bb, all.ab + own.ab};
            if (first < end) responses[1 + detector] = own.response();
        }
        responses[0] = all.response();
    }
    return track_;
}

}  // namespace cwsearch
