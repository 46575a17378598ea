#include "plan/job_builder.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

/// std::floor is a library call on the oldest processors that the program runs on.
std::int64_t floor_of(double value) {
    const auto whole = static_cast<std::int64_t>(value);
    return whole - (value < static_cast<double>(whole) ? 1 : 0);
}

std::vector<Spins> cells_of(const Grid& grid, const Chunk& chunk, std::vector<std::uint64_t>* first_indices = nullptr) {
    std::vector<Spins> cells;
    Grid::Point point = chunk.first;
    for (std::int64_t cell = 0; cell < chunk.cells[0] * chunk.cells[1] * chunk.cells[2]; ++cell) {
        Spins spins{};
        for (std::int64_t axis = 2, rest = cell; axis >= 0; rest /= chunk.cells[axis--]) {
            point.coarse[axis] = chunk.first.coarse[axis] + rest % chunk.cells[axis];
            spins[axis + 1] = grid.spins[axis + 1].at(static_cast<double>(point.coarse[axis]));
        }
        cells.push_back(spins);
        if (first_indices != nullptr) first_indices->push_back(grid.index_of(point));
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

std::int64_t BinShift::operator()(double offset1, double offset2) const {
    return floor_of(offset1 * per_f1dot + offset2 * per_f2dot + 0.5);
}

Job JobBuilder::resampling_job(const Chunk& chunk, std::span<const std::size_t> segments) {
    const Grid& grid = plan_.grid();
    std::vector<std::size_t> all(plan_.observation().segments.size());
    std::iota(all.begin(), all.end(), 0);
    if (segments.empty()) segments = all;
    const Template source = grid.track(chunk.first.track);
    track(source.sky, source.orbit);

    Job job;
    job.ranking = plan_.ranking();
    job.thresholds = job.ranking.open_thresholds();
    job.fine = {static_cast<int>(chunk.fine[0]), static_cast<int>(chunk.fine[1]), static_cast<int>(chunk.bins),
                grid.index_of({0, {}, {1, 0}, 0}), grid.index_of({0, {}, {0, 1}, 0})};
    cells_of(grid, chunk, &job.first_indices);
    job.segments.reserve(segments.size());
    job.spans.reserve(plan_.shape().sfts);
    job.shifts.resize(chunk.fine[0] * chunk.fine[1] * segments.size());
    for (const std::size_t segment : segments) add_segment(job, segment, chunk, segments.size());
    std::ranges::stable_sort(job.spectra, {}, &CwSpectrum::cell);
    return job;
}

/// Appends this segment's column of the shifts, and returns the least shift and the length of its rows.
std::pair<std::int64_t, int> JobBuilder::add_shifts(Job& job, std::size_t segment, const Chunk& chunk,
                                                    std::size_t segment_count) const {
    const Grid& grid = plan_.grid();
    const BinShift shift(plan_, segment, track_.sky);
    std::array<std::vector<double>, 2> offsets;
    for (std::size_t axis = 0; axis < 2; ++axis)
        for (std::int64_t index = 0; index < chunk.fine[axis]; ++index)
            offsets[axis].push_back(grid.fine_offset(axis, chunk.first.fine[axis] + index));
    const auto [least, greatest] =
        std::minmax({shift(offsets[0].front(), offsets[1].front()), shift(offsets[0].front(), offsets[1].back()),
                     shift(offsets[0].back(), offsets[1].front()), shift(offsets[0].back(), offsets[1].back())});
    const std::int64_t origin = job.segment_count() * std::int64_t{plan_.shape().geometry.row_stride} - least;
    std::size_t place = job.segments.size();
    for (const double offset1 : offsets[0])
        for (const double offset2 : offsets[1])
            job.shifts[std::exchange(place, place + segment_count)] =
                static_cast<int>(origin + shift(offset1, offset2));
    return {least, static_cast<int>(chunk.bins + greatest - least)};
}

void JobBuilder::add_segment(Job& job, std::size_t index, const Chunk& chunk, std::size_t segment_count) const {
    const Grid& grid = plan_.grid();
    const Observation& observation = plan_.observation();
    const Tiling& tiling = plan_.tiling();
    const CwGeometry& geometry = plan_.shape().geometry;
    const double sft_seconds = observation.sft_seconds;
    const double step = grid.spins[0].step;
    const double period = 1 / tiling.bin_width;
    const int first_sft = observation.first_sft(index);
    const int end_sft = observation.first_sft(index + 1);

    // Emission times count from the centre of those of the segment.
    const GpsTime middle = observation.segments[index].middle();
    const auto emission = [&](int sft) { return observation.states[sft].time - middle + track_.receptions[sft].delay; };
    double earliest = emission(first_sft);
    double latest = earliest;
    for (std::size_t detector = 0; detector < observation.detectors.size(); ++detector)
        if (const int end = observation.first_sft(index, detector + 1); end > observation.first_sft(index, detector)) {
            earliest = std::min(earliest, emission(observation.first_sft(index, detector)));
            latest = std::max(latest, emission(end - 1));
        }
    const double centre = (earliest + latest) / 2;

    // The reference has the cells' middle spin-downs, and the lowest frequency that any of them needs.
    const auto [least_shift, row_length] = add_shifts(job, index, chunk, segment_count);
    std::vector<Spins> cells = cells_of(grid, chunk);
    for (Spins& cell : cells) cell = extrapolated(cell, middle - grid.time + centre);
    Spins reference{};
    for (std::size_t order = 1; order < reference.size(); ++order)
        reference[order] = (cells.front()[order] + cells.back()[order]) / 2;
    const auto [lowest, highest] = std::ranges::minmax(cells, {}, [](const Spins& cell) { return cell[0]; });
    reference[0] = grid.spins[0].at(static_cast<double>(chunk.first.bin + least_shift)) + lowest[0];
    const double band = highest[0] - lowest[0] + (row_length - 1) * step;

    CwSegment segment{.first_sft = first_sft,
                      .first_block =
                          job.segments.empty() ? 0 : job.segments.back().first_block + job.segments.back().blocks,
                      .row_length = row_length,
                      .flat = tiling.flat[index],
                      .taper = tiling.taper[index]};
    const std::size_t channels = 1 + observation.detectors.size();
    std::copy_n(&track_.responses[index * channels], channels, segment.response);
    double drift = 0;
    for (int cell = 0; cell < std::ssize(cells); ++cell) {
        Spins residual{};
        for (std::size_t order = 1; order < residual.size(); ++order)
            residual[order] = cells[cell][order] - reference[order];
        for (const double time : {earliest - centre, latest - centre})
            drift = std::max(drift, std::abs(extrapolated(residual, time)[0]));
        for (int first = 0; first < std::min(geometry.interleave, row_length); ++first) {
            const double bins = (cells[cell][0] - lowest[0] + first * step) * period;
            const std::int64_t whole = floor_of(bins + 0.5);
            job.spectra.push_back({job.segment_count(),
                                   static_cast<int>(whole),
                                   static_cast<int>(parts_of(row_length - first, geometry.interleave)),
                                   cell,
                                   first,
                                   {static_cast<float>(bins - static_cast<double>(whole)),
                                    static_cast<float>(residual[1] * period * period / 2),
                                    static_cast<float>(residual[2] * period * period * period / 6),
                                    static_cast<float>(residual[3] * period * period * period * period / 24)}});
            segment.blocks = std::max(segment.blocks, blocks_of(geometry, job.spectra.back()).second);
        }
    }

    const double sft_bins = (band + 2 * drift) * sft_seconds * (1 + plan_.motion().speed());
    segment.bins_used = std::min(static_cast<int>(sft_bins) + 2 * tiling.guard + 2, data_->bins_per_sft);
    for (std::size_t detector = 0; detector < channels; ++detector)
        segment.first_span[detector] =
            static_cast<int>(job.spans.size()) + observation.first_sft(index, detector) - first_sft;
    const double samples_per_second = geometry.long_length * tiling.bin_width;
    for (int sft = first_sft; sft < end_sft; ++sft) {
        const Reception& reception = track_.receptions[sft];
        const double time = emission(sft) - centre;
        const double seconds = sft_seconds * (1 + reception.rate);
        const Spins now = extrapolated(reference, time);
        const double samples = seconds * samples_per_second;
        const double middle_sample = time * samples_per_second + geometry.long_length / 2.0;
        const std::int64_t first_sample = floor_of(middle_sample - samples / 2 + 0.5);
        const std::int64_t lowest_stored = data_->first_bins[sft];
        const std::int64_t first_bin =
            std::clamp(floor_of((now[0] + band / 2) * seconds + 1 - segment.bins_used / 2.0), lowest_stored,
                       lowest_stored + data_->bins_per_sft - segment.bins_used);
        const double cycles = static_cast<double>(first_bin & 1) / 2 - cycles_in(reference, time);
        job.spans.push_back({static_cast<int>(first_sample),
                             static_cast<int>(floor_of(middle_sample + samples / 2 + 0.5) + 1),
                             static_cast<int>(first_bin - lowest_stored),
                             static_cast<float>((static_cast<double>(first_sample) - middle_sample) / samples),
                             static_cast<float>(1 / samples),
                             {static_cast<float>(cycles - static_cast<double>(floor_of(cycles))),
                              static_cast<float>(static_cast<double>(first_bin) - now[0] * seconds),
                              static_cast<float>(-now[1] * seconds * seconds / 2)},
                             reception.a,
                             reception.b});
    }
    job.segments.push_back(segment);
}

}  // namespace cwsearch
