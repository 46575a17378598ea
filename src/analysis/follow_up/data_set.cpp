#include "analysis/follow_up/data_set.hpp"

#include "kernels/fstat.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace cwsearch::following {

DataSet::DataSet(EvaluationSettings settings, double segment_seconds, Resources& resources, unsigned threads,
                 unsigned most_users)
    : settings_(std::move(settings)), resources_(resources), threads_(threads), evaluators_(most_users) {
    evaluators_.front() = std::make_unique<Evaluator>(settings_, resources, threads);
    order_.resize(observation().sfts());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {}, [&](int sft) { return observation().states[sft].time; });

    // A segment of one SFT has no metric.
    const double shortest = std::max(segment_seconds, 4 * observation().sft_seconds);
    const double span = observation().span.seconds();
    stages_.push_back(stage_of(shortest));
    for (double parts = span / shortest; segments_in(stages_.back()) > 1;) {
        parts = std::max(std::floor(parts / std::numbers::sqrt2), 1.0);
        if (Stage next = stage_of(span / parts); 4 * segments_in(next) <= 3 * segments_in(stages_.back()))
            stages_.push_back(std::move(next));
    }
}

Stage DataSet::stage_of(double segment_seconds) const {
    const auto time_at = [&](std::size_t place) { return observation().states[order_[place]].time; };
    Stage stage{0};
    for (std::size_t place = 1; place < order_.size(); ++place)
        if (time_at(place) - time_at(stage.back()) >= segment_seconds) stage.push_back(place);
    stage.push_back(order_.size());
    return stage;
}

std::size_t DataSet::detector_at(std::size_t place) const {
    const std::vector<int>& firsts = observation().first_sfts;
    return std::ranges::upper_bound(firsts, order_[place]) - firsts.begin() - 1;
}

Evaluator& DataSet::evaluator(unsigned thread) {
    if (!evaluators_[thread]) evaluators_[thread] = std::make_unique<Evaluator>(settings_, resources_);
    return *evaluators_[thread];
}

std::vector<Reception> DataSet::receptions(const Template& point) const {
    const Observation& all = observation();
    const CwLocation location{kernel_sky(point.sky), kernel_orbit(point.orbit, all.span.middle())};
    std::vector<Reception> by_number, by_time;
    Receptions run;
    for (int first = 0; first < all.sfts(); first += Receptions::most) {
        const int count = std::min(Receptions::most, all.sfts() - first);
        all.table->receive(location, first, count, run);
        for (int index = 0; index < count; ++index)
            by_number.push_back({run.time[index], run.rate[index], run.a[index], run.b[index]});
    }
    by_time.reserve(order_.size());
    for (const int sft : order_) by_time.push_back(by_number[sft]);
    return by_time;
}

CwResponse AtomSum::response() const { return cw_response({float(aa), float(bb), float(ab)}, true); }

double AtomSum::two_f() const {
    return cw_two_f_of(response(), {float(fa.real()), float(fa.imag())}, {float(fb.real()), float(fb.imag())});
}

AtomSum sum_of(std::span<const Atom> atoms) {
    AtomSum sum;
    for (const Atom& atom : atoms) sum.add(atom);
    return sum;
}

double summed_two_f(std::span<const Atom> atoms, const Stage& stage) {
    double sum = 0;
    for (std::size_t segment = 0; segment < segments_in(stage); ++segment)
        sum += sum_of(atoms.subspan(stage[segment], stage[segment + 1] - stage[segment])).two_f();
    return sum;
}

}  // namespace cwsearch::following
