// What this computer is and has.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cwsearch {

/// The cores that this process may use: its affinity mask, limited by its control group's CPU quota.
unsigned available_cores();

struct MachineNames {
    std::string processor;
    std::string vendor;
    std::string system;  ///< With its version
};
MachineNames machine_names();

struct EnergyCounter {
    double microjoules = 0;
    double range = 0;  ///< It wraps round to 0 here
};
/// One for each processor package. Most systems let only the administrator read them, and then there are none.
std::vector<EnergyCounter> package_energy_counters();

}  // namespace cwsearch
