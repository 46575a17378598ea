#pragma once

#include "backend/cpu/cpu_direct.hpp"
#include "backend/engine.hpp"

namespace cwsearch {

/// An engine that runs on a team of threads, of which the caller is one. Each of them calls `check_cancel`.
std::unique_ptr<Engine> make_cpu_engine(const Shape& shape, CancelCheck check_cancel, unsigned threads = 1);

/// The threads of each engine. A thread is fastest alone, so they form teams only to keep their memory modest,
/// or if there are few chunks for each.
std::vector<unsigned> cpu_teams(const Shape& shape, unsigned threads, std::uint64_t chunks);

/// Host memory of one such engine, beside the data.
std::uint64_t cpu_engine_bytes(const Shape& shape, unsigned threads);

}  // namespace cwsearch
