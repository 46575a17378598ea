#include "analysis/follow_up/peaks.hpp"

#include <algorithm>
#include <numeric>

namespace cwsearch::following {

namespace {

/// Beyond this many in a stage, the lattice is made coarser.
constexpr std::size_t most_templates = 2'000'000;
/// The metric has this share of the prior added, so that a parameter that changes no phase gets one template.
constexpr double prior_in_metric = 0.01;

using Points = std::array<Vector, turning_lanes>;

/// Takes -2 ln prior from each lane's 2F.
class Posterior {
public:
    Posterior(const Neighbourhood& near, const Frame& frame, const MergedAtoms& atoms, const Template& origin)
        : atoms_(atoms), to_widths_(frame.to_offset), origin_(near.offset_of(origin)) {
        for (std::size_t row = 0; row < to_widths_.size; ++row) {
            const double scale = std::sqrt(near.space().prior()[row][row]);
            origin_[row] *= scale;
            for (double& element : to_widths_[row]) element *= scale;
        }
    }

    std::array<double, turning_lanes> operator()(const Points& points) const {
        TurningPoints by_axis;
        for (std::size_t lane = 0; lane < turning_lanes; ++lane)
            for (std::size_t axis = 0; axis < to_widths_.size; ++axis)
                by_axis[axis][lane] = static_cast<float>(points[lane][axis]);
        const std::array<float, turning_lanes> two_f = turned_two_f(atoms_, by_axis);
        std::array<double, turning_lanes> scores{};
        for (std::size_t lane = 0; lane < turning_lanes; ++lane) scores[lane] = two_f[lane] - penalty(points[lane]);
        return scores;
    }

    double penalty(const Vector& point) const {
        double sum = 0;
        for (std::size_t row = 0; row < to_widths_.size; ++row) {
            double widths = -origin_[row];
            for (std::size_t axis = 0; axis < to_widths_.size; ++axis) widths += to_widths_[row][axis] * point[axis];
            sum += widths * widths;
        }
        return sum;
    }

private:
    const MergedAtoms& atoms_;
    Matrix to_widths_;
    Vector origin_;
};

bool is_near_any(const Vector& point, std::span<const Place> others, std::size_t size, double mismatch) {
    return std::ranges::any_of(others, [&](const Place& other) {
        double sum = 0;
        for (std::size_t axis = 0; axis < size; ++axis)
            sum += (point[axis] - other.at[axis]) * (point[axis] - other.at[axis]);
        return sum < mismatch;
    });
}

/// Each round tries random steps, and the next has shorter ones.
Place climb(Place place, const Posterior& posterior, const Frame& frame, Random& random) {
    const std::size_t size = frame.to_offset.size, rounds = 2 + size;
    constexpr double longest = 0.3, shortest = 0.06;
    const double shrink = std::pow(shortest / longest, 1 / static_cast<double>(rounds - 1));
    place.score -= posterior.penalty(place.at);
    Points points{};
    double length = longest;
    for (std::size_t round = 0; round < rounds; ++round, length *= shrink) {
        for (std::size_t lane = 0; lane < turning_lanes; lane += 2)
            for (std::size_t axis = 0; axis < size; ++axis) {
                const double step = length * std::min(frame.semi_axes[axis], 1.0) * random.symmetric();
                points[lane][axis] = place.at[axis] + step;
                points[lane + 1][axis] = place.at[axis] - step;
            }
        const auto scores = posterior(points);
        if (const auto best = std::ranges::max_element(scores); *best > place.score)
            place = {points[best - scores.begin()], *best};
    }
    return place;
}

Frame frame_for(const Neighbourhood& near, const Stage& stage, const Matrix& region) {
    return {plus_scaled(near.metric(stage), prior_in_metric, near.space().prior()), region};
}

std::vector<Vector> in_frame(const Frame& frame, std::span<const Vector> offsets) {
    std::vector<Vector> places(offsets.size());
    std::ranges::transform(offsets, places.begin(), [&](const Vector& offset) { return frame.from_offset * offset; });
    return places;
}

Vector reach_of(const Frame& frame, std::span<const Vector> centres) {
    // With less, too few atoms would be left to show where a peak is.
    Vector reach{};
    std::fill_n(reach.begin(), frame.to_offset.size, 2);
    for (const Vector& centre : centres)
        for (std::size_t axis = 0; axis < frame.to_offset.size; ++axis)
            reach[axis] = std::max(reach[axis], std::abs(centre[axis]) + frame.semi_axes[axis]);
    // Few templates lie in the very direction in which a run's phases part most.
    const double long_axes = static_cast<double>(std::ranges::count_if(reach, [](double own) { return own > 2; }));
    for (double& own : reach)
        if (own > 2) own = std::max(own / std::sqrt(long_axes), 2.0);
    return reach;
}

/// A small lattice is made finer, so that its cells follow the posterior closely and the next stage has less to cover.
double spacing_for(const Frame& frame, std::size_t seeds, const Effort& effort) {
    constexpr double few_points = 3000, finest = 0.25;
    const auto expected_points = [&](double spacing) {
        auto points = static_cast<double>(seeds);
        for (std::size_t axis = 0; axis < frame.to_offset.size; ++axis)
            points *= 1 + box_side_per_semi_axis * frame.semi_axes[axis] / spacing;
        return points;
    };
    double spacing = effort.spacing;
    while (spacing > finest && expected_points(spacing) < few_points) spacing /= 1.05;
    // Seeds overlap, so only laying the lattice shows whether several make too many points.
    while (expected_points(spacing) > most_templates * double(seeds)) spacing *= 1.05;
    return spacing;
}

}  // namespace

Survey::Survey(const Neighbourhood& near, const Stage& stage, const Matrix& region, std::span<const Vector> seeds,
               Pursuit& pursuit)
    : near_(near), pursuit_(pursuit), frame_(frame_for(near, stage, region)), centres_(in_frame(frame_, seeds)),
      atoms_(near.merged(stage, frame_, reach_of(frame_, centres_))),
      chords_(region.size, frame_.semi_axes, centres_, spacing_for(frame_, seeds.size(), pursuit.effort),
              most_templates),
      tops_(chords_.tops(atoms_, pursuit.queue, pursuit.check_cancel)) {
    if (pursuit.seconds_for_device) *pursuit.seconds_for_device += chords_.seconds_for_device(atoms_);
}

double Survey::mean_mismatch() const {
    return static_cast<double>(frame_.to_offset.size) * chords_.spacing() * chords_.spacing() / 12;
}

std::vector<Vector> Survey::cells_above(double two_f, std::size_t count) const {
    std::vector<Vector> cells;
    for (const Place& place : chords_.highest(atoms_, tops_, count, two_f))
        cells.push_back(frame_.to_offset * place.at);
    return cells;
}

std::vector<Peak> Survey::peaks() const {
    constexpr double same_start = 0.5, same_peak = 0.2;
    const std::size_t size = frame_.to_offset.size;
    const Posterior posterior(near_, frame_, atoms_, pursuit_.origin);
    std::vector<Place> tops, distinct;
    for (const Place& start : chords_.highest(atoms_, tops_, pursuit_.effort.climbs, -1))
        if (!is_near_any(start.at, tops, size, same_start))
            tops.push_back(climb(start, posterior, frame_, pursuit_.random));
    std::ranges::stable_sort(tops, std::greater(), &Place::score);
    std::vector<Peak> peaks;
    for (const Place& top : tops) {
        if (is_near_any(top.at, distinct, size, same_peak)) continue;
        distinct.push_back(top);
        peaks.push_back({near_.at(frame_.to_offset * top.at), top.score + posterior.penalty(top.at)});
    }
    if (peaks.empty()) peaks.push_back({near_.centre(), 0});
    return peaks;
}

std::vector<Template> sample_posterior(const Neighbourhood& near, std::size_t count, Pursuit& pursuit) {
    const Stage& stage = near.data().stages().back();
    const std::size_t size = near.space().size();
    // F falls by half the squared signal-to-noise ratio for each unit of mismatch.
    const double curvature = std::max(sum_of(near.atoms()).two_f() - 4, 4.0);
    const Frame frame = frame_for(near, stage, plus_scaled(near.space().prior(), curvature, near.metric(stage)));
    Vector reach{};
    for (std::size_t axis = 0; axis < size; ++axis) reach[axis] = std::max(50 * frame.semi_axes[axis], 10.0);
    const MergedAtoms atoms = near.merged(stage, frame, reach);
    const Posterior posterior(near, frame, atoms, pursuit.origin);

    // Steps of 2.4 deviations over the root of the dimensions mix best (Roberts, Gelman and Gilks 1997).
    const double length = 2.4 * std::sqrt(3 / static_cast<double>(size));
    const std::size_t steps_per_sample = 4 * size, settling = 10;
    Points chains{}, trials{};
    auto scores = posterior(chains);
    std::vector<Template> samples;
    for (std::size_t step = 1; samples.size() < count; ++step) {
        for (std::size_t lane = 0; lane < turning_lanes; ++lane)
            for (std::size_t axis = 0; axis < size; ++axis)
                trials[lane][axis] = chains[lane][axis] + length * frame.semi_axes[axis] * pursuit.random.symmetric();
        const auto trial_scores = posterior(trials);
        for (std::size_t lane = 0; lane < turning_lanes; ++lane) {
            if (std::abs(pursuit.random.symmetric()) >= std::exp((trial_scores[lane] - scores[lane]) / 2)) continue;
            chains[lane] = trials[lane];
            scores[lane] = trial_scores[lane];
        }
        if (step % steps_per_sample != 0 || step <= settling * steps_per_sample) continue;
        pursuit.check_cancel();
        for (const Vector& chain : chains) samples.push_back(near.at(frame.to_offset * chain));
    }
    samples.resize(count);
    return samples;
}

}  // namespace cwsearch::following
