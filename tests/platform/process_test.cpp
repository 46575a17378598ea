// The same tests run on Linux and, under Wine, on Windows.
#include "platform/commands.hpp"
#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"
#include "support/testing.hpp"

#include <algorithm>
#include <atomic>
#include <random>

namespace cwsearch::testing {

namespace {

std::filesystem::path child_program() {
    return executable_path().parent_path() / (std::string("test_child") + program_suffix);
}

void give_order(ChildProcess& child, char order) { child.channel().send(std::as_bytes(std::span(&order, 1))); }

struct GaveUp : std::exception {};

bool can_lock(const std::filesystem::path& path) {
    try {
        const FileLock lock(path);
        return true;
    } catch (const Error&) {
        return false;
    }
}

}  // namespace

TEST_CASE("a channel carries more than its buffers hold, and shares memory") {
    ChildProcess child(child_program());
    std::vector<std::byte> sent(3'000'000), returned(sent.size());
    std::ranges::generate(sent, [random = std::minstd_rand(1)]() mutable { return std::byte(random()); });
    std::ranges::copy(sent, child.channel().outbox().begin());
    give_order(child, 'e');
    child.channel().send(sent, [](double) {});
    child.channel().receive(returned, [](double) {});
    CHECK((returned == sent));
    CHECK(std::ranges::equal(child.channel().inbox().first(sent.size()), sent));
}

TEST_CASE("a child's crash breaks the channel, and is told with its last line") {
    ChildProcess child(child_program());
    give_order(child, 'c');
    std::array<std::byte, 1> answer{};
    CHECK_THROWS_AS(child.channel().receive(answer), ChannelBroken);
    const Subprocess::Ending ending = child.end();
    CHECK_THAT(ending.how, Mentions("crashed with"));
    CHECK(ending.last_line == "last words");
    CHECK(!ending.lacks_library);
}

TEST_CASE("a wait for a silent child can be ended") {
    ChildProcess child(child_program());
    std::array<std::byte, 1> answer{};
    const auto give_up = [](double seconds) {
        if (seconds > 0.15) throw GaveUp();
    };
    CHECK_THROWS_AS(child.channel().receive(answer, give_up), GaveUp);
    CHECK_THROWS_AS(ChildProcess(child_program() += "-absent"), ChannelBroken);
}

TEST_CASE("arguments reach a command unchanged") {
    const ScratchFolder folder;
    const std::vector<CommandResult> results =
        run_together(child_program(), {{"print", "", "a b", R"(say "\"x)", R"(C:\a b\)", "*", "Żółć 波 🌊"}, {}},
                     folder.path(), [] {});
    CHECK(results[0].succeeded);
    CHECK(results[0].last_line == R"(<print><><a b><say "\"x><C:\a b\><*><Żółć 波 🌊>)");
    CHECK(!results[1].succeeded);
}

TEST_CASE("a process that is killed leaves no child, no lock and no half of a file") {
    const ScratchFolder folder;
    folder.write("kept", "whole");
    const auto kill_when_ready = [&] {
        if (!exists(folder / "ready")) return;
        CHECK(!can_lock(folder / "held"));
        throw GaveUp();
    };
    REQUIRE_THROWS_AS(run_together(child_program(), {{"linger"}}, folder.path(), kill_when_ready), GaveUp);
    // Its child holds the lock for as long as it lives.
    for (const Stopwatch clock; !can_lock(folder / "held"); sleep_briefly(0.01)) REQUIRE(clock.seconds() < 60);
    CHECK(folder.read("kept") == "whole");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("a thread's variables are whole when their destructors run") {
    static std::atomic<int> whole = 0;
    struct Checked {
        std::array<std::int64_t, 8> values{7, 7, 7, 7, 7, 7, 7, 7};
        ~Checked() { whole += std::ranges::count(values, 7) == 8 ? 1 : 0; }
    };
    for (int thread = 0; thread < 3; ++thread)
        start_thread([] { [[maybe_unused]] thread_local Checked checked; }).join();
    CHECK(whole == 3);
}

TEST_CASE("the environment holds any text") {
    set_environment_variable("CWSEARCH_TEST_TEXT", "Żółć 波 🌊");
    CHECK(environment_variable("CWSEARCH_TEST_TEXT") == "Żółć 波 🌊");
    CHECK(!environment_variable("CWSEARCH_TEST_UNSET"));
}

}  // namespace cwsearch::testing
