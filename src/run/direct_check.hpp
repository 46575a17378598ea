#pragma once

#include "backend/engine.hpp"

#include <random>

namespace cwsearch {

/// Compares a device's 2F with the CPU's, for one band of data. It throws DeviceFailure if it finds the device wrong.
class DirectCheck {
public:
    DirectCheck(const Shape& shape, std::shared_ptr<const SftData> data, std::uint64_t seed);

    /// Recomputes a few of a direct job's values.
    void check(const DirectJob& job, std::span<const float> two_f);
    void require_agreement(std::size_t segment, float device, float cpu);
    /// What rounding may add to the root of a 2F. It is in proportion to the strongest thing nearby, such as a line.
    float root_error(std::size_t segment);

private:
    Shape shape_;
    std::shared_ptr<const SftData> data_;
    std::mt19937_64 random_;
    /// Of each segment, found on first use: the greatest root of 2F that one bin of each SFT could give.
    std::vector<float> amplitudes_;
};

[[noreturn]] inline void fail_as_wrong(const std::string& what) { throw DeviceFailure("wrong results: " + what); }
/// For two values of one 2F.
[[noreturn]] void fail_as_wrong(double device, double cpu);

}  // namespace cwsearch
