#pragma once

#include "backend/opencl/queue.hpp"

namespace cwsearch::opencl {

/// Throws unless the first and last transforms of the batch give a known answer. It allocates what the plan needs,
/// and frees it again.
void check_fft(Queue& queue, DeviceFft& fft, int length, int batch);

}  // namespace cwsearch::opencl
