#include "bank/metric_lattice.hpp"

#include "bank/template_bank.hpp"
#include "support/portable_math.hpp"

#include <cmath>

namespace cwsearch {

namespace {

Vector3 scaled_difference(double factor, const Vector3& to, const Vector3& from) {
    return {factor * (to[0] - from[0]), factor * (to[1] - from[1]), factor * (to[2] - from[2])};
}

Spins sum_of(Spins spins, double factor, const Spins& more) {
    for (std::size_t order = 0; order < spins.size(); ++order) spins[order] += factor * more[order];
    return spins;
}

SkyCell whole_cells(const Vector3& counts) {
    return {static_cast<std::int32_t>(counts[0]), static_cast<std::int32_t>(counts[1]),
            static_cast<std::int32_t>(counts[2])};
}

}  // namespace

MetricLattice::MetricLattice(const MetricModel& model, const OrbitMetric& orbits, const LatticeChoice& choice)
    : model_(model), orbits_(orbits), choice_(choice), design_(model, orbits, choice), tables_(model, design_, choice) {
    const Range& asked = model.settings().spins[0];
    frequencies_ = design_.axes_for({{asked.first}, {asked.first + asked.band}})[0];
    const double part_width = box_size(0) * frequencies_.step;
    const auto all_parts = static_cast<std::int64_t>(std::ceil(frequencies_.count / box_size(0)));
    const bool follows_frequency = model.settings().age || !model.sky().region().is_point() || orbits.has_orbit();
    for (std::int64_t end = all_parts; end > 0;) {
        const double top = frequencies_.first + static_cast<double>(end) * part_width;
        const double fitting = std::floor(top * (1 - 1 / zone_ratio) / part_width);
        const auto parts = follows_frequency
                               ? static_cast<std::int64_t>(std::clamp<double>(fitting, 1, static_cast<double>(end)))
                               : end;
        const double bottom = top - static_cast<double>(parts) * part_width;
        const std::vector<SpinBox> ranges =
            model.ranges_between(std::clamp(bottom, asked.first, asked.first + asked.band),
                                 std::clamp(top, asked.first, asked.first + asked.band));
        const double frequency = std::min(model.highest_frequency(ranges.front()), design_.top_frequency);
        const SkyLattice sky = design_.sky_for(frequency);
        const Vector3 cells{sky.boxes[0] * sky.cells_per_box[0], sky.boxes[1] * sky.cells_per_box[1],
                            sky.boxes[2] * sky.cells_per_box[2]};
        Zone zone{end -= parts,
                  parts,
                  ranges.front(),
                  frequency,
                  {model.sky(), whole_cells(sky.boxes)},
                  {model.sky(), whole_cells(cells)},
                  {orbits, frequency, choice.mismatch}};
        for (const SpinBox& range : ranges) {
            auto& axes = zone.strips.emplace_back(design_.axes_for(range));
            axes[0] = frequencies_;
            for (std::size_t order = 1; order < axes.size(); ++order) {
                const double beyond = design_.padding[order];
                zone.spins.least[order] = std::min(zone.spins.least[order], axes[order].first - beyond);
                zone.spins.most[order] = std::max(
                    zone.spins.most[order], axes[order].first + (axes[order].count - 1) * axes[order].step + beyond);
            }
        }
        zone.spins.least[0] = bottom - design_.padding[0];
        zone.spins.most[0] =
            std::min(top, frequencies_.first + frequencies_.count * frequencies_.step) + design_.padding[0];
        zones_.push_back(std::move(zone));
    }
    std::ranges::reverse(zones_);
}

std::size_t MetricLattice::zone_of(double frequency) const {
    const double part = std::floor(((frequency - frequencies_.first) / frequencies_.step + 0.5) / box_size(0));
    const auto above =
        std::ranges::upper_bound(zones_, static_cast<std::int64_t>(std::clamp(part, 0.0, 1e18)), {}, &Zone::first_part);
    return above - zones_.begin() - 1;
}

MetricLattice::Reference MetricLattice::reference_of(const MetricBox& box) const {
    const Zone& zone = zones_[box.zone];
    Reference reference{zone.boxes.centre_of(box.sky)};
    const Vector3 on_sphere = zone.boxes.point_in(box.sky).value_or(reference.middle);
    reference.sky = model_.sky().place_of(on_sphere);
    reference.direction = direction_of(reference.sky);
    reference.highest_frequency = zone.highest_frequency;
    if (design_.has_own_rows()) reference.middle = on_sphere;
    reference.orbit = orbits_.orbit_of(zone.orbits.at(box.orbit));
    for (std::size_t order = 0; order < box.parts.size(); ++order) {
        const SpinAxis& axis = zone.strips[box.strip][order];
        const auto before = static_cast<double>(box.parts[order] * box_size(order));
        reference.first[order] = axis.first + before * axis.step;
        reference.counts[order] = static_cast<int>(std::min<double>(box_size(order), axis.count - before));
        reference.origin[order] = reference.first[order] + (order == 0 ? 0 : (box_size(order) - 1) / 2.0 * axis.step);
    }
    return reference;
}

Vector3 MetricLattice::point_of(const MetricBox& box, const SkyCell& cell) const {
    const SkyCells& cells = zones_[box.zone].cells;
    return cells.point_in(cell).value_or(cells.centre_of(cell));
}

Spins MetricLattice::spins_at(const Spins& first, const std::array<int, 4>& steps) const {
    Spins spins{};
    for (std::size_t order = 0; order < spins.size(); ++order)
        spins[order] = first[order] + steps[order] * design_.steps[order];
    // Within a cell the lower spins follow, so that its templates stay as near to each other as they can.
    for (std::size_t order = 1; order <= design_.cell_bits.size(); ++order) {
        const int cell = 1 << design_.cell_bits[order - 1];
        Spins shear = model_.aligned(order);
        shear[order] = 0;
        spins = sum_of(spins, (steps[order] % cell - (cell - 1) / 2.0) * design_.steps[order], shear);
    }
    return spins;
}

Template MetricLattice::template_at(const MetricBox& box, const MetricSite& site) const {
    const Reference reference = reference_of(box);
    return {model_.sky().place_of(point_of(box, site.cell)), spins_at(reference.first, site.steps), reference.orbit};
}

double MetricLattice::frequency_in(const GroupMetric& group, const Reference& reference) const {
    const double middle =
        extrapolated(reference.origin, group.mean.time)[0] + (reference.counts[0] - 1) / 2.0 * design_.steps[0];
    return std::min(middle, reference.highest_frequency);
}

CwPlace MetricLattice::place_of(const LatticeTables& tables, const Reference& reference, std::size_t group,
                                const Vector3& point) const {
    const GroupMetric& metric = tables.metrics[group];
    return tables.place_of(
        group, model_.sky().vector_of(scaled_difference(frequency_in(metric, reference), point, reference.middle)),
        dot(metric.mean.position, reference.direction));
}

Spins MetricLattice::spins_of(const LatticeTables& tables, const Reference& reference,
                              const LatticeTables::Row& row) const {
    const GroupMetric& group = tables.metrics[row.group];
    // The box's middle is not where the data are resampled.
    Spins coordinates = group.metric.coordinates_of(scaled_difference(
        frequency_in(group, reference), model_.sky().vector_of(reference.middle), reference.direction));
    coordinates[0] -= coordinates[1] * dot(group.mean.position, reference.direction);
    const Spins of_middle = extrapolated(group.metric.spins_of(coordinates), -group.mean.time);
    return sum_of(sum_of(reference.origin, 1, of_middle), 1, extrapolated(row.spins, -tables.times[row.segment]));
}

void MetricLattice::spins_taken(const Reference& reference, const Vector3& point, const std::array<int, 4>& steps,
                                std::span<const std::size_t> segments, std::span<Spins> spins) const {
    const CwLine line{0, {steps[1], steps[2], steps[3]}};
    const int tile = steps[0] / design_.tile_bins, bin = steps[0] % design_.tile_bins << design_.oversampling_bits;
    const CwGroup* group = nullptr;
    CwFooting footing{};
    for (std::size_t place = 0; place < segments.size(); ++place) {
        const auto segment = static_cast<int>(segments[place]);
        if (group == nullptr || segment < group->first_segment || segment >= group->first_segment + group->segments) {
            group = &std::ranges::upper_bound(tables_.groups, segment, {}, &CwGroup::first_segment)[-1];
            footing = cw_footing(tables_.lattice, group,
                                 place_of(tables_, reference, group - tables_.groups.data(), point), line);
        }
        const int value =
            tables_.links[group->first_link + footing.node * group->segments + segment - group->first_segment] +
            cw_bin_of(footing.frequency) + bin;
        const LatticeTables::Row& row = tables_.row_at(value);
        spins[place] = spins_of(tables_, reference, row);
        spins[place][0] += (value - row.first) * design_.bin_step() + tile * design_.tile_bins * design_.steps[0];
    }
}

void MetricLattice::add_spin_sites(MetricBox box, MetricSite site, Spins wanted, std::size_t order,
                                   std::vector<std::pair<MetricBox, MetricSite>>& sites) const {
    const Zone& zone = zones_[box.zone];
    const SpinAxis& axis = zone.strips[box.strip][order];
    const double least = order == 0 ? static_cast<double>(zone.first_part * box_size(0)) : 0;
    const double most =
        std::min(axis.count, order == 0 ? least + static_cast<double>(zone.parts * box_size(0)) : axis.count) - 1;
    // The best template is often not the nearest, since each rounds to its nodes in its own way.
    const double count = order == 1 || order == 2 ? 3 : 2;
    const double first = axis.step > 0 ? std::floor((wanted[order] - axis.first) / axis.step + 1 - count / 2) : 0;
    for (double step = std::clamp(first, least, most); step <= std::clamp(first + count - 1, least, most); ++step) {
        box.parts[order] = static_cast<std::int64_t>(step) / box_size(order);
        site.steps[order] = static_cast<int>(static_cast<std::int64_t>(step) % box_size(order));
        if (order == 0) {
            sites.emplace_back(box, site);
            continue;
        }
        // The lower spins follow as far as the middle of the cell. The rest is in the lattice itself.
        const int cell = order <= design_.cell_bits.size() ? 1 << design_.cell_bits[order - 1] : 1;
        const double middle = axis.first + (step - site.steps[order] % cell + (cell - 1) / 2.0) * axis.step;
        add_spin_sites(box, site, sum_of(wanted, middle - wanted[order], model_.aligned(order)), order - 1, sites);
    }
}

MetricBox MetricLattice::box_near(const Template& signal, const OrbitValues& shears) const {
    MetricBox box{.zone = zone_of(signal.spins[0])};
    const Zone& zone = zones_[box.zone];
    while (box.strip + 1 < zone.strips.size() &&
           signal.spins[1] > zone.strips[box.strip + 1][1].first + design_.padding[1])
        ++box.strip;
    box.orbit = zone.orbits.nearest(orbits_.values_of(signal.orbit), shears);
    return box;
}

std::vector<std::pair<MetricBox, MetricSite>> MetricLattice::sites_near(const Template& signal, MetricBox box,
                                                                        bool neighbours) const {
    const Zone& zone = zones_[box.zone];
    const Vector3 place = model_.sky().coordinates_of(signal.sky);
    const SkyCell own = zone.cells.cell_of(place);
    std::vector<SkyCell> cells{own};
    for (std::size_t axis = 0; axis < (neighbours ? 2 : 3); ++axis)
        for (SkyCell cell : std::vector(cells)) {
            cell[axis] += place[axis] < zone.cells.centre_of(own)[axis] ? -1 : 1;
            if (cell[axis] >= 0 && cell[axis] < zone.cells.counts()[axis] && zone.cells.point_in(cell))
                cells.push_back(cell);
        }
    // A cell's point may lie on its border.
    if (!neighbours)
        std::erase_if(cells, [&](const SkyCell& cell) {
            const Vector3 offset = scaled_difference(1, point_of(box, cell), place);
            return dot(offset, offset) > portable::pow(10 * sky_tolerance, 2);
        });
    const double frequency = extrapolated(signal.spins, tables_.metrics[tables_.metrics.size() / 2].mean.time)[0];
    std::vector<std::pair<MetricBox, MetricSite>> sites;
    for (const SkyCell& cell : cells) {
        Spins wanted = signal.spins;
        const Vector3 offset = scaled_difference(frequency, point_of(box, cell), place);
        for (std::size_t axis = 0; axis < 3; ++axis) {
            box.sky[axis] = cell[axis] / (zone.cells.counts()[axis] / zone.boxes.counts()[axis]);
            wanted = sum_of(wanted, offset[axis], model_.aligned_with_sky(axis));
        }
        add_spin_sites(box, {cell}, wanted, 3, sites);
    }
    return sites;
}

Mismatch MetricLattice::mismatch(int signals) const {
    return estimate_mismatch(
        signals, model_.samples().segments(), [&](const UniformSource& uniform, std::span<const std::size_t> segments) {
            const std::array sky{uniform(), uniform()};
            const OrbitValues orbit = orbits_.draw({uniform(), uniform(), uniform(), uniform(), uniform()});
            const Template signal{model_.sky().draw(sky[0], sky[1]),
                                  model_.draw_spins({uniform(), uniform(), uniform(), uniform()}),
                                  orbits_.orbit_of(orbit)};
            std::vector<SummedTemplate> near;
            for (const auto& [box, site] :
                 sites_near(signal, box_near(signal, orbits_.shears_at(signal.orbit)), true)) {
                const Reference reference = reference_of(box);
                near.push_back({reference.sky, reference.orbit, std::vector<Spins>(segments.size())});
                spins_taken(reference, point_of(box, site.cell), site.steps, segments, near.back().spins);
            }
            return TrialSignal(model_.samples(), segments, signal, uniform).least_loss(near);
        });
}

}  // namespace cwsearch
