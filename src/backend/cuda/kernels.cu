#include "kernels/kernels.cl"

#include "backend/gpu/kernel_list.hpp"

namespace cwsearch {

const void* cuda_kernel(Kernel kernel) {
#define CW_ADDRESS(name) reinterpret_cast<const void*>(cw_##name),
    static const void* const addresses[] = {CW_FOR_EACH_KERNEL(CW_ADDRESS)};
    return addresses[static_cast<int>(kernel)];
}

}  // namespace cwsearch
