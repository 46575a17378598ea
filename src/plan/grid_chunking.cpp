#include "plan/grid_chunking.hpp"

#include <cmath>
#include <tuple>
#include <utility>

namespace cwsearch {

namespace {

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

GridChunking::GridChunking(Grid grid, const Observation& observation, const PlanSettings& settings)
    : grid_(std::move(grid)), band_bins_(grid_.spins[0].count) {
    outline_.motion = motion_limits(grid_, observation);
    lay_bands(settings.toplist_band);
    tiling_ = choose_tiling(grid_, observation, settings.ranking.channels > 1, settings.least_terms);
    tiling_.shape.toplist_bands =
        static_cast<int>(std::min<std::size_t>(parts_of(tiling_.bins, band_bins_) + 1, outline_.bands.count));
    outline_.method = static_cast<const Method&>(tiling_);
    outline_.locations = static_cast<double>(grid_.locations());
    outline_.cells = grid_.cells();
    outline_.cell_frequencies = coarse_frequencies(grid_, observation).count;
    direct_chunk_size_ = outline_.direct_chunk_size(grid_.size());
    lay_slices(observation);
}

void GridChunking::lay_bands(double width) {
    const Axis& frequency = grid_.spins[0];
    if (width <= 0 || frequency.count == 1) return;
    band_bins_ = std::llround(std::clamp(width / frequency.step, 1.0, double(frequency.count)));
    // The edges lie midway between frequencies.
    outline_.bands =
        ToplistBands::covering(frequency.at(-0.5), frequency.last(), static_cast<double>(band_bins_) * frequency.step);
    outline_.bands.count = parts_of(frequency.count, band_bins_);
}

/// A fine point's 2F is that of a nearby frequency of its cell.
double GridChunking::slack_hertz(const Observation& observation) const {
    if (!grid_.is_refined()) return 0;
    const double longest = std::ranges::max(observation.segments, {}, &TimeSpan::seconds).seconds();
    const double fine_slope = -grid_.fine_offset(0, 0) - grid_.fine_offset(1, 0) * observation.span.seconds();
    return grid_.spins[0].step + fine_slope * (longest / 2 + 2 * outline_.motion.delay);
}

void GridChunking::lay_slices(const Observation& observation) {
    std::vector<Template> locations;
    for (std::uint64_t location = 0; location < std::min<std::uint64_t>(grid_.locations(), most_exact_locations + 1);
         ++location)
        locations.push_back(grid_.location(location));
    Slice slice{.spins = grid_.spin_box(),
                .doppler = doppler_range(observation, locations, outline_.motion),
                .slack_hertz = slack_hertz(observation)};

    const Axis& frequency = grid_.spins[0];
    std::uint64_t copies = grid_.sky.size();
    for (std::size_t axis = 0; axis < tiling_.orbits.size(); ++axis)
        copies *= parts_of(grid_.orbit.of[axis].count, tiling_.orbits[axis]);
    for (std::size_t axis = 0; axis < 3; ++axis) copies *= parts_of(grid_.spins[axis + 1].count, tiling_.cells[axis]);
    for (std::size_t axis = 0; axis < 2; ++axis) copies *= parts_of(grid_.fine[axis], tiling_.fine[axis]);
    const double sub_bands =
        frequency.count == 1 ? 1 : slice_hertz(observation) / (frequency.step * static_cast<double>(tiling_.bins));
    const std::int64_t most =
        std::llround(std::clamp(std::floor(sub_bands), 1.0, double(frequency.count))) * tiling_.bins;
    for (; slice.first < frequency.count; slice.first += slice.count) {
        slice.count = std::min(most, frequency.count - slice.first);
        slice.spins.least[0] = frequency.at(static_cast<double>(slice.first));
        slice.spins.most[0] = frequency.at(static_cast<double>(slice.first + slice.count - 1));
        slice.chunks = tiling_.direct ? parts_of(static_cast<std::int64_t>(copies) * slice.count, direct_chunk_size_)
                                      : copies * parts_of(slice.count, tiling_.bins);
        outline_.add(slice);
    }
}

GridChunking::Box GridChunking::box_of(const Slice& slice, std::uint64_t chunk) const {
    chunk -= slice.first_chunk;
    Box box{};
    for (const std::size_t axis : {1, 0})
        std::tie(box.first.fine[axis], box.fine[axis]) = take_part(chunk, grid_.fine[axis], tiling_.fine[axis]);
    for (const std::size_t axis : {2, 1, 0})
        std::tie(box.first.coarse[axis], box.cells[axis]) =
            take_part(chunk, grid_.spins[axis + 1].count, tiling_.cells[axis]);
    std::tie(box.first.bin, box.bins) = take_part(chunk, slice.count, tiling_.bins);
    box.first.bin += slice.first;
    for (std::size_t axis = box.orbits.size(); axis-- > 0;) {
        const auto [first, count] = take_part(chunk, grid_.orbit.of[axis].count, tiling_.orbits[axis]);
        box.first.location += first * grid_.orbit_stride(axis);
        box.orbits[axis] = count;
    }
    box.first.location += chunk * grid_.orbits();
    return box;
}

std::uint64_t GridChunking::chunk_of(std::uint64_t index) const {
    const Grid::Point point = grid_.point_of(index);
    const Slice& slice = *std::prev(std::ranges::upper_bound(outline_.slices, point.bin, {}, &Slice::first));
    if (tiling_.direct)
        return slice.first_chunk +
               (index / grid_.spins[0].count * slice.count + point.bin - slice.first) / direct_chunk_size_;
    std::uint64_t number = point.location / grid_.orbits();
    for (std::size_t axis = 0; axis < tiling_.orbits.size(); ++axis) {
        const std::int64_t count = grid_.orbit.of[axis].count;
        put_part(number, static_cast<std::int64_t>(point.location / grid_.orbit_stride(axis) % count), count,
                 tiling_.orbits[axis]);
    }
    put_part(number, point.bin - slice.first, slice.count, tiling_.bins);
    for (const std::size_t axis : {0, 1, 2})
        put_part(number, point.coarse[axis], grid_.spins[axis + 1].count, tiling_.cells[axis]);
    for (const std::size_t axis : {0, 1}) put_part(number, point.fine[axis], grid_.fine[axis], tiling_.fine[axis]);
    return slice.first_chunk + number;
}

std::optional<std::uint64_t> GridChunking::templates_in_band(std::size_t band) const {
    const std::int64_t bins = grid_.spins[0].count;
    return grid_.templates() / bins * std::min(band_bins_, bins - static_cast<std::int64_t>(band) * band_bins_);
}

std::vector<std::uint64_t> GridChunking::templates_of(const Slice& slice, std::uint64_t chunk) const {
    const std::uint64_t first = (chunk - slice.first_chunk) * direct_chunk_size_;
    const std::uint64_t end = std::min(first + direct_chunk_size_, slice.count * grid_.cells());
    std::vector<std::uint64_t> indices;
    for (std::uint64_t place = first; place < end; ++place)
        indices.push_back(place / slice.count * grid_.spins[0].count + slice.first + place % slice.count);
    return indices;
}

}  // namespace cwsearch
