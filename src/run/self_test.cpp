#include "run/self_test.hpp"

#include "data/simulate/simulation.hpp"
#include "data/simulate/timestamps.hpp"
#include "run/search.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

constexpr int test_segments = 4;
constexpr double test_segment_seconds = 86400;
constexpr double test_noise = 1e-23;  ///< [1/sqrt(Hz)]
constexpr double test_strain = 1.6e-24;

/// Passes on requests to stop, and nothing else.
class QuietHost final : public Host {
public:
    explicit QuietHost(Host& outer) : outer_(outer) {}
    Request request() override { return outer_.request(); }

private:
    Host& outer_;
};

SearchSettings simulated_search(const std::filesystem::path& folder) {
    Simulation simulation{.folder = folder};
    const std::vector<GpsTime> starts = regular_starts(GpsTime::from_seconds(1'370'000'000),
                                                       test_segments * test_segment_seconds, simulation.sft_seconds);
    simulation.detectors = {{Detector::H1, test_noise, starts}, {Detector::L1, test_noise, starts}};
    simulation.bins = covering_bins(99.8, 0.45, simulation.sft_seconds);
    const std::vector<std::filesystem::path> files = write_simulation(simulation);

    SearchSettings settings;
    settings.sfts.emplace(std::make_shared<const SftCatalog>(files), folder.string());
    settings.segments = {.seconds = test_segment_seconds, .most = test_segments};
    settings.sky.type = SkyGridType::flat;
    settings.sky.region = SkyRegion({1, 0.5}, 0, 0);
    settings.grid.spins[0] = {100, 0.05, 4e-6};
    settings.grid.spins[1] = {-1e-9, 4e-10, 1e-10};
    settings.grid.refinement = {5, 1};
    settings.statistics = {.lists = {Statistic::two_f, Statistic::bsgl}, .candidates = 200, .line_robust = true};
    settings.method.noise.assumed = {test_noise};
    settings.method.least_recalc_terms = 32;
    return settings;
}

/// How many of `expected` are in `found`, with each channel's sum the same within rounding.
std::size_t count_alike(const std::vector<Candidate>& expected, const std::vector<Candidate>& found) {
    return std::ranges::count_if(expected, [&](const Candidate& one) {
        const auto other = std::ranges::find(found, one.index, &Candidate::index);
        return other != found.end() && std::ranges::equal(one.sum, other->sum, [](float a, float b) {
                   return std::abs(a - b) <= 0.05F + 1e-3F * a;
               });
    });
}

/// The toplists, then the recalculated candidates.
std::vector<std::vector<Candidate>> lists_of(const Snapshot& snapshot) {
    std::vector<std::vector<Candidate>> lists;
    for (const auto& [band, members] : snapshot.bands) lists.insert(lists.end(), members.begin(), members.end());
    lists.emplace_back();
    for (const Recalculation& candidate : snapshot.recalculations) lists.back().push_back(candidate.sums);
    return lists;
}

}  // namespace

SelfTest::SelfTest(unsigned threads, Host& host) : host_(host) {
    // From the first request on, a signal lets the folder be removed.
    host_.request();
    settings_ = simulated_search(scratch_.path());
    inject_signal();
    reference_ = search({.backend = Backend::cpu, .threads = threads});
}

/// A circularly polarised signal on a template has  2F = 4 N + h0^2 (T / S) sum (a^2 + b^2)  over N segments of SFTs of
/// length T in noise of density S (Jaranowski, Krolak and Schutz, PRD 58, 063001).
void SelfTest::inject_signal() {
    const Problem problem(settings_, {.interruption_point = [] {}});
    const auto& grid = dynamic_cast<const Grid&>(problem.plan().bank());
    const Observation& observation = problem.plan().observation();
    signal_index_ = grid.index_of({0, {1, 0, 0}, {grid.fine[0] / 2, 0}, grid.spins[0].count / 3});
    const Template source = grid.at(signal_index_);
    Injection signal{.name = "the test signal", .sky = source.sky, .reference_time = grid.time};
    std::ranges::copy(source.spins, signal.spins.begin());
    signal.a_plus = signal.a_cross = test_strain;
    settings_.injections = {signal};

    std::vector<Reception> receptions(observation.states.size());
    receive(observation.states, source.sky, source.orbit, receptions);
    predicted_two_f_ = 4 * test_segments;
    for (const Reception& sft : receptions)
        predicted_two_f_ +=
            std::pow(test_strain / test_noise, 2) * observation.sft_seconds * (sft.a * sft.a + sft.b * sft.b);
}

Snapshot SelfTest::search(const RunSettings& run) const {
    QuietHost host(host_);
    Snapshot found;
    Search(settings_, run, host).run([&](const Snapshot& snapshot) { found = snapshot; });
    return found;
}

SelfTest::Verdict SelfTest::on_device(RunSettings run) const {
    run.fallback = false;
    try {
        return judge(search(run));
    } catch (const DeviceError& error) {
        return {false, error.cause()};
    }
}

SelfTest::Verdict SelfTest::judge(const Snapshot& found) const {
    const std::vector<std::vector<Candidate>> lists = lists_of(found);
    const auto signal_in = [&](const std::vector<Candidate>& list) {
        const auto signal = std::ranges::find(list, signal_index_, &Candidate::index);
        return signal == list.end() ? 0.0 : signal->sum[0];
    };
    const std::array two_f{signal_in(lists.front()), signal_in(lists.back())};
    const std::string figures =
        fmt::format("2F = {:.1f} by resampling and {:.1f} by the direct method, {:.0f} predicted", two_f[0], two_f[1],
                    predicted_two_f_);
    // Noise scatters 2F by 2 sqrt(2F).
    const double tolerance = 3 * 2 * std::sqrt(predicted_two_f_);
    if (!std::ranges::all_of(two_f, [&](double value) { return std::abs(value - predicted_two_f_) <= tolerance; }))
        return {false, figures};

    const std::vector<std::vector<Candidate>> expected = lists_of(reference_);
    for (std::size_t list = 0; list < expected.size(); ++list) {
        // Rounding may swap candidates across the end of a list.
        constexpr std::size_t most_swapped = 2;
        const std::size_t unlike = expected[list].size() - count_alike(expected[list], lists.at(list));
        if (unlike > most_swapped)
            return {false, fmt::format("{} of {} candidates differ from the CPU's", unlike, expected[list].size())};
    }
    return {true, figures};
}

}  // namespace cwsearch
