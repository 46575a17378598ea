#pragma once

#include "bank/template_bank.hpp"
#include "cwsearch/transients.hpp"
#include "data/observation.hpp"
#include "data/sft/catalog.hpp"

#include <algorithm>
#include <span>

namespace cwsearch {

/// The most summaries, and the most values of maps, that one run or call keeps.
inline constexpr double most_transient_values = 1e8;

/// Transient windows, laid over some SFTs. As in LALPulsar, time is cut into bins as long as an SFT from the first
/// SFT's start on, and each SFT belongs wholly to the bin in which it starts. Times count from the epoch [s].
struct TransientGrid {
    /// Fails if the windows are impossible, too many, or all outside the data.
    TransientGrid(const TransientWindows& windows, std::span<const GpsTime> sft_starts, double sft_seconds);

    std::size_t windows() const { return starts.count * taus.count; }
    double time_of(std::size_t bin) const { return data_start + static_cast<double>(bin) * bin_seconds; }
    /// The boundary between bins that is nearest to a time, from 0 to `bins`.
    std::size_t nearest_boundary(double time) const {
        return static_cast<std::int64_t>(
            std::clamp((time - data_start) / bin_seconds + 0.5, 0.0, static_cast<double>(bins)));
    }
    void hash(Fingerprint& print) const;

    bool exponential;
    GpsTime epoch;
    Axis starts, taus;
    double start_band, tau_band;
    double data_start = 0;
    double bin_seconds;
    std::size_t bins = 0;
    std::vector<std::size_t> bin_of_sft;
};

std::vector<GpsTime> sft_starts(const SftCatalog& catalog, const Observation& observation);

}  // namespace cwsearch
