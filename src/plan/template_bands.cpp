#include "plan/template_bands.hpp"

#include "backend/direct_job.hpp"
#include "physics/orbit.hpp"
#include "support/fail.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// By how many bins half a cell of each spin moves a signal at most. Loading a band costs as much as 700 bins more
/// would, for the noise estimate.
constexpr std::array<double, 4> half_cell_bins{128, 64, 32, 32};
constexpr std::size_t most_laid_bands = 64;

/// The least power of two that is at least both, or 0 for 0.
double size_class(double value, double least) {
    return value == 0 ? 0 : std::ldexp(1.0, std::ilogb(std::max(value, least)) + 1);
}

/// The most by which the spins of a box change within `seconds`, in either direction.
Spins greatest_change(const SpinBox& box, double seconds) {
    Spins sizes{};
    for (std::size_t order = 1; order < sizes.size(); ++order)
        sizes[order] = std::max(-box.least[order], box.most[order]);
    return extrapolated(sizes, seconds);
}

}  // namespace

TemplateBands::TemplateBands(const BandLoader& loader, int half_width, double sft_mismatch)
    : loader_(loader), observation_(loader.observation()), half_width_(half_width), sft_mismatch_(sft_mismatch) {
    fastest_detector_ = std::ranges::min(*doppler_range(observation_, {}, {})).second;
}

double TemplateBands::half_cell(const BandId& id, std::size_t order) const {
    double half = (id.narrow ? 1 : half_cell_bins[order]) / observation_.sft_seconds;
    for (std::size_t power = 1; power <= order; ++power)
        half *= static_cast<double>(power) / (observation_.span.seconds() / 2);
    return half;
}

BandId TemplateBands::cell_of(const Spins& spins, const MotionLimits& motion, bool narrow) const {
    BandId id{.orders = spins[3] != 0 ? 4 : spins[2] != 0 ? 3 : 2, .narrow = narrow};
    for (int order = 0; order < id.orders; ++order)
        id.cell[order] = std::llround(spins[order] / (2 * half_cell(id, order)));
    const double top_bin = static_cast<double>(2 * id.cell[0] + 1) * half_cell(id, 0) * observation_.sft_seconds;
    constexpr double least_delay = 1024, least_doppler_bins = 32;
    id.orbit_delay = size_class(motion.orbit_delay, least_delay);
    id.orbit_speed = size_class(motion.orbit_speed, least_doppler_bins / top_bin);
    return id;
}

TemplateBand TemplateBands::lay(const BandId& id) const {
    const double seconds = observation_.sft_seconds;
    const double delay = MotionLimits::earth_orbit + id.orbit_delay;
    SpinBox box;
    for (int order = 0; order < id.orders; ++order) {
        box.least[order] = static_cast<double>(2 * id.cell[order] - 1) * half_cell(id, order);
        box.most[order] = static_cast<double>(2 * id.cell[order] + 1) * half_cell(id, order);
    }
    const double steepest = greatest_change(box, observation_.span.seconds() / 2 + delay)[1];
    TemplateBand band{.time_unit = time_unit_for(observation_.span.seconds(), delay)};
    double widest = 0;
    const auto doppler = doppler_range(observation_, {}, {.orbit_speed = id.orbit_speed});
    for (int sft = 0; sft < observation_.sfts(); ++sft) {
        const SpinBox now = box.extrapolated(observation_.states[sft].time - observation_.span.middle());
        const double speed = (*doppler)[sft].second;
        const double shift = steepest * delay * (1 + speed) + std::max(now.most[0], -now.least[0]) * speed;
        const BinRange crossed{std::llround(std::floor((now.least[0] - shift) * seconds)),
                               std::llround(std::ceil((now.most[0] + shift) * seconds)) + 1};
        widest = std::max(widest, static_cast<double>(band.bins.crossed.emplace_back(crossed).size()));
    }
    // A chirp's correction takes up to 12 bins more than the signal sweeps.
    const double reach = std::max(half_width_, 12) + std::ceil(steepest * seconds * seconds) + 2;
    if (sizeof(CwComplex) * (widest + 2 * reach) * observation_.sfts() > most_band_bytes)
        fail(ExitCode::usage,
             "it may lie anywhere in {:.3g} Hz of each SFT, which needs more than {:.0f} GB of memory. Check its "
             "spin-downs and orbit.",
             (widest + 2 * reach) / seconds, most_band_bytes / 1e9);
    band.bins.reach = static_cast<int>(reach);
    band.bins.bins_per_sft = static_cast<int>(widest + 2 * reach);
    band.key = loader_.band_key(band.bins);
    for (int sft = 0; sft < observation_.sfts(); ++sft) {
        band.held.push_back(loader_.held_bins(band.bins, sft));
        band.held_by_all = sft == 0 ? band.held.back() : band.held_by_all.within(band.held.back());
    }
    return band;
}

const TemplateBand& TemplateBands::at(const BandId& id) {
    if (const auto known = laid_.find(id); known != laid_.end()) return known->second;
    if (laid_.size() == most_laid_bands) laid_.clear();
    return laid_.emplace(id, lay(id)).first->second;
}

std::optional<std::pair<int, BinRange>> TemplateBands::first_lacking(const Template& point,
                                                                     const TemplateBand& band) const {
    const double seconds = observation_.sft_seconds;
    const CwLocation location{kernel_sky(point.sky), kernel_orbit(point.orbit, observation_.span.middle())};
    Receptions run;
    for (int first = 0; first < observation_.sfts(); first += Receptions::most) {
        const int count = std::min(Receptions::most, observation_.sfts() - first);
        observation_.table->receive(location, first, count, run);
        for (int index = 0; index < count; ++index) {
            const Spins now = extrapolated(point.spins, run.time[index]);
            const auto bin = static_cast<std::int64_t>(now[0] * (1 + run.rate[index]) * seconds);
            const auto half_sweep = static_cast<std::int64_t>(std::abs(now[1]) * seconds * seconds / 2);
            const BinRange needed = BinRange{bin, bin + 2}.widened(half_sweep + loader_.margin());
            if (!band.held[first + index].contains(needed)) return std::pair(first + index, needed);
        }
    }
    return std::nullopt;
}

BandId TemplateBands::find(const Template& point, GpsTime time) {
    const Orbit& orbit = point.orbit;
    const Spins spins = extrapolated(point.spins, observation_.span.middle() - time);
    if (!std::isfinite(point.sky.alpha + point.sky.delta + spins[0] + spins[1] + spins[2] + spins[3] + orbit.asini +
                       orbit.period + orbit.periapsis_argument + orbit.eccentricity))
        fail(ExitCode::usage, "its parameters must be finite.");
    require_possible(orbit);
    const double seconds = observation_.sft_seconds;
    MotionLimits motion;
    motion.include(orbit, observation_);
    const double half_span = observation_.span.seconds() / 2 + motion.delay;
    const Spins change = greatest_change({spins, spins}, half_span);
    const auto [lowest, highest] =
        std::minmax({extrapolated(spins, -half_span)[0], spins[0], extrapolated(spins, half_span)[0]});
    // The second and third conditions keep the kernels' fixed point in range.
    const double top = spins[0] + change[0];
    if (!(lowest > 0 && top * (half_span + 2 * motion.orbit_delay) < 1e12 && top * seconds < 2e8))
        fail(ExitCode::usage,
             "over the time of the data, its frequency runs from {:.6g} to {:.6g} Hz. Check its spins and their "
             "reference time.",
             lowest, highest);
    require_short_sfts(seconds, spins[0], motion.acceleration, sft_mismatch_);

    const double speed = fastest_detector_ * (1 + motion.orbit_speed) + motion.orbit_speed;
    const auto spread = static_cast<std::int64_t>((change[0] + top * speed + change[1] * seconds / 2) * seconds) + 2;
    const auto middle = static_cast<std::int64_t>(spins[0] * seconds);
    for (bool narrow = false;; narrow = true) {
        const BandId id = cell_of(spins, motion, narrow);
        const TemplateBand& band = at(id);
        if (band.held_by_all.contains(BinRange{middle, middle + 2}.widened(spread + loader_.margin()))) return id;
        const auto lacking = first_lacking({point.sky, spins, orbit}, band);
        if (!lacking) return id;
        if (narrow) loader_.fail_for_lack(lacking->second, lacking->first, band.held[lacking->first]);
    }
}

}  // namespace cwsearch
