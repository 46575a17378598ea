#include "backend/gpu/server.hpp"

#include "backend/gpu/gpu_engine.hpp"
#include "backend/gpu/gpu_parcels.hpp"
#include "backend/remote/protocol.hpp"
#include "support/stopwatch.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace cwsearch {

namespace {

class Server {
public:
    Server(Channel& channel, std::unique_ptr<Driver> driver) : channel_(channel), driver_(std::move(driver)) {}

    /// Returns after a failure, since nothing can be trusted then.
    void run() {
        try {
            for (;;) handle(receive<Message>());
        } catch (const ChannelBroken&) {
            return;
        } catch (const DeviceFailure& failure) {
            send_message(channel_, {}, Message::failure, std::string(failure.what()), failure.kind());
        } catch (const std::exception& failure) {
            send_message(channel_, {}, Message::failure, std::string(failure.what()), DeviceFailure::Kind::fault);
        }
    }

private:
    template <class Value> Value receive() {
        Value value{};
        receive_values(channel_, {}, value);
        return value;
    }

    template <class Value> void answer(const Value& value) {
        EngineUsage usage = engine_ ? engine_->usage() : EngineUsage{};
        constexpr double seconds_between_readings = 0.2;
        if (peak_host_bytes_ == 0 || since_reading_.seconds() > seconds_between_readings) {
            peak_host_bytes_ = peak_resident_bytes();
            since_reading_.lap();
        }
        usage.peak_host_bytes = peak_host_bytes_;
        send_message(channel_, {}, Message::answer, usage, value);
    }

    void beat() {
        constexpr double seconds_between_heartbeats = 0.05;
        if (since_heartbeat_.seconds() < seconds_between_heartbeats) return;
        since_heartbeat_.lap();
        send_message(channel_, {}, Message::heartbeat);
    }

    /// Keeps the device, and its buffers, FFT plans and data, as far as they suit. Returns whether the data stay.
    bool open() {
        int device = 0;
        DeviceOptions options;
        Shape shape;
        MemoryRequest memory;
        receive_values(channel_, {}, device, options, shape, memory);
        const auto log = [this](const std::string& line) { send_message(channel_, {}, Message::log, line); };
        const auto check_cancel = [this] { beat(); };
        parcels_.reset();
        engine_.reset();
        const auto device_choice = std::pair(device, options.fft_library);
        const bool same_device = device_ && device_choice == device_choice_;
        const bool same_workspace = same_device && std::memcmp(&shape, &workspace_->shape(), sizeof shape) == 0 &&
                                    memory.budget == memory_.budget && memory.shrinks == memory_.shrinks;
        if (!same_workspace) workspace_.reset();
        if (!same_device) {
            device_.reset();
            device_ = driver_->open(device, options, log);
        }
        if (!same_workspace) workspace_.emplace(*device_, shape, memory, check_cancel);
        device_choice_ = device_choice;
        memory_ = memory;
        workspace_->restart_clock();
        engine_ = make_gpu_engine(*workspace_);
        return same_workspace;
    }

    DirectJob receive_direct_job() {
        auto job = receive<DirectJob>();
        if (auto table = receive<StateTable>(); table.size > 0)
            states_ = std::make_shared<StateTable>(std::move(table));
        job.states = states_;
        return job;
    }

    std::vector<Job> receive_jobs() {
        auto jobs = receive<std::vector<Job>>();
        auto new_arrivals = receive<std::vector<std::vector<CwArrival>>>();
        for (std::size_t index = 0; index < jobs.size(); ++index) {
            if (!new_arrivals.at(index).empty())
                arrivals_ = std::make_shared<std::vector<CwArrival>>(std::move(new_arrivals[index]));
            jobs[index].arrivals = arrivals_;
        }
        return jobs;
    }

    void handle(Message request) {
        switch (request) {
        case Message::devices:
            if (receive<std::string>() != protocol_stamp()) throw DeviceFailure("the back end is from another version");
            if (devices_.empty()) devices_ = driver_->devices();
            return answer(devices_);
        case Message::open:
            return answer(open());
        case Message::load:
            engine_->load(nullptr);
            engine_->load(std::make_shared<SftData>(receive<SftData>()));
            return answer(true);
        case Message::search:
            engine_->search_all(receive_jobs());
            return answer(true);
        case Message::take_result:
            return answer(engine_->take_result());
        case Message::evaluate:
            return answer(engine_->evaluate(receive_direct_job()));
        case Message::open_parcels:
            parcels_.emplace(*device_, memory_);
            return answer(device_->group_size());
        case Message::run_parcels:
            receive_values(channel_, {}, parcel_job_);
            return answer(parcels_->run(parcel_job_, [this] { beat(); }));
        case Message::measure:
            return answer(take_readings(*driver_, receive<Probe>()));
        default:
            throw DeviceFailure("an unknown request");
        }
    }

    Channel& channel_;
    std::unique_ptr<Driver> driver_;
    std::vector<DeviceInfo> devices_;
    std::unique_ptr<Device> device_;
    std::pair<int, std::string> device_choice_;
    std::optional<Workspace> workspace_;
    std::optional<GpuParcels> parcels_;
    ParcelJob parcel_job_;  ///< It is kept for its memory
    MemoryRequest memory_;
    std::unique_ptr<Engine> engine_;
    std::shared_ptr<const std::vector<CwArrival>> arrivals_;  ///< They stand until others come
    std::shared_ptr<const StateTable> states_;                ///< Likewise
    Stopwatch since_heartbeat_;
    Stopwatch since_reading_;
    std::uint64_t peak_host_bytes_ = 0;
};

}  // namespace

int serve(std::unique_ptr<Driver> (*make_driver)()) {
    try {
        Channel channel;
        if (!channel.attach_to_parent()) {
            std::fputs("This program is a part of cwsearch, which starts it. Run 'cwsearch --help'.\n", stderr);
            return 2;
        }
        Server server(channel, make_driver());
        server.run();
        // Drivers often crash or hang as they shut down, and the system frees all that they hold.
        std::_Exit(0);
    } catch (const std::exception& failure) {
        std::fputs(failure.what(), stderr);
        return 1;
    }
}

}  // namespace cwsearch
