#include "analysis/follow_up/progress_file.hpp"

#include "formats/results/result_reader.hpp"
#include "formats/results/row_writer.hpp"
#include "support/fail.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace cwsearch::following {

namespace {

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

std::vector<std::string> progress_columns() {
    return split("freq alpha delta f1dot f2dot f3dot asini period argp ecc tp tpNanoseconds candidate reason segments "
                 "sum value limit",
                 " ");
}

std::array<double, 18> numbers_of(std::size_t candidate, const Outcome& outcome) {
    const auto& [sky, spins, orbit] = outcome.point;
    const auto [seconds, rest] = std::div(orbit.periapsis_time.nanoseconds, nanoseconds_per_second);
    return {spins[0],
            sky.alpha,
            sky.delta,
            spins[1],
            spins[2],
            spins[3],
            orbit.asini,
            orbit.period,
            orbit.periapsis_argument,
            orbit.eccentricity,
            double(seconds),
            double(rest),
            double(candidate),
            double(outcome.verdict),
            double(outcome.segments),
            outcome.two_f,
            outcome.value,
            outcome.limit};
}

Outcome outcome_in(const double* row) {
    const auto whole = [&](std::size_t column, double most) {
        return static_cast<std::int64_t>(std::clamp(row[column], -most, most));
    };
    const GpsTime periapsis{whole(10, 9e9) * nanoseconds_per_second + whole(11, 1e9)};
    return {{{row[1], row[2]}, {row[0], row[3], row[4], row[5]}, {row[6], row[7], periapsis, row[8], row[9]}},
            Verdict(std::abs(whole(13, double(Verdict::not_covered)))),
            std::size_t(std::abs(whole(14, 1e9))),
            row[15],
            row[16],
            row[17]};
}

}  // namespace

void write_progress(const std::filesystem::path& path, std::string_view header, const Identity& identity,
                    const Progress& progress) {
    const std::vector<std::pair<std::size_t, Outcome>> rows(progress.begin(), progress.end());
    ResultTable table{.columns = progress_columns(), .rows = rows.size()};
    table.format = [&](std::size_t first, std::size_t end, std::string& text) {
        for (std::size_t row = first; row < end; ++row)
            text += fmt::format("{}\n", fmt::join(numbers_of(rows[row].first, rows[row].second), " "));
    };
    AtomicFile file = side_file(path);
    write_result(file,
                 fmt::format("{}%% follow-up fingerprint: {:016x}\n%% probe: {}\n", header, identity.fingerprint,
                             identity.probe),
                 table);
    file.commit();
}

Progress read_progress(const std::filesystem::path& path, const Identity& identity) {
    const Result file = parse_result(read_own_file(path, "follow-up's checkpoint or shard"), path.string());
    const double probe = parse_real(file.field("probe").value_or("")).value_or(-1);
    if (file.integrity != Integrity::verified || file.columns != progress_columns() ||
        file.field("follow-up fingerprint") != fmt::format("{:016x}", identity.fingerprint) ||
        std::abs(probe - identity.probe) > 1e-4 * identity.probe)
        fail(ExitCode::input,
             "'{}' is not from a follow-up of these results, options and SFTs. Give those that it was made with.",
             path.string());
    Progress progress;
    for (std::size_t row = 0; row < file.rows(); ++row)
        progress[static_cast<std::size_t>(std::clamp(file.at(row, 12), 0.0, 1e15))] =
            outcome_in(&file.values[row * file.columns.size()]);
    return progress;
}

}  // namespace cwsearch::following
