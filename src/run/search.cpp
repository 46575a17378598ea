#include "run/search.hpp"

#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/parallel.hpp"

#include <utility>

namespace cwsearch {

namespace {

[[noreturn]] void stopped_early() {
    fail(ExitCode::interrupted, "stopped before the search began. Run the same command again.");
}

}  // namespace

Search::Search(std::shared_ptr<const Problem> problem, RunSettings run, Host& host, Resources* resources)
    : run_(std::move(run)), resources_(resources != nullptr ? *resources : own_resources_), host_(host),
      assignment_(host.assignment()), supervisor_(host), check_cancel_([this] { supervisor_.check_cancel(); }),
      problem_(std::move(problem)) {
    if (assignment_) run_.threads = std::max(assignment_->threads, 1U);
    if (run_.threads == 0) run_.threads = available_cores();
    report_.threads = run_.threads;
}

Search::Search(const SearchSettings& settings, RunSettings run, Host& host, Resources* resources)
    : Search(nullptr, std::move(run), host, resources) {
    require_valid(settings);
    const CatalogOptions reading{.threads = run_.threads,
                                 .resolve = [&](const std::filesystem::path& name) { return host.resolve(name); },
                                 .interruption_point = check_cancel_};
    try {
        supervisor_.run([&] { problem_ = std::make_shared<const Problem>(settings, reading, resources_, run_.share); });
    } catch (const Stopped&) {
        stopped_early();
    }
    for (const std::filesystem::path& file : problem_->catalog().files()) note_input(file, "SFT file");
    for (const std::filesystem::path& file : {settings.earth_file, settings.sun_file}) note_input(file, "ephemeris");
    report_.plan_seconds = since_start_.seconds();
}

std::shared_ptr<const SftData> Search::data_of(std::size_t slice) {
    if (!loaded_ || loaded_slice_ != slice) {
        const Stopwatch clock;
        loaded_.reset();
        loaded_ = resources_.load(problem_->loader(), plan().slices()[slice], run_.threads, check_cancel_);
        loaded_slice_ = slice;
        dead_data_[slice] = loaded_->dead;
        report_.load_seconds += clock.seconds();
        if (report_.start_seconds == 0) report_.start_seconds = since_start_.seconds();
    }
    return loaded_;
}

std::optional<std::string> Search::objection_to(const Snapshot& snapshot) {
    if (snapshot.plan_fingerprint != problem_->fingerprint())
        return "it belongs to another search, or to a version of cwsearch that plans or computes this one differently";
    if (std::pair(snapshot.first_chunk, snapshot.end_chunk) != chunks()) return "it belongs to another shard";
    for (const auto& [band, lists] : snapshot.bands) {
        bool fits = band < plan().toplist_bands() && std::ssize(lists) == plan().ranking().lists;
        for (const std::vector<Candidate>& list : lists)
            for (const Candidate& candidate : list) fits = fits && plan().bank().holds(candidate.index);
        if (!fits) return "its candidates do not fit this search";
    }
    return objection_to(snapshot.data_fingerprints);
}

bool Search::has_data(const DataFingerprints& fingerprints) {
    bool same = false;
    try {
        supervisor_.run([&] { same = !objection_to(fingerprints); });
    } catch (const Stopped&) {
        stopped_early();
    }
    return same;
}

std::optional<std::string> Search::objection_to(const DataFingerprints& fingerprints) {
    for (const auto& [slice, fingerprint] : fingerprints) {
        if (slice >= plan().slices().size()) return "its data do not fit this search";
        if (!data_fingerprints_.contains(slice)) data_fingerprints_[slice] = data_of(slice)->fingerprint;
        if (data_fingerprints_[slice] != fingerprint) return "it was made from other SFTs";
    }
    return std::nullopt;
}

Snapshot Search::starting_point() {
    const auto [first, end] = chunks();
    if (!store_) return {problem_->fingerprint(), first, end};
    std::optional<CheckpointStore::Saved> saved = store_->load(
        problem_->fingerprint(), [&](const Snapshot& snapshot) { return objection_to(snapshot); },
        [&](const std::string& line) { supervisor_.log(line); });
    if (!saved) return {problem_->fingerprint(), first, end};
    report_.resumed_chunks = saved->snapshot.done.size();
    supervisor_.log(fmt::format("Resuming from '{}', with {} of {} chunks searched and {} candidates recalculated.",
                                saved->file.string(), report_.resumed_chunks, end - first,
                                saved->snapshot.recalculations.size()));
    return std::move(saved->snapshot);
}

void Search::work_through(Phase phase, Workplace& workplace, double& seconds) {
    const std::size_t slice = phase.slice - plan().slices().data();
    phase.data = data_of(slice);
    workplace.ledger.enter_data(slice, phase.data->fingerprint);
    const Stopwatch clock;
    workplace.queue.work_through(std::make_shared<const Phase>(std::move(phase)));
    seconds += clock.seconds();
}

void Search::search_and_recalculate(Ledger& ledger) {
    const auto [first, end] = chunks();
    const double share = static_cast<double>(end - first) / static_cast<double>(plan().chunks());
    const double seconds_left =
        (plan().method().seconds * share + plan().recalc_seconds()) * (1 - ledger.fraction_done());
    WorkQueue queue(ledger);
    Workplace workplace{plan(), ledger, queue, check_cancel_, run_.exhaustive};
    // Devices start while the data load.
    DevicePool pool(workplace, supervisor_, run_, assignment_, seconds_left,
                    &resources_ == &own_resources_ ? nullptr : &resources_.drivers());

    for (const Slice& slice : plan().slices()) {
        Phase phase{&slice, nullptr, std::max(first, slice.first_chunk),
                    std::min(end, slice.first_chunk + slice.chunks)};
        if (ledger.next_missing_chunk(phase.first) < phase.end)
            work_through(std::move(phase), workplace, report_.search_seconds);
    }
    if (const std::optional<HostLoad>& load = workplace.since_first_chunk)
        std::tie(report_.own_cores, report_.driver_cores) = load->cores();

    if (plan().settings().least_recalc_terms > 0) {
        const std::vector<std::uint64_t> templates = ledger.templates_to_recalculate();
        const Shape& shape = plan().shape();
        const std::size_t per_item =
            std::clamp<std::size_t>(templates.size() / (4 * pool.workers()), 1, shape.direct_templates);
        // The slice that is still loaded comes first.
        std::map<std::size_t, Phase, std::greater<>> phases;
        for (const std::uint64_t index : templates) {
            const std::size_t slice = plan().slice_of_template(index);
            std::vector<std::vector<std::uint64_t>>& items = phases[slice].recalculations;
            if (items.empty() || items.back().size() == per_item) items.emplace_back();
            items.back().push_back(index);
        }
        for (auto& [slice, phase] : phases) {
            phase.slice = &plan().slices()[slice];
            phase.end = phase.recalculations.size();
            work_through(std::move(phase), workplace, report_.recalc_seconds);
        }
    }
    report_.devices = pool.finish();
    report_.check_seconds = workplace.check_seconds;
    report_.work = {workplace.resample_points, workplace.fft_points, workplace.select_bytes};
}

std::optional<std::string> Search::describe_dead_data() const {
    DeadData all;
    for (const auto& [slice, dead] : dead_data_)
        all = {std::max(all.sfts, dead.sfts), all.bins + dead.bins, all.crossed_bins + dead.crossed_bins};
    if (all.bins == 0) return std::nullopt;
    const BinRange band = problem_->loader().needed();
    const double seconds = plan().observation().sft_seconds;
    return fmt::format(
        "dead data: {:.3g}% of the searched bins between {:.2f} and {:.2f} Hz, with {} SFTs dead as a whole",
        100 * static_cast<double>(all.bins) / static_cast<double>(all.crossed_bins),
        static_cast<double>(band.first) / seconds, static_cast<double>(band.end) / seconds, all.sfts);
}

void Search::save(Ledger& ledger) {
    const Stopwatch clock;
    since_save_.lap();
    if (const std::uint64_t revision = ledger.revision(); store_ && revision != saved_revision_) {
        store_->save(ledger.snapshot());
        saved_revision_ = revision;
    }
    report_.checkpoint_seconds += clock.seconds();
}

void Search::tick(Ledger& ledger) {
    host_.progress(ledger.fraction_done(), child_cpu_seconds());
    if (!store_ || ledger.revision() == saved_revision_ ||
        !host_.checkpoint_due(since_save_.seconds() >= run_.checkpoint_interval))
        return;
    try {
        save(ledger);
        save_failed_ = false;
    } catch (const Error& error) {
        if (!std::exchange(save_failed_, true))
            host_.log(fmt::format("The checkpoint was not updated, and the search goes on: {}", error.what()));
    }
    host_.checkpoint_finished();
}

void Search::run(const std::function<void(const Snapshot&)>& deliver, const std::filesystem::path& result_file) {
    if (!run_.checkpoint.empty()) store_.emplace(run_.checkpoint, result_file);
    std::optional<Ledger> ledger;
    try {
        supervisor_.run([&] { ledger.emplace(plan(), starting_point()); });
    } catch (const Stopped&) {
        stopped_early();
    }
    std::optional<UnsavedWork> unsaved;
    if (store_) unsaved.emplace();
    try {
        since_save_.lap();
        supervisor_.run([&] { search_and_recalculate(*ledger); }, [&] { tick(*ledger); });
        host_.progress(1, child_cpu_seconds());
        Snapshot finished = ledger->snapshot();
        if (const std::optional<std::string> dead = describe_dead_data()) {
            finished.notes.insert(finished.notes.begin(), *dead);
            host_.log("The SFTs have " + *dead + ".");
        }
        deliver(finished);
    } catch (const Stopped&) {
        save(*ledger);
        const double percent = std::floor(100 * ledger->fraction_done());
        if (!store_) fail(ExitCode::interrupted, "stopped at {:.0f}%, with no checkpoint.", percent);
        fail(ExitCode::interrupted, "stopped at {:.0f}%. The same command resumes from '{}'.", percent,
             store_->path().string());
    } catch (...) {
        try {
            save(*ledger);
        } catch (const Error& error) {
            host_.log(fmt::format("The checkpoint was not updated: {}", error.what()));
        }
        throw;
    }
    if (store_) store_->remove();
    store_.reset();
}

}  // namespace cwsearch
