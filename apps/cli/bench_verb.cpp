#include "bench/host_meters.hpp"
#include "bench/runner.hpp"
#include "bench/tables.hpp"
#include "cli/device_verbs.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

ExitCode compare_benchmarks(const Options& options, Host& host) {
    for (const auto& [name, value] : options.given_values())
        if (name != "compare" && name != "output") options.reject(name, "It does not go with --compare.");
    if (options.operands().empty())
        fail(ExitCode::usage, "name the files, as in: cwsearch bench --compare a.json b.json");
    const std::filesystem::path page = options.path("output");
    std::vector<bench::StoredTiming> timings;
    for (const std::string& name : options.operands())
        std::ranges::move(bench::read_record(host.resolve(name)), std::back_inserter(timings));
    const bench::Comparison comparison = bench::compare_timings(timings);
    write_file(page, comparison.html);
    print_output(comparison.text);
    host.log(fmt::format("Wrote '{}'.", printable(options.text("output"))));
    return ExitCode::success;
}

std::vector<bench::Workload> chosen_workloads(const Options& options, bench::Size size) {
    const std::vector<bench::Workload> all = bench::workloads(size);
    std::vector<bench::Workload> chosen;
    for (const std::string& name : options.list("workloads")) {
        const auto found = std::ranges::find(all, lower_case(name), &bench::Workload::name);
        if (found == all.end() || std::ranges::count(chosen, found->name, &bench::Workload::name) > 0)
            options.reject(
                "workloads",
                "Give vela, allsky, coherent, directed, patch or follow-up, each once, with commas between.");
        const std::filesystem::path kept = options.path("keep") / found->name;
        if (std::error_code ignored; options.given("keep") && exists(kept, ignored))
            options.reject("keep", fmt::format("'{}' exists. Remove it, or name another folder.", kept.string()));
        chosen.push_back(*found);
    }
    return chosen;
}

std::vector<unsigned> task_counts(const Options& options) {
    constexpr std::int64_t most_tasks = 64;
    std::vector<unsigned> counts;
    for (const std::string& item : options.list("tasks")) {
        const std::int64_t count = parse_integer(item).value_or(0);
        if (count < 1 || count > most_tasks)
            options.reject("tasks", fmt::format("Give numbers from 1 to {} with commas between.", most_tasks));
        counts.push_back(static_cast<unsigned>(count));
    }
    return counts;
}

/// The CPU comes first, so that its result is the one that the others must agree with.
std::vector<bench::Target> chosen_targets(const RunSettings& asked, const CancelCheck& check_cancel, Host& host,
                                          const std::function<void(const std::string&)>& note_failure) {
    std::vector<bench::Target> targets;
    const bool any_backend = asked.backend == Backend::automatic;
    if (asked.backend == Backend::cpu || (any_backend && asked.devices.empty() && !asked.all_devices))
        targets.push_back({Backend::cpu, 0, bench::describe_cpu(), asked.threads});
    std::vector<int> unseen = asked.devices;
    for (const Backend backend : gpu_backends) {
        if (!any_backend && asked.backend != backend) continue;
        const Discovery found = discover(backend, asked.device_timeout, check_cancel);
        const std::string obstacle = fmt::format("{} is unavailable: {}.", name_of(backend), found.obstacle);
        if (found.devices.empty() && !any_backend) throw Error(ExitCode::device, obstacle);
        if (found.broken)
            note_failure(obstacle);
        else if (found.devices.empty())
            host.log(obstacle);
        for (int number = 0; number < std::ssize(found.devices); ++number) {
            const DeviceInfo& device = found.devices[number];
            if (any_backend && !device.is_gpu) continue;
            if (!asked.devices.empty() && std::ranges::count(asked.devices, number) == 0) continue;
            std::erase(unseen, number);
            targets.push_back({backend, number, device, asked.threads});
        }
    }
    if (!unseen.empty()) fail(ExitCode::device, "there is no GPU {}; 'cwsearch devices' lists them.", unseen[0]);
    if (targets.empty()) fail(ExitCode::device, "no GPU was found. Drop --device to time the CPU.");
    return targets;
}

ExitCode run_bench(const Options& options, Host& host) {
    if (options.flag("compare")) return compare_benchmarks(options, host);
    if (!options.operands().empty())
        fail(ExitCode::usage, "'{}' is not an option. To compare files, add --compare.", options.operands()[0]);
    if (options.given("output")) options.reject("output", "It goes with --compare. A run's figures go to --json.");
    const RunSettings asked = read_device_options(options);
    if (asked.backend == Backend::cpu && !asked.devices.empty())
        options.reject("device", "The CPU has no device numbers. Drop it, or name another back end.");
    const std::size_t size = options.choice("size", bench::size_names);
    const std::vector<bench::Workload> workloads = chosen_workloads(options, bench::Size(size));
    const std::vector<unsigned> tasks = task_counts(options);
    bench::RunnerSettings settings{.repeats = static_cast<int>(options.integer("repeats", 0, 1000)),
                                   .device_options = asked.device_options,
                                   .device_timeout = asked.device_timeout,
                                   .check_cancel = [&] {
                                       if (host.request() == Request::stop) fail(ExitCode::interrupted, "stopped.");
                                   }};
    if (settings.repeats == 0 && (!options.given("keep") || options.given("json")))
        options.reject("repeats", "That only writes the workloads, so it needs --keep and has nothing for --json.");
    for (const char* name : {"memory-budget", "device-timeout", "opencl-fft"})
        if (options.given(name)) settings.arguments.push_back(fmt::format("--{}={}", name, options.text(name)));
    if (options.given("json")) require_writable(options.path("json"));
    // From here on, a signal leaves time to remove the temporary files.
    settings.check_cancel();

    bench::Record record{bench::size_names[size], asked.memory_budget};
    const auto note_failure = [&](const std::string& line) {
        print_output(fmt::format("FAILED: {}\n\n", line));
        record.failures.push_back(line);
    };
    std::vector<bench::Target> targets;
    if (settings.repeats > 0) targets = chosen_targets(asked, settings.check_cancel, host, note_failure);
    for (const bench::Workload& workload : workloads) {
        host.log(fmt::format("Simulating the data of {}.", workload.name));
        bench::Runner runner(workload, options.given("keep") ? options.path("keep") / workload.name : "", settings);
        for (const bench::Target& target : targets) {
            for (const unsigned count :
                 target.backend == Backend::cpu && targets.size() > 1 ? std::vector{1U} : tasks) {
                try {
                    record.measurements.push_back(runner.measure(target, count));
                    print_output(bench::describe(record.measurements.back()));
                } catch (const DeviceFailure& failure) {
                    note_failure(fmt::format("{} on {}, {} at once: {}", workload.name, target.label(), count,
                                             printable(failure.what())));
                }
                // What is measured outlasts an interruption.
                if (options.given("json") && !is_stream(options.path("json")))
                    write_file(options.path("json"), bench::record_json(record));
            }
        }
    }
    if (options.given("json")) write_file(options.path("json"), bench::record_json(record));
    return record.failures.empty() ? ExitCode::success : ExitCode::rejected;
}

}  // namespace

Verb bench_verb() {
    return {
        {.verb = "bench",
         .summary = "Times typical searches on each device, or compares stored timings. It needs no input, "
                    "checks each result, and exits with 1 if a device fails.",
         .operands = "[JSON...]",
         .example = "cwsearch bench --size=full --backend=cuda --tasks=1,2,4 --json=mine.json\n"
                    "cwsearch bench --compare mine.json yours.json",
         .groups = {{"Measuring",
                     {
                         {"size", "NAME", "quick, which takes seconds on one core, medium, or full for a fast GPU",
                          "quick"},
                         {"workloads", "NAME,...", "The work to time", "vela,allsky,coherent,directed,patch,follow-up"},
                         {"repeats", "N", "Timed runs of each. 0 only writes the workloads for --keep", "3"},
                         {"tasks", "N,...", "Searches to run at once on a GPU, or on the CPU if it is alone", "1"},
                         {"json", "FILE", "Write the figures, with the hardware, driver and version"},
                         {"keep", "FOLDER", "Leave each workload's SFTs and options in a new folder there"},
                     }},
                    device_options_for_all("time"),
                    {"Comparing",
                     {
                         {"compare", "", "Print a table of files from --json, and write a chart", "false"},
                         {"output", "FILE", "The chart's page", "bench.html", 'o'},
                     }}}},
        run_bench};
}

}  // namespace cwsearch
