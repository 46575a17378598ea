#pragma once

#include <cstddef>
#include <functional>

namespace cwsearch {

/// The cores that this process may use: its affinity mask, limited by its control group's CPU quota.
unsigned available_cores();

/// Calls `task(i)` for every i below `count` on up to `threads` threads. If tasks throw, the exception with the
/// lowest i is rethrown, so the error does not depend on the number of threads.
void parallel_for(std::size_t count, unsigned threads, const std::function<void(std::size_t)>& task);

}  // namespace cwsearch
