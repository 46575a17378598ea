#pragma once

#include "backend/device_layout.hpp"
#include "backend/gpu/budget.hpp"
#include "backend/gpu/launch_size.hpp"
#include "backend/parcel_job.hpp"

namespace cwsearch {

/// Runs parcels on a GPU, in two buffers of fixed size.
class GpuParcels {
public:
    GpuParcels(Device& device, MemoryRequest memory);

    std::vector<float> run(const ParcelJob& job, const CancelCheck& check_cancel);

private:
    Device& device_;
    MemoryBudget budget_;
    DeviceBuffer input_, output_;
    LaunchSize launch_size_{128};  ///< In groups
};

}  // namespace cwsearch
