#pragma once

#include "run/device_chain.hpp"
#include "run/settings.hpp"
#include "run/supervisor.hpp"
#include "run/worker.hpp"

#include <list>
#include <thread>

namespace cwsearch {

/// What one device did in a run. The CPU's threads count as one device.
struct DeviceReport {
    Backend backend = Backend::cpu;
    std::string name;
    EngineUsage usage;
};

/// The workers of a search. Each GPU goes down its chain as it fails. When no GPU is left, the CPU's threads take over.
class DevicePool {
public:
    /// `seconds` is the work that is left, for one core. Without `drivers`, the drivers end with this object.
    DevicePool(Workplace& workplace, Supervisor& supervisor, const RunSettings& settings,
               std::optional<Assignment> assignment, double seconds, DriverPool* drivers = nullptr);
    DevicePool(const DevicePool&) = delete;
    DevicePool& operator=(const DevicePool&) = delete;
    ~DevicePool() { finish(); }

    /// The GPUs that are left, or else the CPU's threads.
    unsigned workers() const {
        const int gpus = gpus_;
        return gpus > 0 ? gpus : settings_.threads;
    }
    /// Closes the queue and waits for the workers.
    std::vector<DeviceReport> finish();

private:
    void spawn(std::function<void()> body);
    void start_workers();
    void start_cpu();
    void run_gpu(DeviceChain::Slot slot);
    void work_on(const DeviceChain::Slot& slot, const DeviceChain::Attempt& attempt);
    void leave(const std::string& cause);
    void report(Backend backend, const std::string& name, const EngineUsage& usage);

    Workplace& workplace_;
    Supervisor& supervisor_;
    const DeviceChain chain_;
    const RunSettings& settings_;
    DriverPool own_drivers_;
    DriverPool& drivers_;
    std::atomic<bool> finishing_ = false;
    std::atomic<bool> widened_ = false;
    std::mutex mutex_;
    std::list<std::jthread> threads_;
    std::atomic<int> gpus_ = 0;
    std::vector<DeviceReport> reports_;
};

}  // namespace cwsearch
