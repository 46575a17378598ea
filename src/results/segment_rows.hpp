#pragma once

#include "results/result_file.hpp"

namespace cwsearch {

/// What --printFstat1 writes: for each cell and segment, a comment and a row for each frequency. The plan has one
/// channel, and the tally has every value.
void write_segment_rows(AtomicFile& file, const Plan& plan, const Tally& tally, unsigned threads);

}  // namespace cwsearch
