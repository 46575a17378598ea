#include "backend/gpu/gpu_selector.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

constexpr double seconds_per_launch = 0.03;

int length_of(std::pair<int, int> range) { return range.second - range.first; }
int groups_for(int count, int per_group) { return (count + per_group - 1) / per_group; }

}  // namespace

void GpuSelector::begin(const Job& job) {
    job_ = &job;
    ladder_ = block_ladder(job);
}

void GpuSelector::select(int first_cell, int end_cell, Toplists& toplists) {
    first_resident_cell_ = first_cell;
    // Bounds that are chosen while a list is empty discard nothing, so one cell then goes ahead of the rest.
    const int middle = toplists.has_open_list() ? first_cell + 1 : first_cell;
    for (const auto& [first, end] : {std::pair(first_cell, middle), std::pair(middle, end_cell)})
        for (Sweep& sweep : Sweep::for_job(*job_, toplists.thresholds()))
            for (int cell = first; cell < end;) cell = run(sweep, cell, end, toplists);
}

CwScreenArguments GpuSelector::screen_for(const Sweep& sweep, const CwLevel& level, int bounds, int first_cell) const {
    CwScreenArguments screen{.statistics = job_->ranking.statistics,
                             .bound_count = bounds,
                             .segments = job_->segment_count(),
                             .channels = job_->ranking.channels,
                             .row_stride = workspace_.shape().geometry.row_stride,
                             .level = level,
                             .first_pooled_cell = first_cell - first_resident_cell_};
    std::ranges::copy(sweep.bounds(), screen.bounds);
    return screen;
}

double GpuSelector::launch(const Sweep& sweep, const CwScreenArguments& screen, const Range& range,
                           const Thresholds& thresholds) {
    using enum DeviceLayout::Buffer;
    const auto& [cells, blocks, positions] = range;
    const int columns = CW_STRIP_LANES(workspace_.group_size());
    const int strips = length_of(blocks) * groups_for(length_of(positions), columns * CW_STRIP_VALUES);
    CwSelectArguments arguments{.index_stride1 = job_->fine.stride1,
                                .index_stride2 = job_->fine.stride2,
                                .screen = screen,
                                .bins = job_->fine.bins,
                                .first_resident_cell = first_resident_cell_,
                                .first_cell = cells.first,
                                .groups_per_cell =
                                    groups_for(strips, workspace_.group_size() / columns * CW_STRIP_ROUNDS),
                                .first_block = blocks.first,
                                .blocks = length_of(blocks),
                                .first_position = positions.first,
                                .end_position = positions.second,
                                .capacity = DeviceLayout::survivor_capacity};
    for (const int list : sweep.lists()) arguments.thresholds[arguments.list_count++] = thresholds[list];
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::select, std::size_t(length_of(cells)) * arguments.groups_per_cell, arguments,
                      first_indices, shifts, offsets, rows, pooled, survivors, outcome);
    return workspace_.finish();
}

int GpuSelector::run(Sweep& sweep, int first_cell, int end_cell, Toplists& toplists) {
    using enum DeviceLayout::Buffer;
    // A sample says nothing about the search's own jobs, so it must not steer them.
    ScreenTuner copy = tuners_[sweep.slot()];
    ScreenTuner& tuner = job_->wants_rows ? copy : tuners_[sweep.slot()];
    const CwLevel& level = ladder_[tuner.level(ladder_)];
    const int sets = workspace_.layout().pooled_sets;
    const int bounds = std::min(static_cast<int>(tuner.bounds(sweep)), sets);
    if (bounds > 0) end_cell = std::min(end_cell, first_cell + sets / bounds);
    CwScreenArguments screen = screen_for(sweep, level, bounds, first_cell);
    const std::size_t row_count = std::size_t(end_cell - first_cell) * screen.segments;
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::pool,
                      row_count * bounds * groups_for(screen.row_stride, workspace_.group_size() * CW_POOL_VALUES),
                      screen, segments, rows, pooled, offsets);

    // Trying a template reads from scattered places.
    const double cost_of_pass = 12.0 * members_of_block(level);
    ScreenTuner::Work work{.pooling = 8.0 * (end_cell - first_cell) * job_->fine.bins};
    const int positions = groups_for(job_->fine.bins, 1 << level.bin_shift);
    std::vector<Range> waiting{{{{first_cell, end_cell}, {0, blocks_in(level)}, {0, positions}}}};
    while (!waiting.empty()) {
        const Range range = waiting.back();
        waiting.pop_back();
        const double size = double(length_of(range[0])) * length_of(range[1]) * length_of(range[2]);
        if (size <= blocks_per_launch_) {
            sweep.tighten(toplists.thresholds());
            screen = screen_for(sweep, level, bounds, first_cell);
            const double seconds = launch(sweep, screen, range, toplists.thresholds());
            const auto& [counts, early] = workspace_.outcome();
            const int found = counts[CW_SURVIVORS];
            const bool complete = found <= DeviceLayout::survivor_capacity;
            if (found < 0 || found > size * members_of_block(level))
                throw DeviceFailure("wrong results: more candidates than templates");
            // Too few to fill a list cannot raise a threshold.
            const bool useful = complete || job_->ranking.capacity <= DeviceLayout::survivor_capacity;
            std::vector<Candidate> candidates(useful ? std::min(found, DeviceLayout::survivor_capacity) : 0);
            if (candidates.size() > CW_EARLY_SURVIVORS)
                workspace_[survivors].read(candidates);
            else
                std::copy_n(early, candidates.size(), candidates.begin());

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
