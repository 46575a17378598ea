#pragma once

#include "data/sft/format.hpp"

#include <vector>

namespace cwsearch {

using SimulatedWindow = Window;

}  // namespace cwsearch
