#pragma once

#include "backend/direct_job.hpp"
#include "backend/sft_data.hpp"

namespace cwsearch::cpu {

struct Filters {
    CwComplex fa, fb;
    CwAntenna antenna;
};

/// Of one template, from the `count` SFTs from `first_sft` on, which `receptions` describe. If `atoms` is not null, it
/// gets the part of each. It runs in the widest vector instructions that the processor has.
Filters direct_filters(const DirectJob& job, const Spins& spins, const Receptions& receptions, const SftData& data,
                       int first_sft, int count, Atom* atoms);

}  // namespace cwsearch::cpu
