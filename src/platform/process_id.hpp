#pragma once

#include <cstdint>

namespace cwsearch {

/// A forked child has another than its parent.
std::int64_t process_id();

}  // namespace cwsearch
