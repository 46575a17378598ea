// The kernels under Oclgrind, which reports bad accesses, data races, divergent barriers and misuse of the API.
#include "faults/rig.hpp"

#include "analysis/follow_up/chords.hpp"
#include "analysis/transients/device_map.hpp"
#include "backend/cpu/cpu_engine.hpp"
#include "formats/options/search_reader.hpp"
#include "plan/job_builder.hpp"

namespace cwsearch::testing {

namespace {

/// An engine whose process gets this environment.
std::unique_ptr<RemoteEngine> engine_with(const Words& environment) {
    const auto name_in = [](const std::string& setting) { return setting.substr(0, setting.find('=')); };
    for (const std::string& setting : environment)
        ::setenv(name_in(setting).c_str(), setting.c_str() + setting.find('=') + 1, 1);
    auto engine = std::make_unique<RemoteEngine>(
        Backend::opencl, 500, [] {}, [](const std::string& line) { FAIL(line); });
    for (const std::string& setting : environment) ::unsetenv(name_in(setting).c_str());
    return engine;
}

std::vector<std::uint64_t> indices_in(const JobResult& result) {
    std::vector<std::uint64_t> indices;
    for (const Candidate& candidate : result.lists[0]) indices.push_back(candidate.index);
    std::ranges::sort(indices);
    return indices;
}

/// The first job of a search by ranges, which has kernels of its own, gives the CPU's candidates.
void check_metric_bank(RemoteEngine& engine, bool by_detector) {
    const Words arguments{"--DataFiles1=" + (noise_folder() / "*.sft").string(),
                          "--tStack=7200",
                          "--nStacksMax=4",
                          "--skyRegion=(1,0.5)",
                          "--Freq=100",
                          "--FreqBand=0.005",
                          "--f1dot=-2e-8",
                          "--f1dotBand=2e-8",
                          "--mean-mismatch=0.3",
                          by_detector ? "--computeBSGL=true" : "--computeBSGL=false",
                          "--nCand1=5"};
    Host host;
    const Problem problem(read_search_command(Options(search_usage(), arguments), host).settings,
                          {.interruption_point = [] {}});
    const Plan& plan = problem.plan();
    const std::shared_ptr<const SftData> data = problem.loader().load(plan.slices()[0], 1, [] {});
    const Job job = JobBuilder(plan, data).resampling_job(plan.slices()[0], 0);
    const std::unique_ptr<Engine> cpu = make_cpu_engine(plan.shape(), [] {});
    cpu->load(data);
    const JobResult expected = cpu->search(job);
    REQUIRE(expected.lists[0].size() == 5);
    engine.open(0, {}, plan.shape(), {});
    engine.load(data);
    CHECK(indices_in(engine.search(job)) == indices_in(expected));
}

/// Both kinds check their own results against the CPU.
void check_parcels(RemoteEngine& engine) {
    engine.open(0, {}, {}, {});
    std::vector<GpsTime> starts;
    std::vector<Atom> atoms;
    for (int sft = 0; sft < 30; ++sft) {
        const float a = std::sin(float(sft)), b = std::cos(float(sft));
        starts.push_back(GpsTime::from_seconds(1300000000 + 1800 * sft));
        atoms.push_back({{a, a * b}, {b, b * b}, {a * a, b * b, a * b}});
    }
    const TransientGrid grid({Transient::Shape::exponential, std::nullopt, Range{-1800, 36000}, Range{3600, 7000, 100}},
                             starts, 1800);
    std::vector<float> map(grid.windows());
    ParcelQueue for_windows(engine, Kernel::windows, [] {});
    device_summaries(grid, {&atoms, 1}, false, map, for_windows);

    // A GPU gets only large work. Atoms that no segment has make it look so, and cost the simulation nothing.
    following::MergedAtoms merged{
        CW_MOST_TERMS, {{{0.1F, 0, 0.1F, 0}, 4}}, std::vector(std::size_t{40000}, 0.1F), true};
    following::Vector semi_axes;
    semi_axes.fill(0.1);
    semi_axes[10] = 30;
    ParcelQueue for_chords(engine, Kernel::chords, [] {});
    following::Chords(11, semi_axes, std::array<following::Vector, 1>{}, 1, 1000).tops(merged, &for_chords, [] {});
}

}  // namespace

TEST_CASE("the kernels are clean under Oclgrind", "[.oclgrind]") {
    const Words arguments{"--DataFiles1=" + (noise_folder() / "*.sft").string(),
                          "--tStack=7200",
                          "--nStacksMax=2",
                          "--skyRegion=(1,0.5)",
                          "--gridType1=0",
                          "--Freq=100",
                          "--FreqBand=0.015",
                          "--dFreq=1e-4",
                          "--f1dot=-5e-7",
                          "--f1dotBand=5e-7",
                          "--df1dot=5e-7",
                          "--gammaRefine=65",
                          "--nCand1=20",
                          "--computeBSGL",
                          "--recalcToplistStats"};
    Host host;
    const Problem problem(read_search_command(Options(search_usage(), arguments), host).settings,
                          {.interruption_point = [] {}});
    const Plan& plan = problem.plan();
    const std::shared_ptr<const SftData> data = problem.loader().load(plan.slices()[0], 1, [] {});
    JobBuilder builder(plan, data);
    Job job = builder.resampling_job(plan.slices()[0], 0);

    // Thresholds just under the last of the CPU's candidates keep the simulation short.
    const std::unique_ptr<Engine> cpu = make_cpu_engine(plan.shape(), [] {});
    cpu->load(data);
    const JobResult expected = cpu->search(job);
    REQUIRE(expected.lists[0].size() == 20);
    const Candidate last = std::ranges::min(expected.lists[0], {}, [](const Candidate& one) { return one.sum[0]; });
    job.thresholds[0][0] = plan.ranking().rank(CW_BY_TWO_F, last);
    job.thresholds[0][0].statistic -= 0.01F;

    const ScratchFolder folder;
    const Words environment =
        faulty_environment(folder / "trace") + Words{"FAULTY_LIBRARY=/usr/lib/oclgrind/liboclgrind-rt-icd.so",
                                                     "FAULTY_IDLE=" + (folder / "idle").string(),
                                                     std::string("CWSEARCH_BACKEND_DIR=") + CWSEARCH_BINARY_DIR,
                                                     "XDG_CACHE_HOME=" + folder.path().string(),
                                                     "OCLGRIND_DATA_RACES=1",
                                                     "OCLGRIND_CHECK_API=1",
                                                     "OCLGRIND_NUM_THREADS=1"};
    const std::unique_ptr<RemoteEngine> engine =
        engine_with(environment + Words{"FAULTY_SMALL=1", "OCLGRIND_LOG=" + (folder / "log").string()});
    REQUIRE(engine->devices().size() == 1);
    engine->open(0, {}, plan.shape(), {});
    engine->load(data);
    CHECK(indices_in(engine->search(job)) == indices_in(expected));

    // An engine pools only after much work that finds little. With its kernels idle, that work is quick.
    const auto last_pooling = [&] {
        const Words calls = calls_in(folder / "trace");
        return *std::find_if(calls.rbegin(), calls.rend(),
                             [](const std::string& call) { return call.starts_with("cw_pool"); });
    };
    folder.write("idle", "");
    for (int jobs = 0; jobs < 1000 && (jobs % 10 != 0 || last_pooling() != "cw_pool_points_bins"); ++jobs)
        engine->search(job);
    std::filesystem::remove(folder / "idle");
    CHECK(indices_in(engine->search(job)) == indices_in(expected));
    CHECK(last_pooling() == "cw_pool_points_bins");

    const std::array templates{plan.bank().at(0), plan.bank().at(last.index)};
    const DirectJob direct = builder.direct_job(templates, plan.recalc_half_width());
    const std::vector<float> two_f = engine->evaluate(direct);
    CHECK(std::ranges::equal(two_f, cpu->evaluate(direct), [](float a, float b) { return std::abs(a - b) < 1e-3F; }));

    // A small device's groups leave these blocks to a library, and a usual one's transform them.
    const std::unique_ptr<RemoteEngine> usual =
        engine_with(environment + Words{"OCLGRIND_LOG=" + (folder / "usual").string()});
    REQUIRE(usual->devices().size() == 1);
    for (const bool by_detector : {false, true}) check_metric_bank(*usual, by_detector);
    check_parcels(*engine);

    const Words calls = calls_in(folder / "trace");
#define CW_REQUIRE_LAUNCH(name)                                                                                        \
    CHECK((Kernel::name == Kernel::transform_only || std::ranges::count(calls, "cw_" #name) > 0));
    CW_FOR_EACH_KERNEL(CW_REQUIRE_LAUNCH)
#undef CW_REQUIRE_LAUNCH
    const std::string log = folder.read("log") + folder.read("usual");
    INFO(log);
    CHECK(log.empty());
}

}  // namespace cwsearch::testing
