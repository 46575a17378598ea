#pragma once

#include "backend/gpu/workspace.hpp"

namespace cwsearch {

/// The engine of both CUDA and OpenCL. Engines may use a workspace one after another.
std::unique_ptr<Engine> make_gpu_engine(Workspace& workspace);

}  // namespace cwsearch
