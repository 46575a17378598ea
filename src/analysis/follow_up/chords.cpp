#include "analysis/follow_up/chords.hpp"

#include "run/direct_check.hpp"
#include "run/parcel_queue.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace cwsearch::following {

namespace {

/// A GPU's lane takes a chord's points one after another.
constexpr std::size_t longest_chord = 12;

/// `greatest` is the lattice's highest 2F, with which rounding errors grow.
void require_agreement(float top, float cpu, float greatest) {
    if (std::abs(top - cpu) > 0.01F * (4 + cpu) + 1e-3F * greatest) fail_as_wrong(top, cpu);
}

}  // namespace

/// Fixes one coordinate after another, and keeps the ellipsoids that still have room. Lengths are in steps.
class Chords::Layer {
public:
    Layer(Chords& chords, const Vector& semi_axes, std::span<const Vector> centres, std::size_t most_points)
        : chords_(chords), most_points_(most_points), per_step_(1.0 / chords.spacing_) {
        for (std::size_t axis = 0; axis < chords.coordinates_; ++axis) semi_axes_[axis] = semi_axes[axis] * per_step_;
        for (const Vector& centre : centres) sections_[0].push_back(section_of(centre, 1, 0));
    }

    void lay() { visit(0); }

private:
    /// An ellipsoid, cut at the coordinates that are fixed.
    struct Section {
        const Vector* centre;
        double room;               ///< 1, less what those add to the squared radius of a cell's nearest part
        std::int64_t first, last;  ///< Its steps along the next axis
    };

    Section section_of(const Vector& centre, double room, std::size_t axis) const {
        const double middle = centre[axis] * per_step_, half = semi_axes_[axis] * std::sqrt(std::max(room, 0.0));
        return {&centre, room, std::llrint(middle - half), std::llrint(middle + half)};
    }

    void visit(std::size_t axis) {
        std::vector<Section>& sections = sections_[axis];
        if (sections.size() > 1) std::ranges::sort(sections, {}, &Section::first);
        std::int64_t step = sections.front().first;
        for (const Section& section : sections)
            for (step = std::max(step, section.first); step <= section.last && chords_.points_ <= most_points_;) {
                point_[axis] = static_cast<int>(step);
                if (axis + 1 == chords_.coordinates_)
                    step += add_chord(section.last + 1 - step);
                else
                    cut(axis, step++);
            }
    }

    void cut(std::size_t axis, std::int64_t step) {
        const double scale = 1 / (semi_axes_[axis] * semi_axes_[axis]);
        sections_[axis + 1].clear();
        for (const Section& section : sections_[axis]) {
            if (step < section.first) break;
            if (step > section.last) continue;
            const double gap = std::max(std::abs(double(step) - (*section.centre)[axis] * per_step_) - 0.5, 0.0);
            sections_[axis + 1].push_back(section_of(*section.centre, section.room - gap * gap * scale, axis + 1));
        }
        visit(axis + 1);
    }

    std::int64_t add_chord(std::int64_t points) {
        points = std::min<std::int64_t>(points, longest_chord);
        point_[chords_.coordinates_] = static_cast<int>(points);
        for (std::size_t place = 0; place < chords_.stride(); ++place) chords_.steps_.push_back(point_[place]);
        chords_.points_ += points;
        return points;
    }

    Chords& chords_;
    std::size_t most_points_;
    double per_step_;
    Vector semi_axes_{};
    std::array<std::vector<Section>, most_dimensions> sections_;
    std::array<int, most_dimensions> point_{};
};

Chords::Chords(std::size_t coordinates, const Vector& semi_axes, std::span<const Vector> centres, double spacing,
               std::size_t most_points)
    : coordinates_(coordinates), spacing_(static_cast<float>(spacing)) {
    for (;; spacing_ *= 1.15F, points_ = 0, steps_.clear()) {
        Layer(*this, semi_axes, centres, most_points).lay();
        if (points_ <= most_points) return;
    }
}

template <class Indices, class Take>
void Chords::evaluate(const MergedAtoms& atoms, const Indices& indices, const Take& take) const {
    TurningPoints points{};
    std::array<std::pair<std::size_t, int>, turning_lanes> owners{};
    std::size_t filled = 0;
    const auto flush = [&] {
        const std::array<float, turning_lanes> two_f = turned_two_f(atoms, points);
        for (std::size_t lane = 0; lane < filled; ++lane) take(owners[lane].first, owners[lane].second, two_f[lane]);
        filled = 0;
    };
    for (const std::size_t index : indices) {
        const int* const own = &steps_[index * stride()];
        const std::size_t last = coordinates_ - 1;
        for (int along = 0; along < own[coordinates_]; ++along) {
            for (std::size_t axis = 0; axis < last; ++axis) points[axis][filled] = float(own[axis]) * spacing_;
            points[last][filled] = static_cast<float>(own[last] + along) * spacing_;
            owners[filled] = {index, along};
            if (++filled == turning_lanes) flush();
        }
    }
    if (filled > 0) flush();
}

double Chords::seconds_for_device(const MergedAtoms& atoms) const {
    // Work is points times values of atoms.
    constexpr std::size_t least_device_work = 2'000'000;
    constexpr double seconds_per_work = 1e-10;
    const std::size_t work = points_ * atoms.values.size();
    const std::size_t atom_bytes = std::span(atoms.values).size_bytes() + std::span(atoms.segments).size_bytes();
    const auto fits_in_short = [](int step) { return std::abs(step) <= std::numeric_limits<short>::max(); };
    const bool suits =
        work >= least_device_work && atom_bytes <= Parcel::most_input / 2 && std::ranges::all_of(steps_, fits_in_short);
    return suits ? seconds_per_work * static_cast<double>(work) : 0;
}

std::vector<float> Chords::tops(const MergedAtoms& atoms, ParcelQueue* queue,
                                const std::function<void()>& check_cancel) const {
    if (queue != nullptr && seconds_for_device(atoms) > 0) return on_device(atoms, *queue);
    constexpr std::size_t chords_per_check = 1024;
    std::vector<float> found(size());
    for (std::size_t first = 0; first < found.size(); first += chords_per_check) {
        check_cancel();
        std::vector<std::size_t> indices(std::min(chords_per_check, found.size() - first));
        std::iota(indices.begin(), indices.end(), first);
        evaluate(atoms, indices,
                 [&](std::size_t index, int, float two_f) { found[index] = std::max(found[index], two_f); });
    }
    return found;
}

std::vector<float> Chords::on_device(const MergedAtoms& atoms, ParcelQueue& queue) const {
    const std::size_t most = Parcel::most_input / 4 / (stride() * sizeof(short));
    const std::vector<short> steps(steps_.begin(), steps_.end());
    std::vector<Parcel> parcels;
    for (std::size_t first = 0; first < size(); first += most) {
        const std::size_t count = std::min(most, size() - first);
        Parcel& parcel = parcels.emplace_back(Parcel{(count + queue.group_size() - 1) / queue.group_size(), count});
        parcel.append(
            std::array{CwChordParcel{int(coordinates_), int(atoms.terms), int(atoms.segments.size()),
                                     int(atoms.values.size() / (4 + atoms.terms)), int(count), spacing_, atoms.sky}});
        parcel.append(atoms.segments);
        parcel.append(atoms.values);
        parcel.append(std::span(steps).subspan(first * stride(), count * stride()));
    }
    std::vector<float> found;
    for (const std::vector<float>& output : queue.run(std::move(parcels)))
        found.insert(found.end(), output.begin(), output.end());

    // `highest` shows tops that are too high. These show low ones, and the last a fault that began in mid-job.
    const float greatest = std::ranges::max(found);
    for (const std::size_t index : {std::size_t{0}, points_ * 7919 % size(), size() - 1}) {
        float top = 0;
        evaluate(atoms, std::array{index}, [&](std::size_t, int, float two_f) { top = std::max(top, two_f); });
        require_agreement(found[index], top, greatest);
    }
    return found;
}

std::vector<Place> Chords::highest(const MergedAtoms& atoms, std::span<const float> tops, std::size_t count,
                                   double least) const {
    std::vector<std::size_t> chosen;
    auto bar = static_cast<float>(least);
    const auto prune = [&] {
        if (chosen.size() <= count) return;
        std::ranges::nth_element(chosen, chosen.begin() + static_cast<std::ptrdiff_t>(count), {},
                                 [&](std::size_t index) { return std::pair(-tops[index], index); });
        bar = tops[chosen[count]];
        chosen.resize(count);
    };
    for (std::size_t index = 0; index < tops.size(); ++index) {
        if (tops[index] < bar) continue;
        chosen.push_back(index);
        if (chosen.size() > 3 * count) prune();
    }
    prune();

    // Negative 2F, so that the highest sort first, with the chord and the place along it.
    std::vector<std::tuple<float, std::size_t, int>> points;
    evaluate(atoms, chosen,
             [&](std::size_t index, int along, float two_f) { points.emplace_back(-two_f, index, along); });
    const float greatest = points.empty() ? 0 : -std::get<0>(std::ranges::min(points));
    for (auto own = points.begin(); const std::size_t index : chosen) {
        const auto first = std::exchange(own, own + steps_[index * stride() + coordinates_]);
        require_agreement(tops[index], -std::get<0>(*std::min_element(first, own)), greatest);
    }
    std::erase_if(points, [&](const auto& point) { return -std::get<0>(point) < least; });
    const auto end = points.begin() + static_cast<std::ptrdiff_t>(std::min(count, points.size()));
    std::ranges::nth_element(points, end);
    points.erase(end, points.end());
    std::ranges::sort(points);
    std::vector<Place> places;
    places.reserve(points.size());
    for (const auto& [negative, index, along] : points) {
        Place& place = places.emplace_back(Place{{}, -negative});
        for (std::size_t axis = 0; axis < coordinates_; ++axis)
            place.at[axis] = (steps_[index * stride() + axis] + (axis + 1 == coordinates_ ? along : 0)) * spacing();
    }
    return places;
}

}  // namespace cwsearch::following
