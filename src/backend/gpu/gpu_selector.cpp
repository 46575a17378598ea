#include "backend/gpu/gpu_selector.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

constexpr std::size_t no_level = ~std::size_t{0};
constexpr double seconds_per_launch = 0.03;

int length_of(std::pair<int, int> range) { return range.second - range.first; }
int groups_for(int count, int per_group) { return (count + per_group - 1) / per_group; }

}  // namespace

void GpuSelector::begin(const Job& job) {
    job_ = &job;
    const int row_stride = workspace_.shape().geometry.row_stride;
    ladder_.emplace(job, row_stride, row_stride);
    uploaded_level_ = no_level;
    workspace_[DeviceLayout::first_indices].write(job.first_indices);
    workspace_[DeviceLayout::shifts].write(job.shifts);
}

void GpuSelector::select(int first_cell, int end_cell, Toplists& toplists) {
    first_resident_cell_ = first_cell;
    for (Sweep& sweep : Sweep::for_job(*job_, toplists.thresholds()))
        for (int cell = first_cell; cell < end_cell;) cell = run(sweep, cell, end_cell, toplists);
}

CwScreenArguments GpuSelector::screen_for(const Sweep& sweep, std::size_t level_index, std::size_t bounds,
                                          int first_cell) {
    const BlockLevel& level = (*ladder_)[level_index];
    const int row_stride = workspace_.shape().geometry.row_stride;
    if (std::exchange(uploaded_level_, level_index) != level_index) {
        std::vector<int> table = level.windows;
        table.insert(table.end(), level.offsets.begin(), level.offsets.end());
        workspace_[DeviceLayout::tables].write(table);
    }
    CwScreenArguments screen{.statistics = job_->ranking.statistics,
                             .bound_count = static_cast<int>(bounds),
                             .segments = job_->segment_count(),
                             .channels = job_->ranking.channels,
                             .row_stride = row_stride,
                             .step1 = level.step1,
                             .step2 = level.step2,
                             .bin_shift = level.bin_shift,
                             .first_pooled_cell = first_cell - first_resident_cell_};
    std::ranges::copy(sweep.bounds(), screen.bounds);
    return screen;
}

Workspace::Outcome GpuSelector::launch(const Sweep& sweep, const CwScreenArguments& screen, const Range& range,
                                       const Thresholds& thresholds) {
    using enum DeviceLayout::Buffer;
    const auto& [cells, blocks, positions] = range;
    const int tiles = length_of(cells) * groups_for(length_of(positions), workspace_.group_size() * CW_LANE_VALUES);
    // Enough groups to fill a large card, each with enough blocks to reuse its cached rows. Passes come in
    // clusters, so with more blocks a launch waits for the few groups that hold one.
    constexpr int enough_groups = 2048;
    constexpr int most_blocks_per_group = 8;
    CwSelectArguments arguments{
        .index_stride1 = job_->fine.stride1,
        .index_stride2 = job_->fine.stride2,
        .screen = screen,
        .bins = job_->fine.bins,
        .fine1 = job_->fine.count1,
        .fine2 = job_->fine.count2,
        .first_resident_cell = first_resident_cell_,
        .first_cell = cells.first,
        .first_block = blocks.first,
        .end_block = blocks.second,
        .blocks_per_group =
            std::min(most_blocks_per_group, groups_for(length_of(blocks), groups_for(enough_groups, tiles))),
        .first_position = positions.first,
        .end_position = positions.second,
        .capacity = DeviceLayout::survivor_capacity};
    for (const int list : sweep.lists()) arguments.thresholds[arguments.list_count++] = thresholds[list];
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::select, std::size_t(tiles) * groups_for(length_of(blocks), arguments.blocks_per_group),
                      arguments, first_indices, shifts, tables, rows, pooled, survivors, counters);
    return workspace_.finish();
}

int GpuSelector::run(Sweep& sweep, int first_cell, int end_cell, Toplists& toplists) {
    using enum DeviceLayout::Buffer;
    // A sample says nothing about the search's own jobs, so it must not steer them.
    ScreenTuner copy = tuners_[sweep.slot()];
    ScreenTuner& tuner = job_->wants_rows ? copy : tuners_[sweep.slot()];
    const std::size_t level_index = tuner.level(*ladder_);
    const BlockLevel& level = (*ladder_)[level_index];
    const int sets = workspace_.layout().pooled_sets;
    const int bounds = std::min(static_cast<int>(tuner.bounds(sweep)), sets);
    if (bounds > 0) end_cell = std::min(end_cell, first_cell + sets / bounds);
    CwScreenArguments screen = screen_for(sweep, level_index, bounds, first_cell);
    const std::size_t row_count = std::size_t(end_cell - first_cell) * screen.segments;
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::pool,
                      row_count * bounds * groups_for(screen.row_stride, workspace_.group_size() * CW_LANE_VALUES),
                      screen, segments, tables, rows, pooled);

    // Trying a template reads every channel, from scattered places.
    const double cost_of_pass = 4.0 * level.members() * screen.channels;
    ScreenTuner::Work work{.pooling = 8.0 * (end_cell - first_cell) * job_->fine.bins};
    const int positions = groups_for(job_->fine.bins, 1 << level.bin_shift);
    std::vector<Range> waiting{{{{first_cell, end_cell}, {0, level.blocks()}, {0, positions}}}};
    while (!waiting.empty()) {
        const Range range = waiting.back();
        waiting.pop_back();
        const double size = double(length_of(range[0])) * length_of(range[1]) * length_of(range[2]);
        if (size <= blocks_per_launch_) {
            sweep.tighten(toplists.thresholds());
            screen = screen_for(sweep, level_index, bounds, first_cell);
            const auto [counts, seconds] = launch(sweep, screen, range, toplists.thresholds());
            const int found = counts[CW_SURVIVORS];
            const bool complete = found <= DeviceLayout::survivor_capacity;
            if (found < 0 || found > size * level.members())
                throw DeviceFailure("wrong results: more candidates than templates");
            std::vector<Candidate> candidates(std::min(found, DeviceLayout::survivor_capacity));
            if (found > 0) workspace_[survivors].read(candidates);

            // An overflow is searched again in halves. What it did store are real templates, and raise the thresholds.
            Toplists sample(job_->ranking);
            Toplists& into = complete ? toplists : sample;
            for (const int list : sweep.lists())
                for (const Candidate& candidate : candidates) into.offer(list, candidate);
            if (complete) {
                work.bounding += size;
                work.trying += counts[CW_PASSES] * cost_of_pass;
                work.trying_after_first_bound += counts[CW_FIRST_PASSES] * cost_of_pass;
                // Counters are 32 bits wide.
                const double suited = std::clamp(size * seconds_per_launch / (seconds + 1e-6), 1024.0, 0x1p30);
                if (suited > blocks_per_launch_ || seconds > seconds_per_launch)
                    blocks_per_launch_ = std::min(suited, 8 * blocks_per_launch_);
                continue;
            }
            sample.settle();
            toplists.raise(sample.thresholds());
        }
        const auto axis = std::ranges::find_if(range, [](auto part) { return length_of(part) > 1; }) - range.begin();
        if (axis == std::ssize(range)) throw DeviceFailure("wrong results: one block overflows the candidates");
        Range lower = range;
        Range upper = range;
        lower[axis].second = upper[axis].first = range[axis].first + length_of(range[axis]) / 2;
        waiting.insert(waiting.end(), {upper, lower});
    }
    tuner.observe(work);
    return end_cell;
}

}  // namespace cwsearch
