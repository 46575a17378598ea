// Benchmarks as text and as a page.
#pragma once

#include "bench/record.hpp"

namespace cwsearch::bench {

std::string describe(const Measurement& measurement);

struct Comparison {
    std::string text;
    std::string html;
};

/// A table for each workload and size, with the fastest first.
Comparison compare_timings(const std::vector<StoredTiming>& timings);

}  // namespace cwsearch::bench
