// The jobs of a grid, whose fine points shift their cell's rows of 2F by whole bins.
#include "plan/grid_chunking.hpp"
#include "plan/job_builder.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

/// By how many bins a fine point is shifted in a segment (Pletsch and Allen, PRL 103, 181102).
struct BinShift {
    BinShift(const Grid& grid, const Observation& observation, std::size_t segment, const SkyPosition& sky) {
        const double step = grid.spins[0].step;
        if (step == 0) return;
        const Motion& earth = observation.earth[segment];
        const Vector3 direction = direction_of(sky);
        const double time = observation.segments[segment].middle() - grid.time;
        const double delay = dot(earth.position, direction) / (1 + dot(earth.velocity, direction));
        per_offset = {(time + delay) / step, time * (time / 2 + delay) / step};
    }

    /// To be rounded down.
    double unrounded(const Grid& grid, const Grid::Point& point) const {
        return grid.fine_offset(0, point.fine[0]) * per_offset[0] + grid.fine_offset(1, point.fine[1]) * per_offset[1] +
               0.5;
    }

    std::array<double, 2> per_offset{};  ///< From the cell, in f1dot and f2dot
};

/// Of a box's orbits in their order, the location of the one with this number.
std::uint64_t location_in(const Grid& grid, const GridChunking::Box& box, std::int64_t number) {
    std::uint64_t location = box.first.location;
    for (std::size_t axis = box.orbits.size(); axis-- > 0; number /= box.orbits[axis])
        location += number % box.orbits[axis] * grid.orbit_stride(axis);
    return location;
}

/// The one that is resampled.
Template middle_location(const Grid& grid, const GridChunking::Box& box) {
    std::uint64_t location = box.first.location;
    for (std::size_t axis = 0; axis < box.orbits.size(); ++axis)
        location += box.orbits[axis] / 2 * grid.orbit_stride(axis);
    return grid.location(location);
}

/// A row of no length for each cell. Their swings hold at `time`.
std::vector<SegmentRows::Row> cells_of(const Grid& grid, const GridChunking::Box& box, GpsTime time,
                                       std::vector<std::uint64_t>& first_indices) {
    const std::complex<double> middle = orbit_wave(middle_location(grid, box).orbit, time);
    const std::int64_t orbits = std::reduce(box.orbits.begin(), box.orbits.end(), std::int64_t{1}, std::multiplies());
    std::vector<SegmentRows::Row> cells;
    Grid::Point point = box.first;
    for (std::int64_t orbit = 0; orbit < orbits; ++orbit) {
        point.location = location_in(grid, box, orbit);
        const std::complex<double> swing = orbit_wave(grid.orbit_at(point.location), time) - middle;
        for (std::int64_t cell = 0; cell < box.cells[0] * box.cells[1] * box.cells[2]; ++cell) {
            Spins spins{};
            for (std::int64_t axis = 2, rest = cell; axis >= 0; rest /= box.cells[axis--]) {
                point.coarse[axis] = box.first.coarse[axis] + rest % box.cells[axis];
                spins[axis + 1] = grid.spins[axis + 1].at(static_cast<double>(point.coarse[axis]));
            }
            cells.push_back({spins, static_cast<int>(cells.size()), 0, 0, swing});
            first_indices.push_back(grid.index_of(point));
        }
    }
    return cells;
}

/// The rows start at the least shift of any fine point, and the shifts count from there.
SegmentRows shifted_rows(const Grid& grid, const GridChunking::Box& box, const BinShift& shift,
                         std::vector<SegmentRows::Row> cells) {
    SegmentRows rows{.rows = std::move(cells)};
    const double first = shift.unrounded(grid, box.first);
    const double whole = std::floor(first);
    constexpr CwInt64 one = CwInt64{1} << CW_SHIFT_BITS;
    CwInt64 least = rows.shift[0] = static_cast<CwInt64>((first - whole) * one);
    CwInt64 greatest = least;
    for (const std::size_t axis : {0, 1}) {
        if (box.fine[axis] == 1) continue;
        const double slope = grid.fine_step(axis) * shift.per_offset[axis];
        rows.shift[1 + axis] = static_cast<CwInt64>(slope * one);
        (slope < 0 ? least : greatest) += (box.fine[axis] - 1) * rows.shift[1 + axis];
    }
    least >>= CW_SHIFT_BITS;
    rows.shift[0] -= least * one;
    const auto length = static_cast<int>(box.bins + (greatest >> CW_SHIFT_BITS) - least);
    for (SegmentRows::Row& row : rows.rows) row.length = length;
    rows.first_frequency = grid.spins[0].at(static_cast<double>(box.first.bin + least) + whole);
    return rows;
}

}  // namespace

Job GridChunking::job_of_box(JobBuilder& builder, const Box& box, std::span<const std::size_t> segments) const {
    const Template source = middle_location(grid_, box);
    std::vector<std::uint64_t> first_indices;
    const std::vector cells = cells_of(grid_, box, builder.plan().observation().span.middle(), first_indices);
    Job job = builder.resampling_job(tiling_, source, segments, [&](std::size_t segment) {
        return shifted_rows(grid_, box, BinShift(grid_, builder.plan().observation(), segment, source.sky), cells);
    });
    job.first_indices = std::move(first_indices);
    job.fine = {static_cast<int>(box.fine[0]),
                static_cast<int>(box.fine[1]),
                static_cast<int>(box.bins),
                grid_.index_of({0, {}, {1, 0}, 0}),
                grid_.index_of({0, {}, {0, 1}, 0}),
                static_cast<int>(band_bins_),
                static_cast<int>(box.first.bin % band_bins_)};
    const std::uint64_t first_band = box.first.bin / band_bins_;
    job.open_bands({first_band, first_band + job.fine.band_of_bin(job.fine.bins - 1) + 1});
    return job;
}

Job GridChunking::job_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk) const {
    return job_of_box(builder, box_of(slice, chunk));
}

Job GridChunking::sample_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk,
                            std::vector<std::size_t>& segments, std::mt19937_64& random) const {
    Box part = box_of(slice, chunk);
    const auto narrow = [&](std::int64_t& first, std::int64_t& count, std::int64_t most) {
        first += random_below(random, count - std::min(count, most) + 1);
        count = std::min(count, most);
    };
    for (std::size_t axis = 0; axis < 2; ++axis) narrow(part.first.fine[axis], part.fine[axis], 4);
    narrow(part.first.bin, part.bins, 1 << 12);
    // One cell, which still lies as far from the reference as it does in the search.
    Job job = job_of_box(builder, part, segments);
    job.keep_only_cell(static_cast<int>(random_below(random, job.cells())));
    return job;
}

TemplateJob GridChunking::template_job(JobBuilder& builder, const Slice& slice, std::uint64_t index) const {
    const Box box = box_of(slice, chunk_of(index));
    Job job = job_of_box(builder, box);
    job.keep_only_cell(
        static_cast<int>(std::ranges::upper_bound(job.first_indices, index) - job.first_indices.begin() - 1));
    const Grid::Point point = grid_.point_of(index);
    std::vector<int> offsets(job.segments.size());
    for (int segment = 0; segment < job.segment_count(); ++segment)
        offsets[segment] = segment * tiling_.shape.geometry.row_stride + static_cast<int>(point.bin - box.first.bin) +
                           cw_shift(&job.segments[segment], static_cast<int>(point.fine[0] - box.first.fine[0]),
                                    static_cast<int>(point.fine[1] - box.first.fine[1]));
    return {std::move(job), std::move(offsets)};
}

Spins GridChunking::spins_taken(const Grid::Point& point, const Observation& observation, std::size_t segment) const {
    Template cell = grid_.at(grid_.index_of(point));
    for (const std::size_t axis : {0, 1}) cell.spins[axis + 1] -= grid_.fine_offset(axis, point.fine[axis]);
    cell.spins[0] +=
        grid_.spins[0].step * std::floor(BinShift(grid_, observation, segment, cell.sky).unrounded(grid_, point));
    return cell.spins;
}

std::vector<Template> GridChunking::taken_by(std::uint64_t index, const Observation& observation) const {
    std::vector<Template> taken(observation.segments.size(), grid_.at(index));
    for (std::size_t segment = 0; segment < taken.size(); ++segment)
        taken[segment].spins = spins_taken(grid_.point_of(index), observation, segment);
    return taken;
}

}  // namespace cwsearch
