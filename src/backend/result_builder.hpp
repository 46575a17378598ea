#pragma once

#include "backend/job.hpp"

namespace cwsearch {

/// Gathers what an engine finds in one job after another.
class ResultBuilder {
public:
    /// The lists so far, with the job's thresholds.
    BandToplists& toplists_for(const Job& job);
    /// Summarises and keeps the rows of some of the job's cells, as far as the job wants that.
    void add_rows(const Job& job, const CwGeometry& geometry, int first_cell, std::span<const float> rows);
    JobResult take();

private:
    std::optional<BandToplists> toplists_;
    JobResult result_;
};

}  // namespace cwsearch
