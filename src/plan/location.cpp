#include "plan/job_builder.hpp"

#include <cmath>

namespace cwsearch {

const Location& JobBuilder::location(const SkyPosition& sky, const Orbit& orbit) {
    if (location_.arrivals && location_.sky == sky && location_.orbit == orbit) return location_;
    const Observation& observation = plan_.observation();
    location_.sky = sky;
    location_.orbit = orbit;
    const auto arrivals = std::make_shared<std::vector<CwArrival>>(observation.states.size());
    const GpsTime middle = observation.span.middle();
    const double fixed_time = 0x1p64 / time_unit();

    // A few SFTs at a time, so that their states stay in the cache.
    std::array<Reception, 256> receptions{};
    for (std::size_t first = 0; first < arrivals->size(); first += receptions.size()) {
        const std::size_t count = std::min(receptions.size(), arrivals->size() - first);
        receive(std::span(observation.states).subspan(first, count), sky, orbit, std::span(receptions).first(count));
        for (std::size_t sft = first; const Reception& reception : std::span(receptions).first(count)) {
            const double time = observation.states[sft].time - middle + reception.delay;
            (*arrivals)[sft] = {static_cast<CwInt64>(time * fixed_time), static_cast<CwInt64>(reception.rate * 0x1p64),
                                reception.a * data_->weights[sft], reception.b * data_->weights[sft]};
            ++sft;
        }
    }
    location_.arrivals = arrivals;
    return location_;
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
    const double to_cycles = plan_.observation().sft_seconds * plan_.observation().sft_seconds / 2;
    fixed.chirp[0] = static_cast<float>(spins[1] * to_cycles);
    fixed.chirp[1] = static_cast<float>(spins[2] * unit * to_cycles);
    fixed.chirp[2] = static_cast<float>(spins[3] * unit * unit / 2 * to_cycles);
    return fixed;
}

}  // namespace cwsearch
