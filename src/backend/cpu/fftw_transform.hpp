#pragma once

#include "kernels/dialect.h"

#include <memory>
#include <span>

struct fftwf_plan_s;

namespace cwsearch::cpu {

/// Forward FFTs, unscaled, from each of a few input arrays to its own output array. Inputs start as zeros and are kept.
class FftwTransform {
public:
    FftwTransform(int length, int inputs, int outputs);

    CwComplex* input(int index) { return memory_.get() + static_cast<std::ptrdiff_t>(index) * length_; }
    CwComplex* output(int index) { return input(inputs_ + index); }
    void run(int input_index, int output_index);

private:
    int length_;
    int inputs_;
    std::unique_ptr<CwComplex, void (*)(void*)> memory_;
    std::unique_ptr<fftwf_plan_s, void (*)(fftwf_plan_s*)> plan_;
};

}  // namespace cwsearch::cpu
