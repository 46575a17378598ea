// How to run a search, which does not change its result.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace cwsearch {

enum class Backend : std::uint8_t { automatic, cuda, opencl, cpu };

inline constexpr std::array<const char*, 4> backend_names{"auto", "cuda", "opencl", "cpu"};

constexpr std::string_view name_of(Backend backend) { return backend_names[static_cast<int>(backend)]; }

struct DeviceOptions {
    /// For OpenCL: "vkfft", "clfft", or empty for the first that works.
    std::string fft_library;

    template <class Archive> void fields(Archive& archive) { archive(fft_library); }
};

/// One of `count` nearly equal shares of a plan's chunks.
struct Share {
    std::uint64_t index = 0;
    std::uint64_t count = 1;

    bool operator==(const Share&) const = default;
};

struct RunSettings {
    Backend backend = Backend::automatic;
    /// Numbers within the first back end. Empty for its first device.
    std::vector<int> devices;
    bool all_devices = false;
    DeviceOptions device_options;
    std::uint64_t memory_budget = 0;  ///< For each device; 0 for the default
    double device_timeout = 120;      ///< [s]
    /// Go on with the next back end if a device fails.
    bool fallback = true;
    unsigned threads = 0;  ///< 0 for the cores that this process may use
    /// Rank every template, with no screen. It is slower, and gives the same candidates.
    bool exhaustive = false;

    std::filesystem::path checkpoint;  ///< Empty for none
    double checkpoint_interval = 60;   ///< [s]
    Share share;
    /// Of this process among those of its node. With no devices named, it takes that GPU, counted round the node's.
    unsigned local_rank = 0;
};

}  // namespace cwsearch
