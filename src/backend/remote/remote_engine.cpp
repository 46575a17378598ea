#include "backend/remote/remote_engine.hpp"

#include "platform/environment.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <future>

namespace cwsearch {

namespace {

/// Beside the executable or library, as in a build folder; or where an installation puts it.
std::filesystem::path backend_program(Backend backend) {
    const std::string name = fmt::format("cwsearch-{}{}", name_of(backend), program_suffix);
    const std::filesystem::path own = module_path().parent_path();
    std::vector<std::filesystem::path> folders{own, own / CWSEARCH_BACKENDS_FROM_BIN, own / CWSEARCH_BACKENDS_FROM_LIB,
                                               CWSEARCH_INSTALLED_BACKENDS};
    if (const auto folder = environment_variable("CWSEARCH_BACKEND_DIR")) folders = {*folder};
    for (const std::filesystem::path& folder : folders)
        if (std::error_code ignored; exists(folder / name, ignored)) return folder / name;
    throw DeviceFailure(fmt::format("this build has no {} back end", name_of(backend)), DeviceFailure::Kind::absent);
}

}  // namespace

std::string device_label(Backend backend, int number, const DeviceInfo& device) {
    return fmt::format("{} {} ({})", name_of(backend), number, printable(device.name));
}

RemoteEngine::RemoteEngine(Backend backend, double timeout, CancelCheck check_cancel, Log log)
    : timeout_(timeout), check_cancel_(std::move(check_cancel)), log_(std::move(log)) {
    std::packaged_task<void()> start([this, backend] { child_.emplace(backend_program(backend)); });
    std::future<void> started = start.get_future();
    keeper_ = start_thread(
        [task = std::make_shared<decltype(start)>(std::move(start)), ended = lifetime_.get_future().share()] {
            (*task)();
            ended.wait();
        });
    try {
        started.get();
    } catch (const ChannelBroken& broken) {
        throw DeviceFailure(broken.what());
    }
}

void RemoteEngine::attach(double timeout, CancelCheck check_cancel, Log log) {
    timeout_ = timeout;
    check_cancel_ = std::move(check_cancel);
    log_ = std::move(log);
    overlapped_ = nullptr;
}

template <class Answer, class... Values> Answer RemoteEngine::ask(Message kind, const Values&... values) {
    const Channel::Waiting waiting = [&](double seconds) {
        check_cancel_();
        if (seconds > timeout_) throw DeviceFailure(fmt::format("the driver hung: no answer for {:g} s", timeout_));
    };
    Channel& channel = child_->channel();
    try {
        send_message(channel, waiting, kind, values...);
        if (overlapped_) std::exchange(overlapped_, nullptr)();
        for (;;) {
            Message reply{};
            receive_values(channel, waiting, reply);
            if (reply == Message::answer) {
                Answer answer{};
                receive_values(channel, waiting, usage_, answer);
                return answer;
            }
            if (reply == Message::heartbeat) {
                check_cancel_();
                continue;
            }
            std::string text;
            receive_values(channel, waiting, text);
            if (reply != Message::log) {
                DeviceFailure::Kind failure{};
                receive_values(channel, waiting, failure);
                throw DeviceFailure(text, failure);
            }
            log_(text);
        }
    } catch (const ChannelBroken&) {
        const Subprocess::Ending ending = child_->end();
        if (ending.lacks_library) throw DeviceFailure(ending.last_line, DeviceFailure::Kind::absent);
        throw DeviceFailure(fmt::format("the driver's process {}{}{}", ending.how, ending.last_line.empty() ? "" : ": ",
                                        ending.last_line));
    }
}

std::vector<DeviceInfo> RemoteEngine::devices() {
    return ask<std::vector<DeviceInfo>>(Message::devices, protocol_stamp());
}

void RemoteEngine::open(int device, const DeviceOptions& options, const Shape& shape, MemoryRequest memory) {
    const bool keeps_data = ask<bool>(Message::open, device, options, shape, memory);
    if (!keeps_data) sent_data_.reset();
}

ProbeReadings RemoteEngine::measure(const Probe& probe) { return ask<ProbeReadings>(Message::measure, probe); }

int RemoteEngine::open_parcels() { return ask<int>(Message::open_parcels); }

std::vector<float> RemoteEngine::run_parcels(const ParcelJob& job) {
    return ask<std::vector<float>>(Message::run_parcels, job);
}

void RemoteEngine::load(std::shared_ptr<const SftData> data) {
    if (std::exchange(sent_data_, data).lock() != data) ask<bool>(Message::load, *data);
}

void RemoteEngine::search_all(std::span<const Job> jobs) {
    std::vector<std::span<const CwArrival>> new_arrivals(jobs.size());
    for (std::size_t index = 0; index < jobs.size(); ++index)
        if (std::exchange(sent_arrivals_, jobs[index].arrivals) != jobs[index].arrivals)
            new_arrivals[index] = *jobs[index].arrivals;
    ask<bool>(Message::search, jobs, new_arrivals);
}

JobResult RemoteEngine::take_result() { return ask<JobResult>(Message::take_result); }

std::vector<float> RemoteEngine::evaluate(const DirectJob& job) {
    const StateTable none;
    const bool has_states = std::exchange(sent_states_, job.states).lock() == job.states;
    return ask<std::vector<float>>(Message::evaluate, job, has_states ? none : *job.states);
}

}  // namespace cwsearch
