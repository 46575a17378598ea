// Seeded properties of plans, toplists and the running median.
#include "data/noise/running_median.hpp"
#include "data/simulate/timestamps.hpp"
#include "plan/grid_chunking.hpp"
#include "plan/job_builder.hpp"
#include "plan/list_chunking.hpp"
#include "plan/noise_share.hpp"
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
    observation.table = std::make_shared<const StateTable>(observation.states, observation.span.middle());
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
    else if (dice.whole(0, 2) == 0)
        settings.orbit = {observation.span.start, {Range{0.2, 0.02, 0.004}, Range{4e5, 10, 10}, Range{0, 900, 300}}};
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
                bool holds = chunk.first.location / grid.orbits() == point.location / grid.orbits() &&
                             within(point.bin, chunk.first.bin, chunk.bins);
                std::int64_t orbits = 1;
                for (std::size_t axis = 0; axis < chunk.orbits.size(); orbits *= chunk.orbits[axis++]) {
                    const auto step_of = [&](std::uint64_t location) {
                        return std::int64_t(location / grid.orbit_stride(axis) % grid.orbit.of[axis].count);
                    };
                    holds = holds && within(step_of(point.location), step_of(chunk.first.location), chunk.orbits[axis]);
                }
                for (std::size_t axis = 0; axis < 2; ++axis)
                    holds = holds && within(point.coarse[axis], chunk.first.coarse[axis], chunk.cells[axis]) &&
                            within(point.fine[axis], chunk.first.fine[axis], chunk.fine[axis]);
                templates += orbits * chunk.bins * chunk.cells[0] * chunk.cells[1] * chunk.fine[0] * chunk.fine[1];
                if (!holds) continue;
                ++holders;
                CHECK(chunking.chunk_of(probe) == index);
                CHECK(&plan.slices()[plan.slice_of_template(probe)] == &slice);

                const Job job = builder.resampling_job(slice, index);
                int tasks = 0;
                for (const CwSpectrum& spectrum : job.spectra)
                    tasks += blocks_of(geometry, spectrum).second - blocks_of(geometry, spectrum).first;
                CHECK(tasks <= shape.tasks);
                CHECK(std::ssize(job.thresholds) <= shape.toplist_bands);
                CHECK(job.bands.first + job.fine.band_of_bin(int(point.bin - chunk.first.bin)) ==
                      chunking.band_of(probe));
                CHECK(job.knots() <= shape.knots);
                for (const CwSpectrum& spectrum : job.spectra) {
                    const int block = blocks_of(geometry, spectrum).second - 1;
                    const CwBlockPart part = cw_block_part(geometry, spectrum, block);
                    const unsigned last = (part.end - 1 - part.first) * geometry.decimation;
                    REQUIRE(cw_knot(geometry, cw_part_start(geometry, part, block), last) <
                            unsigned(job.segments[spectrum.segment].knots));
                }
                CHECK(job.cells() <= shape.cells);
                CHECK(job.segments.back().first_block + job.segments.back().blocks <= shape.blocks);
                const int longest_row = std::ranges::max(job.segments, {}, &CwSegment::row_length).row_length;
                CHECK(longest_row <= geometry.row_stride);
                CHECK(job.fine.bins <= plan.shape().bins);
                CHECK(longest_row - job.fine.bins <= plan.shape().row_spread);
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

std::uint64_t hash_of(const TemplateBank& bank) {
    Fingerprint print;
    bank.hash(print);
    return print.value();
}

void check_template(const Plan& plan, std::uint64_t index) {
    const TemplateBank& bank = plan.bank();
    const Template point = bank.at(index);
    CHECK(std::ranges::count(bank.finder()(bank.reported(index)), index) == 1);
    const TemplateBox box = bank.box_from(index);
    REQUIRE((box.first <= index && index < box.end()));
    CHECK(box.frequency.at(double(index - box.first)) == point.spins[0]);
    CHECK(box.corner.spins[1] == point.spins[1]);
    CHECK((bank.at(box.first).sky == bank.at(index).sky && bank.at(box.first).orbit == bank.at(index).orbit));
    const SpinBox& spins = plan.slices()[plan.slice_of_template(index)].spins;
    CHECK((spins.least[0] <= point.spins[0] && point.spins[0] <= spins.most[0]));
    CHECK(bank.box_from(bank.index_bound()).first == bank.index_bound());
    std::uint64_t in_bands = 0;
    for (std::size_t band = 0; band < plan.toplist_bands(); ++band)
        in_bands += *plan.chunking().templates_in_band(band);
    CHECK(in_bands == bank.templates());
}

TEST_CASE("grids and lists find their templates again, and hash them") {
    for (unsigned seed = 0; seed < 40; ++seed) {
        INFO("seed " << seed);
        Dice dice(seed);
        const Plan plan = random_plan(dice);
        Grid grid = dynamic_cast<const Grid&>(plan.bank());
        std::vector<Template> templates;
        for (int count = 0; count < 20; ++count) {
            const auto index = static_cast<std::uint64_t>(dice.between(0, 1) * grid.size());
            check_template(plan, index);
            CHECK(plan.chunking().band_of(index) == plan.outline().bands.of(grid.at(index).spins[0]));
            templates.push_back(grid.at(index));
        }
        grid.fine = {1, 1};
        const auto place = static_cast<std::uint64_t>(dice.between(0, 1) * grid.size());
        for (const bool orbits_fastest : {false, true})
            CHECK(grid.place_of(grid.index_at(place, orbits_fastest), orbits_fastest) == place);
        const std::uint64_t before = hash_of(grid);
        grid.sky.back().delta += 1e-6;
        CHECK(hash_of(grid) != before);

        const Grid times(grid.time, grid.time);
        const Plan listed(plan.observation(), ListedBank(templates, times), plan.settings());
        std::vector<int> holders(templates.size());
        for (const Slice& slice : listed.slices())
            for (std::uint64_t chunk = slice.first_chunk; chunk < slice.first_chunk + slice.chunks; ++chunk)
                for (const std::uint64_t index : listed.chunking().templates_of(slice, chunk)) {
                    ++holders[index];
                    CHECK(listed.chunking().chunk_of(index) == chunk);
                    check_template(listed, index);
                }
        CHECK(holders == std::vector<int>(templates.size(), 1));
        templates.back().spins[1] *= 2;
        CHECK(hash_of(ListedBank(templates, times)) != hash_of(listed.bank()));
    }
}

TEST_CASE("the share of noise above a threshold is within a factor of two of a simulation's") {
    const int detectors = GENERATE(2, 3);
    const double scale = GENERATE(0.0, 20.0);
    constexpr int segments = 5, draws = 20'000, passing = 100;
    Ranking ranking{.channels = 1 + detectors};
    set_line_priors(ranking.statistics, scale, std::vector<double>(detectors, 0.1), segments);
    std::mt19937 random(detectors);
    std::normal_distribution<float> normal;
    std::vector<Candidate> candidates(draws);
    for (Candidate& candidate : candidates)
        for (int segment = 0; segment < segments; ++segment) {
            std::array<float, CW_MAX_CHANNELS> two_f{};
            for (int amplitude = 0; amplitude < 4; ++amplitude) {
                float joint = 0;
                for (int channel = 1; channel <= detectors; ++channel) {
                    const float own = normal(random);
                    two_f[channel] += own * own;
                    joint += own;
                }
                two_f[0] += joint * joint / float(detectors);
            }
            for (int channel = 0; channel <= detectors; ++channel) {
                candidate.sum[channel] += two_f[channel];
                candidate.loudest[channel] = std::max(candidate.loudest[channel], two_f[channel]);
            }
        }
    for (const int kind : {CW_BY_TWO_F, CW_BY_BSGL, CW_BY_BSGLTL, CW_BY_BTSGLTL}) {
        CAPTURE(detectors, scale, kind);
        const auto statistic = [&](const Candidate& one) { return ranking.rank(kind, one).statistic; };
        std::ranges::nth_element(candidates, candidates.begin() + passing, std::greater(), statistic);
        ranking.kinds[0] = kind;
        ranking.least_statistics[0] = statistic(candidates[passing]);
        CHECK_THAT(std::log2(noise_share(ranking, 0, segments) * draws / passing), WithinAbs(0, 1));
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
