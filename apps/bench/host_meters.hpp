// The CPU's name, ceilings and energy.
#pragma once

#include "backend/gpu/probe.hpp"
#include "platform/machine.hpp"

#include <optional>
#include <vector>

namespace cwsearch::bench {

/// Its driver is the operating system.
DeviceInfo describe_cpu();

/// Of this many threads together.
Ceilings cpu_ceilings(int fft_length, unsigned threads);

/// The RAPL counters of all processor packages. Most systems let only the administrator read them.
class PackageEnergy {
public:
    /// Since this object was made. The counters wrap round within minutes, so call it more often than that.
    std::optional<double> joules();

private:
    std::vector<EnergyCounter> last_ = package_energy_counters();
    double microjoules_ = 0;
};

}  // namespace cwsearch::bench
