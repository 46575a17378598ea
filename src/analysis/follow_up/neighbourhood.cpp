#include "analysis/follow_up/neighbourhood.hpp"

#include "physics/spins.hpp"

#include <algorithm>
#include <numbers>

namespace cwsearch::following {

Neighbourhood::Neighbourhood(const Space& space, DataSet& data, unsigned thread, const Template& centre)
    : space_(&space), data_(&data), centre_(centre) {
    const std::vector<Atom> by_number =
        data.evaluator(thread).atoms(centre, space.epoch(), {.threads = data.threads()}, silent_host());
    atoms_.reserve(by_number.size());
    for (const int sft : data.order()) atoms_.push_back(by_number[sft]);
    slopes_.resize(atoms_.size() * terms());
    find_slopes();
    if (centre.orbit.asini > 0) find_orbit_slopes();
    if (space.has_sky()) absorb_sag();
}

void Neighbourhood::find_slopes() {
    const Observation& observation = data_->observation();
    const double middle = observation.span.middle() - space_->epoch();
    const auto [east, north, out] = sky_axes(centre_.sky);
    const std::size_t spins = space_->spins(), count = terms();
    constexpr Spins inverses{1.0, 1.0 / 2, 1.0 / 3, 1.0 / 4};
    for (std::size_t place = 0; place < atoms_.size(); ++place) {
        double* const row = &slopes_[place * count];
        double power = 1;
        for (std::size_t order = 0; order < spins; ++order)
            row[order] = power *= (atoms_[place].time + middle) * inverses[order];
        if (!space_->has_sky()) continue;
        const Motion& motion = observation.states[data_->order()[place]].motion;
        const double at_barycentre = atoms_[place].bin / (observation.sft_seconds * (1 + dot(motion.velocity, out)));
        row[spins] = at_barycentre * dot(motion.position, east);
        row[spins + 1] = at_barycentre * dot(motion.position, north);
        row[count - 1] = -at_barycentre * dot(motion.position, out);
    }
}

void Neighbourhood::find_orbit_slopes() {
    const Spins spins = extrapolated(centre_.spins, data_->observation().span.middle() - space_->epoch());
    for (std::size_t axis = space_->first_of_orbit(); axis < space_->size(); ++axis) {
        const double step = space_->small_step(centre_.orbit, axis);
        const auto after = [&](double change) {
            Vector offset{};
            offset[axis] = change;
            return data_->receptions(at(offset));
        };
        const std::vector<Reception> above = after(step), below = after(-step);
        for (std::size_t place = 0; place < atoms_.size(); ++place)
            slopes_[place * terms() + axis] =
                extrapolated(spins, atoms_[place].time)[0] * (above[place].delay - below[place].delay) / (2 * step);
    }
}

void Neighbourhood::absorb_sag() {
    const std::size_t spins = space_->spins(), sag = terms() - 1;
    const Matrix all = covariance(data_->stages().back(), terms());
    Matrix of_spins = plus_scaled(space_->prior(), 1, all);
    of_spins.size = spins;
    const Matrix white = whitening(of_spins);
    const Vector mimic = transposed(white) * (white * all[sag]);
    for (std::size_t order = 0; order < spins; ++order) spins_per_sag_[order] = -mimic[order];
    for (std::size_t row = 0; row < slopes_.size(); row += sag + 1)
        for (std::size_t order = 0; order < spins; ++order) slopes_[row + sag] -= mimic[order] * slopes_[row + order];
}

Matrix Neighbourhood::metric(const Stage& stage) const { return covariance(stage, space_->size()); }

Matrix Neighbourhood::covariance(const Stage& stage, std::size_t size) const {
    // A sample of the SFTs serves. An odd stride takes two detectors in turn.
    const std::size_t samples = std::max<std::size_t>(512 / segments_in(stage), 24);
    Matrix sum{size};
    double total = 1e-300;
    for (std::size_t segment = 0; segment < segments_in(stage); ++segment) {
        const std::size_t first = stage[segment], end = stage[segment + 1], stride = (end - first) / samples | 1;
        const double* const origin = slopes((first + end) / 2);
        Vector moment{}, change{};
        double weights = 1e-300;
        for (std::size_t place = first + stride / 2; place < end; place += stride) {
            const double weight = weight_of(atoms_[place]) * static_cast<double>(stride);
            const double* const own = slopes(place);
            weights += weight;
            for (std::size_t row = 0; row < size; ++row) {
                change[row] = own[row] - origin[row];
                moment[row] += weight * change[row];
                for (std::size_t column = 0; column <= row; ++column)
                    sum[row][column] += weight * change[row] * change[column];
            }
        }
        for (std::size_t row = 0; row < size; ++row)
            for (std::size_t column = 0; column <= row; ++column)
                sum[row][column] -= moment[row] * moment[column] / weights;
        total += weights;
    }
    for (std::size_t row = 0; row < size; ++row)
        for (std::size_t column = 0; column <= row; ++column)
            sum[column][row] = sum[row][column] = sum[row][column] / total * (4 * std::numbers::pi * std::numbers::pi);
    return sum;
}

MergedAtoms Neighbourhood::merged(const Stage& stage, const Frame& frame, Vector reach) const {
    const std::size_t size = space_->size(), east = space_->spins();
    Matrix to_terms = frame.to_offset;
    to_terms.size = terms();
    CwSkySlopes sky{};
    if (space_->has_sky()) {
        Vector farthest{};
        for (std::size_t row = east; row < space_->first_of_orbit(); ++row)
            for (std::size_t axis = 0; axis < size; ++axis)
                farthest[row] = std::hypot(farthest[row], to_terms[row][axis] * reach[axis]);
        std::copy_n(to_terms[east].begin(), size, sky.east);
        std::copy_n(to_terms[east + 1].begin(), size, sky.north);
        to_terms[size][size] = 1;
        reach[size] = space_->sag(farthest);
    }
    MergedAtoms atoms = merge_atoms(atoms_, slopes(0), stage, to_terms, reach);
    atoms.has_sky = space_->has_sky();
    atoms.sky = sky;
    return atoms;
}

}  // namespace cwsearch::following
