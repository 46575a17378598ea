#include "run/direct_check.hpp"

#include "backend/cpu/cpu_direct.hpp"

#include <fmt/format.h>

#include <cmath>

namespace cwsearch {

void fail_as_wrong(double device, double cpu) {
    fail_as_wrong(fmt::format("it gave 2F = {:.5g} where the CPU gives {:.5g}", device, cpu));
}

DirectCheck::DirectCheck(const Shape& shape, std::shared_ptr<const SftData> data, std::uint64_t seed)
    : shape_(shape), data_(std::move(data)), random_(seed), amplitudes_(shape.segments, -1) {}

float DirectCheck::root_error(std::size_t segment) {
    float& amplitude = amplitudes_[segment];
    if (amplitude < 0) {
        const std::size_t detectors = shape_.geometry.detectors;
        double power = 0;
        for (int sft = data_->first_sfts[segment * detectors]; sft < data_->first_sfts[(segment + 1) * detectors];
             ++sft) {
            float greatest = 0;
            for (const CwComplex bin :
                 std::span(data_->bins).subspan(std::size_t(sft) * data_->bins_per_sft, data_->bins_per_sft))
                greatest = std::max(greatest, bin.x * bin.x + bin.y * bin.y);
            power += 2 * greatest;
        }
        amplitude = static_cast<float>(std::sqrt(power));
    }
    return 2e-4F * amplitude;
}

void DirectCheck::require_agreement(std::size_t segment, float device, float cpu) {
    const float error = std::abs(std::sqrt(device) - std::sqrt(cpu));
    const float usual = 0.02F + 1e-3F * std::sqrt(cpu);
    if (error <= usual || error <= usual + root_error(segment)) return;
    fail_as_wrong(device, cpu);
}

void DirectCheck::check(const DirectJob& job, std::span<const float> two_f) {
    const std::size_t channels = 1 + shape_.geometry.detectors;
    const std::size_t row = shape_.segments * channels;
    if (two_f.size() != job.templates.size() * row ||
        !std::ranges::all_of(two_f, [](float value) { return value >= 0 && value < infinity; }))
        fail_as_wrong("it gave an impossible 2F");
    // The last value is computed last, and so shows a fault that began in mid-job.
    std::vector<std::size_t> places{two_f.size() - 1, std::size_t(std::ranges::max_element(two_f) - two_f.begin())};
    constexpr int random_places = 6;
    for (int count = 0; count < random_places; ++count)
        places.push_back(std::uniform_int_distribution<std::size_t>(0, two_f.size() - 1)(random_));
    for (std::size_t& place : places) place -= place % channels;
    std::ranges::sort(places);
    places.erase(std::unique(places.begin(), places.end()), places.end());
    for (const std::size_t place : places) {
        const auto segment = static_cast<int>(place % row / channels);
        const auto expected = direct_two_f(shape_, *data_, job, place / row, segment);
        for (std::size_t channel = 0; channel < channels; ++channel)
            require_agreement(segment, two_f[place + channel], expected[channel]);
    }
}

}  // namespace cwsearch
