#include "backend/cpu/fftw_transform.hpp"

#include <fftw3.h>

#include <mutex>

namespace cwsearch::cpu {

namespace {

/// FFTW's planner is not thread-safe.
std::mutex fftw_planner_mutex;

void destroy_plan(fftwf_plan plan) {
    const std::lock_guard lock(fftw_planner_mutex);
    fftwf_destroy_plan(plan);
}

fftwf_complex* as_fftw(CwComplex* values) { return reinterpret_cast<fftwf_complex*>(values); }

}  // namespace

FftwTransform::FftwTransform(int length, int inputs, int outputs)
    : length_(length), inputs_(inputs), memory_(static_cast<std::size_t>(inputs + outputs) * length),
      plan_(nullptr, destroy_plan) {
    // A measured plan varies from run to run, and its rounding with it.
    const std::lock_guard lock(fftw_planner_mutex);
    plan_.reset(fftwf_plan_dft_1d(length, as_fftw(input(0)), as_fftw(output(0)), FFTW_FORWARD, FFTW_ESTIMATE));
}

void FftwTransform::run(int input_index, int output_index) {
    fftwf_execute_dft(plan_.get(), as_fftw(input(input_index)), as_fftw(output(output_index)));
}

}  // namespace cwsearch::cpu
