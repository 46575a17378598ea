#include "analysis/limits/population.hpp"

#include "plan/lattice_planner.hpp"
#include "support/fail.hpp"

#include <map>
#include <numbers>

namespace cwsearch {

namespace {

/// Noise seldom lifts a template above one that keeps this much more of the signal.
constexpr double least_kept_ratio = 0.2;
constexpr std::size_t most_near_templates = 64;

/// How many values of a spin lie within a wide reach. In short segments, fitted amplitudes make up for much of an
/// offset in frequency.
int wide_values(std::size_t order) { return order == 0 ? 12 : 4; }

/// The `count` whole numbers around `place`, as [first, last] within [0, end).
std::pair<std::int64_t, std::int64_t> steps_around(double offset, double step, std::int64_t end, int count) {
    const double below = end > 1 && step != 0 ? std::floor(offset / step) : 0;
    const auto within = [&](int more) {
        return static_cast<std::int64_t>(std::clamp(below + more, 0.0, static_cast<double>(end - 1)));
    };
    return {within(1 - count / 2), within(count / 2)};
}

std::int64_t fine_values(const Grid& grid, std::size_t order) {
    return order == 1 || order == 2 ? grid.fine[order - 1] : 1;
}

}  // namespace

Population::Population(const SearchSettings& settings, const Plan& plan)
    : settings_(settings), plan_(plan), lattice_(dynamic_cast<const MetricBank*>(&plan.bank())),
      grid_(dynamic_cast<const Grid*>(&plan.bank())), samples_(phase_samples_of(plan.observation(), plan.bank().time)) {
    if (lattice_ == nullptr && grid_ == nullptr)
        fail(ExitCode::usage, "a list of templates has no ranges to draw signals from. Use a search of ranges or of a "
                              "grid.");
    constexpr std::size_t most_segments_sampled = 24;
    const std::size_t segments = samples_.segments(), sampled = std::min(segments, most_segments_sampled);
    for (std::size_t place = 0; place < sampled; ++place)
        sampled_segments_.push_back((2 * place + 1) * segments / (2 * sampled));
    // A metric bank has carried its ranges to its own time.
    const GridSettings& ranges = lattice_ != nullptr ? lattice_->geometry().model.settings() : settings.grid;
    for (std::size_t order = 0; const Range& range : ranges.spins) {
        spins_.least[order] = std::min(range.first, range.first + range.band);
        spins_.most[order++] = std::max(range.first, range.first + range.band);
    }
    if (grid_ == nullptr) return;

    spins_ = spins_.extrapolated(grid_->time - grid_->reference_time);
    PhaseMetric::Stiffness stiffness{};
    for (std::size_t order = 0; order < stiffness.size(); ++order)
        if (grid_->spins[order].count == 1 && spins_.least[order] == spins_.most[order])
            stiffness[order] = PhaseMetric::fixed;
    metric_.emplace(samples_, 0, segments, 0, stiffness);
    sky_.emplace(settings.sky.region, PrincipalAxes(metric_->residual));
    for (const SkyPosition position : grid_->sky) directions_.push_back(direction_of(position));
    require_covered_sky();
}

void Population::require_covered_sky() const {
    require_setting(settings_.sky.partitions <= 1, "sky.partitions",
                    "A part of a sky grid has no region to draw signals from. Search in shards instead.");
    if (grid_->sky.size() == 1 || grid_->region) return;
    constexpr int signals = 64;
    constexpr double least_kept = 0.2;
    int lost = 0;
    for (int number = 0; number < signals; ++number)
        lost += kept_by_bank(draw(frequencies(), 0, number)) < least_kept ? 1 : 0;
    if (lost > signals / 4)
        fail(ExitCode::usage, "the sky grid leaves out much of `sky.region`, in which the signals are drawn. Give the "
                              "region that the grid covers.");
}

std::vector<FrequencyRange> Population::bands(double width) const {
    constexpr double most_bands = 1e6;
    const FrequencyRange all = frequencies();
    double first = all.low;
    double count = width > 0 ? std::max(std::ceil((all.high - all.low) / width - 1e-6), 1.0) : 1;
    if (const ToplistBands& own = plan_.outline().bands; width == 0 && own.count > 1) {
        first = own.first;
        width = own.width;
        count = static_cast<double>(own.count);
    }
    if (count > most_bands)
        fail(ExitCode::usage, "`band`: That makes {:.3g} bands, and the limit is {:.0e}. Widen them.", count,
             most_bands);
    // A sliver at the end joins the band before it.
    if (count > 1 && all.high - (first + (count - 1) * width) < 0.05 * width) --count;
    std::vector<FrequencyRange> found;
    found.reserve(static_cast<std::size_t>(count));
    for (int band = 0; band < count; ++band)
        found.push_back(
            {band == 0 ? all.low : first + band * width, band + 1 == count ? all.high : first + (band + 1) * width});
    return found;
}

AddedSignal Population::draw(FrequencyRange band, std::uint64_t seed, std::uint64_t number) const {
    Fingerprint stream;
    stream.add(seed, std::llround(band.low * 1e6), number);
    std::mt19937_64 random(stream.value());
    const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    AddedSignal signal{.cosi = 2 * uniform() - 1,
                       .psi = std::numbers::pi / 2 * (uniform() - 0.5),
                       .phi0 = 2 * std::numbers::pi * uniform()};
    const double frequency = std::lerp(band.low, band.high, uniform());
    const std::array place{uniform(), uniform()};
    const Spins shares{0, uniform(), uniform(), uniform()};
    OrbitValues orbit{uniform(), uniform(), uniform(), uniform(), uniform()};
    Template& point = signal.point;
    if (lattice_ != nullptr) {
        const MetricGeometry& geometry = lattice_->geometry();
        const double width = spins_.most[0] - spins_.least[0];
        point = {geometry.model.sky().draw(place[0], place[1]),
                 geometry.model.draw_spins(
                     {width > 0 ? (frequency - spins_.least[0]) / width : 0, shares[1], shares[2], shares[3]}),
                 geometry.orbits.orbit_of(geometry.orbits.draw(orbit))};
        return signal;
    }
    point.sky = grid_->sky.size() == 1 && !grid_->region ? grid_->sky.front() : sky_->draw(place[0], place[1]);
    for (std::size_t order = 1; order < shares.size(); ++order)
        point.spins[order] = std::lerp(spins_.least[order], spins_.most[order], shares[order]);
    point.spins[0] = frequency;
    using Box = OrbitBox<Range>;
    for (std::size_t parameter = 0; const Range& range : settings_.grid.orbit.of) {
        orbit[parameter] = range.first + orbit[parameter] * range.band;
        ++parameter;
    }
    if (orbit[Box::asini] > 0)
        point.orbit = {orbit[Box::asini], orbit[Box::period], settings_.grid.orbit.epoch + orbit[Box::periapsis_time],
                       orbit[Box::periapsis_argument], orbit[Box::eccentricity]};
    return signal;
}

std::vector<std::uint64_t> Population::lattice_indices(const Template& signal, Reach reach) const {
    const MetricLattice& lattice = lattice_->lattice();
    const MetricBox own = lattice.box_near(signal);
    // Each probe has a template on either side, so they lie two steps apart.
    std::vector<Template> probes{signal};
    for (std::size_t order = 0; order < signal.spins.size() && reach == Reach::wide; ++order) {
        const SpinAxis& axis = lattice.zones()[own.zone].strips[own.strip][order];
        if (axis.count <= 2) continue;
        const Spins along = lattice.model().aligned(order);
        for (const Template& probe : std::exchange(probes, {}))
            for (int steps = 1 - wide_values(order) / 2; steps < wide_values(order) / 2; steps += 2) {
                const double step = steps * axis.step;
                Spins& spins = probes.emplace_back(probe).spins;
                for (std::size_t other = 0; other <= order; ++other) spins[other] += step * along[other];
            }
    }
    // The lattice also offers cells beside the region.
    const SkyRegion& region = lattice.model().sky().region();
    std::map<SkyCell, bool> searched;
    const auto is_searched = [&](const MetricBox& box, const SkyCell& cell) {
        if (region.is_point() || region.is_whole_sky()) return true;
        const auto [known, is_new] = searched.try_emplace(cell);
        if (is_new) known->second = std::ranges::binary_search(lattice_->cells_in(box), cell);
        return known->second;
    };
    std::vector<std::uint64_t> indices;
    for (const Template& probe : probes)
        for (const auto& [box, site] : lattice.sites_near(probe, own, true))
            if (const std::optional<std::uint64_t> number = lattice_->number_of(box);
                number && is_searched(box, site.cell))
                indices.push_back(*number * lattice_->stride() + lattice_->offset_of(box, site));
    return indices;
}

std::vector<std::uint64_t> Population::grid_orbits(const Orbit& orbit) const {
    const OrbitValues values{orbit.asini, orbit.period, orbit.periapsis_time - grid_->orbit.epoch,
                             orbit.periapsis_argument, orbit.eccentricity};
    std::vector<std::uint64_t> orbits{0};
    for (std::size_t parameter = 0; const Axis& axis : grid_->orbit.of) {
        const auto [first, last] = steps_around(values[parameter++] - axis.first, axis.step, axis.count, 2);
        for (const std::uint64_t earlier : std::exchange(orbits, {}))
            for (std::int64_t step = first; step <= last; ++step) orbits.push_back(earlier * axis.count + step);
    }
    return orbits;
}

/// From the highest spin down, it takes the values around the one that makes up best for the offsets so far.
void Population::add_grid_spins(const Template& signal, const Spins& of_sky, Spins offsets, Grid::Point point,
                                std::size_t order, Reach reach, std::vector<std::uint64_t>& indices) const {
    const Axis& axis = grid_->spins[order];
    const std::int64_t fine = fine_values(*grid_, order);
    const double step = axis.step / static_cast<double>(fine);
    const double lowest = axis.first - step * static_cast<double>(fine - 1) / 2;
    const double wanted = signal.spins[order] - of_sky[order] - metric_->coordinates_of(offsets)[order];
    const auto [first, last] =
        steps_around(wanted - lowest, step, axis.count * fine, reach == Reach::wide ? wide_values(order) : 2);
    for (std::int64_t value = first; value <= last; ++value) {
        if (order == 0) {
            point.bin = value;
            indices.push_back(grid_->index_of(point));
            continue;
        }
        point.coarse[order - 1] = value / fine;
        if (order < 3) point.fine[order - 1] = value % fine;
        offsets[order] = lowest + static_cast<double>(value) * step - signal.spins[order];
        add_grid_spins(signal, of_sky, offsets, point, order - 1, reach, indices);
    }
}

std::vector<std::uint64_t> Population::grid_indices(const Template& signal, Reach reach) const {
    constexpr std::size_t positions_by_metric = 5;
    const Vector3 direction = direction_of(signal.sky);
    const auto offset_of = [&](std::size_t position) {
        Vector3 offset = directions_[position];
        for (std::size_t axis = 0; axis < 3; ++axis) offset[axis] = signal.spins[0] * (offset[axis] - direction[axis]);
        return offset;
    };
    std::vector<std::pair<double, std::size_t>> losses;
    std::size_t nearest = 0;
    for (std::size_t position = 0; position < directions_.size(); ++position) {
        const Vector3 offset = offset_of(position);
        const double cosine = dot(directions_[position], direction);
        double loss = antenna_mismatch * (2 - 2 * cosine);
        for (std::size_t row = 0; row < 3; ++row) loss += offset[row] * dot(metric_->residual[row], offset);
        losses.emplace_back(loss, position);
        if (cosine > dot(directions_[nearest], direction)) nearest = position;
    }
    const std::size_t best = std::min(positions_by_metric, losses.size());
    std::ranges::partial_sort(losses, losses.begin() + static_cast<std::ptrdiff_t>(best));
    losses.resize(best);
    // The metric counts on spins that the grid may not reach.
    losses.emplace_back(0, nearest);

    std::vector<std::uint64_t> indices;
    for (const std::uint64_t orbit : grid_orbits(signal.orbit))
        for (const auto& [loss, position] : losses)
            add_grid_spins(signal, metric_->coordinates_of(offset_of(position)), {},
                           {position * grid_->orbits() + orbit, {}, {}, 0}, 3, reach, indices);
    return indices;
}

std::vector<std::uint64_t> Population::indices_near(const Template& signal, Reach reach) const {
    std::vector<std::uint64_t> indices =
        lattice_ != nullptr ? lattice_indices(signal, reach) : grid_indices(signal, reach);
    std::ranges::sort(indices);
    indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
    return indices;
}

SummedTemplate Population::summed(std::uint64_t index) const {
    const std::vector<Template> taken = plan_.chunking().taken_by(index, plan_.observation());
    SummedTemplate sampled{taken.front().sky, taken.front().orbit};
    for (const std::size_t segment : sampled_segments_) sampled.spins.push_back(taken[segment].spins);
    return sampled;
}

double Population::kept_by_bank(const AddedSignal& signal) const {
    std::vector<SummedTemplate> templates;
    for (const std::uint64_t index : indices_near(signal.point, Reach::nearest)) templates.push_back(summed(index));
    if (templates.empty()) return 0;
    return 1 - trial_of(signal).least_loss(templates);
}

TrialSignal Population::trial_of(const AddedSignal& signal) const {
    // It draws the inclination, whose sign is opposite in its phase convention, and then the polarisation angle.
    std::array draws{(1 - signal.cosi) / 2, 0.5 - signal.psi / std::numbers::pi};
    return {samples_, sampled_segments_, signal.point, [&] { return std::exchange(draws[0], draws[1]); }};
}

std::vector<NearTemplate> Population::near(const AddedSignal& signal) const {
    TrialSignal trial = trial_of(signal);
    std::vector<NearTemplate> found;
    for (const std::uint64_t index : indices_near(signal.point, Reach::wide)) {
        const SummedTemplate one = summed(index);
        found.push_back({index, 1 - trial.least_loss({&one, 1})});
    }
    std::ranges::stable_sort(found, std::greater(), &NearTemplate::kept);
    while (found.size() > most_near_templates ||
           (found.size() > 1 && found.back().kept < least_kept_ratio * found.front().kept))
        found.pop_back();
    return found;
}

double Population::kept_by_method(double frequency) const {
    return 1 - loss_of_method(plan_.observation(), plan_.motion(), frequency, plan_.method().guard);
}

}  // namespace cwsearch
