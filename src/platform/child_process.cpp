#include "platform/process.hpp"

#include <fmt/format.h>

#include <mutex>
#include <set>

namespace cwsearch {

namespace {

struct Children {
    std::mutex mutex;
    std::set<const Subprocess*> running;
    double ended_seconds = 0;
};

Children& children() {
    // It is never destroyed, since a static Context may end its children later.
    static Children& all = *new Children;
    return all;
}

/// Call it before the child is waited for, while the system still knows its CPU time.
void count_as_ended(const Subprocess& child) {
    const std::lock_guard lock(children().mutex);
    if (children().running.erase(&child) > 0) children().ended_seconds += child.cpu_seconds();
}

}  // namespace

ChildProcess::ChildProcess(const std::filesystem::path& program) {
    try {
        start(program);
    } catch (const std::system_error& error) {
        throw ChannelBroken(fmt::format("cannot start '{}': {}", program.string(), error.code().message()));
    }
    const std::lock_guard lock(children().mutex);
    children().running.insert(&*process_);
}

ChildProcess::~ChildProcess() { count_as_ended(*process_); }

Subprocess::Ending ChildProcess::end() {
    count_as_ended(*process_);
    return process_->end(1);
}

double child_cpu_seconds() {
    const std::lock_guard lock(children().mutex);
    double seconds = children().ended_seconds;
    for (const Subprocess* child : children().running) seconds += child->cpu_seconds();
    return seconds;
}

}  // namespace cwsearch
