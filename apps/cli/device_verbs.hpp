// What the verbs that go through every device share.
#pragma once

#include "formats/options/search_options.hpp"

namespace cwsearch {

inline constexpr std::array gpu_backends{Backend::cuda, Backend::opencl};

/// A back end's devices, or why it has none.
struct Discovery {
    std::vector<DeviceInfo> devices;
    std::string obstacle;
    bool broken = false;  ///< Rather than absent
};

Discovery discover(Backend backend, double timeout, const CancelCheck& check_cancel);

/// The search's device options, for a verb that does `action`, such as "test", to each device.
OptionGroup device_options_for_all(std::string_view action);

}  // namespace cwsearch
