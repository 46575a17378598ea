// The direct method on the CPU. A template's bits depend on neither its job nor the thread.
#pragma once

#include "backend/engine.hpp"

namespace cwsearch {

/// A job is cut into so many tasks, which threads may take at once.
std::size_t direct_tasks(const Shape& shape, const DirectJob& job);
/// Fills in one task's part of the job's result.
void run_direct_task(const Shape& shape, const SftData& data, const DirectJob& job, std::size_t task,
                     std::span<float> two_f, const CancelCheck& check_cancel);

/// Each channel's 2F for one of a job's templates in one segment.
std::array<float, CW_MAX_CHANNELS> direct_two_f(const Shape& shape, const SftData& data, const DirectJob& job,
                                                std::size_t index, int segment);

/// Of one of a job's templates, for each SFT.
std::vector<Atom> direct_atoms(const SftData& data, const DirectJob& job, std::size_t index);

}  // namespace cwsearch
