#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"
#include "run/driver_pool.hpp"
#include "run/host_poll.hpp"

namespace cwsearch {

/// A device failed, and the settings allow no fallback.
class DeviceError : public Error {
public:
    DeviceError(const std::string& label, const std::string& cause)
        : Error(ExitCode::device,
                label + " failed: " + cause + ". Drop `fallback` = false to go on with another back end."),
          cause_(cause) {}
    const char* cause() const noexcept { return cause_.what(); }

private:
    std::runtime_error cause_;  ///< Unlike a string, it is copied without throwing
};

/// Which GPUs a run takes, and each one's way down the chain of smaller batches, CUDA and OpenCL as it fails.
class DeviceChain {
public:
    /// One GPU's place on the chain.
    struct Slot {
        int number = 0;
        std::size_t link = 0;
        int shrinks = 0;
        std::optional<DeviceInfo> card;  ///< Once it is known
    };
    /// A driver that has found the slot's device.
    struct Attempt {
        RemoteEngine& engine;
        Backend backend;
        const std::vector<DeviceInfo>& devices;
        const std::string& label;
        std::function<void(const Shape&)> open;
    };
    struct Listener {
        CancelCheck check_cancel;
        RemoteEngine::Log log;
        RemoteEngine::Log on_fallback;  ///< Gets the cause and the next step
    };

    /// `seconds` is the work that is left, for the CPU's threads together. Work that would end before a GPU starts
    /// does not wait for one.
    DeviceChain(RunSettings settings, std::optional<Assignment> assignment, double seconds);

    bool has_gpus() const { return !chain_.empty(); }
    /// With the devices to start from.
    const RunSettings& settings() const { return settings_; }

    /// Calls `work` until it returns without a DeviceFailure, and only then puts its driver back. At the end of the
    /// chain it returns the first failure, which is empty if the machine simply has no GPU.
    std::optional<std::string> run(Slot& slot, DriverPool& drivers, const Listener& listener,
                                   const std::function<void(const Attempt&)>& work) const;
    /// The same for work that takes one GPU and no Supervisor. Returns false if the CPU must go on with it.
    bool run_on_first(DriverPool& drivers, Host& host, HostPoll& poll,
                      const std::function<void(const Attempt&)>& work) const;

private:
    int choose(const Slot& slot, Backend backend, const std::vector<DeviceInfo>& devices) const;

    RunSettings settings_;
    std::optional<Assignment> assignment_;
    std::vector<Backend> chain_;
};

}  // namespace cwsearch
