#pragma once

#include "formats/results/result_file.hpp"

namespace cwsearch {

/// What --printFstat1 writes: for each cell and segment, a comment and a row for each frequency. The plan has a grid
/// and one channel, and the summary has every value.
void write_segment_rows(AtomicFile& file, const Plan& plan, const TwoFSummary& summary, unsigned threads);

}  // namespace cwsearch
