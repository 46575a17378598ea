// Jobs that reach an engine together give what they give one at a time.
#include "backend/cpu/cpu_engine.hpp"
#include "engine/scene.hpp"
#include "run/device_check.hpp"

namespace cwsearch::testing {
namespace {

std::unique_ptr<Engine> engine_under_test(const Shape& shape) {
    const CancelCheck check_cancel = [] {};
    if (backend_under_test() == Backend::cpu) return make_cpu_engine(shape, check_cancel, 3);
    auto remote = std::make_unique<RemoteEngine>(backend_under_test(), 600, check_cancel, [](const std::string&) {});
    remote->open(0, {}, shape, {});
    return remote;
}

std::string bytes_of(CandidateLists lists) {
    for (std::vector<Candidate>& list : lists) std::ranges::sort(list, {}, &Candidate::index);
    return Found{.grid = Grid(), .lists = lists}.bytes();
}

/// A search with a chunk for each of many sky positions, and two sweeps for each chunk.
class SkySearch {
public:
    explicit SkySearch(int refinement, int band_bins = 0) : scene_(300, 3, 3e4) {
        scene_.write();
        SearchSettings settings = scene_.refined_settings();
        settings.grid.refinement[0] = refinement;
        settings.sky = {SkyGridType::flat, SkyRegion(Scene::sky, 1.21, 1.21), {}, 0.1, 0.1};
        settings.statistics.lists = {Statistic::two_f, Statistic::count};
        settings.statistics.count_threshold = 5.2;
        settings.statistics.candidates = 10;
        settings.method.toplist_band = band_bins * settings.grid.spins[0].step;
        problem_.emplace(settings, CatalogOptions{.interruption_point = [] {}});
        const Slice& slice = plan().slices()[0];
        const std::shared_ptr<const SftData> data = problem_->loader().load(slice, 1, [] {});
        engine = engine_under_test(plan().shape());
        engine->load(data);
        JobBuilder builder(plan(), data);
        for (std::uint64_t chunk = 0; chunk < slice.chunks; ++chunk)
            jobs.push_back(builder.resampling_job(slice, chunk));
    }

    const Plan& plan() const { return problem_->plan(); }

    void require_same_together_and_alone() const {
        BandToplists toplists(plan().ranking());
        for (const Job& job : jobs)
            toplists.offer(engine->search(job).lists,
                           [&](std::uint64_t index) { return plan().chunking().band_of(index); });
        const CandidateLists alone = toplists.take_members();
        REQUIRE(alone[1].size() == 10 * plan().toplist_bands());
        engine->search_all(jobs);
        REQUIRE((bytes_of(engine->take_result().lists) == bytes_of(alone)));
    }

    std::unique_ptr<Engine> engine;
    std::vector<Job> jobs;

private:
    Scene scene_;
    std::optional<Problem> problem_;
};

TEST_CASE("a request with more launches than a device counts at once loses nothing") {
    const SkySearch search(3);
    REQUIRE(search.jobs.size() > CW_MOST_LAUNCHES);
    search.require_same_together_and_alone();
}

TEST_CASE("a job that floods the deferred survivors loses nothing, and nor do its neighbours") {
    SkySearch search(51);
    search.jobs.resize(12);
    Job& loud = search.jobs[GENERATE(7, 8, 11)];
    REQUIRE(loud.cells() * loud.fine.count1 * loud.fine.bins > DeviceLayout::most_survivors);
    // Every template of it enters one list, and the other still shows what the neighbours found.
    for (Job& job : search.jobs) job.ranking.statistics.count_threshold = &job == &loud ? infinity : 5.2F;
    // Without antenna patterns every 2F is 4, and ties are kept.
    loud.arrivals = std::make_shared<std::vector<CwArrival>>([arrivals = *loud.arrivals]() mutable {
        for (CwArrival& arrival : arrivals) arrival.a = arrival.b = 0;
        return arrivals;
    }());
    search.require_same_together_and_alone();
}

TEST_CASE("deferred jobs keep the toplists of their own bands") {
    SkySearch search(3, 37);
    search.jobs.resize(20);
    REQUIRE(search.jobs[0].bands.size() > 10);
    search.require_same_together_and_alone();
}

TEST_CASE("a result with a malformed, repeated or foreign candidate is refused") {
    const SkySearch search(3);
    const JobResult sound = search.engine->search(search.jobs[5]);
    DeviceCheck::check_form(search.plan(), {9, 5}, sound);
    const std::vector<std::function<void(Candidate&)>> damages{
        [&](Candidate& one) { one.index = sound.lists[1].front().index; },
        [&](Candidate& one) { one.index = search.jobs[6].first_indices[0]; },
        [](Candidate& one) { one.index = ~std::uint64_t{0}; },
        [](Candidate& one) { one.sum[1] = std::numeric_limits<float>::quiet_NaN(); },
        [](Candidate& one) { one.sum[0] = one.loudest[0] = infinity; },
        [](Candidate& one) { one.sum[2] = one.loudest[2] / 2; },
        [](Candidate& one) { one.sum[6] = 1; },
        [](Candidate& one) { one.loudest_segment[0] = 3; },
        [](Candidate& one) { one.count = 4; }};
    for (const auto& damage : damages) {
        JobResult result = sound;
        damage(result.lists[1].back());
        CHECK_THROWS_AS(DeviceCheck::check_form(search.plan(), {9, 5}, result), DeviceFailure);
    }
}

}  // namespace
}  // namespace cwsearch::testing
