#pragma once

#include "backend/cpu/cache_lines.hpp"
#include "kernels/dialect.h"

#include <memory>

struct fftwf_plan_s;

namespace cwsearch::cpu {

/// Forward FFTs, unscaled, from each of a few input arrays to its own output array. Inputs start as zeros and are kept.
class FftwTransform {
public:
    FftwTransform(int length, int inputs, int outputs);

    CwComplex* input(int index) { return memory_.data() + static_cast<std::ptrdiff_t>(index) * length_; }
    CwComplex* output(int index) { return input(inputs_ + index); }
    void run(int input_index, int output_index);

private:
    int length_;
    int inputs_;
    AlignedVector<CwComplex> memory_;
    std::shared_ptr<fftwf_plan_s> plan_;
};

}  // namespace cwsearch::cpu
