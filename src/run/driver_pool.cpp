#include "run/driver_pool.hpp"

namespace cwsearch {

std::unique_ptr<RemoteEngine> DriverPool::take(Backend backend, int number, double timeout,
                                               const CancelCheck& check_cancel, const RemoteEngine::Log& log) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<RemoteEngine> engine = std::move(idle_[{backend, number}]);
    lock.unlock();
    if (engine) {
        engine->attach(timeout, check_cancel, log);
        try {
            engine->devices();
            return engine;
        } catch (const DeviceFailure&) {
            engine.reset();  // It was killed while idle, which says nothing against the device.
        }
    }
    return std::make_unique<RemoteEngine>(backend, timeout, check_cancel, log);
}

void DriverPool::put_back(Backend backend, int number, std::unique_ptr<RemoteEngine> engine) {
    engine->attach(0, {}, {});
    const std::lock_guard lock(mutex_);
    std::swap(idle_[{backend, number}], engine);
}

}  // namespace cwsearch
