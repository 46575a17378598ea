#include "plan/job_builder.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

std::vector<Spins> cells_of(const Grid& grid, const Chunk& chunk, std::vector<std::uint64_t>& first_indices) {
    std::vector<Spins> cells;
    Grid::Point point = chunk.first;
    for (std::int64_t cell = 0; cell < chunk.cells[0] * chunk.cells[1] * chunk.cells[2]; ++cell) {
        Spins spins{};
        for (std::int64_t axis = 2, rest = cell; axis >= 0; rest /= chunk.cells[axis--]) {
            point.coarse[axis] = chunk.first.coarse[axis] + rest % chunk.cells[axis];
            spins[axis + 1] = grid.spins[axis + 1].at(static_cast<double>(point.coarse[axis]));
        }
        cells.push_back(spins);
        first_indices.push_back(grid.index_of(point));
    }
    return cells;
}

}  // namespace

BinShift::BinShift(const Plan& plan, std::size_t segment, const SkyPosition& sky) {
    const double step = plan.grid().spins[0].step;
    if (step == 0) return;
    const Motion& earth = plan.observation().earth[segment];
    const Vector3 direction = direction_of(sky);
    const double time = plan.observation().segments[segment].middle() - plan.grid().time;
    const double delay = dot(earth.position, direction) / (1 + dot(earth.velocity, direction));
    per_f1dot = (time + delay) / step;
    per_f2dot = time * (time / 2 + delay) / step;
}

Job JobBuilder::resampling_job(const Chunk& chunk, std::span<const std::size_t> segments) {
    const Grid& grid = plan_.grid();
    std::vector<std::size_t> all(plan_.observation().segments.size());
    std::iota(all.begin(), all.end(), 0);
    if (segments.empty()) segments = all;
    const Template source = grid.location(chunk.first.location);

    Job job;
    job.arrivals = location(source.sky, source.orbit).arrivals;
    job.ranking = plan_.ranking();
    job.thresholds = job.ranking.open_thresholds();
    job.fine = {static_cast<int>(chunk.fine[0]), static_cast<int>(chunk.fine[1]), static_cast<int>(chunk.bins),
                grid.index_of({0, {}, {1, 0}, 0}), grid.index_of({0, {}, {0, 1}, 0})};
    const std::vector<Spins> cells = cells_of(grid, chunk, job.first_indices);
    job.segments.reserve(segments.size());
    std::vector<std::vector<CwSpectrum>> spectra(cells.size());
    for (std::vector<CwSpectrum>& own : spectra) own.reserve(segments.size());
    for (int blocks = 0, nodes = 0; const std::size_t index : segments) {
        CwSegment segment = resampled_segment(index, chunk, cells, spectra, job.segment_count());
        segment.first_block = std::exchange(blocks, blocks + segment.blocks);
        segment.first_node = std::exchange(nodes, nodes + segment.nodes);
        job.segments.push_back(segment);
    }
    job.spectra.reserve(spectra.size() * spectra[0].size());
    for (const std::vector<CwSpectrum>& own : spectra) job.spectra.insert(job.spectra.end(), own.begin(), own.end());
    return job;
}

/// Sets the segment's shifts, counted from the least, and the length of its rows. Returns that least shift.
std::int64_t JobBuilder::lay_shifts(CwSegment& segment, std::size_t index, const Chunk& chunk) const {
    const Grid& grid = plan_.grid();
    const BinShift shift(plan_, index, location_.sky);
    const double first =
        shift.unrounded(grid.fine_offset(0, chunk.first.fine[0]), grid.fine_offset(1, chunk.first.fine[1]));
    const double whole = std::floor(first);
    constexpr CwInt64 one = CwInt64{1} << CW_SHIFT_BITS;
    CwInt64 least = segment.shift[0] = static_cast<CwInt64>((first - whole) * one);
    CwInt64 greatest = least;
    for (const std::size_t axis : {0, 1}) {
        if (chunk.fine[axis] == 1) continue;
        const double slope = grid.fine_step(axis) * (axis == 0 ? shift.per_f1dot : shift.per_f2dot);
        segment.shift[1 + axis] = static_cast<CwInt64>(slope * one);
        (slope < 0 ? least : greatest) += (chunk.fine[axis] - 1) * segment.shift[1 + axis];
    }
    least >>= CW_SHIFT_BITS;
    segment.shift[0] -= least * one;
    segment.row_length = static_cast<int>(chunk.bins + (greatest >> CW_SHIFT_BITS) - least);
    return static_cast<std::int64_t>(whole) + least;
}

/// Also appends to each cell's spectra. `place` is the segment's number within the job.
CwSegment JobBuilder::resampled_segment(std::size_t index, const Chunk& chunk, std::vector<Spins> cells,
                                        std::vector<std::vector<CwSpectrum>>& spectra, int place) const {
    const Grid& grid = plan_.grid();
    const Observation& observation = plan_.observation();
    const Tiling& tiling = plan_.tiling();
    const CwGeometry& geometry = plan_.shape().geometry;
    const double sft_seconds = observation.sft_seconds;
    const double step = grid.spins[0].step;
    const double period = 1 / tiling.bin_width;

    CwSegment segment{.flat = tiling.flat[index], .taper = tiling.taper[index]};
    const std::size_t channels = 1 + observation.detectors.size();
    std::copy_n(&observation.first_sfts[index * (channels - 1)], channels, segment.first_sft);
    const std::vector<CwArrival>& arrivals = *location_.arrivals;
    CwInt64 earliest = arrivals[segment.first_sft[0]].time;
    CwInt64 latest = earliest;
    for (std::size_t detector = 0; detector + 1 < channels; ++detector)
        if (const int end = segment.first_sft[detector + 1]; end > segment.first_sft[detector]) {
            earliest = std::min(earliest, arrivals[segment.first_sft[detector]].time);
            latest = std::max(latest, arrivals[end - 1].time);
        }
    segment.centre = std::midpoint(earliest, latest);
    const double centre = static_cast<double>(segment.centre) * 0x1p-64 * time_unit();
    const double reach = static_cast<double>(latest - segment.centre) * 0x1p-64 * time_unit();

    // The reference has the cells' middle spin-downs, and the lowest frequency that any of them needs.
    const std::int64_t least_shift = lay_shifts(segment, index, chunk);
    const double to_centre = observation.span.middle() - grid.time + centre;
    for (Spins& cell : cells) cell = extrapolated(cell, to_centre);
    Spins reference{};
    for (std::size_t order = 1; order < reference.size(); ++order)
        reference[order] = (cells.front()[order] + cells.back()[order]) / 2;
    const auto [lowest, highest] = std::ranges::minmax(cells, {}, [](const Spins& cell) { return cell[0]; });
    reference[0] = grid.spins[0].at(static_cast<double>(chunk.first.bin + least_shift)) + lowest[0];
    const double band = highest[0] - lowest[0] + (segment.row_length - 1) * step;

    double drift = 0;
    for (int cell = 0; cell < std::ssize(cells); ++cell) {
        Spins residual{};
        for (std::size_t order = 1; order < residual.size(); ++order)
            residual[order] = cells[cell][order] - reference[order];
        for (const double time : {-reach, reach}) drift = std::max(drift, std::abs(extrapolated(residual, time)[0]));
        for (int first = 0; first < std::min(geometry.interleave, segment.row_length); ++first) {
            const double bins = (cells[cell][0] - lowest[0] + first * step) * period;
            const auto whole = static_cast<int>(std::lround(bins));
            spectra[cell].push_back(
                {place,
                 whole,
                 static_cast<int>(parts_of(segment.row_length - first, geometry.interleave)),
                 cell,
                 first,
                 {static_cast<float>(bins - whole), static_cast<float>(residual[1] * period * period / 2),
                  static_cast<float>(residual[2] * period * period * period / 6),
                  static_cast<float>(residual[3] * period * period * period * period / 24)}});
            segment.blocks = std::max(segment.blocks, blocks_of(geometry, spectra[cell].back()).second);
        }
    }

    const double sweep =
        std::max(std::abs(extrapolated(reference, -reach)[1]), std::abs(extrapolated(reference, reach)[1])) *
        sft_seconds;
    const double sft_bins = (band + 2 * drift + sweep) * sft_seconds * (1 + plan_.motion().speed());
    const double samples_per_second = geometry.long_length * tiling.bin_width;
    segment.bins_used = std::min(static_cast<int>(sft_bins) + 2 * tiling.guard + 2, data_->bins_per_sft);
    segment.reference = in_fixed_point(extrapolated(reference, -centre));
    segment.half_band = in_fixed_point({band / 2}).frequency[0];
    segment.sample_rate = static_cast<CwInt64>(samples_per_second * time_unit() * (1 << CW_SAMPLE_BITS));
    segment.sft_samples = static_cast<float>(samples_per_second * sft_seconds);

    const double nodes_per_bin = tiling.bin_width * sft_seconds;
    const double half_run = CW_RESPONSE_RUN / 2.0 + 0.5;
    segment.nodes = static_cast<int>(band * sft_seconds + half_run * nodes_per_bin + 0.5 + band * period * 0x1p-30) + 1;
    const double node_reach = 0.5 + half_run * nodes_per_bin + (drift + sweep / 2) * sft_seconds +
                              segment.nodes * plan_.motion().speed() + band * period * 0x1p-30;
    segment.node_reach =
        static_cast<CwInt64>(std::min(node_reach, (data_->bins_per_sft - segment.nodes - 1) / 2.0) * 0x1p32);
    return segment;
}

}  // namespace cwsearch
