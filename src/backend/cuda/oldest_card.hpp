#pragma once

namespace cwsearch {

/// The least compute capability that the kernels were compiled for: 75 for 7.5.
int least_compute_capability();

}  // namespace cwsearch
