#include "backend/cpu/cpu_direct.hpp"

#include "backend/cpu/direct_loops.hpp"
#include "kernels/fstat.h"

#include <algorithm>

namespace cwsearch {

namespace {

/// They take turns on each run of SFTs, while that is in the cache.
constexpr std::size_t templates_per_task = 32;

std::size_t tasks_per_segment(const DirectJob& job) {
    return (job.templates.size() + templates_per_task - 1) / templates_per_task;
}

void add_filters(cpu::Filters& sum, const cpu::Filters& more) {
    sum = {cw_add_scaled(sum.fa, 1, more.fa), cw_add_scaled(sum.fb, 1, more.fb),
           cw_add_antenna(sum.antenna, more.antenna)};
}

float two_f_of_filters(const cpu::Filters& filters, bool has_sfts) {
    return cw_two_f_of(cw_response(filters.antenna, has_sfts), filters.fa, filters.fb);
}

/// Writes each point's channels, `stride` after those of the point before.
void evaluate_segment(int detectors, const SftData& data, const DirectJob& job,
                      std::span<const DirectJob::Point> points, std::size_t segment, float* two_f, std::size_t stride,
                      const CancelCheck& check_cancel) {
    std::array<cpu::Filters, templates_per_task> all{};
    Receptions receptions;
    for (int detector = 0; detector < detectors; ++detector) {
        const int first = data.first_sfts[segment * detectors + detector];
        const int end = data.first_sfts[segment * detectors + detector + 1];
        std::array<cpu::Filters, templates_per_task> own{};
        for (int sft = first; sft < end; sft += Receptions::most) {
            if (check_cancel) check_cancel();
            const int count = std::min(Receptions::most, end - sft);
            for (std::size_t index = 0; index < points.size(); ++index) {
                const auto& [spins, location] = points[index];
                if (index == 0 || location != points[index - 1].location)
                    job.states->receive(job.locations[location], sft, count, receptions);
                add_filters(own[index], cpu::direct_filters(job, spins, receptions, data, sft, count, nullptr));
            }
        }
        for (std::size_t index = 0; index < points.size(); ++index) {
            two_f[index * stride + 1 + detector] = two_f_of_filters(own[index], first < end);
            add_filters(all[index], own[index]);
        }
    }
    for (std::size_t index = 0; index < points.size(); ++index)
        two_f[index * stride] = two_f_of_filters(all[index], true);
}

}  // namespace

std::size_t direct_tasks(const Shape& shape, const DirectJob& job) { return shape.segments * tasks_per_segment(job); }

void run_direct_task(const Shape& shape, const SftData& data, const DirectJob& job, std::size_t task,
                     std::span<float> two_f, const CancelCheck& check_cancel) {
    const std::size_t segment = task / tasks_per_segment(job);
    const std::size_t first = task % tasks_per_segment(job) * templates_per_task;
    const std::size_t channels = 1 + shape.geometry.detectors;
    const auto points =
        std::span(job.templates).subspan(first, std::min(templates_per_task, job.templates.size() - first));
    evaluate_segment(shape.geometry.detectors, data, job, points, segment,
                     &two_f[(first * shape.segments + segment) * channels], shape.segments * channels, check_cancel);
}

std::array<float, CW_MAX_CHANNELS> direct_two_f(const Shape& shape, const SftData& data, const DirectJob& job,
                                                std::size_t index, int segment) {
    std::array<float, CW_MAX_CHANNELS> two_f{};
    evaluate_segment(shape.geometry.detectors, data, job, {&job.templates[index], 1}, segment, two_f.data(), 0, {});
    return two_f;
}

std::vector<Atom> direct_atoms(const SftData& data, const DirectJob& job, std::size_t index) {
    const auto& [spins, location] = job.templates[index];
    const int sfts = data.first_sfts.back();
    std::vector<Atom> atoms(sfts);
    Receptions receptions;
    for (int sft = 0; sft < sfts; sft += Receptions::most) {
        const int count = std::min(Receptions::most, sfts - sft);
        job.states->receive(job.locations[location], sft, count, receptions);
        cpu::direct_filters(job, spins, receptions, data, sft, count, &atoms[sft]);
    }
    return atoms;
}

}  // namespace cwsearch
