#include "analysis/limits/population.hpp"

#include "plan/lattice_planner.hpp"
#include "support/fail.hpp"

#include <map>
#include <numbers>
#include <queue>
#include <set>

namespace cwsearch {

namespace {

/// Noise seldom lifts a template above one that keeps this much more of the signal.
constexpr double least_kept_ratio = 0.1;
constexpr std::size_t most_nearest_templates = 4, most_wide_templates = 192;
/// The wide search ends once it has judged so many.
constexpr std::size_t most_judged_templates = 512;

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

// In whitened data, an SFT's weight is a factor on its antenna patterns.
void Population::weigh(std::span<const double> weights) {
    const double greatest = std::ranges::max(weights);
    std::vector<DetectorState> states = plan_.observation().states;
    for (std::size_t sft = 0; sft < states.size() && greatest > 0; ++sft) {
        const auto factor = static_cast<float>(std::sqrt(weights[sft] / greatest));
        for (float& element : states[sft].response) element *= factor;
        states[sft].polar_response *= factor;
    }
    weighted_samples_ = phase_samples_of(plan_.observation(), states, model().samples().epoch());
}

BankProbe Population::probe_around(const Template& signal) const {
    return lattice_ != nullptr ? BankProbe(*lattice_, signal) : BankProbe(*grid_neighbours_, signal);
}

SummedTemplate Population::summed(std::uint64_t index) const {
    if (lattice_ != nullptr) {
        // There, finding the spins of every segment would take most of the time.
        const MetricLattice& lattice = lattice_->lattice();
        const auto [box, site] = lattice_->site_of(index);
        const MetricLattice::Reference reference = lattice.reference_of(box);
        SummedTemplate sampled{reference.sky, reference.orbit, std::vector<Spins>(sampled_segments_.size())};
        lattice.spins_taken(reference, lattice.point_of(box, site.cell), site.steps, sampled_segments_, sampled.spins);
        return sampled;
    }
    const std::vector<Template> taken = plan_.chunking().taken_by(index, plan_.observation());
    SummedTemplate sampled{taken.front().sky, taken.front().orbit};
    for (const std::size_t segment : sampled_segments_) sampled.spins.push_back(taken[segment].spins);
    return sampled;
}

double Population::kept_by_bank(const AddedSignal& signal) const {
    std::vector<SummedTemplate> templates;
    BankProbe probe = probe_around(signal.point);
    std::set<std::uint64_t> indices;
    for (const BankProbe::Place& place : probe.nearest_places())
        for (const std::uint64_t index : probe.indices_at(place))
            if (indices.insert(index).second) templates.push_back(summed(index));
    if (templates.empty()) return 0;
    return 1 - trial_of(signal).least_loss(templates);
}

TrialSignal Population::trial_of(const AddedSignal& signal) const {
    // It draws the inclination and then the polarisation angle. Both have the opposite sign in its convention.
    std::array draws{(1 - signal.cosi) / 2, 0.5 + signal.psi / std::numbers::pi};
    return {weighted_samples_ ? *weighted_samples_ : model().samples(), sampled_segments_, signal.point,
            [&] { return std::exchange(draws[0], draws[1]); }};
}

// The wide search spreads from the nearest places, always from the one whose templates keep the most.
std::vector<NearTemplate> Population::near(const AddedSignal& signal, Reach reach) const {
    TrialSignal trial = trial_of(signal);
    BankProbe probe = probe_around(signal.point);
    std::set<BankProbe::Place> visited;
    std::priority_queue<std::pair<double, BankProbe::Place>> frontier;
    std::map<std::uint64_t, double> kept_by_index;
    double most_kept = 0;
    const auto visit = [&](const BankProbe::Place& place) {
        if (!visited.insert(place).second) return;
        const std::size_t judged = kept_by_index.size();
        double kept = 0;
        for (const std::uint64_t index : probe.indices_at(place)) {
            const auto [known, is_new] = kept_by_index.try_emplace(index);
            if (is_new) known->second = trial.kept_by(summed(index));
            kept = std::max(kept, known->second);
        }
        most_kept = std::max(most_kept, kept);
        // Beyond the end of a range there is nothing new.
        if (kept_by_index.size() > judged) frontier.emplace(kept, place);
    };
    std::ranges::for_each(probe.nearest_places(), visit);
    while (reach == Reach::wide && kept_by_index.size() < most_judged_templates && !frontier.empty() &&
           frontier.top().first >= least_kept_ratio * most_kept) {
        const std::vector<BankProbe::Place> beside = probe.places_beside(frontier.top().second);
        frontier.pop();
        std::ranges::for_each(beside, visit);
    }

    std::vector<NearTemplate> found;
    found.reserve(kept_by_index.size());
    for (const auto& [index, kept] : kept_by_index) found.push_back({index, kept});
    std::ranges::stable_sort(found, std::greater(), &NearTemplate::kept);
    while (found.size() > (reach == Reach::wide ? most_wide_templates : most_nearest_templates) ||
           (found.size() > 1 && found.back().kept < least_kept_ratio * most_kept))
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
