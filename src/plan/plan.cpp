#include "plan/plan.hpp"

#include "support/fail.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

namespace cwsearch {

namespace {

constexpr double most_templates = 9e18;
constexpr std::size_t most_slices = 1'000'000;
constexpr double most_slice_bytes = 16e9;
/// It keeps phases within the range of the direct method's fixed point.
constexpr double most_cycles = 2e12;

/// Taking time as linear within an SFT of length T loses (pi f acceleration T^2)^2 / 180 of 2F at the most
/// (Leaci and Prix, PRD 91, 102003, appendix C).
void require_short_sfts(double sft_seconds, double frequency, double orbit_acceleration, double mismatch) {
    constexpr double earth_spin_acceleration = 1.131302e-10;  // [1/s]
    const double acceleration = std::max(earth_spin_acceleration, orbit_acceleration);
    const double longest = std::sqrt(6 * std::sqrt(5 * mismatch) / (std::numbers::pi * frequency * acceleration));
    if (sft_seconds > longest)
        fail(ExitCode::input,
             "SFTs of {:g} s are too long for {:.6g} Hz{}: the signal would wander out of its bin. Use SFTs of {:.0f} "
             "s or less.",
             sft_seconds, frequency, orbit_acceleration > earth_spin_acceleration ? " and this orbit" : "",
             std::floor(longest));
}

/// The first item and the size of one of the nearly equal parts of `count`, none above `most`. Takes the part's number
/// from the low end of `index`.
std::pair<std::int64_t, std::int64_t> take_part(std::uint64_t& index, std::int64_t count, std::int64_t most) {
    const std::int64_t parts = parts_of(count, most);
    const auto part = static_cast<std::int64_t>(std::exchange(index, index / parts) % parts);
    return {part * count / parts, (part + 1) * count / parts - part * count / parts};
}

/// Puts the number of the part that holds `item` at the low end of `index`.
void put_part(std::uint64_t& index, std::int64_t item, std::int64_t count, std::int64_t most) {
    if (count <= most) return;
    const std::int64_t parts = parts_of(count, most);
    index = index * parts + ((item + 1) * parts - 1) / count;
}

}  // namespace

Plan::Plan(Observation observation, Grid grid, PlanSettings settings)
    : observation_(std::move(observation)), grid_(std::move(grid)), settings_(std::move(settings)),
      limits_(motion_limits(grid_, observation_)) {
    if (grid_.size() > most_templates)
        fail(ExitCode::usage, "the grid has {:.3g} templates, and can have {:.0e}. Use larger steps.", grid_.size(),
             most_templates);
    const Axis& frequency = grid_.spins[0];
    std::int64_t band_bins = frequency.count;
    if (settings_.toplist_band > 0 && frequency.count > 1)
        band_bins = std::llround(std::clamp(settings_.toplist_band / frequency.step, 1.0, double(frequency.count)));
    tiling_ = choose_tiling(grid_, observation_, ranking().channels > 1, band_bins, settings_.least_terms);
    // A device reserves memory for the direct method's largest job, so that must be no larger than the search needs.
    Shape& limits = tiling_.shape;
    const double recalculated = most_recalculated(parts_of(frequency.count, band_bins));
    const double templates = tiling_.direct ? grid_.size() : std::max<double>(recalculated, limits.segments);
    const double locations = grid_.list.empty() ? static_cast<double>(grid_.locations()) : templates;
    if (!tiling_.direct)
        limits.direct_templates = static_cast<int>(std::min<double>(limits.direct_templates, templates));
    limits.direct_locations =
        static_cast<int>(std::min<double>(limits.direct_locations, std::min(locations, templates)));
    lay_slices(band_bins);
    find_doppler_shifts();

    const double seconds = observation_.sft_seconds;
    for (const Slice& slice : slices_) {
        const SpinBox spins = spins_of(slice).extrapolated(observation_.span.middle() - grid_.time);
        const double half_span = observation_.span.seconds() / 2 + limits_.delay;
        const SpinBox early = spins.extrapolated(-half_span);
        const SpinBox late = spins.extrapolated(half_span);
        const double lowest = std::min({early.least[0], spins.least[0], late.least[0]});
        const double highest = std::max({early.most[0], spins.most[0], late.most[0]});
        if (!(lowest > 0 && highest * half_span < most_cycles && highest * seconds < 1e9))
            fail(
                ExitCode::usage,
                "over the time of the data, the templates' frequencies run from {:.6g} to {:.6g} Hz. Check --Freq, the "
                "spin-downs and --refTime.",
                lowest, highest);
        const int bins = bins_of(slice).bins_per_sft;
        tiling_.shape.bins_per_sft = std::max(tiling_.shape.bins_per_sft, bins);
        if (8.0 * bins * observation_.sfts() > most_slice_bytes)
            fail(ExitCode::usage,
                 "the templates at one frequency spread over {:.3g} Hz of each SFT, which needs more than {:.0f} GB of "
                 "memory. Split the range of spin-downs over several searches.",
                 bins / seconds, most_slice_bytes / 1e9);
        require_short_sfts(seconds, spins.most[0], limits_.acceleration, settings_.sft_mismatch);
    }
}

double Plan::most_recalculated(std::size_t bands) const {
    if (settings_.least_recalc_terms == 0) return 0;
    const double candidates = static_cast<double>(ranking().capacity) * ranking().lists * static_cast<double>(bands);
    return std::min(candidates, grid_.size());
}

double Plan::recalc_seconds() const {
    return direct_seconds(most_recalculated(toplist_bands()), observation_.sfts(), recalc_half_width());
}

std::int64_t Plan::direct_chunk_size() const {
    // Many small chunks share a short search between the cores.
    const double most = shape().direct_templates;
    const double per_location = grid_.list.empty() ? grid_.size() / static_cast<double>(grid_.locations()) : 1;
    const double share = std::clamp(grid_.size() / 32, std::ceil(most / 64), most);
    return static_cast<std::int64_t>(std::min(share, per_location * shape().direct_locations));
}

void Plan::lay_slices(std::int64_t band_bins) {
    // About 32 MB of SFT bins, beside those for the Doppler shift.
    const double hertz = std::clamp(4e6 / observation_.sfts(), 256.0, 2048.0) / observation_.sft_seconds;
    const auto add = [&](std::int64_t first, std::int64_t count, std::size_t band, std::uint64_t slice_chunks) {
        if (slices_.size() == most_slices)
            fail(ExitCode::usage, "the search has over {} bands. Raise --toplist-band, or split the search.",
                 most_slices);
        slices_.push_back({first, count, band, slices_.empty() ? 0 : chunks(), slice_chunks});
    };
    if (!grid_.list.empty()) {
        const std::vector<Template>& list = grid_.list;
        list_order_.resize(list.size());
        list_slices_.resize(list.size());
        std::iota(list_order_.begin(), list_order_.end(), 0);
        const auto frequency_of = [&](std::uint64_t index) { return list[index].spins[0]; };
        std::ranges::stable_sort(list_order_, {}, frequency_of);
        const auto band_of = [&, lowest = frequency_of(list_order_[0])](std::uint64_t index) {
            return settings_.toplist_band > 0 ? std::floor((frequency_of(index) - lowest) / settings_.toplist_band) : 0;
        };
        std::size_t band = 0;
        for (auto first = list_order_.begin(); first != list_order_.end();) {
            const auto end = std::find_if(first, list_order_.end(), [&](std::uint64_t index) {
                return frequency_of(index) > frequency_of(*first) + hertz || band_of(index) != band_of(*first);
            });
            for (auto index = first; index != end; ++index) list_slices_[*index] = slices_.size();
            add(first - list_order_.begin(), end - first, band, parts_of(end - first, direct_chunk_size()));
            if (end != list_order_.end() && band_of(*end) != band_of(*first)) ++band;
            std::ranges::stable_sort(first, end, {}, [&](std::uint64_t index) {
                const Template& point = list[index];
                return std::tie(point.sky.alpha, point.sky.delta, point.orbit.asini, point.orbit.period,
                                point.orbit.periapsis_time, point.orbit.periapsis_argument, point.orbit.eccentricity);
            });
            first = end;
        }
        return;
    }

    const Axis& frequency = grid_.spins[0];
    std::uint64_t copies = grid_.locations();
    for (std::size_t axis = 0; axis < 3; ++axis) copies *= parts_of(grid_.spins[axis + 1].count, tiling_.cells[axis]);
    for (std::size_t axis = 0; axis < 2; ++axis) copies *= parts_of(grid_.fine[axis], tiling_.fine[axis]);
    const double sub_bands = frequency.count == 1 ? 1 : hertz / (frequency.step * static_cast<double>(tiling_.bins));
    const std::int64_t most =
        std::llround(std::clamp(std::floor(sub_bands), 1.0, double(frequency.count))) * tiling_.bins;
    for (std::int64_t band_first = 0; band_first < frequency.count; band_first += band_bins) {
        const std::int64_t band_end = std::min(band_first + band_bins, frequency.count);
        for (std::int64_t first = band_first; first < band_end; first += most) {
            const std::int64_t count = std::min(most, band_end - first);
            add(first, count, band_first / band_bins,
                tiling_.direct ? parts_of(static_cast<std::int64_t>(copies) * count, direct_chunk_size())
                               : copies * parts_of(count, tiling_.bins));
        }
    }
}

void Plan::find_doppler_shifts() {
    // With many sky positions, nearly any direction occurs.
    constexpr std::size_t most_exact = 128;
    std::vector<Template> locations;
    if (grid_.list.empty())
        for (std::uint64_t location = 0; location < std::min<std::uint64_t>(grid_.locations(), most_exact + 1);
             ++location)
            locations.push_back(grid_.location(location));
    for (auto point = grid_.list.begin(); point != grid_.list.end() && locations.size() <= most_exact; ++point)
        if (std::ranges::none_of(
                locations, [&](const Template& seen) { return seen.sky == point->sky && seen.orbit == point->orbit; }))
            locations.push_back(*point);

    if (locations.size() > most_exact) {
        for (const DetectorState& state : observation_.states) {
            const double speed = std::sqrt(dot(state.motion.velocity, state.motion.velocity)) + 1e-8;
            const double most = speed + limits_.orbit_speed * (1 + speed);
            rates_.emplace_back(-most, most);
        }
        return;
    }
    rates_.assign(observation_.states.size(), {1, -1});
    std::vector<Reception> receptions(rates_.size());
    for (const Template& location : locations) {
        receive(observation_.states, location.sky, location.orbit, receptions);
        for (std::size_t sft = 0; sft < rates_.size(); ++sft)
            rates_[sft] = {std::min(rates_[sft].first, receptions[sft].rate),
                           std::max(rates_[sft].second, receptions[sft].rate)};
    }
}

SpinBox Plan::spins_of(const Slice& slice) const {
    SpinBox box;
    if (grid_.list.empty()) {
        box = grid_.spin_box();
        box.least[0] = grid_.spins[0].at(static_cast<double>(slice.first));
        box.most[0] = grid_.spins[0].at(static_cast<double>(slice.first + slice.count - 1));
        return box;
    }
    box.least = box.most = grid_.list[list_order_[slice.first]].spins;
    for (const std::uint64_t index : std::span(list_order_).subspan(slice.first, slice.count))
        for (std::size_t order = 0; order < 4; ++order) {
            box.least[order] = std::min(box.least[order], grid_.list[index].spins[order]);
            box.most[order] = std::max(box.most[order], grid_.list[index].spins[order]);
        }
    return box;
}

SliceBins Plan::bins_of(const Slice& slice) const {
    const double seconds = observation_.sft_seconds;
    const SpinBox box = spins_of(slice);
    SliceBins bins;
    const double steepest = steepest_spin_down(box, observation_, grid_.time, limits_);
    const double half_sweep = steepest * seconds * seconds / 2;
    std::int64_t widest = 0;
    for (std::size_t sft = 0; sft < rates_.size(); ++sft) {
        const SpinBox now = box.extrapolated(observation_.states[sft].time - grid_.time);
        bins.crossed.push_back({std::llround(std::floor(now.least[0] * (1 + rates_[sft].first) * seconds)),
                                std::llround(std::ceil(now.most[0] * (1 + rates_[sft].second) * seconds)) + 1});
        bins.crossed.back() = bins.crossed.back().widened(static_cast<std::int64_t>(std::min(half_sweep, 1e8)));
        widest = std::max(widest, bins.crossed.back().size());
    }
    // Emission times differ from arrival times, and a fine point's 2F is that of a nearby frequency of its cell.
    double hertz = 2 * steepest * limits_.delay;
    if (grid_.fine[0] * grid_.fine[1] > 1) {
        double longest = 0;
        for (const TimeSpan& segment : observation_.segments) longest = std::max(longest, segment.seconds());
        const double fine_slope = -grid_.fine_offset(0, 0) - grid_.fine_offset(1, 0) * observation_.span.seconds();
        hertz += grid_.spins[0].step + fine_slope * (longest / 2 + 2 * limits_.delay);
    }
    const double reach = std::max(tiling_.guard, settings_.least_recalc_terms > 0 ? recalc_half_width() : 0) +
                         std::ceil(hertz * seconds + half_sweep) + 2;
    bins.reach = static_cast<int>(std::min(reach, 1e8));
    bins.bins_per_sft = static_cast<int>(std::min(static_cast<double>(widest) + 2 * reach, 2e9));
    return bins;
}

std::pair<std::uint64_t, std::uint64_t> Plan::chunks_of(Share share) const {
    const auto boundary = [&](std::uint64_t index) {
        return static_cast<std::uint64_t>(static_cast<__uint128_t>(chunks()) * index / share.count);
    };
    return {boundary(share.index), boundary(share.index + 1)};
}

std::span<const Slice> Plan::slices_of(Share share) const {
    const auto [first, end] = chunks_of(share);
    if (first == end) return {};
    return {std::ranges::upper_bound(slices_, first, {}, &Slice::first_chunk) - 1,
            std::ranges::lower_bound(slices_, end, {}, &Slice::first_chunk)};
}

std::size_t Plan::slice_of_template(std::uint64_t index) const {
    if (!grid_.list.empty()) return list_slices_[index];
    const auto bin = static_cast<std::int64_t>(index % grid_.spins[0].count);
    return std::ranges::upper_bound(slices_, bin, {}, &Slice::first) - slices_.begin() - 1;
}

Chunk Plan::chunk(const Slice& slice, std::uint64_t index) const {
    index -= slice.first_chunk;
    Chunk chunk{};
    for (const std::size_t axis : {1, 0})
        std::tie(chunk.first.fine[axis], chunk.fine[axis]) = take_part(index, grid_.fine[axis], tiling_.fine[axis]);
    for (const std::size_t axis : {2, 1, 0})
        std::tie(chunk.first.coarse[axis], chunk.cells[axis]) =
            take_part(index, grid_.spins[axis + 1].count, tiling_.cells[axis]);
    std::tie(chunk.first.bin, chunk.bins) = take_part(index, slice.count, tiling_.bins);
    chunk.first.bin += slice.first;
    chunk.first.location = index;
    return chunk;
}

std::uint64_t Plan::chunk_number_of(std::uint64_t index) const {
    const Slice& slice = slices_[slice_of_template(index)];
    const Grid::Point point = grid_.point_of(index);
    std::uint64_t number = point.location;
    put_part(number, point.bin - slice.first, slice.count, tiling_.bins);
    for (const std::size_t axis : {0, 1, 2})
        put_part(number, point.coarse[axis], grid_.spins[axis + 1].count, tiling_.cells[axis]);
    for (const std::size_t axis : {0, 1}) put_part(number, point.fine[axis], grid_.fine[axis], tiling_.fine[axis]);
    return slice.first_chunk + number;
}

std::vector<std::uint64_t> Plan::templates_of(const Slice& slice, std::uint64_t index) const {
    const std::uint64_t count = slice.count * (grid_.list.empty() ? grid_.cells() : 1);
    const std::uint64_t first = (index - slice.first_chunk) * direct_chunk_size();
    std::vector<std::uint64_t> indices;
    for (std::uint64_t place = first; place < std::min(first + direct_chunk_size(), count); ++place)
        indices.push_back(grid_.list.empty()
                              ? place / slice.count * grid_.spins[0].count + slice.first + place % slice.count
                              : list_order_[slice.first + place]);
    return indices;
}

}  // namespace cwsearch
