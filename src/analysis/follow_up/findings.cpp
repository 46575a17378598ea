#include "analysis/follow_up/findings.hpp"

#include "formats/results/row_writer.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numbers>

namespace cwsearch::following {

namespace {

constexpr std::size_t isolated_parameters = 6;

bool has_orbits(const Findings& findings) {
    return std::ranges::any_of(findings.outcomes, [](const Outcome& outcome) { return outcome.point.orbit.asini > 0; });
}

void write_isolated(RowWriter& row, const Template& point) {
    row.parameter("freq", point.spins[0], 17);
    row.parameter("alpha", point.sky.alpha, 16);
    row.parameter("delta", point.sky.delta, 16);
    for (std::size_t order = 1; order < point.spins.size(); ++order)
        row.parameter(GridSettings::spin_names[order], point.spins[order], 16);
}

void write_orbit(RowWriter& row, const Orbit& orbit) {
    row.parameter("asini", orbit.asini, 16);
    row.parameter("period", orbit.period, 16);
    row.time("tp", orbit.periapsis_time);
    row.parameter("argp", orbit.periapsis_argument, 16);
    row.parameter("ecc", orbit.eccentricity, 16);
}

void write_number(RowWriter& row, std::string_view name, std::size_t number) {
    row.parameter(name, static_cast<double>(number), 16);
}

/// `write` writes one of `rows`, or `blank` for the columns' names.
template <class Row, class Write> ResultTable table_of(std::vector<Row> rows, const Row& blank, const Write& write) {
    ResultTable table{.rows = rows.size()};
    RowWriter headings(table.columns);
    write(headings, blank);
    set_rows(table, [rows = std::move(rows), write](std::size_t first, std::size_t end, RowWriter& writer) {
        for (std::size_t row = first; row < end; ++row) {
            write(writer, rows[row]);
            writer.end_row();
        }
    });
    return table;
}

Parameters parameters_from(const Template& point, const Template& centre) {
    const auto angle = [](double difference) { return std::remainder(difference, 2 * std::numbers::pi); };
    const Orbit &orbit = point.orbit, &middle = centre.orbit;
    const double argument = orbit.periapsis_argument - middle.periapsis_argument;
    // Where the argument of periapsis wraps round, its time moves by a period.
    const double wrapped = (argument - angle(argument)) / (2 * std::numbers::pi) * orbit.period;
    return {point.spins[0] - centre.spins[0],
            point.spins[1] - centre.spins[1],
            point.spins[2] - centre.spins[2],
            point.spins[3] - centre.spins[3],
            angle(point.sky.alpha - centre.sky.alpha),
            point.sky.delta - centre.sky.delta,
            orbit.asini - middle.asini,
            orbit.period - middle.period,
            (orbit.periapsis_time - middle.periapsis_time) - wrapped,
            angle(argument),
            orbit.eccentricity - middle.eccentricity};
}

}  // namespace

decltype(Survivor::covariance) covariance_of(std::span<const Template> samples, const Template& centre) {
    decltype(Survivor::covariance) sums{};
    for (const Template& sample : samples) {
        const Parameters own = parameters_from(sample, centre);
        for (std::size_t row = 0; row < own.size(); ++row)
            for (std::size_t column = 0; column < own.size(); ++column)
                sums[row][column] += own[row] * own[column] / static_cast<double>(samples.size());
    }
    return sums;
}

Parameters errors_of(std::span<const Template> samples, const Template& centre) {
    constexpr double held_share = 0.9, deviations = 1.645;
    Parameters errors{};
    std::vector<double> distances(samples.size());
    const auto edge = distances.begin() + static_cast<std::ptrdiff_t>(held_share * static_cast<double>(samples.size()));
    for (std::size_t index = 0; index < errors.size(); ++index) {
        std::ranges::transform(samples, distances.begin(), [&](const Template& sample) {
            return std::abs(parameters_from(sample, centre)[index]);
        });
        std::ranges::nth_element(distances, edge);
        errors[index] = *edge / deviations;
    }
    return errors;
}

std::string_view reason_of(Verdict verdict) {
    constexpr std::array<std::string_view, 11> reasons{"survived",
                                                       "in the cluster of a louder candidate",
                                                       "2F did not grow with the segments",
                                                       "too weak to stand out from noise",
                                                       "a side peak of a louder candidate",
                                                       "on a known line",
                                                       "the detectors disagree",
                                                       "2F does not grow steadily with time",
                                                       "louder without the Earth's motion",
                                                       "absent from the other SFTs",
                                                       "not covered by the SFTs"};
    return reasons.at(static_cast<std::size_t>(verdict));
}

std::string findings_header(const Invocation& invocation, const Findings& findings) {
    std::string text = invocation_header(invocation);
    const auto line = [&](std::string_view key, const auto& value) { text += fmt::format("%% {}: {}\n", key, value); };
    line("detectors", fmt::to_string(fmt::join(findings.detectors, ",")));
    line("SFT length", findings.sft_seconds);
    line("start time", to_string(findings.span.start));
    line("end time", to_string(findings.span.end));
    line("reference time", to_string(findings.reference_time));
    line("stages", fmt::to_string(fmt::join(findings.stages, " ")));
    line("false alarm", findings.settings.false_alarm);
    line("false dismissal", findings.settings.false_dismissal);
    line("candidates", findings.outcomes.size());
    std::map<std::pair<Verdict, std::size_t>, std::size_t> counts;
    for (const Outcome& outcome : findings.outcomes) ++counts[{outcome.verdict, outcome.segments}];
    for (const auto& [kind, count] : counts)
        if (kind.first != Verdict::signal)
            line("dropped", fmt::format("{} at {} segments for reason {}, {}", count, kind.second,
                                        static_cast<int>(kind.first), reason_of(kind.first)));
    return text;
}

std::string survivors_header(const Findings& findings) {
    constexpr std::size_t most_described = 100;
    std::string text = "%% segments: 1\n";
    for (const Survivor& survivor :
         std::span(findings.survivors).first(std::min(findings.survivors.size(), most_described))) {
        const std::size_t number = survivor.candidate + 1;
        text += fmt::format("%% 2F by stage of {}: {:.2f}\n%% 2F by time of {}: {:.2f}\n%% covariance of {}:", number,
                            fmt::join(survivor.by_stage, " "), number, fmt::join(survivor.by_time, " "), number);
        for (std::size_t row = 0; row < survivor.covariance.size(); ++row)
            text += fmt::format(" {:.9g}", fmt::join(std::span(survivor.covariance[row]).first(row + 1), " "));
        text += '\n';
    }
    return text;
}

ResultTable survivors_table(const Findings& findings) {
    const Survivor blank{.detector_two_f = std::vector<double>(findings.detectors.size())};
    const auto write = [&findings, orbits = has_orbits(findings)](RowWriter& row, const Survivor& survivor) {
        write_isolated(row, survivor.point);
        row.parameter("2F", survivor.two_f, 9);
        for (std::size_t detector = 0; detector < findings.detectors.size(); ++detector)
            row.parameter("2F_{}", survivor.detector_two_f[detector], 9, findings.detectors[detector]);
        if (orbits) write_orbit(row, survivor.point.orbit);
        row.parameter("log10FAP", survivor.log10_false_alarm, 6);
        write_number(row, "candidate", survivor.candidate + 1);
        for (std::size_t index = 0; index < (orbits ? template_parameters.size() : isolated_parameters); ++index)
            row.parameter("d{}", survivor.errors[index], 4, template_parameters[index].column);
        row.parameter("sidePeaks", survivor.side_share, 3);
        const Amplitudes& amplitudes = survivor.amplitudes;
        for (const auto& [name, estimate] : {std::pair("h0", amplitudes.h0), std::pair("cosi", amplitudes.cosi),
                                             std::pair("psi", amplitudes.psi), std::pair("phi0", amplitudes.phi0)}) {
            row.parameter(name, std::isfinite(estimate.value) ? estimate.value : 0, 6);
            row.parameter("d{}", std::isfinite(estimate.error) ? estimate.error : 0, 4, name);
        }
        if (!findings.settings.confirmation) return;
        const Confirmation confirmation = survivor.confirmation.value_or(Confirmation{});
        row.parameter("confirm2F", confirmation.two_f, 9);
        row.parameter("confirmLog10FAP", confirmation.log10_false_alarm, 6);
    };
    return table_of(findings.survivors, blank, write);
}

ResultTable dropped_table(const Findings& findings) {
    std::vector<std::size_t> rows;
    for (std::size_t index = 0; index < findings.outcomes.size(); ++index)
        if (findings.outcomes[index].verdict != Verdict::signal) rows.push_back(index);
    const auto write = [&findings, orbits = has_orbits(findings)](RowWriter& row, std::size_t index) {
        const Outcome outcome = index < findings.outcomes.size() ? findings.outcomes[index] : Outcome{};
        write_isolated(row, outcome.point);
        row.parameter("2F", outcome.two_f / static_cast<double>(std::max<std::size_t>(outcome.segments, 1)), 9);
        if (orbits) write_orbit(row, outcome.point.orbit);
        write_number(row, "candidate", index + 1);
        write_number(row, "segments", outcome.segments);
        write_number(row, "reason", static_cast<std::size_t>(outcome.verdict));
        row.parameter("value", outcome.value, 9);
        row.parameter("limit", outcome.limit, 9);
    };
    return table_of(std::move(rows), findings.outcomes.size(), write);
}

ResultTable samples_table(const Findings& findings) {
    using Row = std::pair<std::size_t, Template>;
    std::vector<Row> rows;
    for (const Survivor& survivor : findings.survivors)
        for (const Template& sample : survivor.samples) rows.emplace_back(survivor.candidate, sample);
    return table_of(std::move(rows), Row{}, [orbits = has_orbits(findings)](RowWriter& row, const Row& sample) {
        write_isolated(row, sample.second);
        if (orbits) write_orbit(row, sample.second.orbit);
        write_number(row, "candidate", sample.first + 1);
    });
}

}  // namespace cwsearch::following
