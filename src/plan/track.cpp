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
    if (track_.arrivals && track_.sky == sky && track_.orbit == orbit) return track_;
    const Observation& observation = plan_.observation();
    track_.sky = sky;
    track_.orbit = orbit;
    receptions_.resize(observation.states.size());
    const auto arrivals = std::make_shared<std::vector<CwArrival>>(receptions_.size());
    const GpsTime middle = observation.span.middle();
    const double fixed_time = 0x1p64 / time_unit();

    const std::size_t detectors = observation.detectors.size();
    track_.responses.assign(observation.segments.size() * (1 + detectors), {});
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
        CwResponse* responses = &track_.responses[segment * (1 + detectors)];
        AntennaMatrix all;
        for (std::size_t detector = 0; detector < detectors; ++detector) {
            const int first = observation.first_sft(segment, detector);
            const int end = observation.first_sft(segment, detector + 1);
            // A few SFTs at a time, so that their states stay in the cache.
            receive(std::span(observation.states).subspan(first, end - first), sky, orbit,
                    std::span(receptions_).first(end - first));
            AntennaMatrix own;
            for (int sft = first; sft < end; ++sft) {
                const Reception& reception = receptions_[sft - first];
                const double time = observation.states[sft].time - middle + reception.delay;
                const CwArrival& arrival = (*arrivals)[sft] = {
                    static_cast<CwInt64>(time * fixed_time), static_cast<CwInt64>(reception.rate * 0x1p64),
                    reception.a * data_->weights[sft], reception.b * data_->weights[sft]};
                const double a = arrival.a;
                const double b = arrival.b;
                own = {own.aa + a * a, own.bb + b * b, own.ab + a * b};
            }
            all = {all.aa + own.aa, all.bb + own.bb, all.ab + own.ab};
            if (first < end) responses[1 + detector] = own.response();
        }
        responses[0] = all.response();
    }
    track_.arrivals = arrivals;
    return track_;
}

CwTemplate JobBuilder::in_fixed_point(const Spins& spins) const {
    const double unit = time_unit();
    const double fixed_phase = unit * (1 << CW_PHASE_BITS);
    const double fixed_bin = plan_.observation().sft_seconds * (std::int64_t{1} << CW_BIN_BITS);
    CwTemplate fixed{};
    double scale = 1;
    for (std::size_t order = 0; order < spins.size(); ++order) {
        const auto next_order = static_cast<double>(order + 1);
        fixed.frequency[order] = static_cast<CwInt64>(spins[order] * scale * fixed_bin);
        fixed.phase[order] = static_cast<CwInt64>(spins[order] * scale / next_order * fixed_phase);
        scale *= unit / next_order;
    }
    return fixed;
}

}  // namespace cwsearch
