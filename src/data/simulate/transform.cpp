#include "data/simulate/transform.hpp"

#include <fftw3.h>

#include <map>
#include <memory>
#include <mutex>
#include <numbers>

namespace cwsearch {

double ramp_fraction(SftWindow window) {
    if (window.shape == SftWindow::Shape::hann) return 0.5;
    return window.shape == SftWindow::Shape::tukey ? window.taper / 2 : 0;
}

double window_value(SftWindow window, double position) {
    const double ramp = ramp_fraction(window), from_edge = std::min(position, 1 - position);
    return from_edge >= ramp ? 1 : (1 - std::cos(std::numbers::pi * from_edge / ramp)) / 2;
}

void fourier_transform(std::span<std::complex<double>> samples) {
    using Plan = std::unique_ptr<fftw_plan_s, void (*)(fftw_plan)>;
    static std::mutex mutex;
    static std::map<std::size_t, Plan> plans;
    auto* data = reinterpret_cast<fftw_complex*>(samples.data());
    std::unique_lock lock(mutex);
    Plan& plan = plans.try_emplace(samples.size(), nullptr, fftw_destroy_plan).first->second;
    // An estimated plan leaves the data alone and does not depend on timings.
    if (!plan) plan.reset(fftw_plan_dft_1d(int(samples.size()), data, data, FFTW_FORWARD, FFTW_ESTIMATE));
    lock.unlock();
    // A plan may run on any array of the same alignment.
    static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= sizeof(fftw_complex));
    fftw_execute_dft(plan.get(), data, data);
}

std::complex<double> turn(double cycles) {
    return std::polar(1.0, 2 * std::numbers::pi * (cycles - std::floor(cycles)));
}

}  // namespace cwsearch
