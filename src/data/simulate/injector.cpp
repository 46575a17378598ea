// A signal is shifted down to its own central bin, where it varies slowly, and sampled there. The Fourier integral of
// the straight lines between those samples is exact at every frequency (Filon's method), so one short FFT serves a
// band of any width without aliasing.
#include "data/simulate/injector.hpp"

#include "data/simulate/transform.hpp"
#include "physics/barycentre.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <bit>
#include <numbers>

namespace cwsearch {

namespace {

using Complex = std::complex<double>;
constexpr double two_pi = 2 * std::numbers::pi;

/// The step [s] at which cubic interpolation of the orbit's delay is good to 1e-5 cycles. Its error is
/// asini (omega step)^4 / 384, where omega is taken as twice the angular speed at periapsis.
double orbit_step(const Injection& source) {
    const Orbit& orbit = source.orbit;
    const double omega = 2 * two_pi / orbit.period / std::pow(1 - orbit.eccentricity, 1.5);
    return std::min(1.0, std::pow(384e-5 / (orbit.asini * source.spins[0]), 0.25)) / omega;
}

/// One signal in one SFT, shifted down by `centre` bins. Positions run from 0 to 1 over the SFT.
class SignalTrack {
public:
    /// `states` are evenly spaced from the SFT's start to its end.
    SignalTrack(const Injection& source, std::span<const DetectorState> states, double seconds) {
        std::vector<Reception> receptions(states.size());
        receive(states, source.sky, source.orbit, receptions);
        // A year at 2 kHz has 6e10 cycles, which a double resolves only to 1e-5.
        const auto tau = [&](std::size_t knot) {
            return static_cast<long double>(states[knot].time.nanoseconds - source.reference_time.nanoseconds) / 1e9L +
                   receptions[knot].delay;
        };
        const Complex rotation = std::polar(1.0, 2 * source.psi);
        for (std::size_t knot = 0; knot < states.size(); ++knot) {
            const Reception& at = receptions[knot];
            const Complex pattern = Complex(at.a, at.b) * std::conj(rotation);  // F+ + i Fx
            knots_.push_back({0, spin_frequency(source, double(tau(knot))) * (1 + at.rate) * seconds,
                              Complex(pattern.real() * source.a_plus, -pattern.imag() * source.a_cross) / 2.0});
        }
        const auto [lowest, highest] = std::ranges::minmax(knots_, {}, &Node::bin);
        centre = std::round((lowest.bin + highest.bin) / 2);
        reach = (highest.bin - lowest.bin) / 2 + 1;
        const long double whole_cycles = std::floor(cycles_in(source.spins, tau(0)));
        for (std::size_t knot = 0; knot < states.size(); ++knot) {
            const double heterodyne = centre * (states[knot].time - states[0].time) / seconds;
            knots_[knot].cycles =
                double(cycles_in(source.spins, tau(knot)) - whole_cycles) - heterodyne + source.phi0 / two_pi;
            knots_[knot].bin -= centre;
        }
    }

    /// The positive-frequency part of the strain: cubic in the phase and linear in the antenna pattern.
    Complex at(double position) const {
        const auto steps = double(knots_.size() - 1);
        const std::size_t index = std::min(std::size_t(position * steps), knots_.size() - 2);
        const Node &left = knots_[index], &right = knots_[index + 1];
        const double x = position * steps - double(index), rise = right.cycles - left.cycles;
        const double bend = (1 - x) * (left.bin / steps - rise) - x * (right.bin / steps - rise);
        return (left.amplitude + x * (right.amplitude - left.amplitude)) *
               turn(left.cycles + x * (rise + (1 - x) * bend));
    }

    double centre;  ///< A whole number
    double reach;   ///< The signal stays within this many bins of the centre

private:
    struct Node {
        double cycles;
        double bin;  ///< The instantaneous frequency
        Complex amplitude;
    };
    std::vector<Node> knots_;
};

/// A signal's envelope over one SFT: exp(-decay (position - onset)) between the positions `first` and `last`.
struct Envelope {
    Envelope(const Transient& transient, GpsTime start, double seconds) {
        if (transient.shape == Transient::Shape::none) return;
        const bool decays = transient.shape == Transient::Shape::exponential;
        onset = (transient.start - start) / seconds;
        decay = decays ? seconds / transient.tau : 0;
        first = std::max(first, onset);
        last = std::min(last, onset + transient.seconds() / seconds);
    }

    double first = 0, last = 1, onset = 0, decay = 0;
};

/// Samples at the positions j / n, and the Fourier integral of the lines between those from `first` to `last`.
class SampledSignal {
public:
    template <class Function>
    SampledSignal(std::int64_t n, std::int64_t first, std::int64_t last, Function value)
        : n_(n), first_(first), last_(last), sums_(n), first_value_(value(double(first) / double(n))),
          last_value_(value(double(last) / double(n))) {
        for (std::int64_t j = first; j <= last; ++j) sums_[j & (n - 1)] += value(double(j) / double(n));
        fourier_transform(sums_);
        // The first n roots of unity, from two short tables.
        constexpr std::int64_t row = 16;
        roots_.reserve(n);
        for (std::int64_t j = 0; j < n; ++j)
            roots_.push_back(j < row || j % row == 0 ? turn(-double(j) / double(n))
                                                     : roots_[j - j % row] * roots_[j % row]);
    }

    /// The integral over position of the signal times exp(-2 pi i bin position). Each sample stands for a triangle,
    /// less the outer halves of the first and the last.
    Complex integral(std::int64_t bin) const {
        const double angle = two_pi * double(bin) / double(n_);
        const Complex root = root_of(bin);
        const Complex right_half =
            bin == 0 ? 0.5 : Complex(1 - root.real(), -angle - root.imag()) * (1 / (angle * angle));
        return (2 * right_half.real() * sums_[bin & (n_ - 1)] -
                std::conj(right_half) * first_value_ * root_of(bin * first_) -
                right_half * last_value_ * root_of(bin * last_)) *
               (1 / double(n_));
    }

private:
    Complex root_of(std::int64_t power) const { return roots_[power & (n_ - 1)]; }

    std::int64_t n_;  ///< A power of two
    std::int64_t first_, last_;
    std::vector<Complex> sums_, roots_;
    Complex first_value_, last_value_;
};

/// What a raised-cosine ramp over [0, ramp] takes from the Fourier integral of a constant 1.
Complex ramp_loss(double ramp, std::int64_t bin) {
    if (bin == 0) return ramp / 2;
    const double cycles = ramp * double(bin), pole = 1 - 4 * cycles * cycles;
    Complex kept = 0;  // Of a sudden start's leakage. Beyond 32 cycles, less than 3e-4 is.
    if (std::abs(cycles) < 32) {
        const Complex delay = turn(-cycles / 2);
        kept = delay * (std::abs(pole) < 1e-7 ? std::numbers::pi / 4 : delay.real() / pole);
    }
    return (1.0 - kept) * Complex(0, -1 / (two_pi * double(bin)));
}

void add_signal(const Injection& source, const SignalTrack& track, const Envelope& envelope, const Window& window,
                double seconds, std::int64_t first_bin, std::span<std::complex<float>> bins) {
    constexpr double samples_per_cycle = 128;  // Straight lines lose (2 pi / 128)^2 / 12 = 2e-4 at this rate
    constexpr double samples_per_ramp = 64;
    constexpr double samples_per_other_window = 2048;
    constexpr double samples_with_edge = 65536;  // A transient's start or end moves to the nearest sample
    constexpr double most_samples = 1 << 22;
    const double reach = track.reach + envelope.decay / two_pi;
    if (!(reach * samples_per_cycle <= most_samples && std::abs(track.centre) < 0x1p40))
        fail(ExitCode::usage,
             "{}: the frequency is too high, or changes too fast within an SFT. Check the spin-downs "
             "and refTime, or use shorter SFTs.",
             source.name);

    const double ramp = window.ramp();
    const bool has_edge = envelope.first > 0 || envelope.last < 1;
    // Over a short ramp the signal is constant, with an error of reach ramp^2, so that it needs no samples of its own.
    const bool samples_ramp = ramp > 0 && (has_edge || reach * ramp * ramp > 2e-5);
    const double needed = std::max({reach * samples_per_cycle, has_edge ? samples_with_edge : 0,
                                    window.is_raised_cosine() ? 0 : samples_per_other_window,
                                    samples_ramp ? std::min(samples_per_ramp / ramp, samples_with_edge) : 0});
    const auto n = std::int64_t(std::bit_ceil(std::uint64_t(std::ceil(needed))));
    const auto strain = [&](double position) {
        return track.at(position) * (envelope.decay == 0 ? 1 : std::exp(-envelope.decay * (position - envelope.onset)));
    };
    const SampledSignal samples(
        n, std::llround(envelope.first * double(n)), std::llround(envelope.last * double(n)),
        [&](double position) { return strain(position) * (samples_ramp ? window.at(position) : 1); });

    const bool corrects_ramp = ramp > 0 && !samples_ramp;
    const Complex opening = corrects_ramp ? strain(0) : 0, closing = corrects_ramp ? strain(1) : 0;
    // SFTs are divided by the window's root mean square, which keeps the level of noise.
    const double scale = seconds / std::sqrt(window.mean_square());
    std::int64_t bin = first_bin - std::int64_t(track.centre);
    for (std::complex<float>& value : bins) {
        Complex integral = samples.integral(bin);
        if (corrects_ramp) {
            const Complex loss = ramp_loss(ramp, bin);
            integral -= opening * loss + closing * std::conj(loss);
        }
        value += std::complex<float>(scale * integral);
        ++bin;
    }
}

}  // namespace

Injector::Injector(std::vector<Injection> sources, Ephemeris ephemeris, double sft_seconds, double longest_step)
    : sources_(std::move(sources)), ephemeris_(std::move(ephemeris)), sft_seconds_(sft_seconds) {
    constexpr double most_steps = 1e6;
    double step = longest_step;
    for (const Injection& source : sources_) {
        if (source.orbit.asini != 0) step = std::min(step, orbit_step(source));
        if (!(sft_seconds / step <= most_steps))
            fail(ExitCode::usage,
                 "{}: following it takes over a million steps in each SFT. Use shorter SFTs, or a "
                 "slower or less eccentric orbit.",
                 source.name);
    }
    steps_ = std::size_t(std::ceil(sft_seconds / step));
}

void Injector::add(Detector detector, GpsTime start, SftWindow window, std::int64_t first_bin,
                   std::span<std::complex<float>> bins) const {
    add_windowed(detector, start, window, first_bin, bins);
}

void Injector::add_windowed(Detector detector, GpsTime start, const Window& window, std::int64_t first_bin,
                            std::span<std::complex<float>> bins) const {
    std::vector<DetectorState> states;
    for (const Injection& source : sources_) {
        const Envelope envelope(source.transient, start, sft_seconds_);
        if (envelope.first >= envelope.last) continue;
        if (states.empty()) {
            std::vector<GpsTime> times(steps_ + 1);
            for (std::size_t step = 0; step <= steps_; ++step)
                times[step] = start + sft_seconds_ * double(step) / double(steps_);
            states = detector_states(ephemeris_, detector, times);
        }
        add_signal(source, SignalTrack(source, states, sft_seconds_), envelope, window, sft_seconds_, first_bin, bins);
    }
}

}  // namespace cwsearch
