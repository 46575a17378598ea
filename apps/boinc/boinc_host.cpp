#include "boinc/boinc_host.hpp"

#include "platform/environment.hpp"
#include "platform/process.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <boinc_api.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

namespace cwsearch {

namespace {

constexpr int most_postponements = 3;
constexpr int postponement_minutes = 5;
/// The client reports only the last 63 KiB of all starts together.
constexpr int most_log_lines = 24;
constexpr std::size_t most_line_bytes = 600;
/// The client takes one status message a second.
constexpr double status_seconds = 1;
constexpr const char* finished_marker = "cwsearch-finished";

void say(const std::string& line) {
    std::fputs((line + '\n').c_str(), stderr);
    std::fflush(stderr);
}

/// Counts one more postponement for this cause, and gives its number. Gives 0 if there may be no more, or if it cannot
/// be counted. The count is a row of empty files in the slot, which outlast restarts and fit on a full disk.
int count_postponement(std::string_view cause) {
    for (int number = 1; number <= most_postponements; ++number) {
        const std::string marker = fmt::format("cwsearch-postponed-{}-{}", cause, number);
        if (std::error_code ignored; !std::filesystem::exists(marker, ignored))
            return std::ofstream(marker) ? number : 0;
    }
    return 0;
}

std::string_view in_volunteers_words(ExitCode code) {
    switch (code) {
    case ExitCode::usage:
        return "The project sent settings that this version cannot use. Nothing is wrong with your computer.";
    case ExitCode::input:
        return "A file that the task needs is missing, damaged or does not suit it. If this happens again, reset the "
               "project in the BOINC Manager, which downloads its files anew.";
    case ExitCode::output:
        return "The results could not be saved. Check that the disk has free space, and that BOINC may write there.";
    case ExitCode::device:
        return "The graphics card could not do the work. Update its driver, or turn off GPU tasks for this project.";
    case ExitCode::rejected:
        return "A check did not pass. Please tell the project.";
    default:
        return "The computer ran out of memory, or the program has a fault. If memory was free, please tell the "
               "project.";
    }
}

}  // namespace

bool BoincHost::is_in_slot() { return std::filesystem::exists(INIT_DATA_FILE); }
bool BoincHost::has_finished() { return std::filesystem::exists(finished_marker); }

BoincHost::BoincHost() {
    BOINC_OPTIONS options{};
    boinc_options_defaults(options);
    options.normal_thread_priority = 1;
    options.multi_thread = 1;
    // BOINC only sets flags, and the search stops at its own safe points.
    options.direct_process_action = 0;
    // BOINC's own messages would leave out the CPU time of the drivers' processes.
    options.send_status_msgs = 0;
    if (const int error = boinc_init_options(&options); error != 0)
        fail(ExitCode::internal, "BOINC's library did not start (error {}). Restart the BOINC client.", error);
    catch_stop_signals();

    // It holds the volunteer's account key, so it is neither kept nor logged.
    APP_INIT_DATA task;
    boinc_get_init_data(task);
    assignment_ = {static_cast<unsigned>(std::clamp(task.ncpus + 1e-3, 1.0, 4096.0)), task.gpu_type,
                   task.gpu_device_num, task.gpu_opencl_dev_index};
    // Compiled kernels are kept for later tasks, and a task may write only in its slot and its project's folder.
    if (*task.project_dir != 0 && !environment_variable("XDG_CACHE_HOME"))
        set_environment_variable("XDG_CACHE_HOME", fmt::format("{}/cwsearch-cache", task.project_dir));
    checkpoint_cpu_seconds_ = earlier_cpu_seconds_ = task.wu_cpu_time;
    log(fmt::format("cwsearch {} starts with {} CPU thread{} and {}.", CWSEARCH_VERSION, assignment_.threads,
                    assignment_.threads == 1 ? "" : "s",
                    assignment_.gpu_vendor.empty()
                        ? "no GPU"
                        : fmt::format("{} GPU {}", printable(assignment_.gpu_vendor), task.gpu_device_num)));
}

std::filesystem::path BoincHost::resolve(const std::filesystem::path& name) {
    // BOINC reads the file to see whether it is a link, which would take a pipe's data.
    if (std::error_code ignored; !is_regular_file(name, ignored)) return name;
    const std::lock_guard lock(names_mutex_);
    std::string resolved;
    if (boinc_resolve_filename_s(name.string().c_str(), resolved) != 0 || resolved == name.string()) return name;
    logical_names_[resolved] = name.string();
    return resolved;
}

std::string BoincHost::with_logical_names(std::string line) {
    const std::lock_guard lock(names_mutex_);
    for (const auto& [resolved, logical] : logical_names_) {
        const std::size_t place = line.find("'" + resolved + "'");
        if (place != std::string::npos && line.find("'" + logical + "'") == std::string::npos)
            line.insert(place, fmt::format("'{}', resolved to ", logical));
    }
    return line;
}

void BoincHost::log(std::string_view line) {
    if (line.starts_with("cwsearch: error: "))
        return say(with_logical_names(std::string(line)).substr(0, 4 * most_line_bytes));
    if (++lines_ <= most_log_lines) say(std::string(line.substr(0, most_line_bytes)));
    if (lines_ == most_log_lines + 1) say("Further notes are left out.");
}

double BoincHost::cpu_seconds() const { return earlier_cpu_seconds_ + own_cpu_seconds() + child_cpu_seconds(); }

bool BoincHost::report_status() {
    return boinc_report_app_status(cpu_seconds(), checkpoint_cpu_seconds_, fraction_) == 0;
}

void BoincHost::report_last_status() {
    for (const Stopwatch clock; !report_status() && clock.seconds() < 1.1 * status_seconds;)
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

void BoincHost::progress(double fraction, double /*child_cpu_seconds*/) {
    fraction_ = std::max(fraction_, fraction);
    boinc_fraction_done(fraction_);
    if (!stopping_ && since_status_.seconds() >= status_seconds / 2 && report_status()) since_status_.lap();
}

Request BoincHost::request() {
    BOINC_STATUS status{};
    boinc_get_status(&status);
    stopping_ = status.quit_request != 0 || status.abort_request != 0 || status.no_heartbeat != 0 || stop_signalled();
    return stopping_ ? Request::stop : status.suspended != 0 ? Request::suspend : Request::proceed;
}

/// The volunteer's preference can only lengthen the interval.
bool BoincHost::checkpoint_due(bool interval_elapsed) { return interval_elapsed && boinc_time_to_checkpoint() != 0; }

void BoincHost::checkpoint_finished() {
    checkpoint_cpu_seconds_ = cpu_seconds();
    boinc_checkpoint_completed();
}

bool BoincHost::postpone(std::string_view reason) {
    const int number = count_postponement("gpu");
    if (number == 0) {
        log("The graphics card still cannot be used, so the CPU finishes this task. That takes longer.");
        return false;
    }
    postponement_ = fmt::format("The graphics card cannot be used just now (wait {} of {}; then the CPU takes over): "
                                "{:.150}",
                                number, most_postponements, reason);
    return true;
}

void BoincHost::leave_for_later(const std::string& reason) {
    say(fmt::format("Summary: postponed for {} minutes. {}", postponement_minutes, reason));
    boinc_temporary_exit(60 * postponement_minutes, reason.c_str());
    // It returns only if it cannot write its file. The client then starts the task again at once.
    std::_Exit(0);
}

void BoincHost::conclude(ExitCode code) {
    if (code == ExitCode::success) {
        // The checkpoint is gone, and boinc_finish takes two seconds in which the task may yet be ended.
        const std::ofstream marker(finished_marker);
        fraction_ = 1;
    }
    if (code == ExitCode::success || code == ExitCode::interrupted) checkpoint_cpu_seconds_ = cpu_seconds();
    BOINC_STATUS status{};
    boinc_get_status(&status);
    if (status.no_heartbeat == 0) report_last_status();

    if (code == ExitCode::success) {
        say(fmt::format("Summary: the task is complete, after {:.1f} s of CPU time.", cpu_seconds()));
    } else if (stopping_) {
        // Whatever failed on the way out, the last checkpoint stands. The client goes by its own request.
        say(status.abort_request != 0
                ? "Summary: the task was aborted."
                : fmt::format("Summary: paused because {}. The task goes on from its last checkpoint.",
                              status.quit_request != 0   ? "BOINC asked"
                              : status.no_heartbeat != 0 ? "the BOINC client has gone"
                                                         : "the system asked"));
        std::_Exit(0);
    } else if (!postponement_.empty()) {
        leave_for_later(postponement_);
    } else if (code == ExitCode::output && count_postponement("disk") > 0) {
        leave_for_later(std::string(in_volunteers_words(code)));
    } else {
        say(fmt::format("Summary: the task failed with code {}. {}", int(code), in_volunteers_words(code)));
    }
    boinc_finish(int(code));
    std::_Exit(int(code));
}

}  // namespace cwsearch
