#include "analysis/limits/signal_response.hpp"

#include "plan/direct_job.hpp"

namespace cwsearch {

namespace {

NoiseSettings with_gains(NoiseSettings noise, const Observation& observation) {
    noise.keep_gains = true;
    assume_for_each_detector(noise, observation);
    return noise;
}

struct AntennaMatrix {
    double aa = 0, bb = 0, ab = 0;

    void add(double a, double b, double weight) {
        *this = {aa + a * a * weight, bb + b * b * weight, ab + a * b * weight};
    }
};

}  // namespace

Polarisation::Polarisation(double a_plus, double a_cross, double psi)
    : by_a(a_plus * std::cos(2 * psi), a_cross * std::sin(2 * psi)),
      by_b(a_plus * std::sin(2 * psi), -a_cross * std::cos(2 * psi)) {}

// A segment's filters are G c for the polarisation c, with the covariance M. So it adds  2 G M^-1 G.
SnrForm::SnrForm(const Observation& observation, const TrackNoise& noise, SkyPosition sky) {
    const CwLocation location{kernel_sky(sky), kernel_orbit({}, observation.span.middle())};
    std::vector<std::array<AntennaMatrix, 2>> sums(observation.segments.size());
    Receptions receptions;
    for_each_sft_run(observation, [&](std::size_t segment, std::size_t /*detector*/, int first, int count) {
        observation.table->receive(location, first, count, receptions);
        auto [gains, variances] = sums[segment];
        for (int index = 0; index < count; ++index) {
            gains.add(receptions.a[index], receptions.b[index], noise.gains[first + index]);
            variances.add(receptions.a[index], receptions.b[index], noise.variances[first + index]);
        }
        sums[segment] = {gains, variances};
    });
    for (const auto& [g, m] : sums) {
        const CwAntenna narrow{static_cast<float>(m.aa), static_cast<float>(m.bb), static_cast<float>(m.ab)};
        const double kept = 1 - cw_response(narrow, true).baseline / 4;
        if (kept == 0) continue;
        const double scale = 2 * kept / (m.aa * m.bb - m.ab * m.ab);
        aa += scale * (m.bb * g.aa * g.aa - 2 * m.ab * g.aa * g.ab + m.aa * g.ab * g.ab);
        bb += scale * (m.bb * g.ab * g.ab - 2 * m.ab * g.ab * g.bb + m.aa * g.bb * g.bb);
        ab += scale * (m.bb * g.aa * g.ab - m.ab * (g.aa * g.bb + g.ab * g.ab) + m.aa * g.ab * g.bb);
    }
}

NoiseSampler::NoiseSampler(const SftCatalog& catalog, const Observation& observation, const NoiseSettings& noise,
                           unsigned threads, std::function<void()> check_cancel)
    : observation_(observation), loader_(catalog, observation, with_gains(noise, observation), {}),
      unit_loader_(catalog, observation, with_gains({.assumed = {1}, .window = noise.window}, observation), {}),
      threads_(threads), check_cancel_(std::move(check_cancel)) {}

SliceBins NoiseSampler::bins_along(const Template& source, GpsTime time, int bins) const {
    const DirectJob job = make_direct_job(observation_, {&source, 1}, time, 0, 0);
    SliceBins track{.bins_per_sft = bins};
    Receptions receptions;
    for_each_sft_run(observation_, [&](std::size_t /*segment*/, std::size_t /*detector*/, int first, int count) {
        job.states->receive(job.locations[0], first, count, receptions);
        for (int index = 0; index < count; ++index) {
            const double frequency = extrapolated(job.templates[0].spins, receptions.time[index])[0];
            const std::int64_t bin =
                std::llround(std::clamp(frequency * (1 + receptions.rate[index]) * job.sft_seconds, -1e9, 1e9));
            track.crossed.push_back({bin, bin + 1});
            const BinRange held = loader_.held_bins(track, first + index);
            if (!held.contains(track.crossed.back())) loader_.fail_for_lack(track.crossed.back(), first + index, held);
            track.crossed.back() = BinRange{bin - bins / 2, bin - bins / 2 + bins}.within(held);
        }
    });
    return track;
}

TrackNoise NoiseSampler::along(const Template& source, GpsTime time, int bins) const {
    SliceBins track = bins_along(source, time, bins);
    loader_.require_known_windows(track.crossed[0].first);
    const std::shared_ptr<const SftData> data = loader_.load(track, nullptr, threads_, check_cancel_);
    track.bins_per_sft = 1;
    const std::shared_ptr<const SftData> unit = unit_loader_.load(track, nullptr, threads_, check_cancel_);

    TrackNoise noise;
    double unit_sum = 0;
    for (std::size_t sft = 0; sft < track.crossed.size(); ++sft) {
        const auto count = static_cast<double>(track.crossed[sft].size());
        double gain = 0, variance = 0;
        for (std::size_t place = sft * bins, end = place + track.crossed[sft].size(); place < end; ++place) {
            gain += data->gains[place] / count;
            variance += cw_variance(data->variances[place]) / count;
        }
        const double weight = data->weights[sft];
        noise.gains.push_back(weight * gain * observation_.sft_seconds / 2);
        noise.variances.push_back(weight * weight * variance);
        if (weight == 0) continue;
        noise.inverse_density += gain * gain / variance;
        unit_sum += std::pow(double{unit->gains[sft]}, 2) / cw_variance(unit->variances[sft]);
    }
    if (unit_sum > 0) noise.inverse_density /= unit_sum;
    return noise;
}

}  // namespace cwsearch
