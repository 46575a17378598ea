#pragma once

#include "backend/band_parts.hpp"
#include "backend/gpu/workspace.hpp"
#include "backend/screen.hpp"

namespace cwsearch {

/// The templates that launches of cw_select or cw_screen leave on the device, and their way into toplists.
class SurvivorStore {
public:
    struct Launch {
        std::vector<int> lists;
        double templates;
        /// Gets what it met, unless the store overflows.
        std::function<void(const CwCounts&)> observe;
        /// The toplist band of a survivor. It must give one of the job's for any index, since a device is not trusted.
        std::function<std::uint64_t(std::uint64_t index)> band_of;
        /// A launch that has summed more templates has given up, which counts as an overflow.
        int most_summed = std::numeric_limits<int>::max();
        /// Survivors of other bands are left to other launches.
        BandPart part{{0, std::numeric_limits<std::uint64_t>::max()}};
    };

    struct Traffic {
        double launches = 0;
        double survivors = 0;
    };

    explicit SurvivorStore(Workspace& workspace) : workspace_(workspace) {}

    /// Returns its place in the outcome. Too many launches count as an overflow.
    int expect(Launch launch);
    /// After the workspace has finished. Returns false after an overflow, which at most raises the thresholds.
    bool collect(BandToplists& toplists, const Ranking& ranking);
    /// Since the last call.
    Traffic take_traffic() { return std::exchange(traffic_, {}); }

private:
    void offer(const std::vector<Launch>& launches, const CwOutcome& outcome, BandToplists& toplists);

    Workspace& workspace_;
    std::vector<Launch> launches_;
    std::vector<Candidate> survivors_;
    Traffic traffic_;
};

}  // namespace cwsearch
