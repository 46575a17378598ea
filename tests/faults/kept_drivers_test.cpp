// Evaluations with one Resources, through the faulty driver.
#include "faults/rig.hpp"
#include "run/evaluator.hpp"

#include <csignal>
#include <fstream>
#include <future>
#include <set>

namespace cwsearch::testing {
namespace {

/// The drivers that start while it lives get these settings.
class DriverEnvironment {
public:
    explicit DriverEnvironment(Words settings) : settings_(std::move(settings)) {
        for (const std::string& setting : settings_)
            ::setenv(name_in(setting).c_str(), setting.c_str() + setting.find('=') + 1, 1);
    }
    DriverEnvironment(const DriverEnvironment&) = delete;
    DriverEnvironment& operator=(const DriverEnvironment&) = delete;
    ~DriverEnvironment() {
        for (const std::string& setting : settings_) ::unsetenv(name_in(setting).c_str());
    }

private:
    static std::string name_in(const std::string& setting) { return setting.substr(0, setting.find('=')); }

    Words settings_;
};

struct Session final : Host {
    void log(std::string_view line) override { lines.append(line); }
    Request request() override { return stop_when && stop_when() ? Request::stop : Request::proceed; }

    /// The greatest difference from the CPU's 2F. Each `days` is another Shape.
    float error_on_device(int days, const Words& fault = {}, bool fallback = false) {
        const DriverEnvironment environment(faulty_environment(folder / "trace") + fault +
                                            Words{"CWSEARCH_BACKEND_DIR=" CWSEARCH_BINARY_DIR});
        Evaluator evaluator(
            {.sfts = resources.catalog(noise_folder() / "*.sft", {}), .segments = {.seconds = 86400.0 * days}},
            resources);
        std::vector<Template> templates;
        templates.reserve(20);
        for (int index = 0; index < 20; ++index) templates.push_back({{0.3 * index, 0.5}, {100 + 0.005 * index}});
        const GpsTime time = GpsTime::from_seconds(1'370'000'000);
        const std::vector<float> found =
            evaluator.two_f(templates, time, {.backend = Backend::opencl, .fallback = fallback, .threads = 1}, *this);
        const std::vector<float> expected =
            evaluator.two_f(templates, time, {.backend = Backend::cpu, .threads = 1}, *this);
        float worst = 0;
        for (std::size_t place = 0; place < expected.size(); ++place)
            if (!(std::abs(found[place] - expected[place]) <= worst)) worst = std::abs(found[place] - expected[place]);
        return worst;
    }

    /// The processes that have used the device.
    std::set<pid_t> drivers() const {
        std::set<pid_t> ids;
        std::ifstream trace(folder / "trace");
        for (std::string line; std::getline(trace, line);) ids.insert(std::stoi(line));
        return ids;
    }

    ScratchFolder folder;
    Resources resources;
    std::string lines;
    std::function<bool()> stop_when;
};

constexpr float rounding = 2e-3F;

TEST_CASE("one driver serves one shape after another, and outlives the thread that started it", "[kept]") {
    Session session;
    noise_folder();
    CHECK(std::async(std::launch::async, [&] { return session.error_on_device(8); }).get() < rounding);
    for (const int days : {1, 1, 2, 8, 4}) CHECK(session.error_on_device(days) < rounding);
    REQUIRE(session.drivers().size() == 1);

    ::kill(*session.drivers().begin(), SIGKILL);
    CHECK(session.error_on_device(4) < rounding);
    CHECK(session.drivers().size() == 2);
    CHECK(session.lines.empty());
}

TEST_CASE("an evaluation falls back from a faulty device, whose driver is not used again", "[kept]") {
    const std::string fault = GENERATE("high", "low", "nan", "zeros", "lost", "segfault");
    Session session;
    CHECK(session.error_on_device(2, fault_at(fault, "cw_direct", 2), true) < rounding);
    CHECK_THAT(session.lines, Mentions("Giving up this device"));
    CHECK_THAT(error_message(ExitCode::device, [&] { session.error_on_device(2, fault_at(fault, "cw_direct")); }),
               Mentions("failed"));
    CHECK(session.error_on_device(2) < rounding);
    CHECK(session.drivers().size() == 3);
}

TEST_CASE("a driver that was stopped in mid-work is not used again", "[kept]") {
    Session session;
    session.stop_when = [&] {
        return exists(session.folder / "trace") && session.folder.read("trace").find("struck") != std::string::npos;
    };
    error_message(ExitCode::interrupted, [&] { session.error_on_device(2, fault_at("hang", "cw_direct")); });
    session.stop_when = nullptr;
    CHECK(session.error_on_device(2) < rounding);
    CHECK(session.drivers().size() == 2);
}

}  // namespace
}  // namespace cwsearch::testing
