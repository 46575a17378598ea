#pragma once

#include "backend/engine.hpp"

namespace cwsearch {

/// An engine that runs on the calling thread.
std::unique_ptr<Engine> make_cpu_engine(const Shape& shape, Pulse pulse);

/// Each channel's 2F for one of a job's templates in one segment.
std::array<float, CW_MAX_CHANNELS> direct_two_f(const Shape& shape, const SftData& data, const DirectJob& job,
                                                std::size_t index, int segment);

/// Host memory of one such engine, beside the data.
std::uint64_t cpu_engine_bytes(const Shape& shape);

}  // namespace cwsearch
