// Many searches with one Resources. CWSEARCH_MANY_SEARCHES raises their number.
#include "engine/scene.hpp"

#include <unistd.h>

#include <fstream>
#include <future>
#include <latch>
#include <map>
#include <set>

namespace cwsearch::testing {
namespace {

/// The resident bytes of this process and of its children, by their ids.
std::map<pid_t, std::int64_t> family_memory() {
    std::map<pid_t, std::int64_t> bytes;
    for (const auto& process : std::filesystem::directory_iterator("/proc")) {
        std::ifstream status(process.path() / "stat");
        std::string name, state;
        pid_t id = 0, parent = 0;
        std::getline(status >> id, name, ')') >> state >> parent;
        if (process.path().filename() != std::to_string(id) || (id != ::getpid() && parent != ::getpid())) continue;
        std::int64_t size = 0, pages = 0;
        std::ifstream(process.path() / "statm") >> size >> pages;
        bytes[id] = pages * ::sysconf(_SC_PAGESIZE);
    }
    return bytes;
}

TEST_CASE("many small searches share one driver and flat memory, and find what each finds alone", "[many]") {
    const char* wanted = std::getenv("CWSEARCH_MANY_SEARCHES");
    const int searches = wanted != nullptr ? std::stoi(wanted) : 60;
    Scene scene(300, 4, 6e4);
    scene.write();
    const RunSettings run{.backend = backend_under_test(), .fallback = false, .threads = 1};
    // They differ in their data, their injections, their ranking and, at every third, their Shape.
    const auto found_by = [&](int number, Resources* resources) {
        SearchSettings settings = scene.refined_settings();
        settings.grid.spins[0].first += 1e-3 * (number % 97);
        settings.statistics.candidates = 5 + number % 2;
        if (number % 5 == 0) settings.injections = {scene.source(1e-26 * (number % 100))};
        if (number % 3 == 0) settings.method.least_recalc_terms = 8;
        Host host;
        std::string bytes;
        Search(settings, run, host, resources).run([&](const Snapshot& ended) {
            Snapshot snapshot = ended;
            // A GPU finds its candidates in any order.
            for (auto& [band, lists] : snapshot.bands)
                for (std::vector<Candidate>& list : lists) std::ranges::sort(list, {}, &Candidate::index);
            bytes = encode(snapshot);
        });
        return bytes;
    };

    // Other tests may have kept drivers of their own.
    const std::map<pid_t, std::int64_t> earlier = family_memory();
    Resources resources;
    std::set<pid_t> processes;
    std::map<pid_t, std::int64_t> settled;
    std::vector<std::string> results;
    for (int number = 0; number < searches; ++number) {
        const std::string found = found_by(number, &resources);
        if (number >= searches - 3) results.push_back(found);
        if (number % 10 != 0) continue;
        const std::map<pid_t, std::int64_t> memory = family_memory();
        for (const auto& [id, bytes] : memory)
            if (!earlier.contains(id)) processes.insert(id);
        if (number == 30) settled = memory;
    }
    CHECK(processes.size() == (run.backend == Backend::cpu ? 0 : 1));
#ifndef __SANITIZE_ADDRESS__  // It holds freed memory back.
    for (const auto& [id, bytes] : family_memory()) CHECK(bytes - settled[id] < 24 << 20);
#endif
    for (int number = searches - 3; const std::string& found : results) CHECK(found == found_by(number++, nullptr));
}

TEST_CASE("threads that ask for a band at once share one copy") {
    Scene scene(300, 4, 6e4);
    scene.write();
    Host host;
    const Search search(scene.refined_settings(), {}, host);
    Resources resources;
    constexpr int threads = 6;
    std::latch ready(threads);
    std::vector<std::future<std::shared_ptr<const SftData>>> loads(threads);
    for (auto& load : loads)
        load = std::async(std::launch::async, [&] {
            ready.arrive_and_wait();
            return resources.load(search.problem().loader(), search.plan().slices()[0], 1, [] {});
        });
    std::set<std::shared_ptr<const SftData>> copies;
    for (auto& load : loads) copies.insert(load.get());
    CHECK(copies.size() == 1);
}

}  // namespace
}  // namespace cwsearch::testing
