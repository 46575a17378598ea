// The searches that `bench` times, in seeded Gaussian noise. They hold no signal, since a loud one would raise the
// toplists' thresholds and so flatter the screens.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cwsearch::bench {

/// All sizes have the same data. A quick one takes seconds on one core. A full one takes the fastest cards several
/// times as long as their driver takes to start.
enum class Size : std::uint8_t { quick, medium, full };

inline const std::vector<std::string> size_names{"quick", "medium", "full"};

struct Workload {
    std::string name;
    std::string verb;
    std::string output_option;
    std::vector<std::string> suffixes;  ///< Of the result's files

    /// Segments of this length lie on some of `slots` evenly spaced places, the first and the last included.
    struct Schedule {
        std::int64_t start, span, segment_seconds;
        int segments, slots;
    } schedule;
    int hanford_sfts, livingston_sfts;
    int sky_points;  ///< Drawn at random, or 0 if `search` names the position

    std::string data;  ///< Lines of data.cfg
    std::string search;

    /// Then `search` is not timed, and makes the toplist whose candidates are followed up.
    bool is_follow_up() const { return verb == "follow-up"; }
};

std::vector<Workload> workloads(Size size);

/// Writes data.cfg, search.cfg and the lists that they name into an existing folder.
void write_workload(const Workload& workload, const std::filesystem::path& folder);

}  // namespace cwsearch::bench
