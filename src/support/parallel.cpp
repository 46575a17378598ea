#include "support/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <utility>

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

Team::Team(unsigned threads) {
    for (unsigned thread = 1; thread < threads; ++thread)
        helpers_.emplace_back([this, thread](const std::stop_token& stop) { help(stop, thread); });
}

void Team::help(const std::stop_token& stop, unsigned thread) {
    std::unique_lock lock(mutex_);
    while (started_.wait(lock, stop, [&] { return next_ < count_; })) {
        ++helping_;
        lock.unlock();
        work(thread);
        lock.lock();
        if (--helping_ == 0) finished_.notify_one();
    }
}

void Team::work(unsigned thread) {
    for (std::size_t index = next_++; index < count_; index = next_++) {
        try {
            (*task_)(index, thread);
        } catch (...) {
            next_ = count_;
            const std::lock_guard lock(mutex_);
            if (index < failed_index_) failure_ = std::current_exception();
            failed_index_ = std::min(failed_index_, index);
        }
    }
}

void Team::run(std::size_t count, const Task& task) {
    std::unique_lock lock(mutex_);
    task_ = &task;
    count_ = failed_index_ = count;
    next_ = 0;
    lock.unlock();
    started_.notify_all();
    work(0);
    lock.lock();
    finished_.wait(lock, [&] { return helping_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task) {
    Team(std::min<std::size_t>(threads, count)).run(count, [&](std::size_t index, unsigned) { task(index); });
}

}  // namespace cwsearch
