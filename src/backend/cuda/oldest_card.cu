#include "backend/cuda/oldest_card.hpp"

namespace cwsearch {

int least_compute_capability() {
    // Only nvcc knows it. It lists them in rising order, 750 for 7.5.
    constexpr int compiled[] = {__CUDA_ARCH_LIST__};
    return compiled[0] / 10;
}

}  // namespace cwsearch
