// The verbs devices and selftest.
#include "cli/device_verbs.hpp"

#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "formats/options/search_options.hpp"
#include "run/self_test.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cwsearch {

Discovery discover(Backend backend, double timeout, const CancelCheck& check_cancel) {
    try {
        return {RemoteEngine(backend, timeout, check_cancel, [](const std::string&) {}).devices()};
    } catch (const DeviceFailure& failure) {
        return {{}, printable(failure.what()), failure.kind() != DeviceFailure::Kind::absent};
    }
}

OptionGroup device_options_for_all(std::string_view action) {
    OptionGroup group = device_options();
    for (OptionSpec& option : group.options) {
        if (option.name == "backend")
            option.help = fmt::format("The back end to {}: cuda, opencl, cpu, or auto for all", action);
        if (option.name == "device")
            option.help = fmt::format("The devices to {}, as 'cwsearch devices' numbers them. By default all", action);
        if (option.name == "no-fallback") option.help = "Has no effect: no other back end ever takes over here";
    }
    return group;
}

namespace {

/// Those of the search's device options that have these names.
OptionGroup device_options_named(std::initializer_list<std::string_view> names) {
    OptionGroup group = device_options();
    std::erase_if(group.options, [&](const OptionSpec& option) { return std::ranges::count(names, option.name) == 0; });
    return group;
}

ExitCode run_devices(const Options& options, Host&) {
    const double timeout = read_device_timeout(options);
    for (const Backend backend : gpu_backends) {
        const Discovery found = discover(backend, timeout, [] {});
        if (found.devices.empty()) print_output(fmt::format("{}: unavailable: {}\n", name_of(backend), found.obstacle));
        for (int number = 0; const DeviceInfo& device : found.devices)
            print_output(fmt::format("{}: {} MiB, {}, driver {}{}{}\n", device_label(backend, number++, device),
                                     device.memory_bytes >> 20, printable(device.vendor), printable(device.driver),
                                     device.bus_address.empty() ? "" : ", bus " + device.bus_address,
                                     !device.obstacle.empty() ? ", unusable: " + printable(device.obstacle)
                                     : device.is_gpu          ? ""
                                                              : ", not a GPU (used only with --backend=opencl)"));
    }
    const unsigned cores = available_cores();
    print_output(fmt::format("cpu: {} core{}, {} MiB\n", cores, cores == 1 ? "" : "s", physical_memory_bytes() >> 20));
    return ExitCode::success;
}

ExitCode run_selftest(const Options& options, Host& host) {
    const RunSettings asked = read_device_options(options);
    if (asked.backend == Backend::cpu && !asked.devices.empty())
        options.reject("device", "The CPU has no device numbers. Drop it, or name another back end.");
    const SelfTest test(asked.threads, host);
    int failures = 0;
    const auto report = [&](const std::string& label, const SelfTest::Verdict& verdict) {
        print_output(fmt::format("{}: {}: {}\n", label, verdict.passed ? "passed" : "FAILED", verdict.details));
        failures += verdict.passed ? 0 : 1;
    };
    report("cpu", test.on_cpu());

    std::vector<int> unseen = asked.devices;
    for (const Backend backend : gpu_backends) {
        if (asked.backend != Backend::automatic && asked.backend != backend) continue;
        const Discovery found = discover(backend, asked.device_timeout, [&] {
            if (host.request() == Request::stop) fail(ExitCode::interrupted, "stopped.");
        });
        if (found.broken)
            report(std::string(name_of(backend)), {false, found.obstacle});
        else if (found.devices.empty() && asked.backend == backend)
            fail(ExitCode::device, "{} is unavailable: {}.", name_of(backend), found.obstacle);
        else if (found.devices.empty())
            print_output(fmt::format("{}: unavailable: {}\n", name_of(backend), found.obstacle));
        for (int number = 0; number < std::ssize(found.devices); ++number) {
            if (!asked.devices.empty() && std::ranges::count(asked.devices, number) == 0) continue;
            std::erase(unseen, number);
            RunSettings run = asked;
            run.backend = backend;
            run.devices = {number};
            run.all_devices = false;
            report(device_label(backend, number, found.devices[number]), test.on_device(run));
        }
    }
    if (failures > 0) return ExitCode::rejected;
    if (!unseen.empty()) fail(ExitCode::device, "there is no device {}; 'cwsearch devices' lists them.", unseen[0]);
    return ExitCode::success;
}

}  // namespace

Verb devices_verb() {
    return {{.verb = "devices",
             .summary = "Lists the devices that can search, and says why a back end is unavailable.",
             .example = "cwsearch devices",
             .groups = {device_options_named({"device-timeout"})}},
            run_devices};
}

Verb selftest_verb() {
    return {{.verb = "selftest",
             .summary = "Checks each device with a small simulated search. It needs no input, and exits with 1 if a "
                        "device fails.",
             .example = "cwsearch selftest --backend=opencl --device=0",
             .groups = {device_options_for_all("test")}},
            run_selftest};
}

}  // namespace cwsearch
