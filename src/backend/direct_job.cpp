#include "backend/direct_job.hpp"

namespace cwsearch {

CwTemplate in_fixed_point(const Spins& spins, double time_unit, double sft_seconds) {
    const double fixed_phase = time_unit * (1 << CW_PHASE_BITS);
    const double fixed_bin = sft_seconds * (std::int64_t{1} << CW_BIN_BITS);
    CwTemplate fixed{};
    double scale = 1;
    for (std::size_t order = 0; order < spins.size(); ++order) {
        const auto next_order = static_cast<double>(order + 1);
        fixed.frequency[order] = static_cast<CwInt64>(spins[order] * scale * fixed_bin);
        fixed.phase[order] = static_cast<CwInt64>(spins[order] * scale / next_order * fixed_phase);
        scale *= time_unit / next_order;
    }
    const double to_cycles = sft_seconds * sft_seconds / 2;
    fixed.chirp[0] = static_cast<float>(spins[1] * to_cycles);
    fixed.chirp[1] = static_cast<float>(spins[2] * time_unit * to_cycles);
    fixed.chirp[2] = static_cast<float>(spins[3] * time_unit * time_unit / 2 * to_cycles);
    return fixed;
}

}  // namespace cwsearch
