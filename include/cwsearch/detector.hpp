#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace cwsearch {

/// The values enter fingerprints and the seeds of simulated noise, so a new detector goes last.
enum class Detector : std::uint8_t { G1, H1, H2, K1, L1, V1, C1, E0, E1, E2, E3, I1, T1, U1, V0, A1, B1, N1, O1 };

inline constexpr std::string_view detector_names[] = {"G1", "H1", "H2", "K1", "L1", "V1", "C1", "E0", "E1", "E2",
                                                      "E3", "I1", "T1", "U1", "V0", "A1", "B1", "N1", "O1"};

constexpr std::string_view name_of(Detector detector) { return detector_names[static_cast<int>(detector)]; }

/// Detectors are ordered by name, as in per-detector options and columns. Each built-in operator must be replaced.
constexpr std::strong_ordering operator<=>(Detector a, Detector b) { return name_of(a) <=> name_of(b); }
constexpr bool operator<(Detector a, Detector b) { return name_of(a) < name_of(b); }
constexpr bool operator>(Detector a, Detector b) { return b < a; }
constexpr bool operator<=(Detector a, Detector b) { return !(b < a); }
constexpr bool operator>=(Detector a, Detector b) { return !(a < b); }

/// Takes either letter case.
constexpr std::optional<Detector> detector_named(std::string_view name) {
    for (std::size_t index = 0; index < std::size(detector_names); ++index) {
        const std::string_view known = detector_names[index];
        if (name.size() == 2 && (name[0] & ~0x20) == known[0] && name[1] == known[1]) return Detector(index);
    }
    return std::nullopt;
}

}  // namespace cwsearch
