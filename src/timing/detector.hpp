#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace cwsearch {

/// In alphabetical order, which is the order of per-detector options and columns.
enum class Detector : std::uint8_t { G1, H1, H2, K1, L1, V1 };

inline constexpr std::string_view detector_names[] = {"G1", "H1", "H2", "K1", "L1", "V1"};

constexpr std::string_view name_of(Detector detector) { return detector_names[static_cast<int>(detector)]; }

/// Takes either letter case.
constexpr std::optional<Detector> detector_named(std::string_view name) {
    for (std::size_t index = 0; index < std::size(detector_names); ++index) {
        const std::string_view known = detector_names[index];
        if (name.size() == 2 && (name[0] & ~0x20) == known[0] && name[1] == known[1]) return Detector(index);
    }
    return std::nullopt;
}

}  // namespace cwsearch
