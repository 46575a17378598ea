#include "analysis/transients/batches.hpp"

#include "analysis/transients/device_map.hpp"
#include "support/parallel.hpp"

namespace cwsearch {

void TransientBatches::run(std::size_t left, const RunSettings& run, Resources& resources, Host& host, HostPoll& poll,
                           const std::function<void(std::size_t, const Compute&)>& go_on) const {
    // A thread's part of a batch takes a fraction of a second. An SFT costs about as much as 30 windows.
    constexpr std::size_t windows_per_thread = 50'000'000, windows_per_sft = 30, most_per_order = 16;
    constexpr double windows_per_second = 1e9;
    const std::size_t cost = grid.windows() + windows_per_sft * grid.bin_of_sft.size();
    const std::size_t map_size = maps.empty() ? 0 : grid.windows();
    const unsigned threads = run.threads == 0 ? available_cores() : run.threads;
    const std::function<void()> check_cancel = [&] { poll.check_cancel(); };

    const auto compute = [&](std::size_t first, std::size_t count, ParcelQueue* queue) {
        std::vector<std::vector<Atom>> atoms;
        for (std::size_t index = first; index < first + count; ++index) {
            check_cancel();
            atoms.push_back(atoms_of(index));
        }
        const std::span<float> own_maps = maps.subspan(first * map_size, count * map_size);
        if (queue == nullptr)
            summaries[first] = transient_summary(grid, atoms[0], regularised, own_maps, check_cancel);
        else
            std::ranges::copy(device_summaries(grid, atoms, regularised, own_maps, *queue), &summaries[first]);
    };
    const auto work = [&](ParcelQueue* queue) {
        const std::size_t together = queue == nullptr ? 1 : most_per_order;
        go_on(threads * together * (1 + windows_per_thread / cost), [&](std::size_t first, std::size_t end) {
            parallel_for((end - first + together - 1) / together, threads, [&](std::size_t task) {
                const std::size_t own = first + task * together;
                compute(own, std::min(together, end - own), queue);
            });
        });
    };
    if (left == 0 || !suits_parcels(grid)) return work(nullptr);
    // The atoms are the CPU's work in any case.
    const double seconds = double(left) * double(grid.windows()) / windows_per_second / threads;
    run_with_parcels(Kernel::windows, seconds, run, resources, host, poll, work);
}

}  // namespace cwsearch
