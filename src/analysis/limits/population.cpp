#include "analysis/limits/population.hpp"

#include "plan/lattice_planner.hpp"
#include "support/fail.hpp"

#include <map>
#include <numbers>

namespace cwsearch {

namespace {

/// Noise seldom lifts a template above one that keeps this much more of the signal.
constexpr double least_kept_ratio = 0.2;
constexpr std::size_t most_nearest_templates = 4, most_wide_templates = 64;

/// How many values of a spin lie within a wide reach. In short segments, fitted amplitudes make up for much of an
/// offset in frequency.
int wide_values(std::size_t order) { return order == 0 ? 12 : 4; }

/// Replaces each probe by `count` copies around it. `move` takes a copy so many spacings along.
template <class Move> void spread(std::vector<Template>& probes, int count, const Move& move) {
    for (const Template& probe : std::exchange(probes, {}))
        for (int copy = 0; copy < count; ++copy) move(probes.emplace_back(probe), copy - (count - 1) / 2.0);
}

}  // namespace

Population::Population(const SearchSettings& settings, const Plan& plan)
    : settings_(settings), plan_(plan), lattice_(dynamic_cast<const MetricBank*>(&plan.bank())),
      grid_(dynamic_cast<const Grid*>(&plan.bank())) {
    if (lattice_ == nullptr && grid_ == nullptr)
        fail(ExitCode::usage, "a list of templates has no ranges to draw signals from. Use a search of ranges or of a "
                              "grid.");
    constexpr std::size_t most_segments_sampled = 24;
    const std::size_t segments = plan.observation().segments.size(),
                      sampled = std::min(segments, most_segments_sampled);
    for (std::size_t place = 0; place < sampled; ++place)
        sampled_segments_.push_back((2 * place + 1) * segments / (2 * sampled));
    // A metric bank has carried its ranges to its own time.
    const GridSettings& ranges = lattice_ != nullptr ? model().settings() : settings.grid;
    for (std::size_t order = 0; const Range& range : ranges.spins) {
        spins_.least[order] = std::min(range.first, range.first + range.band);
        spins_.most[order++] = std::max(range.first, range.first + range.band);
    }
    if (grid_ == nullptr) return;

    spins_ = spins_.extrapolated(grid_->time - grid_->reference_time);
    grid_neighbours_.emplace(*grid_, settings.sky.region, plan.observation());
    require_covered_sky();
}

const MetricModel& Population::model() const {
    return lattice_ != nullptr ? lattice_->geometry().model : grid_neighbours_->model();
}

const OrbitMetric& Population::orbits() const {
    return lattice_ != nullptr ? lattice_->geometry().orbits : grid_neighbours_->orbits();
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
    const UniformSource uniform = uniform_source(stream.value());
    AddedSignal signal{.cosi = 2 * uniform() - 1,
                       .psi = std::numbers::pi / 2 * (uniform() - 0.5),
                       .phi0 = 2 * std::numbers::pi * uniform()};
    const double frequency = std::lerp(band.low, band.high, uniform());
    const std::array place{uniform(), uniform()};
    const Spins shares{0, uniform(), uniform(), uniform()};
    OrbitValues orbit{uniform(), uniform(), uniform(), uniform(), uniform()};
    Template& point = signal.point;
    if (lattice_ != nullptr) {
        const double width = spins_.most[0] - spins_.least[0];
        point = {model().sky().draw(place[0], place[1]),
                 model().draw_spins(
                     {width > 0 ? (frequency - spins_.least[0]) / width : 0, shares[1], shares[2], shares[3]}),
                 orbits().orbit_of(orbits().draw(orbit))};
        return signal;
    }
    point.sky = grid_->sky.size() == 1 && !grid_->region ? grid_->sky.front() : model().sky().draw(place[0], place[1]);
    for (std::size_t order = 1; order < shares.size(); ++order)
        point.spins[order] = std::lerp(spins_.least[order], spins_.most[order], shares[order]);
    point.spins[0] = frequency;
    for (std::size_t parameter = 0; const Range& range : settings_.grid.orbit.of) {
        orbit[parameter] = range.first + orbit[parameter] * range.band;
        ++parameter;
    }
    point.orbit = orbits().orbit_of(orbit);
    return signal;
}

std::vector<Template> Population::probes_around(const Template& signal, Reach reach) const {
    Spins spin_steps{};
    const OrbitLattice* orbit_lattice = nullptr;
    if (lattice_ != nullptr) {
        const MetricBox box = lattice_->lattice().box_near(signal);
        const MetricLattice::Zone& zone = lattice_->lattice().zones()[box.zone];
        std::ranges::transform(zone.strips[box.strip], spin_steps.begin(),
                               [](const SpinAxis& axis) { return axis.count > 1 ? axis.step : 0; });
        orbit_lattice = &zone.orbits;
    } else {
        for (std::size_t order = 0; order < spin_steps.size(); ++order)
            spin_steps[order] = grid_neighbours_->spin_step(order);
        orbit_lattice = &grid_neighbours_->orbit_lattice();
    }

    // A probe finds the one nearest orbit, so these lie one step apart.
    std::vector<Template> probes{signal};
    const OrbitValues shears =
        std::ranges::max(orbits().shears) > 0 ? orbits().shears_at(orbits().values_of(signal.orbit)) : OrbitValues{};
    for (std::size_t parameter = 0; parameter < shears.size(); ++parameter) {
        if (orbit_lattice->counts[parameter] == 1) continue;
        spread(probes, 2, [&](Template& probe, double steps) {
            OrbitValues values = orbits().values_of(probe.orbit);
            const double change = steps * orbit_lattice->steps[parameter];
            values[parameter] += change;
            values[OrbitBox<Range>::periapsis_time] += shears[parameter] * change;
            probe.orbit = orbits().orbit_of(values);
        });
    }
    // It finds a template on either side in each spin, so these lie two steps apart.
    for (std::size_t order = 0; order < spin_steps.size() && reach == Reach::wide; ++order) {
        if (spin_steps[order] == 0) continue;
        const Spins along = model().aligned(order);
        spread(probes, wide_values(order) / 2, [&](Template& probe, double pairs) {
            for (std::size_t lower = 0; lower <= order; ++lower)
                probe.spins[lower] += 2 * pairs * spin_steps[order] * along[lower];
        });
    }
    return probes;
}

std::vector<std::uint64_t> Population::lattice_indices(std::span<const Template> probes) const {
    const MetricLattice& lattice = lattice_->lattice();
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
        for (const auto& [box, site] : lattice.sites_near(probe, lattice.box_near(probe), true))
            if (const std::optional<std::uint64_t> number = lattice_->number_of(box);
                number && is_searched(box, site.cell))
                indices.push_back(*number * lattice_->stride() + lattice_->offset_of(box, site));
    return indices;
}

std::vector<std::uint64_t> Population::grid_indices(const Template& signal, std::span<const Template> probes) const {
    constexpr std::size_t sky_points = 6;
    std::vector<std::uint64_t> indices;
    for (const std::size_t sky_point : grid_neighbours_->sky_points_near(signal, sky_points))
        for (const Template& probe : probes)
            for (const Grid::Point& point : grid_neighbours_->points_near(probe, sky_point))
                indices.push_back(grid_->index_of(point));
    return indices;
}

std::vector<std::uint64_t> Population::indices_near(const Template& signal, Reach reach) const {
    const std::vector<Template> probes = probes_around(signal, reach);
    std::vector<std::uint64_t> indices = lattice_ != nullptr ? lattice_indices(probes) : grid_indices(signal, probes);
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
    return {model().samples(), sampled_segments_, signal.point, [&] { return std::exchange(draws[0], draws[1]); }};
}

std::vector<NearTemplate> Population::near(const AddedSignal& signal, Reach reach) const {
    TrialSignal trial = trial_of(signal);
    std::vector<NearTemplate> found;
    for (const std::uint64_t index : indices_near(signal.point, reach)) {
        const SummedTemplate one = summed(index);
        found.push_back({index, 1 - trial.least_loss({&one, 1})});
    }
    std::ranges::stable_sort(found, std::greater(), &NearTemplate::kept);
    while (found.size() > (reach == Reach::wide ? most_wide_templates : most_nearest_templates) ||
           (found.size() > 1 && found.back().kept < least_kept_ratio * found.front().kept))
        found.pop_back();
    return found;
}

std::vector<NoisyTwoF> Population::near_in_noise(const AddedSignal& signal, std::uint64_t seed) const {
    std::vector<SummedTemplate> templates;
    for (const NearTemplate& one : near(signal, Reach::wide)) templates.push_back(summed(one.index));
    return trial_of(signal).in_noise(templates, uniform_source(seed));
}

double Population::kept_by_method(double frequency) const {
    return 1 - loss_of_method(plan_.observation(), plan_.motion(), frequency, plan_.method().guard);
}

}  // namespace cwsearch
