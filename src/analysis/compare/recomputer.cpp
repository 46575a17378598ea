#include "analysis/compare/recomputer.hpp"

#include "backend/cpu/cpu_engine.hpp"

namespace cwsearch {

Recomputer::Recomputer(Search& search)
    : search_(search), plan_(search.plan()), engine_(make_cpu_engine(plan_.shape(), [] {})) {}

Recalculation Recomputer::direct(std::uint64_t index, int half_width, int channels, float count_threshold) {
    const std::array point{plan_.bank().at(index)};
    const std::vector<float> two_f = engine_->evaluate(JobBuilder(plan_, data_).direct_job(point, half_width));
    std::vector<int> offsets(plan_.shape().segments);
    for (int segment = 0; segment < std::ssize(offsets); ++segment)
        offsets[segment] = segment * (1 + plan_.shape().geometry.detectors);
    return gather(index, two_f.data(), offsets, channels, count_threshold);
}

Recomputer::Values Recomputer::operator()(std::uint64_t index) {
    if (std::shared_ptr<const SftData> data = search_.data_of(plan_.slice_of_template(index)); data != data_) {
        data_ = std::move(data);
        engine_->load(data_);
        check_.emplace(plan_, data_, *engine_, 0);
    }
    const Ranking& ranking = plan_.ranking();
    Values values;
    values.candidate =
        plan_.method().direct
            ? direct(index, plan_.method().guard, ranking.channels, ranking.statistics.count_threshold).sums
            : check_->resampled(index);
    if (plan_.settings().least_recalc_terms > 0)
        values.recalculation = direct(index, plan_.recalc_half_width(), 1 + plan_.shape().geometry.detectors, infinity);
    for (int segment = 0; segment < plan_.shape().segments; ++segment)
        values.root_error = std::max<double>(values.root_error, check_->root_error(segment));
    return values;
}

}  // namespace cwsearch
