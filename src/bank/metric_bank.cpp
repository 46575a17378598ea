#include "bank/metric_bank.hpp"

#include "support/fail.hpp"

#include <cmath>
#include <utility>

namespace cwsearch {

namespace {

/// The mean over an even sample of the boxes, or over all if they are few.
double points_of(const SkyCover& cover, std::uint64_t most_sampled) {
    const std::uint64_t sampled = std::min(cover.box_count(), most_sampled);
    double points = 0;
    for (std::uint64_t sample = 0; sample < sampled; ++sample)
        points +=
            static_cast<double>(cover.cells_in(cover.box((2 * sample + 1) * cover.box_count() / (2 * sampled))).size());
    return points * static_cast<double>(cover.box_count()) / static_cast<double>(std::max<std::uint64_t>(sampled, 1));
}

std::uint64_t take_digit(std::uint64_t& number, std::uint64_t base) {
    return std::exchange(number, number / base) % base;
}

}  // namespace

MetricBank::MetricBank(std::shared_ptr<const MetricGeometry> geometry, GpsTime reported_at)
    : TemplateBank(geometry->model.samples().epoch(), reported_at), geometry_(std::move(geometry)) {
    const std::vector<MetricLattice::Zone>& zones = lattice().zones();
    double boxes = 0;
    for (std::size_t index = 0; index < zones.size(); ++index) {
        const MetricLattice::Zone& zone = zones[index];
        SkyCell per_box{};
        for (std::size_t axis = 0; axis < 3; ++axis)
            per_box[axis] = zone.cells.counts()[axis] / zone.boxes.counts()[axis];
        ZoneNumbers& numbers =
            numbers_.emplace_back(ZoneNumbers{{geometry_->model.sky(), zone.boxes.counts(), per_box}, boxes_, {0}});
        numbers.sky_points = points_of(numbers.cover, std::max<std::uint64_t>(128 / zones.size(), 4));
        double spin_downs = 0;
        for (std::size_t strip = 0; strip < zone.strips.size(); ++strip) {
            const std::array<std::uint64_t, 4> parts = parts_of_strip(index, strip);
            numbers.first_spin_boxes.push_back(numbers.first_spin_boxes.back() + parts[1] * parts[2] * parts[3]);
            spin_downs += zone.strips[strip][1].count * zone.strips[strip][2].count * zone.strips[strip][3].count;
        }
        const auto before = static_cast<double>(zone.first_part * lattice().box_size(0));
        const double frequencies =
            std::min(static_cast<double>(zone.parts * lattice().box_size(0)), zone.strips[0][0].count - before);
        numbers.templates = frequencies * spin_downs * numbers.sky_points * zone.orbits.count();
        size_ += numbers.templates;
        boxes += static_cast<double>(zone.parts) * static_cast<double>(numbers.cover.box_count()) *
                 zone.orbits.count() * static_cast<double>(numbers.first_spin_boxes.back());
        boxes_ += zone.parts * boxes_per_part(index);
        stride_ = std::max(stride_, spin_strides()[3] * lattice().box_size(3) * per_box[0] * per_box[1] * per_box[2]);
    }
    constexpr double most_indices = 1.8e19;
    if (boxes * static_cast<double>(stride_) > most_indices)
        fail(ExitCode::usage,
             "the ranges need about {:.2g} templates, which are too many to number. Raise the mismatch, shorten the "
             "segments, or search part of the band.",
             size_);
}

std::array<std::uint64_t, 4> MetricBank::spin_strides() const {
    std::array<std::uint64_t, 4> strides{1};
    for (std::size_t order = 1; order < strides.size(); ++order)
        strides[order] = strides[order - 1] * lattice().box_size(order - 1);
    return strides;
}

std::array<std::uint64_t, 4> MetricBank::parts_of_strip(std::size_t zone, std::size_t strip) const {
    std::array<std::uint64_t, 4> parts{};
    for (std::size_t order = 0; order < parts.size(); ++order)
        parts[order] = static_cast<std::uint64_t>(
            std::ceil(lattice().zones()[zone].strips[strip][order].count / lattice().box_size(order)));
    return parts;
}

std::uint64_t MetricBank::boxes_per_part(std::size_t zone) const {
    return numbers_[zone].cover.box_count() * static_cast<std::uint64_t>(lattice().zones()[zone].orbits.count()) *
           numbers_[zone].first_spin_boxes.back();
}

MetricBox MetricBank::box_at(std::uint64_t number) const {
    MetricBox box{static_cast<std::size_t>(std::ranges::upper_bound(numbers_, number, {}, &ZoneNumbers::first_box) -
                                           numbers_.begin() - 1)};
    const ZoneNumbers& numbers = numbers_[box.zone];
    const MetricLattice::Zone& zone = lattice().zones()[box.zone];
    number -= numbers.first_box;
    std::uint64_t spin_box = take_digit(number, numbers.first_spin_boxes.back());
    box.strip = std::ranges::upper_bound(numbers.first_spin_boxes, spin_box) - numbers.first_spin_boxes.begin() - 1;
    spin_box -= numbers.first_spin_boxes[box.strip];
    const std::array<std::uint64_t, 4> parts = parts_of_strip(box.zone, box.strip);
    for (std::size_t order = 1; order < parts.size(); ++order)
        box.parts[order] = static_cast<std::int64_t>(take_digit(spin_box, parts[order]));
    box.orbit = take_digit(number, static_cast<std::uint64_t>(zone.orbits.count()));
    box.sky = numbers.cover.box(take_digit(number, numbers.cover.box_count()));
    box.parts[0] = zone.first_part + static_cast<std::int64_t>(number);
    return box;
}

std::optional<std::uint64_t> MetricBank::number_of(const MetricBox& box) const {
    const ZoneNumbers& numbers = numbers_[box.zone];
    const MetricLattice::Zone& zone = lattice().zones()[box.zone];
    const std::optional<std::uint64_t> sky = numbers.cover.number_of(box.sky);
    if (!sky) return std::nullopt;
    const std::array<std::uint64_t, 4> parts = parts_of_strip(box.zone, box.strip);
    const std::uint64_t location = ((box.parts[0] - zone.first_part) * numbers.cover.box_count() + *sky) *
                                       static_cast<std::uint64_t>(zone.orbits.count()) +
                                   box.orbit;
    return numbers.first_box + location * numbers.first_spin_boxes.back() + numbers.first_spin_boxes[box.strip] +
           (box.parts[3] * parts[2] + box.parts[2]) * parts[1] + box.parts[1];
}

std::vector<SkyCell> MetricBank::cells_in(const MetricBox& box) const {
    const std::lock_guard lock(last_cells_->mutex);
    if (std::exchange(last_cells_->box, {box.zone, box.sky}) != std::pair(box.zone, box.sky))
        last_cells_->cells = numbers_[box.zone].cover.cells_in(box.sky);
    return last_cells_->cells;
}

std::uint64_t MetricBank::offset_of(const MetricBox& box, const MetricSite& site) const {
    const SkyCell& per_box = numbers_[box.zone].cover.cells_per_box();
    std::uint64_t offset = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) offset = offset * per_box[axis] + site.cell[axis] % per_box[axis];
    for (std::size_t order = site.steps.size(); order-- > 0;)
        offset = offset * lattice().box_size(order) + site.steps[order];
    return offset;
}

std::pair<MetricBox, MetricSite> MetricBank::site_of(std::uint64_t index) const {
    const MetricBox box = box_at(index / stride_);
    const SkyCell& per_box = numbers_[box.zone].cover.cells_per_box();
    std::uint64_t offset = index % stride_;
    MetricSite site;
    for (std::size_t order = 0; order < site.steps.size(); ++order)
        site.steps[order] = static_cast<int>(take_digit(offset, lattice().box_size(order)));
    for (const std::size_t axis : {2, 1})
        site.cell[axis] = box.sky[axis] * per_box[axis] + static_cast<std::int32_t>(take_digit(offset, per_box[axis]));
    site.cell[0] = box.sky[0] * per_box[0] + static_cast<std::int32_t>(offset);
    return {box, site};
}

bool MetricBank::holds(std::uint64_t index) const {
    if (index >= index_bound()) return false;
    const auto [box, site] = site_of(index);
    // A cell beside the region passes too. Looking that up would cost far more than all the rest.
    return std::ranges::equal(site.steps, lattice().reference_of(box).counts, std::less()) &&
           numbers_[box.zone].cover.box_of(site.cell) == box.sky &&
           lattice().zones()[box.zone].cells.point_in(site.cell);
}

Template MetricBank::at(std::uint64_t index) const {
    const auto [box, site] = site_of(index);
    return lattice().template_at(box, site);
}

TemplateBox MetricBank::box_from(std::uint64_t index) const {
    const std::uint64_t line = lattice().box_size(0), cell = spin_strides()[3] * lattice().box_size(3);
    while (index < index_bound()) {
        const auto [box, site] = site_of(index);
        const bool has_cell = std::ranges::binary_search(cells_in(box), site.cell);
        if (!has_cell || !holds(index)) {
            const std::uint64_t skipped = has_cell ? line : cell;
            index += skipped - index % skipped;
            continue;
        }
        const Template corner = lattice().template_at(box, site);
        return {index,
                corner,
                {corner.spins[0], lattice().design().steps[0], lattice().reference_of(box).counts[0] - site.steps[0]}};
    }
    return {index_bound()};
}

bool MetricBank::has_own_orbits() const {
    const OrbitBox<Range>& ranges = geometry_->orbits.ranges();
    return ranges.by_ascending_node ||
           std::ranges::any_of(ranges.of, [](const Range& range) { return range.band > 0; });
}

TemplateBank::Finder MetricBank::finder() const {
    return [this](Template point) {
        point.spins = extrapolated(point.spins, time - reference_time);
        std::vector<std::uint64_t> indices;
        const OrbitValues orbit = geometry_->orbits.values_of(point.orbit);
        // A template's frequency may be sheared into the next zone's, and its f1dot into the next strip's.
        const std::size_t own = lattice().zone_of(point.spins[0]);
        for (std::size_t zone = own - std::min<std::size_t>(own, 1); zone < std::min(own + 2, numbers_.size()); ++zone)
            for (std::size_t strip = 0; strip < lattice().zones()[zone].strips.size(); ++strip)
                for (const auto& [box, site] : lattice().sites_near(
                         point,
                         {.zone = zone, .strip = strip, .orbit = lattice().zones()[zone].orbits.nearest(orbit, {})},
                         false))
                    if (const std::optional<std::uint64_t> number = number_of(box))
                        indices.push_back(*number * stride_ + offset_of(box, site));
        return indices;
    };
}

void MetricBank::hash(Fingerprint& print) const {
    const GridSettings& settings = geometry_->model.settings();
    print.add(time, reference_time, settings.spins, settings.orbit.epoch, settings.orbit.of,
              settings.orbit.by_ascending_node, settings.age.value_or(StarAge{}),
              geometry_->model.sky().region().vertices(), boxes_, stride_);
    print.add(lattice().design().steps, geometry_->model.sky().metric().axes);
    for (const MetricLattice::Zone& zone : lattice().zones())
        print.add(zone.parts, zone.cells.counts(), zone.orbits.counts, zone.orbits.steps);
    print.add(lattice().tables().lattice);
}

}  // namespace cwsearch
