#pragma once

#include "backend/remote/remote_engine.hpp"

#include <map>
#include <mutex>

namespace cwsearch {

/// Driver processes that ended their last work in good order, with their devices still open. Any thread may call it.
class DriverPool {
public:
    /// The one that last served this back end and device number, if it still answers, or else a new one. The other
    /// arguments are those of RemoteEngine.
    std::unique_ptr<RemoteEngine> take(Backend backend, int number, double timeout, const CancelCheck& check_cancel,
                                       const RemoteEngine::Log& log);
    /// Only for one whose every request was answered, and whose results passed their checks.
    void put_back(Backend backend, int number, std::unique_ptr<RemoteEngine> engine);

private:
    std::mutex mutex_;
    std::map<std::pair<Backend, int>, std::unique_ptr<RemoteEngine>> idle_;
};

}  // namespace cwsearch
