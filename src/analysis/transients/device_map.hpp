// Transient windows on a GPU.
#pragma once

#include "analysis/transients/map.hpp"
#include "run/parcel_queue.hpp"

namespace cwsearch {

/// Whether its windows and time bins fit in parcels, whatever the device.
bool suits_parcels(const TransientGrid& grid);

/// As `transient_summary`, for the atoms of several templates. `maps` is empty, or has room for all of theirs. Throws
/// DeviceFailure if a sample of the results is not the CPU's.
std::vector<TransientSummary> device_summaries(const TransientGrid& grid, std::span<const std::vector<Atom>> atoms,
                                               bool regularised, std::span<float> maps, ParcelQueue& queue);

}  // namespace cwsearch
