// The segments and mismatch that reach deepest in a given time.
#include "analysis/limits/prediction.hpp"
#include "data/segments.hpp"
#include "run/search.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

/// Times the start of a search, and stops it.
class TimingHost final : public Host {
public:
    TimingHost(Host& outer, double seconds) : outer_(outer), seconds_(seconds) {}

    std::filesystem::path resolve(const std::filesystem::path& name) override { return outer_.resolve(name); }
    std::optional<Assignment> assignment() override { return outer_.assignment(); }
    void progress(double fraction, double /*child_cpu_seconds*/) override {
        if (fraction > (marks_.empty() ? 0 : marks_.back().fraction)) marks_.push_back({clock_.seconds(), fraction});
    }
    Request request() override {
        constexpr std::size_t fewest_marks = 8;
        const Request outer = outer_.request();
        if (outer != Request::proceed) return outer;
        timed_ = timed_ || (marks_.size() >= fewest_marks && marks_.back().seconds - marks_.front().seconds > seconds_);
        return timed_ ? Request::stop : Request::proceed;
    }

    bool has_stopped_it() const { return timed_; }
    /// That the whole search takes. The first chunks fill the toplists, so the first third does not set the rate.
    double whole_seconds() const {
        if (!timed_) return clock_.seconds();
        const Mark &first = marks_[marks_.size() / 3], &last = marks_.back();
        return last.seconds + (1 - last.fraction) * (last.seconds - first.seconds) / (last.fraction - first.fraction);
    }

private:
    struct Mark {
        double seconds, fraction;
    };

    Host& outer_;
    double seconds_;
    Stopwatch clock_;
    std::vector<Mark> marks_;
    bool timed_ = false;
};

class SetupScan {
public:
    SetupScan(SearchSettings search, const SensitivitySettings& settings, const RunSettings& run, Host& host)
        : search_(std::move(search)), settings_(settings), run_(run), threads_(threads_of(run)), host_(host),
          poll_(host, 1) {
        run_.checkpoint.clear();
        run_.share = {};
        if (!search_.sfts) search_.sfts.emplace(search_.files, host);
        // From one segment down to segments of four SFTs.
        const double seconds = search_.sfts->sft_seconds(), span = search_.sfts->end() - search_.sfts->start();
        constexpr double ratio = 1.2;
        std::vector<EntryRun> last_runs;
        for (double count = 1; count == 1 || (span / count >= 4 * seconds && count <= most_segments / 2.0);
             count = std::max(count + 1, std::round(count * ratio))) {
            const double length = std::ceil(span / count / seconds) * seconds;
            std::vector<EntryRun> runs = divide_into_segments(*search_.sfts->catalog(), {.seconds = length}).runs;
            // Where gaps are long, many lengths give the same segments.
            if (runs == last_runs) lengths_.pop_back();
            lengths_.push_back(length);
            last_runs = std::move(runs);
        }
    }

    /// Whether any search ends in `allowed` seconds of the planner's core.
    bool has_one_within(double allowed) { return longest_within(allowed) != lengths_.end(); }

    Setup deepest(double seconds, double speed) {
        const double allowed = seconds * speed;
        Setup best;
        constexpr int fewest_shallower = 3;
        int shallower = 0;
        for (auto length = longest_within(allowed); length != lengths_.end(); ++length) {
            const std::optional<double> mismatch = least_mismatch(*length, allowed);
            if (!mismatch) continue;
            const Setup setup = setup_of(*length, *mismatch);
            shallower = setup.depth > best.depth ? 0 : shallower + 1;
            if (shallower == 0) best = setup;
            // Gaps give the depth several peaks. No shorter segments are deeper than these with no mismatch.
            if (shallower >= fewest_shallower && setup.depth / std::sqrt(1 - *mismatch) < best.depth) break;
        }
        if (best.segments.empty()) fail_for_lack_of_time(speed);
        best.seconds /= speed;
        best.speed = speed;
        return best;
    }

    /// The seconds that a set-up takes on the device, from a run of about `seconds`.
    double measure(const Setup& setup, double seconds) {
        SearchSettings search = search_;
        search.segments = {.spans = setup.segments};
        search.grid.mean_mismatch = setup.mean_mismatch;
        TimingHost timer(host_, seconds);
        try {
            Search(search, run_, timer).run([](const Snapshot&) {});
        } catch (const Error& error) {
            if (error.code() != ExitCode::interrupted || !timer.has_stopped_it()) throw;
        }
        return timer.whole_seconds();
    }

private:
    std::vector<double>::iterator longest_within(double allowed) {
        return std::ranges::partition_point(
            lengths_, [&](double length) { return cost_of(length, most_mean_mismatch) > allowed; });
    }

    [[noreturn]] void fail_for_lack_of_time(double speed) {
        double least = infinity;
        for (const auto& [trial, cost] : costs_) least = std::min(least, cost);
        if (least == infinity) throw Error(ExitCode::usage, refusal_);
        fail(ExitCode::usage,
             "`budget.seconds`: The quickest search of these ranges takes about {:.2g} s. Raise the "
             "budget, or narrow the ranges.",
             least / speed);
    }

    Predictor predictor_of(double length, double mismatch) {
        search_.segments = {.seconds = length};
        search_.grid.mean_mismatch = mismatch;
        constexpr double progress_per_plan = 0.02;
        poll_.advance(progress_per_plan * std::exchange(progress_left_, progress_left_ * (1 - progress_per_plan)));
        return {search_, resources_, threads_, host_, poll_};
    }

    double cost_of(double length, double mismatch) {
        const auto [known, is_new] = costs_.try_emplace({length, mismatch}, infinity);
        if (!is_new) return known->second;
        try {
            const Predictor predictor = predictor_of(length, mismatch);
            known->second = predictor.problem().plan().method().seconds + predictor.problem().plan().recalc_seconds();
        } catch (const Error& error) {
            // The planner refuses a bank that is far too large.
            if (error.code() != ExitCode::usage) throw;
            refusal_ = error.what();
        }
        return known->second;
    }

    /// By secants on the logarithms, since the cost is nearly a power of the mismatch.
    std::optional<double> least_mismatch(double length, double allowed) {
        constexpr int most_steps = 5;
        std::optional<double> least;
        double mismatch = most_mean_mismatch, cost = cost_of(length, mismatch), power = 2;
        for (int step = 0; cost < infinity; ++step) {
            if (cost <= 1.03 * allowed) least = std::min(least.value_or(mismatch), mismatch);
            const double next = std::clamp(std::round(1000 * mismatch * std::pow(cost / allowed, 1 / power)) / 1000,
                                           least_mean_mismatch, most_mean_mismatch);
            if (step == most_steps || next == mismatch || (cost > 0.9 * allowed && cost <= 1.03 * allowed)) break;
            const double next_cost = cost_of(length, next);
            power = std::clamp(std::log(next_cost / cost) / std::log(mismatch / next), 0.3, 6.0);
            mismatch = next;
            cost = next_cost;
        }
        return least;
    }

    Setup setup_of(double length, double mismatch) {
        Predictor predictor = predictor_of(length, mismatch);
        Setup setup{.segments = predictor.problem().plan().observation().segments,
                    .mean_mismatch = mismatch,
                    .seconds = cost_of(length, mismatch),
                    .depth = above_noise(predictor.of(predictor.population().frequencies(), settings_)).depth};
        // A span takes every SFT that starts in it.
        for (std::size_t next = 1; next < setup.segments.size(); ++next)
            setup.segments[next - 1].end = std::min(setup.segments[next - 1].end, setup.segments[next].start);
        return setup;
    }

    SearchSettings search_;
    const SensitivitySettings& settings_;
    RunSettings run_;
    unsigned threads_;
    Host& host_;
    HostPoll poll_;
    double progress_left_ = 1;
    Resources resources_;
    std::vector<double> lengths_;                        ///< Of the segments, from the longest down [s]
    std::map<std::pair<double, double>, double> costs_;  ///< By length and mismatch
    std::string refusal_;
};

/// The planner's times err differently for each set-up, so each choice is timed, and sets the speed for the next.
Setup deepest_by_timing(SetupScan& scan, double seconds, double threads) {
    // A GPU may do in time what the CPU's threads cannot.
    double speed = threads;
    for (double faster = 1; faster < 1e4; faster *= 10) {
        if (!scan.has_one_within(seconds * threads * faster)) continue;
        speed *= faster;
        break;
    }
    constexpr int most_timings = 3;
    std::optional<Setup> fitting;
    for (int timing = 0; timing < most_timings; ++timing) {
        Setup setup = scan.deepest(seconds, speed);
        const double measured = scan.measure(setup, std::clamp(seconds / 10, 2.0, 10.0));
        const double ratio = std::exchange(setup.seconds, measured) / measured;
        const bool fits = measured < 1.2 * seconds;
        if (fits && (!fitting || speed > fitting->speed)) fitting = setup;
        // To the three digits that are logged, so that they repeat the choice.
        speed = parse_real(fmt::format("{:.3g}", speed * ratio)).value_or(speed);
        if (fitting && (std::abs(std::log(ratio)) < 0.15 || !scan.has_one_within(seconds * speed))) break;
    }
    return fitting ? *fitting : scan.deepest(seconds, speed);
}

}  // namespace

Setup choose_setup(const SearchSettings& search, const Budget& budget, const SensitivitySettings& settings,
                   const RunSettings& run, Host& host) {
    require_valid(settings);
    require_setting(budget.seconds > 0 && budget.seconds < 1e15, "budget.seconds", "Give a time above 0.");
    require_setting(budget.speed >= 0 && budget.speed < 1e15, "budget.speed", "Give a number of cores above 0.");
    require_setting(!search.coherent, "coherent", "The segments are to be chosen, so leave it false.");
    SetupScan scan(search, settings, run, host);
    Setup setup = budget.speed > 0 ? scan.deepest(budget.seconds, budget.speed)
                                   : deepest_by_timing(scan, budget.seconds, threads_of(run));
    host.progress(1, 0);
    return setup;
}

}  // namespace cwsearch
