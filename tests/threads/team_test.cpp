#include "support/parallel.hpp"
#include "support/testing.hpp"

#include <atomic>
#include <random>

namespace cwsearch::testing {
namespace {

TEST_CASE("a team runs each task once, after its prerequisites") {
    Team team(GENERATE(1, 2, 7));
    std::mt19937 random(5);
    for (int run = 0; run < 50; ++run) {
        std::vector<std::size_t> needs(random() % 200);
        for (std::size_t index = 0; index < needs.size(); ++index)
            needs[index] = index - std::min<std::size_t>(index, random() % 9);
        std::vector<std::atomic<int>> ended(needs.size());
        std::atomic<int> early = 0;
        const auto task = [&](std::size_t index, unsigned) {
            for (std::size_t other = 0; other < needs[index]; ++other) early += ended[other] == 0 ? 1 : 0;
            std::this_thread::yield();
            ++ended[index];
        };
        team.run(needs.size(), task, [&](std::size_t index) { return needs[index]; });
        CHECK(early == 0);
        CHECK(std::ranges::all_of(ended, [](int times) { return times == 1; }));
    }
}

TEST_CASE("a failure frees the threads that wait for it, and the first task's is reported") {
    Team team(4);
    std::atomic<int> dependants = 0;
    const auto task = [&](std::size_t index, unsigned) {
        if (index == 2) std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (index == 2 || index == 3) throw std::runtime_error(std::to_string(index));
        if (index > 3) ++dependants;
    };
    CHECK_THROWS_WITH(team.run(20, task, [](std::size_t index) { return index > 3 ? 4 : 0; }), "2");
    CHECK(dependants == 0);
    team.run(5, [&](std::size_t, unsigned) { ++dependants; });
    CHECK(dependants == 5);
}

TEST_CASE("a team ends, whatever its helpers are doing") {
    std::atomic<int> tasks = 0;
    for (int team = 0; team < 500; ++team) parallel_for(3, 3, [&](std::size_t) { ++tasks; });
    CHECK(tasks == 1500);
}

}  // namespace
}  // namespace cwsearch::testing
