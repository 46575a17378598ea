#pragma once

#include <filesystem>

namespace cwsearch::bench {

/// Takes the dropped candidates of two follow-ups of one toplist. Throws DeviceFailure if they differ by more than
/// rounding explains.
void require_same_outcomes(const std::filesystem::path& reference, const std::filesystem::path& dropped);

}  // namespace cwsearch::bench
