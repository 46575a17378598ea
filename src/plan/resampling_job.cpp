#include "plan/job_builder.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

Job JobBuilder::resampling_job(const Tiling& tiling, const Template& source, std::span<const std::size_t> segments,
                               const std::function<SegmentRows(std::size_t)>& rows_of) {
    std::vector<std::size_t> all(plan_.observation().segments.size());
    std::iota(all.begin(), all.end(), 0);
    if (segments.empty()) segments = all;

    Job job;
    job.arrivals = location(source.sky, source.orbit).arrivals;
    job.ranking = plan_.ranking();
    job.open_bands({});
    job.segments.reserve(segments.size());
    std::vector<std::vector<CwSpectrum>> spectra;
    for (int blocks = 0, nodes = 0; const std::size_t index : segments) {
        SegmentRows rows = rows_of(index);
        while (spectra.size() < rows.cells.size()) spectra.emplace_back().reserve(segments.size());
        CwSegment segment = resampled_segment(tiling, index, std::move(rows), spectra, job.segment_count());
        segment.first_block = std::exchange(blocks, blocks + segment.blocks);
        segment.first_node = std::exchange(nodes, nodes + segment.nodes);
        job.segments.push_back(segment);
    }
    job.spectra.reserve(spectra.size() * spectra[0].size());
    for (const std::vector<CwSpectrum>& own : spectra) job.spectra.insert(job.spectra.end(), own.begin(), own.end());
    return job;
}

/// Also appends to each cell's spectra. `place` is the segment's number within the job.
CwSegment JobBuilder::resampled_segment(const Tiling& tiling, std::size_t index, SegmentRows rows,
                                        std::vector<std::vector<CwSpectrum>>& spectra, int place) const {
    std::vector<Spins>& cells = rows.cells;
    const Observation& observation = plan_.observation();
    const CwGeometry& geometry = plan_.shape().geometry;
    const double sft_seconds = observation.sft_seconds;
    const double step = tiling.step;
    const double period = 1 / tiling.bin_width;

    CwSegment segment{.flat = tiling.flat[index], .taper = tiling.taper[index]};
    segment.row_length = rows.length;
    std::ranges::copy(rows.shift, segment.shift);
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
    const double to_centre = observation.span.middle() - plan_.bank().time + centre;
    for (Spins& cell : cells) cell = extrapolated(cell, to_centre);
    Spins reference{};
    for (std::size_t order = 1; order < reference.size(); ++order)
        reference[order] = (cells.front()[order] + cells.back()[order]) / 2;
    const auto [lowest, highest] = std::ranges::minmax(cells, {}, [](const Spins& cell) { return cell[0]; });
    reference[0] = rows.first_frequency + lowest[0];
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
