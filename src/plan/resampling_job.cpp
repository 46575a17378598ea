#include "plan/job_builder.hpp"

#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace cwsearch {

std::complex<double> orbit_wave(const Orbit& orbit, GpsTime time) {
    if (orbit.asini == 0) return 0;
    const double turns = std::remainder(time - orbit.periapsis_time, orbit.period) / orbit.period;
    return std::polar(orbit.asini, orbit.periapsis_argument + 2 * std::numbers::pi * turns);
}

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
    for (int blocks = 0, knots = 0; const std::size_t index : segments) {
        SegmentRows rows = rows_of(index);
        const std::size_t cells = rows.rows.back().cell + 1;
        while (spectra.size() < cells) spectra.emplace_back().reserve(segments.size());
        CwSegment segment = resampled_segment(tiling, index, std::move(rows), spectra, job.segment_count());
        segment.first_block = std::exchange(blocks, blocks + segment.blocks);
        segment.first_knot = std::exchange(knots, knots + segment.knots);
        job.segments.push_back(segment);
    }
    job.spectra.reserve(spectra.size() * spectra[0].size());
    for (const std::vector<CwSpectrum>& own : spectra) job.spectra.insert(job.spectra.end(), own.begin(), own.end());
    return job;
}

/// Also appends to each cell's spectra. `place` is the segment's number within the job.
CwSegment JobBuilder::resampled_segment(const Tiling& tiling, std::size_t index, SegmentRows rows,
                                        std::vector<std::vector<CwSpectrum>>& spectra, int place) const {
    const Observation& observation = plan_.observation();
    const CwGeometry& geometry = plan_.shape().geometry;
    const double sft_seconds = observation.sft_seconds;
    const double step = tiling.step;
    const double period = 1 / tiling.bin_width;

    CwSegment segment{.flat = tiling.flat[index], .taper = tiling.taper[index]};
    segment.row_length = rows.rows.front().length;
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

    // The reference has the rows' middle spin-downs, and the lowest frequency that any of them needs.
    const double to_centre = observation.span.middle() - plan_.bank().time + centre;
    for (SegmentRows::Row& row : rows.rows) row.spins = extrapolated(row.spins, to_centre);
    SpinBox box{rows.rows.front().spins, rows.rows.front().spins};
    for (const SegmentRows::Row& row : rows.rows) box.include(row.spins, (row.length - 1) * step);
    Spins reference{rows.first_frequency + box.least[0]};
    for (std::size_t order = 1; order < reference.size(); ++order)
        reference[order] = (box.least[order] + box.most[order]) / 2;
    const double band = box.most[0] - box.least[0];

    const double orbit_rate = location_.orbit.period > 0 ? 2 * std::numbers::pi / location_.orbit.period : 0;
    const std::complex<double> orbit_turn = std::polar(1.0, orbit_rate * centre);
    const double block_hertz = (geometry.block_length - 2 * geometry.margin) * tiling.bin_width;
    // A longer delay gives an earlier time of emission, and so less phase.
    const auto swing_of = [&](const SegmentRows::Row& row) -> CwSwing {
        if (row.swing == 0.0) return {};
        const std::complex<double> wave = -row.swing * orbit_turn;
        return {static_cast<float>(wave.imag()), static_cast<float>(wave.real()),
                static_cast<float>(period / location_.orbit.period), static_cast<float>(reference[0] + block_hertz / 2),
                static_cast<float>(block_hertz)};
    };

    double drift = 0;
    for (const SegmentRows::Row& row : rows.rows) {
        Spins residual{};
        for (std::size_t order = 1; order < residual.size(); ++order)
            residual[order] = row.spins[order] - reference[order];
        const double swing_hertz = (reference[0] + band) * orbit_rate * std::sqrt(std::norm(row.swing));
        for (const double time : {-reach, reach})
            drift = std::max(drift, std::abs(extrapolated(residual, time)[0]) + swing_hertz);
        for (int first = 0; first < std::min(geometry.interleave, row.length); ++first) {
            const double bins = (row.spins[0] - box.least[0] + first * step) * period;
            const auto whole = static_cast<int>(std::lround(bins));
            spectra[row.cell].push_back(
                {place,
                 whole,
                 static_cast<int>(parts_of(row.length - first, geometry.interleave)),
                 row.cell,
                 row.first_output + first,
                 {static_cast<float>(bins - whole), static_cast<float>(residual[1] * period * period / 2),
                  static_cast<float>(residual[2] * period * period * period / 6),
                  static_cast<float>(residual[3] * period * period * period * period / 24)},
                 swing_of(row)});
            segment.blocks = std::max(segment.blocks, blocks_of(geometry, spectra[row.cell].back()).second);
        }
    }

    const double sweep =
        std::max(std::abs(extrapolated(reference, -reach)[1]), std::abs(extrapolated(reference, reach)[1])) *
        sft_seconds;
    const double sft_bins = (band + 2 * drift + sweep) * sft_seconds * (1 + plan_.motion().speed());
    const double samples_per_second = geometry.long_length * tiling.bin_width;
    segment.bins_used = std::min(static_cast<int>(sft_bins) + 2 * tiling.guard + 2, data_->bins_per_sft);
    segment.zoom = std::max<CwInt64>(static_cast<CwInt64>(time_unit() / time_unit_for(2 * reach, sft_seconds)), 1);
    const double own_unit = time_unit() / static_cast<double>(segment.zoom);
    segment.reference = in_fixed_point(reference, own_unit, sft_seconds);
    segment.half_band = in_fixed_point({band / 2}, own_unit, sft_seconds).frequency[0];
    segment.sample_rate = static_cast<CwInt64>(samples_per_second * time_unit() * (1 << CW_SAMPLE_BITS));
    segment.sft_samples = static_cast<float>(samples_per_second * sft_seconds);

    const double knots_per_bin = tiling.bin_width * sft_seconds;
    const double half_run = CW_RESPONSE_RUN / 2.0 + 0.5;
    segment.knots = static_cast<int>(band * sft_seconds + half_run * knots_per_bin + 0.5 + band * period * 0x1p-30) + 1;
    const double knot_reach = 0.5 + half_run * knots_per_bin + (drift + sweep / 2) * sft_seconds +
                              segment.knots * plan_.motion().speed() + band * period * 0x1p-30;
    segment.knot_reach =
        static_cast<CwInt64>(std::min(knot_reach, (data_->bins_per_sft - segment.knots - 1) / 2.0) * 0x1p32);
    return segment;
}

}  // namespace cwsearch
