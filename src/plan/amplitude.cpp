#include "plan/amplitude.hpp"

#include "backend/cpu/cpu_direct.hpp"
#include "kernels/fstat.h"

#include <cmath>
#include <numbers>

namespace cwsearch {

MatchedFilters matched_filters(const Plan& plan, const std::shared_ptr<const SftData>& data, const Template& point) {
    return matched_filters(*data, JobBuilder(plan, data).direct_job({&point, 1}, plan.method().guard));
}

MatchedFilters matched_filters(const SftData& data, const DirectJob& job) {
    MatchedFilters filters;
    auto& [aa, bb, ab] = filters.antenna;
    double mean_weight = 0;
    double signal = 0;  // What aa + bb would be with each variance replaced by the filter of a signal of amplitude 1
    const std::vector<Atom> atoms = direct_atoms(data, job, 0);
    for (std::size_t sft = 0; sft < atoms.size(); ++sft) {
        const double weight = data.weights[sft];
        if (weight == 0) continue;
        const Atom& atom = atoms[sft];
        filters.fa += std::complex<double>(atom.fa.x, atom.fa.y);
        filters.fb += std::complex<double>(atom.fb.x, atom.fb.y);
        filters.antenna = {aa + atom.antenna.aa, bb + atom.antenna.bb, ab + atom.antenna.ab};
        mean_weight += weight * weight * atom.variance / static_cast<double>(atoms.size());

        const std::int64_t nearest = std::llround(atom.bin);
        double gains = 0, shares = 0;
        for (std::int64_t bin = nearest - job.half_width; bin < nearest + job.half_width; ++bin) {
            const double share = 1 / (std::pow(atom.bin - static_cast<double>(bin), 2) + 1e-20);
            gains += share * data.gains[sft * data.bins_per_sft + (bin - data.first_bins[sft])];
            shares += share;
        }
        signal += (atom.antenna.aa + atom.antenna.bb) / atom.variance / weight * gains / shares;
    }
    const double seconds = job.sft_seconds;
    filters.time_over_noise = seconds * seconds / 2 * mean_weight * std::pow(signal / (aa + bb), 2);
    filters.fa /= std::sqrt(mean_weight);
    filters.fb /= std::sqrt(mean_weight);
    filters.antenna = {aa / mean_weight, bb / mean_weight, ab / mean_weight};
    return filters;
}

// The signal is two circular waves,  R = (a+ + ax) exp i(phi0 + 2 psi)  and  L = (a+ - ax) exp i(phi0 - 2 psi),  which
// give the filters  (Fa, Fb) = M ((R + L) / 2, (R - L) / 2i)  for the antenna matrix M.
Amplitudes estimate_amplitudes(const MatchedFilters& filters, double cycles) {
    using Complex = std::complex<double>;
    using std::numbers::pi;
    constexpr Complex i(0, 1);
    const auto& [aa, bb, ab] = filters.antenna;
    const CwAntenna narrow{static_cast<float>(aa), static_cast<float>(bb), static_cast<float>(ab)};
    const double determinant = cw_response(narrow, true).baseline == 4 ? std::nan("") : aa * bb - ab * ab;
    const Complex along_a = (bb * filters.fa - ab * filters.fb) / determinant;
    const Complex along_b = (aa * filters.fb - ab * filters.fa) / determinant;
    const Complex right = along_a + i * along_b;
    const Complex left = along_a - i * along_b;
    const double r = std::abs(right);
    const double l = std::abs(left);

    // The error of a quantity that changes by Re(x dR / R + y dL / L). The real parts of (along_a, along_b) have the
    // covariance M^-1 / 2, and so have their imaginary parts.
    const auto error = [&, aa = aa, bb = bb, ab = ab](Complex x, Complex y) {
        const Complex by_a = x / right + y / left;
        const Complex by_b = i * (x / right - y / left);
        return std::sqrt((bb * norm(by_a) + aa * norm(by_b) - 2 * ab * real(by_a * conj(by_b))) / (2 * determinant));
    };
    const double unit = std::sqrt(2 / filters.time_over_noise);
    const double psi = std::arg(right * conj(left)) / 4;
    const double turns = (std::arg(right) - 2 * psi) / (2 * pi) - cycles;
    // sqrt(R) and sqrt(L) have the sizes sqrt(h0 / 2) (1 +- cos iota).
    const double root = std::sqrt(r * l);
    const double h0 = (r + l) / 2 + root;
    Amplitudes found{{unit * (r + l) / 2, unit * error(r / 2, l / 2)},
                     {unit * (r - l) / 2, unit * error(r / 2, -l / 2)},
                     {2 * pi * (turns - std::floor(turns)), error(i / 2.0, i / 2.0)},
                     {psi, error(i / 4.0, -i / 4.0)},
                     {unit * h0, unit * error((r + root) / 2, (l + root) / 2)},
                     {(r - l) / 2 / h0, root / (2 * h0) * error(1, -1)}};

    // How R and L change with a+, ax, phi0 and psi.
    const std::array<std::pair<Complex, Complex>, 4> slopes{
        {{right / r, left / l}, {right / r, -left / l}, {i * right, i * left}, {2.0 * i * right, -2.0 * i * left}}};
    const auto along = [&](std::size_t index) {
        const auto [by_right, by_left] = slopes[index];
        return std::pair((by_right + by_left) / 2.0, (by_right - by_left) / (2.0 * i));
    };
    for (std::size_t row = 0; row < 4; ++row)
        for (std::size_t column = 0; column < 4; ++column) {
            const auto [a1, b1] = along(row);
            const auto [a2, b2] = along(column);
            found.fisher[row][column] = 2 * real(conj(a1) * (aa * a2 + ab * b2) + conj(b1) * (ab * a2 + bb * b2));
        }
    return found;
}

}  // namespace cwsearch
