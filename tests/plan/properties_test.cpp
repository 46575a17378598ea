// Seeded properties of plans, toplists and the running median.
#include "data/noise/running_median.hpp"
#include "data/simulate/timestamps.hpp"
#include "plan/grid_chunking.hpp"
#include "plan/job_builder.hpp"
#include "support/testing.hpp"

#include <random>

namespace cwsearch::testing {
namespace {

class Dice {
public:
    explicit Dice(unsigned seed) : engine_(seed) {}
    double between(double least, double most) { return std::uniform_real_distribution(least, most)(engine_); }
    double scale(double least, double most) { return std::exp(between(std::log(least), std::log(most))); }
    int whole(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }

private:
    std::mt19937 engine_;
};

Observation random_observation(Dice& dice) {
    Observation observation{dice.whole(0, 1) == 0 ? 1800.0 : 300.0, 0, {}, {}, {Detector::H1}};
    const double seconds = observation.nominal_seconds = observation.sft_seconds * dice.whole(3, 80);
    GpsTime start = GpsTime::from_seconds(dice.whole(900'000'000, 1'400'000'000));
    std::vector<GpsTime> midpoints;
    for (int segment = dice.whole(1, 6); segment > 0; --segment, start = start + seconds * dice.scale(1, 50)) {
        observation.first_sfts.push_back(static_cast<int>(midpoints.size()));
        for (const GpsTime time : regular_starts(start, seconds, observation.sft_seconds))
            midpoints.push_back(time + observation.sft_seconds / 2);
        observation.segments.push_back({start, start + seconds});
        observation.earth.push_back(Ephemeris().earth(observation.segments.back().middle()));
    }
    observation.first_sfts.push_back(static_cast<int>(midpoints.size()));
    observation.span = {observation.segments.front().start, observation.segments.back().end};
    observation.states = detector_states(Ephemeris(), Detector::H1, midpoints);
    return observation;
}

Plan random_plan(Dice& dice) {
    Observation observation = random_observation(dice);
    const double seconds = observation.nominal_seconds;
    const double span = observation.span.seconds();
    GridSettings settings;
    const double step = dice.scale(0.01, 5) / seconds;
    const double step1 = dice.scale(0.1, 3) * std::min(1 / (seconds * seconds), 1e-9);
    settings.spins = {Range{dice.between(50, 1500), std::min(step * dice.scale(1, 3e4), 3.0), step},
                      Range{-1e-9, step1 * dice.whole(0, 30), step1},
                      Range{0, step1 / span * dice.whole(0, 3), step1 / span}};
    settings.refinement = {dice.whole(1, 40), dice.whole(1, 5)};
    if (dice.whole(0, 3) == 0)
        settings.orbit = {observation.span.start, {Range{0.2, 0.1, 0.1}, Range{4e5}, Range{}, Range{1}, Range{0.5}}};
    Grid grid = semicoherent_grid(settings, observation);
    for (int point = dice.whole(1, 2); point > 0; --point)
        grid.sky.push_back({dice.between(0, 6.28), dice.between(-1.5, 1.5)});
    PlanSettings plan{{.sft_mismatch = 1}};
    if (dice.whole(0, 2) == 0) plan.toplist_band = settings.spins[0].band / 2.5;
    return {std::move(observation), std::move(grid), plan};
}

TEST_CASE("a plan's chunks hold each template once, and their jobs stay within its shape") {
    for (unsigned seed = 0; seed < 150; ++seed) {
        INFO("seed " << seed);
        Dice dice(seed);
        const Plan plan = random_plan(dice);
        const auto& chunking = dynamic_cast<const GridChunking&>(plan.chunking());
        const Grid& grid = chunking.bank();
        const Shape& shape = plan.shape();
        const CwGeometry& geometry = shape.geometry;
        const std::uint64_t probe = static_cast<std::uint64_t>(dice.between(0, 1) * grid.size());
        const Grid::Point point = grid.point_of(probe);
        REQUIRE(grid.index_of(point) == probe);
        std::uint64_t templates = 0;
        std::int64_t holders = 0;
        for (const Slice& slice : plan.slices()) {
            const SliceBins bins = plan.bins_of(slice);
            auto data =
                std::make_shared<SftData>(SftData{bins.bins_per_sft, {}, {}, std::vector<float>(shape.sfts, 1)});
            for (const BinRange crossed : bins.crossed)
                data->first_bins.push_back(static_cast<int>(crossed.first - bins.reach));
            JobBuilder builder(plan, data);
            for (std::uint64_t index = slice.first_chunk; index < slice.first_chunk + slice.chunks; ++index) {
                if (chunking.tiling().direct) {
                    const std::vector<std::uint64_t> held = chunking.templates_of(slice, index);
                    templates += held.size();
                    holders += std::ranges::count(held, probe);
                    CHECK(chunking.chunk_of(held.back()) == index);
                    continue;
                }
                const GridChunking::Box chunk = chunking.box_of(slice, index);
                const auto within = [](std::int64_t value, std::int64_t first, std::int64_t count) {
                    return first <= value && value < first + count;
                };
                bool holds = chunk.first.location == point.location && within(point.bin, chunk.first.bin, chunk.bins);
                for (std::size_t axis = 0; axis < 2; ++axis)
                    holds = holds && within(point.coarse[axis], chunk.first.coarse[axis], chunk.cells[axis]) &&
                            within(point.fine[axis], chunk.first.fine[axis], chunk.fine[axis]);
                templates += chunk.bins * chunk.cells[0] * chunk.cells[1] * chunk.fine[0] * chunk.fine[1];
                if (!holds) continue;
                ++holders;
                CHECK(chunking.chunk_of(probe) == index);
                CHECK(&plan.slices()[plan.slice_of_template(probe)] == &slice);

                const Job job = builder.resampling_job(slice, index);
                int tasks = 0;
                for (const CwSpectrum& spectrum : job.spectra)
                    tasks += blocks_of(geometry, spectrum).second - blocks_of(geometry, spectrum).first;
                CHECK(tasks <= shape.tasks);
                CHECK(job.nodes() <= shape.nodes);
                for (const CwSpectrum& spectrum : job.spectra) {
                    const int block = blocks_of(geometry, spectrum).second - 1;
                    const CwBlockPart part = cw_block_part(geometry, spectrum, block);
                    REQUIRE(cw_node(geometry, part, block, part.origin + (part.end - 1) * geometry.decimation) <
                            job.segments[spectrum.segment].nodes);
                }
                CHECK(job.cells() <= shape.cells);
                CHECK(job.segments.back().first_block + job.segments.back().blocks <= shape.blocks);
                CHECK(std::ranges::max(job.segments, {}, &CwSegment::row_length).row_length <= geometry.row_stride);
                CHECK(std::ranges::max(job.segments, {}, &CwSegment::bins_used).bins_used <=
                      geometry.long_length * chunking.tiling().bin_width * plan.observation().sft_seconds);
                const double flat = std::ranges::max(chunking.tiling().flat) * geometry.long_length + 2;
                std::vector<CwSpan> spans;
                for (const CwSegment& segment : job.segments)
                    for (int sft = segment.first_sft[0]; sft < segment.first_sft[geometry.detectors]; ++sft)
                        spans.push_back(cw_span(&segment, (*job.arrivals)[sft], geometry.long_length,
                                                data->first_bins[sft], data->bins_per_sft));
                CHECK(std::ranges::min(spans, {}, &CwSpan::first_sample).first_sample >=
                      std::max(geometry.long_length / 2.0 - flat, 0.0));
                CHECK(std::ranges::max(spans, {}, &CwSpan::end_sample).end_sample <=
                      std::min<double>(geometry.long_length / 2.0 + flat, geometry.long_length));
            }
        }
        CHECK(templates == grid.templates());
        CHECK(holders == 1);
    }
}

TEST_CASE("running medians are those of each sorted slice, and unbiased once corrected") {
    for (const int slice : {1, 2, 7, 50, 101}) {
        Dice dice(slice);
        const int length = slice + 3000;
        std::vector<float> values(static_cast<std::size_t>(length) * median_lanes);
        // Lane 0 has many equal values.
        for (std::size_t index = 0; index < values.size(); ++index)
            values[index] =
                static_cast<float>(index % median_lanes == 0 ? dice.whole(0, 3) : -std::log(dice.between(1e-12, 1)));
        std::vector<float> medians(values.size());
        running_medians(values, slice, medians);
        double sum = 0;
        for (int first = 0; first <= 3000; ++first)
            for (int lane = 0; lane < median_lanes; ++lane) {
                sum += lane > 0 ? medians[first * median_lanes + lane] : 0;
                if (first % 250 != 0) continue;
                std::vector<float> sorted(slice);
                for (int offset = 0; offset < slice; ++offset)
                    sorted[offset] = values[(first + offset) * median_lanes + lane];
                std::ranges::sort(sorted);
                CHECK(medians[first * median_lanes + lane] == (sorted[(slice - 1) / 2] + sorted[slice / 2]) / 2);
            }
        CHECK_THAT(sum / (3001 * (median_lanes - 1)), WithinRel(median_bias(slice), 0.02));
    }
}

}  // namespace
}  // namespace cwsearch::testing
