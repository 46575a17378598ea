#include "backend/gpu/gpu_parcels.hpp"

#include "support/stopwatch.hpp"

#include <array>

namespace cwsearch {

namespace {

std::uint64_t parcel_budget(MemoryRequest memory) {
    constexpr std::uint64_t needed = 2 * ParcelJob::most_bytes;
    if (memory.budget != 0 && memory.budget < needed)
        throw DeviceFailure(fmt::format("the work needs {} MiB of device memory, and {} MiB is the budget",
                                        needed >> 20, memory.budget >> 20));
    return needed;
}

}  // namespace

GpuParcels::GpuParcels(Device& device, MemoryRequest memory)
    : device_(device), budget_(parcel_budget(memory)), input_(device, budget_, ParcelJob::most_bytes),
      output_(device, budget_, ParcelJob::most_bytes) {}

std::vector<float> GpuParcels::run(const ParcelJob& job, const CancelCheck& check_cancel) {
    input_.write(job.input);
    std::vector<float> output(job.outputs);
    for (std::uint64_t done = 0; done < job.groups; check_cancel()) {
        const auto groups =
            static_cast<std::uint64_t>(std::clamp(launch_size_.work(), 1.0, static_cast<double>(job.groups - done)));
        const std::array first_group{static_cast<int>(std::exchange(done, done + groups))};
        const Stopwatch clock;
        device_.launch(job.kernel, groups, std::as_bytes(std::span(first_group)),
                       std::array{&input_.memory(), &output_.memory()});
        output_.read(std::span(output).first(done == job.groups ? output.size() : 1));
        launch_size_.observe(static_cast<double>(groups), clock.seconds());
    }
    return output;
}

}  // namespace cwsearch
