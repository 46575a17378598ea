#pragma once

#include "checkpoint/snapshot.hpp"
#include "plan/plan.hpp"

#include <mutex>

namespace cwsearch {

/// Work that one worker has done and not yet entered in the ledger.
struct WorkerFindings {
    std::vector<std::uint64_t> items;
    CandidateLists lists;  ///< Of all bands together
    TwoFSummary summary;
    std::vector<Recalculation> recalculations;
};

/// The trusted results of a search so far. Any thread may use it.
class Ledger {
public:
    /// Carries on from `start`.
    Ledger(const Plan& plan, Snapshot start);

    std::vector<Thresholds> thresholds(BandRun bands) const;
    /// For each list, the highest `count` of those candidates that would enter the first `count` places of their band.
    CandidateLists new_leaders(const CandidateLists& lists, std::size_t count);
    std::uint64_t next_missing_chunk(std::uint64_t chunk) const;
    /// The templates in the toplists that are still to be recalculated, in order.
    std::vector<std::uint64_t> templates_to_recalculate();
    double fraction_done() const;

    void enter_chunks(const WorkerFindings& findings);
    void enter_recalculations(const WorkerFindings& findings);
    /// Fails if the slice's data differ from those that it had before.
    void enter_data(std::size_t slice, std::uint64_t fingerprint);
    /// Returns false if the note is already there.
    bool note(const std::string& line);

    /// Rises with each entry.
    std::uint64_t revision() const;
    Snapshot snapshot();

private:
    const Plan& plan_;
    mutable std::mutex mutex_;
    Snapshot state_;  ///< Without its bands
    BandToplists bands_;
    std::size_t recalculations_wanted_ = 0;
    std::uint64_t revision_ = 0;
};

}  // namespace cwsearch
