#include "analysis/follow_up/candidates.hpp"

#include "analysis/candidate_table.hpp"
#include "physics/phase_metric.hpp"
#include "physics/spins.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace cwsearch::following {

Candidates::Candidates(std::span<const Result> results, GpsTime fallback_time) {
    for (const Result& result : results) {
        const CandidateTable table(result, result.program);
        const TimedTemplates own = templates_of(result);
        const GpsTime time = own.reference_time.value_or(fallback_time);
        if (&result == results.data()) reference_time = time;
        for (const char* fact : {"segments", "start time", "end time"})
            if (result.field(fact) && results[0].field(fact) && result.field(fact) != results[0].field(fact))
                fail(ExitCode::input, "results 1 and {} differ in their {}. Follow them up one at a time.",
                     &result - results.data() + 1, fact);
        for (std::size_t row = 0; row < table.rows(); ++row) {
            Template& point = points.emplace_back(own.templates[row]);
            point.spins = extrapolated(point.spins, reference_time - time);
            mean_two_f.push_back(table.at(row, table.two_f_column()));
        }
    }
}

namespace {

/// Coordinates in which the squared distance of two candidates with one orbit is their mismatch.
class MismatchCoordinates {
public:
    using Point = std::array<double, 7>;

    explicit MismatchCoordinates(const DataSet& data) : metric_(metric_of(data)), sky_(metric_.residual) {}

    /// The spins hold in the middle of the data.
    Point operator()(const Spins& spins, SkyPosition sky) const {
        Vector3 wave = direction_of(sky);
        for (double& part : wave) part *= spins[0];
        const Spins own = metric_.coordinates_of(spins), from_sky = metric_.coordinates_of(wave);
        Point point{};
        for (std::size_t order = 0; order < 4; ++order)
            point[order] = metric_.weights[order] * (own[order] + from_sky[order]);
        for (std::size_t axis = 0; axis < 3; ++axis) point[4 + axis] = sky_.scales[axis] * dot(sky_.axes[axis], wave);
        return point;
    }

private:
    static PhaseMetric metric_of(const DataSet& data) {
        const Observation& observation = data.observation();
        const Stage& stage = data.stages().front();
        std::vector<DetectorState> states;
        for (const int sft : data.order()) states.push_back(observation.states[sft]);
        std::vector<std::span<const DetectorState>> segments;
        for (std::size_t segment = 0; segment < segments_in(stage); ++segment)
            segments.emplace_back(&states[stage[segment]], stage[segment + 1] - stage[segment]);
        return {PhaseSamples(segments, observation.sft_seconds, observation.span.middle(), 0), 0, segments.size(), 0};
    }

    PhaseMetric metric_;
    PrincipalAxes sky_;
};

}  // namespace

std::vector<std::size_t> cluster_heads(const Candidates& candidates, const DataSet& data) {
    constexpr double cluster_mismatch = 0.5;
    // The limit keeps the time linear where a disturbance crowds the toplist.
    constexpr int most_compared = 1024;
    std::vector<std::size_t> heads(candidates.points.size());
    std::iota(heads.begin(), heads.end(), 0);
    std::vector<std::size_t> loudest_first = heads;
    std::ranges::stable_sort(loudest_first, std::greater(),
                             [&](std::size_t row) { return candidates.mean_two_f[row]; });

    const MismatchCoordinates coordinates_of(data);
    const double to_middle = data.observation().span.middle() - candidates.reference_time;
    std::multimap<double, std::pair<std::size_t, MismatchCoordinates::Point>> by_frequency;
    for (const std::size_t row : loudest_first) {
        const Template& point = candidates.points[row];
        const auto own = coordinates_of(extrapolated(point.spins, to_middle), point.sky);
        double least = cluster_mismatch;
        const auto compare = [&](auto next, auto end) {
            for (int count = 0; next != end && count < most_compared; ++next, ++count) {
                const auto& [head, other] = next->second;
                if (std::pow(other[0] - own[0], 2) >= least) break;
                double mismatch = 0;
                for (std::size_t axis = 0; axis < own.size(); ++axis)
                    mismatch += (other[axis] - own[axis]) * (other[axis] - own[axis]);
                if (mismatch < least && candidates.points[head].orbit == point.orbit)
                    std::tie(least, heads[row]) = std::pair(mismatch, head);
            }
        };
        const auto place = by_frequency.lower_bound(own[0]);
        compare(place, by_frequency.end());
        compare(std::make_reverse_iterator(place), by_frequency.rend());
        if (heads[row] == row) by_frequency.emplace_hint(place, own[0], std::pair(row, own));
    }
    return heads;
}

}  // namespace cwsearch::following
