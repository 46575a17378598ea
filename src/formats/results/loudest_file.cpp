#include "formats/results/loudest_file.hpp"

#include "support/text.hpp"

#include <fmt/format.h>

namespace cwsearch {

std::string loudest_text(const Plan& plan, const std::shared_ptr<const SftData>& data, const Candidate& candidate) {
    const TemplateBank& bank = plan.bank();
    const Template point = bank.at(candidate.index);
    const MatchedFilters filters = matched_filters(plan, data, point);
    const Amplitudes amplitudes =
        estimate_amplitudes(filters, cycles_in(point.spins, plan.observation().span.middle() - bank.time));

    std::string text = "\n";
    const auto line = [&](std::string_view name, const std::string& value) {
        text += fmt::format("{:<9}= {};\n", name, value);
    };
    const auto number = [&](std::string_view name, double value, int digits = 6) {
        line(name, fmt::format("{: .{}g}", value, digits));
    };
    const auto estimate = [&](const std::string& name, Estimate value) {
        number(name, value.value);
        number("d" + name, value.error);
    };
    line("refTime", to_string(bank.time));
    text += '\n';
    estimate("aPlus", amplitudes.a_plus);
    estimate("aCross", amplitudes.a_cross);
    estimate("phi0", amplitudes.phi0);
    estimate("psi", amplitudes.psi);
    estimate("h0", amplitudes.h0);
    estimate("cosi", amplitudes.cosi);
    text += '\n';
    number("Alpha", point.sky.alpha, 16);
    number("Delta", point.sky.delta, 16);
    for (std::size_t order = 0; order < point.spins.size(); ++order)
        number(GridSettings::spin_names[order], point.spins[order], 16);
    text += '\n';
    if (point.orbit.asini > 0) {
        number("orbitPeriod ", point.orbit.period, 16);
        number("orbitasini  ", point.orbit.asini, 16);
        line("orbitTp     ", to_string(point.orbit.periapsis_time));
        number("orbitArgp   ", point.orbit.periapsis_argument, 16);
        number("orbitEcc    ", point.orbit.eccentricity, 16);
    }
    number("Ad", filters.antenna.aa);
    number("Bd", filters.antenna.bb);
    number("Cd", filters.antenna.ab);
    number("Ed", 0);
    number("Sinv_Tsft", filters.time_over_noise);
    text += '\n';
    line("Fa", fmt::format("{: .6g}  {:+.6g}i", filters.fa.real(), filters.fa.imag()));
    line("Fb", fmt::format("{: .6g}  {:+.6g}i", filters.fb.real(), filters.fb.imag()));
    number("twoF", candidate.sum[0]);
    const Ranking& ranking = plan.ranking();
    for (int channel = 1; channel < ranking.channels; ++channel)
        number(fmt::format("twoF{}", channel - 1), candidate.sum[channel]);
    if (ranking.line_robust) number("log10BSGL ", ranking.rank(CW_BY_BSGL, candidate).statistic * log10_per_statistic);

    text += "\nAmpFisher =  [\n";
    for (const auto& row : amplitudes.fisher)
        text += fmt::format("{:.9g}, {:.9g}, {:.9g}, {:.9g};\n", row[0], row[1], row[2], row[3]);
    return text + " ];\n";
}

}  // namespace cwsearch
