// The segments and mismatch that reach deepest in a given time.
#include "analysis/limits/prediction.hpp"
#include "run/search.hpp"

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
        for (double count = 1; count == 1 || (span / count >= 4 * seconds && count <= most_segments / 2.0);
             count = std::max(count + 1, std::round(count * ratio)))
            lengths_.push_back(std::ceil(span / count / seconds) * seconds);
    }

    /// `allowed` and the set-up's time are in seconds of the planner's core.
    Setup deepest(double allowed) {
        const auto fits = [&](double length) { return cost_of(length, most_mean_mismatch) <= allowed; };
        Setup best;
        constexpr int most_shallower = 3;
        int shallower = 0;
        for (auto length = std::ranges::partition_point(lengths_, std::not_fn(fits));
             length != lengths_.end() && shallower < most_shallower; ++length) {
            const std::optional<double> mismatch = least_mismatch(*length, allowed);
            if (!mismatch) continue;
            const Setup setup = setup_of(*length, *mismatch);
            shallower = setup.depth > best.depth ? 0 : shallower + 1;
            if (shallower == 0) best = setup;
        }
        return best;
    }

    /// Why `deepest` found nothing.
    [[noreturn]] void fail_for_lack_of_time(double speed) {
        double least = infinity;
        for (const auto& [trial, cost] : costs_) least = std::min(least, cost);
        if (least == infinity) throw Error(ExitCode::usage, refusal_);
        fail(ExitCode::usage,
             "`budget.seconds`: The quickest search of these ranges takes about {:.2g} s. Raise the "
             "budget, or narrow the ranges.",
             least / speed);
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

}  // namespace

Setup choose_setup(const SearchSettings& search, const Budget& budget, const SensitivitySettings& settings,
                   const RunSettings& run, Host& host) {
    require_valid(settings);
    require_setting(budget.seconds > 0 && budget.seconds < 1e15, "budget.seconds", "Give a time above 0.");
    require_setting(budget.speed >= 0 && budget.speed < 1e15, "budget.speed", "Give a number of cores above 0.");
    require_setting(!search.coherent, "coherent", "The segments are to be chosen, so leave it false.");
    SetupScan scan(search, settings, run, host);
    constexpr int most_timings = 3;
    double speed = budget.speed > 0 ? budget.speed : threads_of(run);
    for (int timings = 1;; ++timings) {
        Setup setup = scan.deepest(budget.seconds * speed);
        // A GPU may do in time what the CPU's threads cannot.
        for (double faster = 10; setup.segments.empty() && budget.speed == 0 && timings == 1 && faster < 1e4;
             faster *= 10)
            setup = scan.deepest(budget.seconds * speed * faster);
        if (setup.segments.empty()) scan.fail_for_lack_of_time(speed);
        const double assumed = speed;
        if (budget.speed == 0) speed = setup.seconds / scan.measure(setup, std::clamp(budget.seconds / 10, 2.0, 10.0));
        setup.speed = speed;
        setup.seconds /= speed;
        const bool is_settled = std::abs(std::log(speed / assumed)) < 0.15 && setup.seconds < 1.2 * budget.seconds;
        if (!is_settled && timings < most_timings) continue;
        host.progress(1, 0);
        return setup;
    }
}

}  // namespace cwsearch
