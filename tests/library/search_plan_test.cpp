#include "cluster/small_search.hpp"
#include "cwsearch/search.hpp"
#include "reference/f_statistic.hpp"

#include <malloc.h>

#include <cmath>

#include <thread>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

std::ptrdiff_t entries_in(const std::filesystem::path& folder) {
    return std::distance(std::filesystem::directory_iterator(folder), {});
}

std::size_t heap_bytes() {
    const auto heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "The library gives the program's toplists, and writes only the files that are named") {
    const Sfts sfts("*.sft");
    CHECK(sfts.count() == 48);
    CHECK(sfts.detectors() == Words{"H1", "L1"});
    CHECK(sfts.end() - sfts.start() == 43200);
    const std::vector<Result> toplists = SearchPlan(sfts, search).run();
    const std::vector<Result> coherent_rows = SearchPlan(sfts, coherent + Words{"--NumCandidatesToKeep=7"}).run();
    CHECK(entries_in(".") == 2);

    run(search + Words{"-o", "out"});
    REQUIRE(toplists.size() == 3);
    CHECK(toplists[0].values == read_result("out").values);
    CHECK(toplists[2].values == read_result("out-BtSGLtL").values);
    CHECK(toplists[2].field("data fingerprint") == read_result("out").field("data fingerprint"));
    SearchPlan(sfts, coherent + Words{"--NumCandidatesToKeep=7", "--outputFstat=named"}).run();
    REQUIRE(coherent_rows.at(0).rows() == 7);
    CHECK(coherent_rows[0].values == read_result("named").values);
    CHECK_THAT(error_message(ExitCode::usage, [&] { SearchPlan(sfts, search + Words{"--minStartTime1=1368979218"}); }),
               Mentions("constructor of Sfts"));
}

TEST_CASE_METHOD(SmallSearch, "A host sees progress and can cancel a search, which then resumes") {
    struct Impatient : LoggingHost {
        void progress(double now, double) override { fraction = now; }
        Request request() override { return fraction > 0 ? Request::stop : Request::proceed; }
        double fraction = 0;
    } host;
    const SearchPlan plan(Sfts("*.sft"), search + Words{"--f1dotBand=1e-5", "--fnameChkPoint=state"});
    error_message(ExitCode::interrupted, [&] { plan.run(host); });
    CHECK(host.fraction > 0);
    CHECK(host.fraction < 1);
    host.fraction = 0;
    error_message(ExitCode::interrupted, [&] { plan.run(host); });
    CHECK_THAT(host.text, Mentions("Resuming from 'state'"));
}

TEST_CASE("The library's 2F is the reference's, in the order of the templates") {
    const std::string files = stored("timing/*.sft").string();
    const Sfts sfts(files);
    const reference::FStatistic truth(SftCatalog(files), {179910, 180090},
                                      {.sqrt_sx = {{Detector::H1, 1e-23}, {Detector::L1, 2e-23}}});
    std::vector<Template> templates;
    for (const double frequency : {100.0007, 100.0, 99.9991, 100.0})
        for (const Orbit& orbit : {Orbit{}, Orbit{0.02, 90000, GpsTime::from_seconds(1238100000), 1, 0.3}})
            templates.push_back({{2.2, -0.8}, {frequency, -1e-9, 1e-16, 1e-21}, orbit});
    const std::vector<TwoF> found = two_f(sfts, templates, sfts.start(), {"--assumeSqrtSX=1e-23,2e-23"});
    REQUIRE(found.size() == templates.size());
    for (std::size_t index = 0; index < found.size(); ++index) {
        // The kernels differ in their last bins, which moves the root of 2F by a few hundredths.
        const reference::TwoF expected = truth.two_f(templates[index], sfts.start(), 32);
        CHECK_THAT(std::sqrt(found[index].network), WithinAbs(std::sqrt(expected.all), 0.05));
        CHECK_THAT(std::sqrt(found[index].detectors.at(1)),
                   WithinAbs(std::sqrt(expected.single.at(Detector::L1)), 0.05));
    }
    CHECK(two_f(sfts, {}, {}).empty());
    templates[3].spins[1] = NAN;
    CHECK_THAT(error_message(ExitCode::usage, [&] { two_f(sfts, templates, sfts.start()); }), Mentions("template 3"));
}

TEST_CASE_METHOD(SmallSearch, "A hundred searches in one process leave no memory, files or threads behind") {
    const auto search_times = [&](int times) {
        for (int time = 0; time < times; ++time)
            SearchPlan(Sfts("*.sft"),
                       search + Words{"--FreqBand=0.02", "--threads=2", fmt::format("--Freq={}", 100 + 0.02 * time)})
                .run();
    };
    // ThreadSanitizer starts a thread of its own along with the first other one.
    std::thread([] {}).join();
    const auto threads = entries_in("/proc/self/task");
    search_times(5);
    const std::size_t bytes = heap_bytes();
    const auto descriptors = entries_in("/proc/self/fd");
    search_times(100);
    // Under 200 bytes a search.
    CHECK(heap_bytes() < bytes + 20'000);
    CHECK(entries_in("/proc/self/fd") == descriptors);
    CHECK(entries_in("/proc/self/task") <= threads);
}
