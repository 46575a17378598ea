#pragma once

#include "backend/gpu/device.hpp"

namespace cwsearch {

/// The `main` of a back end's program: answers a RemoteEngine until the parent ends it.
int serve(std::unique_ptr<Driver> (*make_driver)());

}  // namespace cwsearch
