#include "backend/cpu/fftw_transform.hpp"

#include <fftw3.h>

#include <deque>
#include <mutex>

namespace cwsearch::cpu {

namespace {

fftwf_complex* as_fftw(CwComplex* values) { return reinterpret_cast<fftwf_complex*>(values); }

/// The latest plans are kept, since making one can take longer than a small search.
std::shared_ptr<fftwf_plan_s> plan_for(int length, CwComplex* input, CwComplex* output) {
    constexpr std::size_t most_kept = 8;
    // FFTW's planner is not thread-safe, and dropping a plan here destroys it.
    static std::recursive_mutex mutex;
    static std::deque<std::pair<int, std::shared_ptr<fftwf_plan_s>>> kept;
    const std::lock_guard lock(mutex);
    for (const auto& [known_length, plan] : kept)
        if (known_length == length) return plan;
    if (kept.size() == most_kept) kept.pop_front();
    // A measured plan varies from run to run, and its rounding with it.
    const std::shared_ptr<fftwf_plan_s> plan(
        fftwf_plan_dft_1d(length, as_fftw(input), as_fftw(output), FFTW_FORWARD, FFTW_ESTIMATE), [](fftwf_plan old) {
            const std::lock_guard destroying(mutex);
            fftwf_destroy_plan(old);
        });
    return kept.emplace_back(length, plan).second;
}

}  // namespace

FftwTransform::FftwTransform(int length, int inputs, int outputs)
    : length_(length), inputs_(inputs), memory_(static_cast<std::size_t>(inputs + outputs) * length),
      plan_(plan_for(length, input(0), output(0))) {}

void FftwTransform::run(int input_index, int output_index) {
    fftwf_execute_dft(plan_.get(), as_fftw(input(input_index)), as_fftw(output(output_index)));
}

}  // namespace cwsearch::cpu
