#include "bench/runner.hpp"

#include "bench/follow_up_check.hpp"
#include "bench/host_meters.hpp"
#include "cwsearch/result.hpp"
#include "support/fail.hpp"

#include <utility>

namespace cwsearch::bench {

namespace {

const std::string toplist = "toplist.dat";

}  // namespace

Runner::Runner(Workload workload, const std::filesystem::path& folder, RunnerSettings settings)
    : workload_(std::move(workload)), settings_(std::move(settings)),
      folder_(folder.empty() ? scratch_.path() : folder) {
    if (std::error_code error; !create_directories(folder_, error) && error)
        fail(ExitCode::output, "cannot make the folder '{}': {}.", folder_.string(), error.message());
    write_workload(workload_, folder_);
    try {
        run("simulating the data", {{"simulate", "@data.cfg"}}, settings_.check_cancel);
        if (workload_.is_follow_up())
            run("the search", {{"search", "@search.cfg", "--backend=cpu", "--fnameout=" + toplist}},
                settings_.check_cancel);
    } catch (const DeviceFailure& failure) {
        fail(ExitCode::output, "in '{}', {}", folder_.string(), failure.what());
    }
}

double Runner::run(std::string_view what, const std::vector<Arguments>& commands,
                   const CancelCheck& check_cancel) const {
    constexpr std::string_view prefix = "cwsearch: error: ";
    double seconds = 0;
    for (const CommandResult& result : run_together(executable_path(), commands, folder_, check_cancel)) {
        const std::string& line = result.last_line;
        if (!result.succeeded)
            throw DeviceFailure(
                fmt::format("{} failed: {}", what, line.substr(line.starts_with(prefix) ? prefix.size() : 0)));
        seconds = std::max(seconds, result.seconds);
    }
    return seconds;
}

std::filesystem::path Runner::output_of(unsigned task) const {
    return scratch_.path() / "runs" / fmt::format("result{}", task);
}

std::filesystem::path Runner::stats_of(unsigned task) const { return output_of(task) += ".json"; }

Runner::Arguments Runner::files_of(const std::filesystem::path& output) const {
    Arguments files = workload_.suffixes;
    for (std::string& file : files) file.insert(0, output.string());
    return files;
}

/// It also clears their folder, for a checkpoint of a failed run would shorten the next.
std::vector<Runner::Arguments> Runner::searches(const Target& target, unsigned tasks) const {
    remove_all(output_of(0).parent_path());
    create_directory(output_of(0).parent_path());
    std::vector<Arguments> commands(tasks);
    for (unsigned task = 0; task < tasks; ++task) {
        Arguments& command = commands[task];
        command = {workload_.verb,
                   workload_.is_follow_up() ? toplist : "@search.cfg",
                   "--no-fallback",
                   fmt::format("--backend={}", name_of(target.backend)),
                   fmt::format("--threads={}", target.threads),
                   fmt::format("--{}={}", workload_.output_option, output_of(task).string())};
        if (!workload_.is_follow_up()) command.push_back("--stats-json=" + stats_of(task).string());
        if (target.backend != Backend::cpu) command.push_back(fmt::format("--device={}", target.number));
        std::ranges::copy(settings_.arguments, std::back_inserter(command));
    }
    return commands;
}

void Runner::check(unsigned task, bool against_data) {
    const Arguments files = files_of(output_of(task));
    const Arguments reference = files_of(scratch_.path() / "reference");
    if (against_data && !workload_.is_follow_up()) {
        // The plan depends on which outputs are asked for, though not on their names.
        Arguments command{"compare", "--check",
                          fmt::format("--{}=@search.cfg --{}=result", workload_.verb, workload_.output_option)};
        std::ranges::copy(files, std::back_inserter(command));
        run("the check against the SFTs", {command}, settings_.check_cancel);
    }
    if (reference_label_.empty()) {
        for (std::size_t index = 0; index < files.size(); ++index)
            std::filesystem::rename(files[index], reference[index]);
        reference_label_ = current_label_;
        return;
    }
    if (workload_.is_follow_up()) return require_same_outcomes(reference[0], files[0]);
    Arguments command{"compare"};
    for (const Arguments& result : {reference, files}) std::ranges::copy(result, std::back_inserter(command));
    run("the comparison with the result of " + reference_label_, {command}, settings_.check_cancel);
}

std::unique_ptr<RemoteEngine> Runner::driver_process(const Target& target) const {
    return std::make_unique<RemoteEngine>(target.backend, settings_.device_timeout, settings_.check_cancel,
                                          [](const std::string&) {});
}

Ceilings Runner::ceilings(const Target& target, const RunFigures& figures) const {
    // In a process of its own, so that no timed run finds the device already open.
    return driver_process(target)
        ->measure({target.number, settings_.device_options, "", figures.fft_length, figures.fft_batch})
        .ceilings;
}

Measurement Runner::measure(const Target& target, unsigned tasks) {
    const bool on_cpu = target.backend == Backend::cpu;
    Measurement measurement{workload_.name, target, tasks};
    measurement.target.threads = std::max(target.threads / tasks, 1U);
    // The CPU has no kernels to cache, and the SFTs were only just written.
    const bool is_new = std::exchange(current_label_, target.label()) != target.label();
    if (is_new && !on_cpu) run("the warm-up", searches(target, 1), settings_.check_cancel);

    PackageEnergy packages;
    const std::unique_ptr<RemoteEngine> meter = on_cpu ? nullptr : driver_process(target);
    const auto joules = [&] {
        return on_cpu ? packages.joules() : meter->measure({.bus_address = target.info.bus_address}).joules;
    };
    const CancelCheck check_cancel = [&] {
        if (on_cpu) packages.joules();
        settings_.check_cancel();
    };

    struct Repeat {
        double seconds;
        std::optional<double> joules;
        RunFigures figures;
    };
    std::vector<Repeat> repeats;
    while (std::ssize(repeats) < settings_.repeats) {
        const std::vector<Arguments> commands = searches(measurement.target, tasks);
        const std::optional<double> before = joules();
        const double seconds = run("the search", commands, check_cancel);
        const std::optional<double> after = joules();
        for (unsigned task = 0; task < tasks; ++task) check(task, repeats.empty() && task == 0);
        repeats.push_back({seconds, before && after > before ? std::optional((*after - *before) / tasks) : std::nullopt,
                           workload_.is_follow_up()
                               ? RunFigures{.templates = double(read_result(folder_ / toplist).rows())}
                               : read_run_figures(stats_of(0))});
    }

    std::ranges::sort(repeats, {}, &Repeat::seconds);
    for (const Repeat& repeat : repeats) measurement.seconds.push_back(repeat.seconds);
    const Repeat& middle = repeats[(repeats.size() - 1) / 2];
    measurement.figures = middle.figures;
    measurement.joules = middle.joules;
    if (!middle.figures.has_stages()) return measurement;
    measurement.ceilings = on_cpu ? cpu_ceilings(middle.figures.fft_length, measurement.target.threads * tasks)
                                  : ceilings(target, middle.figures);
    return measurement;
}

}  // namespace cwsearch::bench
