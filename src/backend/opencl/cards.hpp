// One card may be listed by several OpenCL platforms, such as its maker's and Mesa's.
#pragma once

#include "backend/opencl/api.hpp"

#include <vector>

namespace cwsearch::opencl {

/// A device as one platform lists it.
struct Listing {
    cl_device_id id = nullptr;
    DeviceInfo info;
    cl_uint vendor_id = 0;
    bool from_mesa = false;
    /// It is the nth of so many GPUs of its vendor in its platform.
    std::pair<std::ptrdiff_t, std::ptrdiff_t> place{};
};

struct Card {
    DeviceInfo info;
    /// Best first: usable ones, and among those the maker's own.
    std::vector<Listing> listings;
};

/// Adds a platform's devices, each to the card that it is or as a new one.
void add_platform(std::vector<Card>& cards, std::vector<Listing> listings);

}  // namespace cwsearch::opencl
