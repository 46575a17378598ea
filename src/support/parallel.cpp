#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

namespace cwsearch {

unsigned available_cores() {
    cpu_set_t mask;
    double cores =
        ::sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : int(std::thread::hardware_concurrency());
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
            double quota = 0;
            double period = 0;
            if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period)
                cores = std::min(cores, std::ceil(quota / period));
            if (group.empty()) break;
        }
    }
    return static_cast<unsigned>(std::max(cores, 1.0));
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task) {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::size_t failed_index = count;
    std::exception_ptr failure;
    const auto work = [&] {
        for (std::size_t index = next++; index < count; index = next++) {
            try {
                task(index);
            } catch (...) {
                next = count;
                const std::lock_guard lock(mutex);
                if (index < failed_index) failure = std::current_exception();
                failed_index = std::min(failed_index, index);
            }
        }
    };
    {
        std::vector<std::jthread> helpers;
        for (std::size_t started = 1; started < std::min<std::size_t>(threads, count); ++started)
            helpers.emplace_back(work);
        work();
    }
    if (failure) std::rethrow_exception(failure);
}

}  // namespace cwsearch
