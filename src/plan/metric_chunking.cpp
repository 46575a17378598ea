#include "plan/metric_chunking.hpp"

#include "plan/job_builder.hpp"
#include "plan/transforms.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numbers>

namespace cwsearch {

namespace {

/// A sample's rows fit in so many values for each segment, however short the search's own are.
constexpr int least_row_stride = 1024;

/// Of a chunk like the one that the planner reckons with.
constexpr double usual_chunk_weight = 32;

MotionLimits limits_of(const OrbitMetric& orbits, const Observation& observation) {
    MotionLimits limits;
    limits.include(orbits.orbit_of(orbits.draw({1, 0, 0, 0, 1})), observation);
    return limits;
}

/// Ranges that hold the same signals so much later.
GridSettings carried(GridSettings grid, double seconds) {
    if (seconds == 0) return grid;
    SpinBox box;
    for (std::size_t order = 0; order < grid.spins.size(); ++order) {
        box.least[order] = grid.spins[order].first;
        box.most[order] = box.least[order] + grid.spins[order].band;
    }
    box = box.extrapolated(seconds);
    for (std::size_t order = 0; order < grid.spins.size(); ++order)
        grid.spins[order] = {box.least[order], box.most[order] - box.least[order]};
    require_setting(box.least[0] > 0, "grid.reference_time",
                    "The frequency would fall below 0 by the time of the data.");
    return grid;
}

/// How far the rows of one segment lie apart.
struct RowSpread {
    double hertz = 0;  ///< From the first bin of any to the last, in one tile
    Spins widths{};    ///< Of the spin-downs
};

RowSpread spread_of(std::span<const LatticeTables::Row> rows, double to_centre, double bin_step, double delay) {
    SpinBox box{extrapolated(rows.front().spins, to_centre), extrapolated(rows.front().spins, to_centre)};
    for (const LatticeTables::Row& row : rows)
        box.include(extrapolated(row.spins, to_centre), (row.length - 1) * bin_step);
    Spins widths{};
    for (std::size_t order = 0; order < widths.size(); ++order) widths[order] = box.most[order] - box.least[order];
    // A job's centre is in emission time.
    widths = extrapolated(widths, delay);
    return {widths[0], {0, widths[1], widths[2], widths[3]}};
}

std::span<const LatticeTables::Row> rows_in(const LatticeTables& tables, std::size_t segment) {
    // Clang 14 cannot compile the subrange that equal_range gives.
    const auto first_of = [&](std::size_t place) {
        return std::ranges::lower_bound(tables.rows, static_cast<int>(place), {}, &LatticeTables::Row::segment);
    };
    return {first_of(segment), first_of(segment + 1)};
}

class MetricChunking final : public Chunking {
public:
    MetricChunking(MetricBank bank, const LatticeCosts& costs, const MotionLimits& motion,
                   const Observation& observation, const PlanSettings& settings)
        : bank_(std::move(bank)), lattice_(bank_.lattice()), design_(lattice_.design()) {
        outline_.motion = motion;
        static_cast<Method&>(tiling_) =
            direct_method(observation, settings.ranking.channels > 1, settings.least_terms, 0);
        tiling_.direct = false;
        tiling_.guard = std::max(settings.least_terms, usual_guard);
        const double slack_hertz = lay_transforms(observation);
        const Range& band = lattice_.model().settings().spins[0];
        outline_.bands = ToplistBands::covering(band.first, band.first + band.band, settings.toplist_band);
        lay_slices(observation, slack_hertz, costs);
        tiling_.seconds = costs.chunk_nanoseconds / 1e9 * static_cast<double>(outline_.slices.back().end_weight()) /
                          usual_chunk_weight;
        outline_.method = static_cast<const Method&>(tiling_);
        const std::uint64_t chunks = outline_.slices.back().first_chunk + outline_.slices.back().chunks;
        outline_.cells =
            std::max<std::uint64_t>(lattice_.tables().rows.size() / observation.segments.size(), 1) * chunks;
        outline_.cell_frequencies = std::int64_t{lattice_.box_size(0)} << design_.oversampling_bits;
        for (const GroupMetric& group : lattice_.tables().metrics) pooled_.push_back(pooled_group(group, design_, 1));
    }

    const TemplateBank& bank() const override { return bank_; }
    std::uint64_t chunk_of(std::uint64_t index) const override { return index / bank_.stride(); }

    std::size_t band_of(std::uint64_t index) const override {
        if (outline_.bands.count == 1) return 0;
        return bands_in(bank_.box_at(chunk_of(index))).of(sizes_of(lattice_.tables()), index % bank_.stride());
    }

    Job job_of(JobBuilder& builder, const Slice& /*slice*/, std::uint64_t chunk) const override {
        const MetricBox box = bank_.box_at(chunk);
        return job_with(builder, lattice_.tables(), design_, pooled_, chunk, lattice_.reference_of(box),
                        bank_.cells_in(box));
    }

    Job sample_of(JobBuilder& builder, const Slice& /*slice*/, std::uint64_t chunk, std::vector<std::size_t>& segments,
                  std::mt19937_64& random) const override;

    TemplateJob template_job(JobBuilder& builder, const Slice& /*slice*/, std::uint64_t index) const override {
        const auto [box, site] = bank_.site_of(index);
        Job job = job_with(builder, lattice_.tables(), design_, pooled_, chunk_of(index), lattice_.reference_of(box),
                           {site.cell});
        job.keep_only_cell(site.steps[0] / design_.tile_bins);
        std::vector<int> offsets;
        const LatticeJob& tables = job.lattice;
        for (std::size_t number = 0; const CwGroup& group : tables.groups) {
            const CwFooting footing = cw_footing(tables.sizes, &group, tables.places[number++],
                                                 {0, {site.steps[1], site.steps[2], site.steps[3]}});
            for (int member = 0; member < group.segments; ++member)
                offsets.push_back(tables.links[group.first_link + footing.node * group.segments + member] +
                                  cw_bin_of(footing.frequency) +
                                  (site.steps[0] % design_.tile_bins << design_.oversampling_bits));
        }
        job.lattice.sizes.points = 0;
        return {std::move(job), std::move(offsets)};
    }

    std::vector<Template> taken_by(std::uint64_t index, const Observation& /*observation*/) const override {
        const auto [box, site] = bank_.site_of(index);
        const MetricLattice::Reference reference = lattice_.reference_of(box);
        const std::vector<std::size_t>& segments = lattice_.tables().segments;
        std::vector<Spins> spins(segments.size());
        lattice_.spins_taken(reference, lattice_.point_of(box, site.cell), site.steps, segments, spins);
        std::vector<Template> taken;
        taken.reserve(spins.size());
        for (const Spins& own : spins) taken.push_back({reference.sky, own, reference.orbit});
        return taken;
    }

    std::optional<double> mean_mismatch(const Observation& /*observation*/) const override {
        return bank_.geometry().mean_mismatch;
    }

    Facts description() const override {
        const MetricLattice::Zone& top = lattice_.zones().back();
        const CwGeometry& geometry = tiling_.shape.geometry;
        Facts facts{{"Laid at", "GPS " + to_string(bank_.time)},
                    {"Sky points", fmt::format("{:.0f}{}", bank_.sky_points(),
                                               lattice_.zones().size() > 1 ? " at the highest frequency" : "")}};
        if (bank_.geometry().orbits.has_orbit())
            facts.emplace_back("Orbits", fmt::format("{:.0f}", top.orbits.count()));
        for (std::size_t order = 0; order < design_.steps.size(); ++order) {
            const SpinAxis& axis = top.strips.front()[order];
            // With an age, the ranges differ between frequencies and strips.
            const bool varies = lattice_.model().settings().age && (order == 1 || order == 2);
            facts.emplace_back(GridSettings::spin_names[order],
                               varies ? fmt::format("{:.3g} to {:.3g} at the highest frequency, {:.6g} apart",
                                                    top.spins.least[order], top.spins.most[order], axis.step)
                               : axis.count == 1 ? fmt::format("{:.12g}", axis.first)
                                                 : fmt::format("{:.0f} values, {:.6g} apart", axis.count, axis.step));
        }
        facts.emplace_back("Sums",
                           fmt::format("{} groups of segments, with {} nodes and {} coherent rows in a chunk",
                                       pooled_.size(), lattice_.tables().lattice.nodes, lattice_.tables().rows.size()));
        facts.emplace_back(
            "Chunk",
            fmt::format("up to {} by {} by {} spin-downs and {} by {} frequencies, with FFTs of {} and {} points",
                        design_.counts[0], design_.counts[1], design_.counts[2], design_.tiles, design_.tile_bins,
                        geometry.long_length, geometry.block_length));
        return facts;
    }

    Facts header(const Observation& observation) const override {
        // A segment of length T has the weight pi T / sqrt(3) in frequency, where a step adds T times itself in cycles.
        const std::array<SpinAxis, 4>& axes = lattice_.zones().back().strips.front();
        std::vector<std::string> smooth_axes;
        for (std::size_t order = 0; order < (observation.segments.size() == 1 ? axes.size() : 1); ++order)
            smooth_axes.push_back(fmt::format("{:.0f} {:.4g}", axes[order].count,
                                              axes[order].step * lattice_.model().metric().weights[order] *
                                                  std::numbers::sqrt3 / std::numbers::pi));
        return {{"bank", "metric"},
                {"sky points", fmt::format("{:.0f}", bank_.sky_points())},
                {"steps", fmt::format("{:.6g}", fmt::join(design_.steps, " "))},
                {"smooth axes", fmt::format("{}", fmt::join(smooth_axes, " "))}};
    }

private:
    CwLattice sizes_of(const LatticeTables& tables) const {
        CwLattice sizes = tables.lattice;
        std::ranges::copy(std::span<const std::uint64_t>(bank_.spin_strides()).subspan(1), sizes.strides);
        return sizes;
    }

    LatticeBands bands_in(const MetricBox& box) const {
        const ToplistBands& bands = outline_.bands;
        if (bands.count == 1) return {};
        const auto shift = [&](const std::array<int, 4>& steps) {
            return lattice_.spins_at({}, steps)[0] / bands.width;
        };
        return {(lattice_.first_frequency_of(box) - bands.first) / bands.width + shift({}),
                design_.steps[0] / bands.width,
                {shift({0, 1}) - shift({}), shift({0, 0, 1}) - shift({})},
                bands.count};
    }

    double lay_transforms(const Observation& observation);
    void lay_slices(const Observation& observation, double slack_hertz, const LatticeCosts& costs);
    Job job_with(JobBuilder& builder, const LatticeTables& tables, const LatticeDesign& design,
                 std::span<const PooledGroup> pooled, std::uint64_t chunk, const MetricLattice::Reference& reference,
                 const std::vector<SkyCell>& cells) const;

    MetricBank bank_;
    const MetricLattice& lattice_;
    const LatticeDesign& design_;
    Tiling tiling_;
    std::vector<PooledGroup> pooled_;
};

/// Returns how far a chunk's rows may reach beyond its templates [Hz].
double MetricChunking::lay_transforms(const Observation& observation) {
    const LatticeTables& tables = lattice_.tables();
    const MotionLimits& motion = outline_.motion;
    const std::vector<double> spans = emission_spans(observation, motion);
    const Resolution longest(design_.bin_step(), std::ranges::max(spans), lattice_.choice().longest_taper);
    const double further_tiles = (design_.tiles - 1) * design_.tile_bins * design_.steps[0];
    std::vector<double> bands;
    double margin = 0, widest = 0;
    for (std::size_t segment = 0; segment < spans.size(); ++segment) {
        const Resolution own(longest, spans[segment], lattice_.choice().longest_taper);
        const RowSpread spread = spread_of(rows_in(tables, segment),
                                           observation.segments[segment].middle() - bank_.time - tables.times[segment],
                                           design_.bin_step(), motion.delay);
        const double drift = extrapolated(spread.widths, own.reach() / own.bin_width)[0] / 2;
        margin = std::max(margin, own.margin(drift));
        bands.push_back(spread.hertz + further_tiles);
        widest = std::max(widest, bands.back() + 2 * drift);
        tiling_.flat.push_back(static_cast<float>(own.flat));
        tiling_.taper.push_back(static_cast<float>(own.taper));
    }
    tiling_.step = design_.bin_step();
    tiling_.bin_width = longest.bin_width;

    Shape& shape = tiling_.shape;
    CwGeometry& geometry = shape.geometry;
    const double seconds = observation.sft_seconds;
    SpinBox spins = lattice_.zones().back().spins;
    const double sweep =
        (steepest_spin_down(spins, observation, bank_.time, motion) + 2 * design_.extents[0]) * seconds;
    geometry.long_length = static_cast<int>(smooth_length(
        ((widest + sweep) * (1 + motion.speed()) + (2.0 * tiling_.guard + 4) / seconds) / longest.bin_width));
    geometry.margin = static_cast<int>(margin);
    geometry.block_length = std::max(lattice_.choice().block_length, shortest_block(margin));
    geometry.support = support_of(longest.reach(), geometry.block_length);
    geometry.decimation = static_cast<int>(longest.decimation);
    geometry.interleave = 1;
    geometry.row_stride = static_cast<int>(
        parts_of(std::max<std::int64_t>(parts_of(tables.lattice.values, shape.segments), least_row_stride), 16) * 16);
    geometry.knot_step = static_cast<int>(std::lround(longest.bin_width * seconds * (1 << CW_KNOT_BITS)));

    const int used = geometry.block_length - 2 * geometry.margin;
    for (const double band : bands) {
        shape.blocks += static_cast<int>((band / longest.bin_width + 2) / used) + 1;
        shape.knots += static_cast<int>((band + CW_RESPONSE_RUN * longest.bin_width) * seconds) + 3;
    }
    for (const LatticeTables::Row& row : tables.rows)
        shape.tasks += design_.tiles * (row.length * geometry.decimation / used + 2);
    shape.cells = design_.tiles;
    shape.fine_points = 1;  // A device lays the shifts of a job's one fine point, though a lattice reads none
    shape.spectra = design_.tiles * static_cast<int>(tables.rows.size());
    shape.lattice = tables.lattice;
    shape.lattice.points = 0;
    for (const MetricLattice::Zone& zone : lattice_.zones()) {
        // The sphere passes through no more cells than this, even where it folds.
        const SkyCell &cells = zone.cells.counts(), &boxes = zone.boxes.counts();
        const int first = cells[0] / boxes[0], second = cells[1] / boxes[1], third = cells[2] / boxes[2];
        shape.lattice.points = std::max(
            shape.lattice.points, std::min(first * second * third, 2 * (first * second + (first + second) * third)));
    }
    shape.links = static_cast<int>(tables.links.size());
    const double bytes = sizeof(CwComplex) * 2.0 * geometry.streams * shape.blocks * geometry.support +
                         sizeof(float) * 1.0 * geometry.channels * tables.lattice.values + 2.0 * tables.lattice.bytes;
    size_batches(shape, bytes, 1.0 * shape.tasks / design_.tiles);
    return widest - further_tiles;
}

void MetricChunking::lay_slices(const Observation& observation, double slack_hertz, const LatticeCosts& costs) {
    const MetricGeometry& geometry = bank_.geometry();
    const SkyFrame& sky = geometry.model.sky();
    // The rate differs from that of one place in the region by at most the detector's speed times the region's size.
    const Template place{sky.region().vertices().front(),
                         {},
                         bank_.has_own_orbits() ? Orbit{} : geometry.orbits.orbit_of(geometry.orbits.draw({}))};
    DopplerRange rates = *doppler_range(observation, {&place, 1}, outline_.motion);
    const DopplerRange any = *doppler_range(observation, {}, outline_.motion);
    const double beyond = 1.1e-4 * std::sqrt(dot(sky.extent(), sky.extent())) +
                          (bank_.has_own_orbits() ? 1.001 * outline_.motion.orbit_speed : 0);
    for (std::size_t sft = 0; sft < rates.size(); ++sft)
        rates[sft] = {std::max(rates[sft].first - beyond, any[sft].first),
                      std::min(rates[sft].second + beyond, any[sft].second)};

    Slice slice{.doppler = std::make_shared<const DopplerRange>(std::move(rates)), .slack_hertz = slack_hertz};
    const double part_width = lattice_.box_size(0) * design_.steps[0];
    const auto most_parts = static_cast<std::int64_t>(std::clamp(slice_hertz(observation) / part_width, 1.0, 1e9));
    for (std::size_t index = 0; index < lattice_.zones().size(); ++index) {
        const MetricLattice::Zone& zone = lattice_.zones()[index];
        // About half of a chunk's time goes to its rows and nodes, which cost the same however few templates it has.
        const double templates =
            bank_.templates_in(index) / static_cast<double>(zone.parts * bank_.boxes_per_part(index));
        const double usual_templates = costs.templates * costs.chunk_nanoseconds / costs.nanoseconds;
        slice.chunk_weight = std::llround(usual_chunk_weight * (1 + std::min(templates / usual_templates, 1e3)) / 2);
        for (std::int64_t done = 0; done < zone.parts; done += slice.count) {
            slice.first = zone.first_part + done;
            slice.count = std::min(most_parts, zone.parts - done);
            slice.spins = zone.spins;
            slice.spins.least[0] += static_cast<double>(done) * part_width;
            slice.spins.most[0] =
                std::min(zone.spins.most[0],
                         slice.spins.least[0] + static_cast<double>(slice.count) * part_width + 2 * design_.padding[0]);
            slice.chunks = slice.count * bank_.boxes_per_part(index);
            outline_.add(slice);
        }
    }
}

Job MetricChunking::job_with(JobBuilder& builder, const LatticeTables& tables, const LatticeDesign& design,
                             std::span<const PooledGroup> pooled, std::uint64_t chunk,
                             const MetricLattice::Reference& reference, const std::vector<SkyCell>& cells) const {
    const auto tiles = static_cast<int>(parts_of(reference.counts[0], design.tile_bins));
    int place = 0;
    Job job = builder.resampling_job(tiling_, {reference.sky, {}, reference.orbit}, tables.segments, [&](std::size_t) {
        SegmentRows wanted;
        for (const LatticeTables::Row& row : rows_in(tables, place)) {
            SegmentRows::Row own{lattice_.spins_of(tables, reference, row), 0,
                                 row.first - place * tiling_.shape.geometry.row_stride, row.length};
            for (; own.cell < tiles; ++own.cell, own.spins[0] += design.tile_bins * design.steps[0])
                wanted.rows.push_back(own);
        }
        ++place;
        return wanted;
    });
    for (int tile = 0; tile < tiles; ++tile)
        job.first_indices.push_back(chunk * bank_.stride() + std::uint64_t(tile) * design.tile_bins);
    job.fine.bins = design.tile_bins;

    LatticeJob& sums = job.lattice = {sizes_of(tables), tables.groups, tables.links};
    sums.sizes.points = static_cast<int>(cells.size());
    std::ranges::copy(std::span(reference.counts).subspan(1), sums.sizes.counts);
    sums.first_index = job.first_indices.front();
    sums.end_index = job.first_indices.front() + reference.counts[0];
    const MetricBox box = bank_.box_at(chunk);
    sums.bands = bands_in(box);
    job.open_bands(sums.bands_of(sums.first_index, sums.end_index));
    for (const SkyCell& cell : cells) {
        const Vector3 point = lattice_.point_of(box, cell);
        sums.point_offsets.push_back(bank_.offset_of(box, {cell}));
        for (std::size_t group = 0; group < tables.groups.size(); ++group)
            sums.places.push_back(lattice_.place_of(tables, reference, group, point));
    }
    sums.bundles = bundle_options(pooled, design.cell_bits, design.oversampling_bits);
    return job;
}

/// One or two segments, and a corner of the box.
Job MetricChunking::sample_of(JobBuilder& builder, const Slice& /*slice*/, std::uint64_t chunk,
                              std::vector<std::size_t>& segments, std::mt19937_64& random) const {
    LatticeChoice choice = lattice_.choice();
    const auto [first, end] =
        *std::ranges::find_if(choice.groups, [&](const auto& group) { return segments[0] < group.second; });
    choice.groups.clear();
    if (end - first > 1) {
        segments = {std::min(segments[0], end - 2), std::min(segments[0], end - 2) + 1};
        choice.groups.emplace_back(segments[0], segments[0] + 2);
    }
    for (std::size_t place = 0; end - first == 1 && place < segments.size(); ++place)
        choice.groups.emplace_back(segments[place], segments[place] + 1);

    const MetricBox box = bank_.box_at(chunk);
    MetricLattice::Reference reference = lattice_.reference_of(box);
    std::vector<SkyCell> cells = bank_.cells_in(box);
    if (!cells.empty()) {
        cells = {cells[random_below(random, std::ssize(cells))]};
        reference.middle = lattice_.point_of(box, cells[0]);
    }
    LatticeDesign design = design_;
    design.extents = {};
    reference.counts[0] = design.tile_bins = std::min(reference.counts[0], least_row_stride / 16);
    for (int most_cells = 8;; most_cells /= 2) {
        for (std::size_t axis = 0; axis < 3; ++axis) {
            const int cell = axis < 2 ? 1 << design.cell_bits[axis] : 1;
            reference.counts[axis + 1] = design.counts[axis] = std::min(reference.counts[axis + 1], most_cells * cell);
            design.extents[axis] = (design.counts[axis] - cell) * design.steps[axis + 1];
            reference.origin[axis + 1] =
                reference.first[axis + 1] + (design.counts[axis] - 1) / 2.0 * design.steps[axis + 1];
        }
        const LatticeTables tables(lattice_.model(), design, choice);
        const Shape& shape = tiling_.shape;
        const bool fits = tables.lattice.values <= std::ssize(segments) * shape.geometry.row_stride &&
                          std::ssize(tables.rows) <= shape.spectra / shape.cells &&
                          tables.lattice.bytes <= shape.lattice.bytes && std::ssize(tables.links) <= shape.links;
        if (!fits && most_cells > 1) continue;
        std::vector<PooledGroup> pooled;
        for (const GroupMetric& group : tables.metrics) pooled.push_back(pooled_group(group, design, 1));
        return job_with(builder, tables, design, pooled, chunk, reference, cells);
    }
}

}  // namespace

std::unique_ptr<Chunking> chunking_of(const MetricRanges& ranges, const Observation& observation,
                                      const PlanSettings& settings) {
    const auto laid_at = [&](GpsTime time, const GridSettings& grid) -> std::unique_ptr<Chunking> {
        const auto geometry = std::make_shared<MetricGeometry>(grid, ranges.region, time, observation);
        const MotionLimits motion = limits_of(geometry->orbits, observation);
        require_short_sfts(observation.sft_seconds, grid.spins[0].first + grid.spins[0].band, motion.acceleration,
                           settings.sft_mismatch);
        const LatticeCosts costs = lay_lattice(*geometry, observation, settings, motion);
        return std::make_unique<MetricChunking>(MetricBank(geometry, ranges.reference_time), costs, motion, observation,
                                                settings);
    };
    const GpsTime middle = observation.span.middle();
    const double distance = middle - ranges.reference_time;
    if (!ranges.may_be_moved || ranges.grid.age || std::abs(distance) <= observation.span.seconds())
        return laid_at(ranges.reference_time, ranges.grid);

    // Far from the data a lattice is so sheared that its padding may outgrow the box that holds the ranges there.
    std::unique_ptr<Chunking> cheapest;
    for (const GpsTime time : {middle, ranges.reference_time}) {
        try {
            std::unique_ptr<Chunking> laid = laid_at(time, carried(ranges.grid, time - ranges.reference_time));
            if (!cheapest || laid->outline().method.seconds < cheapest->outline().method.seconds)
                cheapest = std::move(laid);
        } catch (const Error&) {
            if (!cheapest && time != middle) throw;
        }
    }
    return cheapest;
}

}  // namespace cwsearch
