#include "backend/gpu/gpu_selector.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

/// It outlives the job's turn. Frequency is the fastest axis of a grid's indices, and `stride2` is its length.
auto band_finder(const Job& job) {
    return [fine = job.fine, first_index = job.first_indices[0], bands = job.bands](std::uint64_t index) {
        if (bands.size() == 1) return bands.first;
        const std::uint64_t bin = std::min<std::uint64_t>((index - first_index) % fine.stride2, fine.bins - 1);
        return bands.first + fine.band_of_bin(static_cast<int>(bin));
    };
}

}  // namespace

std::size_t GpuSelector::deferrable_jobs(std::span<const Job> jobs, const BandToplists& toplists) const {
    const auto has_open_band = [&](const Job& job) {
        for (std::uint64_t band = job.bands.first; band < job.bands.end; ++band)
            if (job.ranking.has_open_list(job.thresholds[band - job.bands.first]) &&
                job.ranking.has_open_list(toplists.thresholds(band)))
                return true;
        return false;
    };
    jobs = jobs.first(std::min(most_deferred_jobs_, jobs.size()));
    return std::ranges::find_if(jobs, has_open_band) - jobs.begin();
}

void GpuSelector::begin(const Job& job, BandToplists& toplists, bool defer) {
    uploaded_thresholds_.clear();
    job_ = &job;
    toplists_ = &toplists;
    deferring_ = defer;
    // Jobs that are queued together are nearly alike.
    if (begun_jobs_ == 0 || !ladder_fits(ladder_, job)) ladder_ = bundle_ladder(job);
    ++begun_jobs_;
}

void GpuSelector::select(int first_cell, int end_cell) {
    first_resident_cell_ = first_cell;
    // Bounds that are chosen while a list is empty discard nothing, so one cell then goes ahead of the rest.
    const int middle = toplists_->open_bands(job_->bands) > 0 ? first_cell + 1 : first_cell;
    for (const auto& [first, end] : {std::pair(first_cell, middle), std::pair(middle, end_cell)})
        if (first < end)
            for (Sweep& sweep : Sweep::for_job(*job_, toplists_->least_thresholds(job_->bands)))
                for (int cell = first; cell < end;) cell = run(sweep, cell, end);
}

bool GpuSelector::catch_up() {
    if (deferring_) workspace_.finish();
    const bool complete = !deferring_ || store_.collect(*toplists_, job_->ranking);
    retune();
    const SurvivorStore::Traffic traffic = store_.take_traffic();
    const int jobs = std::exchange(begun_jobs_, 0);
    const bool retuned = std::exchange(retuned_, false);
    if (job_->wants_rows) return complete;
    // Deferred jobs share thresholds, so they should find too little to raise those by much.
    const double places = static_cast<double>(job_->ranking.capacity) * static_cast<double>(job_->bands.size());
    const double bearable = std::min(4096.0 + places / 2, workspace_.layout().survivor_capacity / 2.0);
    const double growth = std::min(bearable / (traffic.survivors + 1), 0.75 * CW_MOST_LAUNCHES / traffic.launches);
    const double trusted = retuned ? 2 : 4 * std::max(static_cast<double>(most_deferred_jobs_), 1.0);
    most_deferred_jobs_ = static_cast<std::size_t>(std::min(growth * jobs, trusted));
    return complete;
}

void GpuSelector::retune() {
    for (std::size_t slot = 0; slot < tuners_.size(); ++slot) {
        const ScreenTuner::Work work = std::exchange(work_[slot], {});
        // A sample says nothing about the search's own jobs, so it must not steer them.
        if (!job_->wants_rows) retuned_ |= tuners_[slot].observe(work);
    }
}

CwScreenArguments GpuSelector::screen_for(const Sweep& sweep, const CwLevel& level, int bounds, int first_cell) const {
    const int spread = std::ranges::max(job_->segments, {}, &CwSegment::row_length).row_length - job_->fine.bins;
    if (spread > workspace_.shape().row_spread) throw std::logic_error("a job is larger than its plan allows");
    CwScreenArguments screen{.statistics = job_->ranking.statistics,
                             .bound_count = bounds,
                             .segments = job_->segment_count(),
                             .channels = job_->ranking.channels,
                             .row_stride = workspace_.shape().geometry.row_stride,
                             .level = level,
                             .fold_bins = fold_bins(job_->fine.bins),
                             .pooled_stride = pooled_stride(job_->fine.bins, spread),
                             .first_pooled_cell = first_cell - first_resident_cell_};
    std::ranges::copy(sweep.bounds(), screen.bounds);
    return screen;
}

void GpuSelector::launch(const Sweep& sweep, const CwScreenArguments& screen, const Range& range) {
    using enum DeviceLayout::Buffer;
    const auto& [cells, bundles, positions, folds] = range;
    const int columns = CW_STRIP_LANES(workspace_.group_size());
    const int strips = length_of(bundles) * groups_for(length_of(positions), columns);
    const int members = cw_bundle_members(screen.level);
    const auto observe = [&work = work_[sweep.slot()], bundles = size_of(range), members](const CwCounts& counts) {
        // Trying a template reads from scattered places.
        const double cost_of_pass = 12.0 * members;
        work += {.bounding = bundles,
                 .trying = counts.passes * cost_of_pass,
                 .trying_after_first_bound = counts.first_passes * cost_of_pass};
    };
    CwSelectArguments arguments{
        .index_stride1 = job_->fine.stride1,
        .index_stride2 = job_->fine.stride2,
        .screen = screen,
        .places = workspace_.layout().places,
        .band_bins = job_->fine.band_bins,
        .band_offset = job_->fine.band_offset,
        .bins = job_->fine.bins,
        .first_resident_cell = first_resident_cell_,
        .first_cell = cells.first,
        .groups_per_cell = groups_for(strips, workspace_.group_size() / columns * CW_STRIP_ROUNDS),
        .first_bundle = bundles.first,
        .bundles = length_of(bundles),
        .first_position = positions.first,
        .end_position = positions.second,
        .folds = (1 << folds.second) - (1 << folds.first),
        .capacity = workspace_.layout().survivor_capacity,
        .launch = store_.expect({sweep.lists(), size_of(range) * members, observe, band_finder(*job_)})};
    for (const int list : sweep.lists()) arguments.lists[arguments.list_count++] = list;
    upload_thresholds();
    workspace_.launch(Kernel::select, std::size_t(length_of(cells)) * arguments.groups_per_cell, arguments, segments,
                      shifts, offsets, rows, pooled, band_thresholds, survivors, outcome);
}

void GpuSelector::upload_thresholds() {
    std::vector<Thresholds> thresholds = toplists_->thresholds(job_->bands);
    // Within a job, a threshold changes only to another template's rank.
    const auto same = [](const Thresholds& one, const Thresholds& other) {
        return std::ranges::equal(one, other, {}, &CwRank::index, &CwRank::index);
    };
    if (std::ranges::equal(thresholds, uploaded_thresholds_, same)) return;
    uploaded_thresholds_ = std::move(thresholds);
    workspace_[DeviceLayout::band_thresholds].write(uploaded_thresholds_);
}

/// In one band an overflow is worth its time, since what it stores fills the lists. Of many, it would fill only a few.
bool GpuSelector::must_overflow(const Sweep& sweep, const Range& range, const CwLevel& level) const {
    if (job_->bands.size() == 1 || deferring_) return false;
    const auto is_open = [&](const Thresholds& band) {
        return std::ranges::any_of(sweep.lists(), [&](int list) { return band[list].statistic == -infinity; });
    };
    const double open_share = static_cast<double>(std::ranges::count_if(toplists_->thresholds(job_->bands), is_open)) /
                              static_cast<double>(job_->bands.size());
    return open_share * size_of(range) * cw_bundle_members(level) > workspace_.layout().survivor_capacity;
}

bool GpuSelector::try_range(const Sweep& sweep, const CwScreenArguments& screen, const Range& range) {
    if (deferring_) {
        launch(sweep, screen, range);
        return true;
    }
    workspace_.begin(EngineUsage::select);
    launch(sweep, screen, range);
    const double seconds = workspace_.finish();
    if (!store_.collect(*toplists_, job_->ranking)) return false;
    launch_size_.observe(size_of(range), seconds);
    return true;
}

int GpuSelector::run(Sweep& sweep, int first_cell, int end_cell) {
    using enum DeviceLayout::Buffer;
    ScreenTuner copy = tuners_[sweep.slot()];
    ScreenTuner& tuner = job_->wants_rows ? copy : tuners_[sweep.slot()];
    const CwLevel& level = ladder_[tuner.level(ladder_)];
    const int sets = workspace_.layout().pooled_sets;
    const int bounds = std::min(static_cast<int>(tuner.bounds(sweep)), sets);
    if (bounds > 0) end_cell = std::min(end_cell, first_cell + sets / bounds);
    const CwScreenArguments screen = screen_for(sweep, level, bounds, first_cell);
    const std::size_t row_count = std::size_t(end_cell - first_cell) * screen.segments;
    workspace_.begin(EngineUsage::select);
    workspace_.launch(Kernel::pool, row_count * bounds * groups_for(screen.pooled_stride, workspace_.group_size()),
                      screen, segments, rows, pooled, offsets);
    // A lone fine point pools less with larger bundles, so the cost of that must not hold them back.
    if (level.fine1 * level.fine2 > 1) work_[sweep.slot()].pooling += 12.0 * (end_cell - first_cell) * job_->fine.bins;

    std::vector<Range> waiting{
        {{{first_cell, end_cell}, {0, cw_bundles(level)}, {0, screen.fold_bins >> level.bin_shift}, {0, CW_FOLDS}}}};
    while (!waiting.empty()) {
        const Range range = waiting.back();
        waiting.pop_back();
        sweep.tighten(toplists_->least_thresholds(job_->bands));
        if (size_of(range) <= launch_size_.work() && !must_overflow(sweep, range, level) &&
            try_range(sweep, screen_for(sweep, level, bounds, first_cell), range))
            continue;
        split_onto(waiting, range);
    }
    if (!deferring_) retune();
    return end_cell;
}

}  // namespace cwsearch
