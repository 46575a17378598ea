// What a result says, or lets one estimate, of the noise in its 2F.
#pragma once

#include "analysis/run_facts.hpp"
#include "physics/significance.hpp"

namespace cwsearch {

struct NoiseFacts {
    NoiseModel model;
    Trials trials;
    /// For a segment list whose overlap is not recorded: the segments that an SFT is taken to lie in.
    std::optional<double> guessed_overlap;
};

/// Of so many templates, by the bank's lines in the header.
Trials trials_of(const Result& result, double templates);
/// `facts` must have the numbers of segments and templates.
NoiseFacts noise_facts_of(const Result& result, const RunFacts& facts);

}  // namespace cwsearch
