#include "data/simulate/signal_band.hpp"

#include "data/simulate/injector.hpp"
#include "physics/barycentre.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

/// The frequencies [Hz] at which the detectors receive one signal.
struct ReceivedBand {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    std::size_t samples = 0;
    std::size_t samples_outside = 0;
};

/// Whether a transient is on within `margin` seconds of `time`.
bool is_on(const Transient& transient, GpsTime time, double margin) {
    if (transient.shape == Transient::Shape::none) return true;
    const double elapsed = time - transient.start;
    return elapsed >= -margin && elapsed <= transient.seconds() + margin;
}

}  // namespace

std::vector<std::string> band_warnings(const Simulation& simulation) {
    // An orbit that a search can follow changes the frequency little within a quarter of an SFT.
    constexpr int steps_in_sft = 4;
    if (simulation.injections.empty()) return {};
    const double seconds = simulation.sft_seconds, step = seconds / steps_in_sft;
    const double lowest = double(simulation.bins.first) / seconds, highest = double(simulation.bins.end) / seconds;
    const Ephemeris ephemeris(simulation.earth_file, simulation.sun_file);
    std::vector<ReceivedBand> bands(simulation.injections.size());
    std::array<GpsTime, steps_in_sft + 1> times;
    std::array<Reception, steps_in_sft + 1> receptions{};
    for (const SimulatedDetector& site : simulation.detectors)
        for (const GpsTime start : site.starts) {
            for (int at = 0; at <= steps_in_sft; ++at) times[at] = start + at * step;
            const std::vector<DetectorState> states = detector_states(ephemeris, site.detector, times);
            for (std::size_t index = 0; index < bands.size(); ++index) {
                const Injection& source = simulation.injections[index];
                ReceivedBand& band = bands[index];
                receive(states, source.sky, source.orbit, receptions);
                for (int at = 0; at <= steps_in_sft; ++at) {
                    if (!is_on(source.transient, times[at], step / 2)) continue;
                    const double tau = times[at] - source.reference_time + receptions[at].delay;
                    const double frequency = spin_frequency(source, tau) * (1 + receptions[at].rate);
                    band.lowest = std::min(band.lowest, frequency);
                    band.highest = std::max(band.highest, frequency);
                    ++band.samples;
                    if (frequency < lowest || frequency > highest) ++band.samples_outside;
                }
            }
        }

    std::vector<std::string> warnings;
    for (std::size_t index = 0; index < bands.size(); ++index)
        if (const ReceivedBand& band = bands[index]; band.samples_outside > 0)
            warnings.push_back(fmt::format("Warning: {} is outside the band from {:.6f} to {:.6f} Hz for {:.3g}% of "
                                           "its time, and the SFTs lack that part. "
                                           "It needs the band from {:.6f} to {:.6f} Hz.",
                                           printable(simulation.injections[index].name), lowest, highest,
                                           100 * double(band.samples_outside) / double(band.samples),
                                           band.lowest - 1 / seconds, band.highest + 1 / seconds));
    return warnings;
}

}  // namespace cwsearch
