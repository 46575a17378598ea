// Shares the transient statistics of many templates among threads and a GPU.
#pragma once

#include "analysis/transients/map.hpp"
#include "cwsearch/run_settings.hpp"
#include "run/host_poll.hpp"
#include "run/resources.hpp"

namespace cwsearch {

/// Templates are numbered by their places in `summaries`.
struct TransientBatches {
    /// Computes the templates [first, end).
    using Compute = std::function<void(std::size_t first, std::size_t end)>;

    const TransientGrid& grid;
    bool regularised = false;
    /// Any thread may call it.
    std::function<std::vector<Atom>(std::size_t)> atoms_of;
    std::span<TransientSummary> summaries;
    std::span<float> maps;  ///< Empty for none

    /// Calls `go_on`, which computes all that is left in batches of at most the size that it is given. If a device
    /// fails in a batch, `go_on` is called again.
    void run(std::size_t left, const RunSettings& run, Resources& resources, Host& host, HostPoll& poll,
             const std::function<void(std::size_t batch, const Compute&)>& go_on) const;
};

}  // namespace cwsearch
