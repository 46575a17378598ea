#include "bank/mismatch.hpp"

#include "physics/spins.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace cwsearch {

SignalPhase::SignalPhase(const PhaseSamples& samples, std::span<const std::size_t> segments, const Template& signal)
    : samples_(samples), segments_(segments), direction_(direction_of(signal.sky)) {
    find_times(signal.sky, signal.orbit);
    for (const double time : times_) cycles_.push_back(cycles_in(signal.spins, time));
}

void SignalPhase::find_times(SkyPosition sky, const Orbit& orbit) {
    sky_ = sky;
    orbit_ = orbit;
    const Vector3 direction = direction_of(sky);
    antenna_share_ = share_kept(antenna_mismatch * (2 - 2 * dot(direction, direction_)));
    times_.clear();
    for (const std::size_t segment : segments_) {
        const std::vector<double> delays = samples_.orbit_delays(segment, segment + 1, sky, orbit);
        for (auto delay = delays.begin(); const PhaseSamples::Sample& sample : samples_.of(segment, segment + 1))
            times_.push_back(sample.time + dot(sample.position, direction) + *delay++);
    }
}

double SignalPhase::loss(SkyPosition sky, const Orbit& orbit, std::span<const Spins> spins) {
    if (sky != sky_ || orbit != orbit_) find_times(sky, orbit);
    double kept = 0;
    for (std::size_t place = 0, first = 0; place < segments_.size(); ++place) {
        const std::size_t count = samples_.of(segments_[place], segments_[place] + 1).size();
        const Spins& own = spins[place];
        const Spins terms{own[0], own[1] / 2, own[2] / 6, own[3] / 24};
        const auto difference = [&](std::size_t sample) {
            const double time = times_[sample];
            return time * (terms[0] + time * (terms[1] + time * (terms[2] + time * terms[3]))) - cycles_[sample];
        };
        const double origin = difference(first);
        double sum = 0, squares = 0;
        for (std::size_t sample = first; sample < first + count; ++sample) {
            const double cycles = difference(sample) - origin;
            sum += cycles;
            squares += cycles * cycles;
        }
        const double variance = (squares - sum * sum / static_cast<double>(count)) / static_cast<double>(count);
        kept += share_kept(4 * std::numbers::pi * std::numbers::pi * variance);
        first += count;
    }
    return 1 - antenna_share_ * kept / static_cast<double>(segments_.size());
}

Mismatch estimate_mismatch(int signals, std::size_t segments,
                           const std::function<double(const UniformSource&, std::span<const std::size_t>)>& loss) {
    constexpr std::size_t most_segments = 48;
    std::mt19937_64 random(1);  // NOLINT(cert-msc51-cpp): the plan must be the same in every run
    const UniformSource uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    std::vector<std::size_t> sample(std::min(segments, most_segments));
    Mismatch mismatch;
    for (int signal = 0; signal < signals; ++signal) {
        const double offset = segments > most_segments ? uniform() : 0.5;
        for (std::size_t place = 0; place < sample.size(); ++place)
            sample[place] =
                static_cast<std::size_t>((static_cast<double>(place) + offset) * static_cast<double>(segments) /
                                         static_cast<double>(sample.size()));
        const double lost = loss(uniform, sample);
        mismatch = {mismatch.mean + lost / signals, std::max(mismatch.worst, lost)};
    }
    return mismatch;
}

}  // namespace cwsearch
