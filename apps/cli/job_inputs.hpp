#pragma once

#include "batch/campaign.hpp"
#include "formats/options/search_command.hpp"

namespace cwsearch {

/// The option file search.cfg for these values of `options`, and a copy of each input file that it names, under a plain
/// name. It names the SFTs of each detector as `sft_file_name` does.
JobInputs job_inputs(const SearchVerb& verb, const Options& options,
                     const std::vector<std::pair<std::string, std::string>>& values,
                     std::span<const Detector> detectors);

/// Refuses inputs that the jobs could not read, such as /dev/stdin. Call it before any is read. Where the inputs are
/// `copied` for the jobs, only a named pipe is refused.
void refuse_pipes(const SearchVerb& verb, const Options& options, bool copied);

}  // namespace cwsearch
