// Runs the library without the global interpreter lock (GIL), and passes its log, progress and Ctrl-C to Python.
#pragma once

#include "cwsearch/host.hpp"

#include <nanobind/nanobind.h>

#include <functional>

namespace cwsearch::python {

/// `progress` is None, or is called with the fraction done. If it or a signal's handler raises an exception, the work
/// stops, and that exception is thrown. `work` must touch no Python object.
void run_unlocked(nanobind::handle progress, const std::function<void(Host&)>& work);

/// The same, for work that has a result.
template <class Work> auto unlocked(nanobind::handle progress, Work work) {
    std::optional<std::invoke_result_t<Work, Host&>> result;
    run_unlocked(progress, [&](Host& host) { result.emplace(work(host)); });
    return std::move(*result);
}

/// Makes the interpreter stop the calls of daemon threads before it exits. It would otherwise end such a thread when
/// that next takes the GIL, in the middle of C++ code.
void stop_calls_at_exit();

}  // namespace cwsearch::python
