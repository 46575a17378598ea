#include "bank/mismatch.hpp"

#include "kernels/fstat.h"
#include "physics/spins.hpp"
#include "support/portable_math.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <utility>

namespace cwsearch {

namespace {

/// The antenna patterns a + i b of one direction.
class PatternMaker {
public:
    explicit PatternMaker(SkyPosition sky) {
        const double sine = portable::sin(sky.delta);
        const std::complex<double> x(portable::sin(sky.alpha), sine * portable::cos(sky.alpha)),
            y(-portable::cos(sky.alpha), sine * portable::sin(sky.alpha)), z(0, -portable::cos(sky.delta));
        terms_ = {x * x - y * y, 2.0 * x * y, 2.0 * x * z, 2.0 * y * z, 1.5 * z * z};
    }

    std::complex<double> operator()(const PhaseSamples::Sample& sample) const {
        std::complex<double> sum;
        for (std::size_t part = 0; part < terms_.size(); ++part) sum += terms_[part] * double{sample.response[part]};
        return sum;
    }

private:
    std::array<std::complex<double>, 5> terms_;
};

std::complex<double> random_turn(const UniformSource& uniform) {
    const double angle = 2 * std::numbers::pi * uniform();
    return {portable::cos(angle), portable::sin(angle)};
}

}  // namespace

UniformSource uniform_source(std::uint64_t seed) {
    return [random = std::mt19937_64(seed)]() mutable { return static_cast<double>(random() >> 11) * 0x1p-53; };
}

TrialSignal::TrialSignal(const PhaseSamples& samples, std::span<const std::size_t> segments, const Template& signal,
                         const UniformSource& uniform)
    : samples_(samples), segments_(segments) {
    find_times(signal.sky, signal.orbit);
    for (const double time : times_) cycles_.push_back(cycles_in(signal.spins, time));
    const double cosi = 2 * uniform() - 1;
    const std::complex<double> turn = random_turn(uniform);
    for (const std::complex<double> unturned : patterns_) {
        const std::complex<double> pattern = unturned * turn;
        amplitudes_.emplace_back(pattern.real() * (1 + cosi * cosi) / 2, pattern.imag() * cosi);
    }
}

void TrialSignal::find_times(SkyPosition sky, const Orbit& orbit) {
    if (patterns_.empty() || sky != sky_) {
        const PatternMaker patterns(sky);
        patterns_.clear();
        for (const std::size_t segment : segments_)
            for (const PhaseSamples::Sample& sample : samples_.of(segment, segment + 1))
                patterns_.push_back(patterns(sample));
    }
    sky_ = sky;
    orbit_ = orbit;
    const Vector3 direction = direction_of(sky);
    times_.clear();
    for (const std::size_t segment : segments_) {
        const std::vector<double> delays = samples_.orbit_delays(segment, segment + 1, sky, orbit);
        for (auto delay = delays.begin(); const PhaseSamples::Sample& sample : samples_.of(segment, segment + 1))
            times_.push_back(sample.time + dot(sample.position, direction) + *delay++);
    }
}

void TrialSignal::compare_with(const SummedTemplate& other) {
    if (other.sky != sky_ || other.orbit != orbit_) find_times(other.sky, other.orbit);
    offsets_.resize(times_.size());
    for (std::size_t place = 0, sample = 0; place < segments_.size(); ++place) {
        const std::size_t end = sample + samples_.of(segments_[place], segments_[place] + 1).size();
        const Spins& own = other.spins[place];
        const Spins terms{own[0], own[1] / 2, own[2] / 6, own[3] / 24};
        const auto difference = [&] {
            const double time = times_[sample];
            return time * (terms[0] + time * (terms[1] + time * (terms[2] + time * terms[3]))) - cycles_[sample];
        };
        for (const double origin = difference(); sample < end; ++sample) offsets_[sample] = difference() - origin;
    }
}

double TrialSignal::rough_loss() const {
    double kept = 0;
    for (std::size_t first = 0; const std::size_t segment : segments_) {
        const std::size_t count = samples_.of(segment, segment + 1).size();
        double sum = 0, squares = 0;
        for (const double cycles : std::span(offsets_).subspan(std::exchange(first, first + count), count)) {
            sum += cycles;
            squares += cycles * cycles;
        }
        const double variance = (squares - sum * sum / static_cast<double>(count)) / static_cast<double>(count);
        kept += share_kept(4 * std::numbers::pi * std::numbers::pi * variance);
    }
    return 1 - kept / static_cast<double>(segments_.size());
}

NoisyTwoF TrialSignal::fitted_two_f(std::span<const std::complex<double>> noise) const {
    std::vector<CwComplex> turns(offsets_.size());
    std::ranges::transform(offsets_, turns.begin(),
                           [](double cycles) { return cw_phasor(static_cast<float>(cycles)); });
    using Filters = std::array<std::complex<double>, 2>;
    NoisyTwoF sum;
    double whole = 0;
    for (std::size_t place = 0; const std::size_t segment : segments_) {
        double aa = 0, bb = 0, ab = 0, power = 0;
        Filters of_signal{}, of_noise{};
        for (const std::size_t end = place + samples_.of(segment, segment + 1).size(); place < end; ++place) {
            const double a = patterns_[place].real(), b = patterns_[place].imag();
            const std::complex<double> turn(turns[place].x, turns[place].y);
            const auto add = [&](Filters& filters, std::complex<double> value) {
                filters = {filters[0] + a * (value * turn), filters[1] + b * (value * turn)};
            };
            aa += a * a;
            bb += b * b;
            ab += a * b;
            add(of_signal, amplitudes_[place]);
            if (!noise.empty()) add(of_noise, noise[place]);
            power += std::norm(amplitudes_[place]);
        }
        // It keeps a segment finite whose two patterns are the same.
        const double nudge = 1e-9 * (aa + bb) + 1e-30;
        aa += nudge;
        bb += nudge;
        const auto sfts = static_cast<double>(samples_.sfts_in(segment));
        const auto product = [&](const Filters& one, const Filters& other) {
            return (conj(one[0]) * (bb * other[0] - ab * other[1]) + conj(one[1]) * (aa * other[1] - ab * other[0])) /
                   (aa * bb - ab * ab);
        };
        sum.noise += real(product(of_noise, of_noise));
        sum.cross += 2 * std::sqrt(sfts) * product(of_signal, of_noise);
        sum.kept += sfts * real(product(of_signal, of_signal));
        whole += sfts * power;
    }
    return {sum.noise, sum.cross / std::sqrt(whole), sum.kept / whole};
}

double TrialSignal::kept_by(const SummedTemplate& other) {
    compare_with(other);
    return fitted_two_f({}).kept;
}

std::vector<NoisyTwoF> TrialSignal::in_noise(std::span<const SummedTemplate> templates, const UniformSource& uniform) {
    std::vector<std::complex<double>> noise(amplitudes_.size());
    for (std::complex<double>& value : noise) {
        const double size = std::sqrt(-2 * portable::log1p(-uniform()));
        value = size * random_turn(uniform);
    }
    const auto all = static_cast<double>(samples_.segments()), sampled = static_cast<double>(segments_.size());
    std::vector<NoisyTwoF> found;
    for (const SummedTemplate& other : templates) {
        compare_with(other);
        NoisyTwoF& two_f = found.emplace_back(fitted_two_f(noise));
        two_f.noise = 4 * all + std::sqrt(all / sampled) * (two_f.noise - 4 * sampled);
    }
    return found;
}

double TrialSignal::least_loss(std::span<const SummedTemplate> templates) {
    // Only the few that are nearest in phase are worth the work.
    constexpr std::size_t most_tried = 4;
    std::vector<std::pair<double, const SummedTemplate*>> nearest;
    for (const SummedTemplate& other : templates) {
        compare_with(other);
        nearest.emplace_back(rough_loss(), &other);
    }
    std::ranges::sort(nearest);
    nearest.resize(std::min(nearest.size(), most_tried));
    double least = 1;
    for (const auto& [rough, other] : nearest) least = std::min(least, 1 - kept_by(*other));
    return least;
}

Mismatch estimate_mismatch(int signals, std::size_t segments,
                           const std::function<double(const UniformSource&, std::span<const std::size_t>)>& loss) {
    constexpr std::size_t most_sampled_segments = 24;
    const UniformSource uniform = uniform_source(1);
    std::vector<std::size_t> sample(std::min(segments, most_sampled_segments));
    Mismatch mismatch;
    for (int signal = 0; signal < signals; ++signal) {
        const double offset = segments > most_sampled_segments ? uniform() : 0.5;
        for (std::size_t place = 0; place < sample.size(); ++place)
            sample[place] =
                static_cast<std::size_t>((static_cast<double>(place) + offset) * static_cast<double>(segments) /
                                         static_cast<double>(sample.size()));
        const double lost = loss(uniform, sample);
        mismatch = {mismatch.mean + lost / signals, std::max(mismatch.worst, lost)};
    }
    // A bank's steps follow from these, and must not take on the last bits of the detectors' responses.
    const auto rounded = [](double value) {
        int exponent = 0;
        const double fraction = std::frexp(value, &exponent);
        return std::ldexp(std::round(1024 * fraction) / 1024, exponent);
    };
    return {rounded(mismatch.mean), rounded(mismatch.worst)};
}

}  // namespace cwsearch
