#pragma once

#include "batch/campaign.hpp"

namespace cwsearch {

/// The name under which a job finds one detector's SFTs.
std::string sft_file_name(Detector detector);

struct SftBands {
    /// Jobs with the same slices have the same band. They are numbered from 0.
    std::vector<std::size_t> of_job;
    double most_bytes = 0;  ///< Of one band's files together
};

/// Writes each job's SFTs: only those in segments, and only the bins that its plan reads, noise estimate included. So a
/// job computes the same numbers as from the whole SFTs. `place` gives the file for a band and an `sft_file_name`.
SftBands write_sft_bands(const Campaign& campaign, const Problem& problem,
                         const std::function<std::filesystem::path(std::size_t band, const std::string& name)>& place);

}  // namespace cwsearch
