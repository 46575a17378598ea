#include "platform/process_id.hpp"

#include <unistd.h>

namespace cwsearch {

std::int64_t process_id() { return ::getpid(); }

}  // namespace cwsearch
