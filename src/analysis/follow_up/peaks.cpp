#include "analysis/follow_up/peaks.hpp"

#include <algorithm>
#include <numeric>

namespace cwsearch::following {

namespace {

/// Beyond this many in a stage, the lattice is made coarser.
constexpr double most_templates = 2e6;
/// The metric has this share of the prior added, so that a parameter that changes no phase gets one template.
constexpr double prior_in_metric = 0.01;

struct Place {
    Vector at;
    double score;
};

/// Takes -2 ln prior from each lane's 2F.
class Posterior {
public:
    Posterior(const Neighbourhood& near, const Frame& frame, const NearbyTwoF& two_f, const Template& origin)
        : two_f_(two_f), to_widths_(frame.to_offset), origin_(near.offset_of(origin)) {
        for (std::size_t row = 0; row < to_widths_.size; ++row) {
            const double scale = std::sqrt(near.space().prior()[row][row]);
            origin_[row] *= scale;
            for (double& element : to_widths_[row]) element *= scale;
        }
    }

    std::array<double, turning_lanes> operator()(const NearbyTwoF::Points& points) const {
        const std::array<float, turning_lanes> two_f = two_f_(points);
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
    const NearbyTwoF& two_f_;
    Matrix to_widths_;
    Vector origin_;
};

/// Keeps the highest points of a cubic lattice whose cells touch the ellipsoids around some centres.
class LatticeScan {
public:
    LatticeScan(const NearbyTwoF& two_f, const Frame& frame, std::span<const Vector> centres, const Pursuit& pursuit)
        : two_f_(two_f), size_(frame.to_offset.size), semi_axes_(frame.semi_axes), centres_(centres),
          check_cancel_(pursuit.check_cancel), spacing_(pursuit.effort.spacing) {
        while (expected_points() > most_templates) spacing_ *= 1.05;
        kept_ = static_cast<std::size_t>(8 + pursuit.effort.climbed_share * expected_points());
        for (; centre_ < centres.size(); ++centre_) visit(0, 0);
        flush();
        prune();
    }

    /// The highest first.
    const std::vector<Place>& highest() const { return highest_; }

private:
    double expected_points() const {
        auto points = static_cast<double>(centres_.size());
        for (std::size_t axis = 0; axis < size_; ++axis)
            points *= 1 + box_side_per_semi_axis * semi_axes_[axis] / spacing_;
        return points;
    }

    /// What an axis adds to the squared radius of the nearest part of the current cell.
    double radius_part(std::size_t centre, std::size_t axis) const {
        const double gap = std::max(std::abs(point_[axis] - centres_[centre][axis]) - spacing_ / 2, 0.0);
        return gap * gap / (semi_axes_[axis] * semi_axes_[axis]);
    }

    void visit(std::size_t axis, double radius) {
        if (axis == size_) return take();
        const double room = semi_axes_[axis] * std::sqrt(std::max(1 - radius, 0.0)), middle = centres_[centre_][axis];
        const auto last = std::llround((middle + room) / spacing_);
        for (auto step = std::llround((middle - room) / spacing_); step <= last; ++step) {
            point_[axis] = static_cast<double>(step) * spacing_;
            visit(axis + 1, radius + radius_part(centre_, axis));
        }
    }

    void take() {
        for (std::size_t earlier = 0; earlier < centre_; ++earlier) {
            double radius = 0;
            for (std::size_t axis = 0; axis < size_ && radius < 1; ++axis) radius += radius_part(earlier, axis);
            if (radius < 1) return;
        }
        batch_[filled_++] = point_;
        if (filled_ == turning_lanes) flush();
    }

    void flush() {
        const std::array<float, turning_lanes> values = two_f_(batch_);
        for (std::size_t lane = 0; lane < filled_; ++lane)
            if (values[lane] > least_) highest_.push_back({batch_[lane], values[lane]});
        filled_ = 0;
        if (highest_.size() > 2 * kept_) prune();
        if (++batches_ % 1024 == 0) check_cancel_();
    }

    void prune() {
        std::ranges::stable_sort(highest_, std::greater(), &Place::score);
        if (highest_.size() <= kept_) return;
        highest_.resize(kept_);
        least_ = highest_.back().score;
    }

    const NearbyTwoF& two_f_;
    std::size_t size_;
    Vector semi_axes_;
    std::span<const Vector> centres_;
    const std::function<void()>& check_cancel_;
    double spacing_;
    std::size_t centre_ = 0, kept_ = 0, filled_ = 0, batches_ = 0;
    Vector point_{};
    NearbyTwoF::Points batch_{};
    std::vector<Place> highest_;
    double least_ = -1;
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
    NearbyTwoF::Points points{};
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

}  // namespace

std::vector<Peak> find_peaks(const Neighbourhood& near, const Stage& stage, const Matrix& region,
                             std::span<const Peak> seeds, Pursuit& pursuit) {
    constexpr double same_start = 0.5, same_peak = 0.2;
    const std::size_t size = region.size;
    const Frame frame = frame_for(near, stage, region);
    std::vector<Vector> centres;
    // With less, too few atoms would be left to show where a peak is.
    Vector reach{};
    for (std::size_t axis = 0; axis < size; ++axis) reach[axis] = 2;
    for (const Peak& seed : seeds) {
        const Vector& centre = centres.emplace_back(frame.from_offset * near.offset_of(seed.point));
        for (std::size_t axis = 0; axis < size; ++axis)
            reach[axis] = std::max(reach[axis], std::abs(centre[axis]) + frame.semi_axes[axis]);
    }
    const NearbyTwoF two_f(near, stage, frame, reach);
    const Posterior posterior(near, frame, two_f, pursuit.origin);
    const LatticeScan scan(two_f, frame, centres, pursuit);

    std::vector<Place> tops, distinct;
    for (const Place& start : scan.highest())
        if (!is_near_any(start.at, tops, size, same_start))
            tops.push_back(climb(start, posterior, frame, pursuit.random));
    std::ranges::stable_sort(tops, std::greater(), &Place::score);
    std::vector<Peak> peaks;
    for (const Place& top : tops) {
        if (is_near_any(top.at, distinct, size, same_peak)) continue;
        distinct.push_back(top);
        peaks.push_back({near.at(frame.to_offset * top.at), top.score + posterior.penalty(top.at)});
    }
    if (peaks.empty()) peaks.push_back({near.centre(), 0});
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
    const NearbyTwoF two_f(near, stage, frame, reach);
    const Posterior posterior(near, frame, two_f, pursuit.origin);

    // Steps of 2.4 deviations over the root of the dimensions mix best (Roberts, Gelman and Gilks 1997).
    const double length = 2.4 * std::sqrt(3 / static_cast<double>(size));
    const std::size_t steps_per_sample = 4 * size, settling = 10;
    NearbyTwoF::Points chains{}, trials{};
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
