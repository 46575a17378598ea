#include "cli/search_options.hpp"
#include "cwsearch/search.hpp"
#include "physics/orbit.hpp"
#include "run/search.hpp"
#include "support/fail.hpp"

#include <cmath>

namespace cwsearch {

namespace {

void require_valid(const Template& point, std::size_t index) {
    const Orbit& orbit = point.orbit;
    const double sum = point.sky.alpha + point.sky.delta + point.spins[0] + point.spins[1] + point.spins[2] +
                       point.spins[3] + orbit.asini + orbit.period + orbit.periapsis_argument + orbit.eccentricity;
    if (!std::isfinite(sum) || point.spins[0] <= 0)
        fail(ExitCode::usage, "template {} needs finite parameters and a frequency above 0.", index);
    try {
        if (orbit.asini != 0) require_possible(orbit);
    } catch (const Error& error) {
        fail(ExitCode::usage, "template {}: {}", index, error.what());
    }
}

}  // namespace

std::vector<TwoF> two_f(const Sfts& sfts, std::span<const Template> templates, GpsTime reference_time,
                        const std::vector<std::string>& arguments, Host& host) {
    const Options options({.verb = "coherent", .groups = {data_options(), device_options()}}, arguments);
    for (std::size_t index = 0; index < templates.size(); ++index) require_valid(templates[index], index);
    if (templates.empty()) return {};

    SearchSettings settings{.sfts = sfts,
                            .coherent = true,
                            .grid = {.reference_time = reference_time},
                            .templates = {templates.begin(), templates.end()},
                            .statistics = {.candidates = templates.size(), .per_detector = true}};
    read_data_options(options, host, settings);
    Search search(settings, read_device_options(options), host);
    const std::size_t detectors = search.plan().observation().detectors.size();
    std::vector<TwoF> values(templates.size());
    search.run([&](const Snapshot& snapshot) {
        for (const auto& [band, lists] : snapshot.bands)
            for (const Candidate& found : lists[0])
                values[found.index] = {found.sum[0], {found.sum + 1, found.sum + 1 + detectors}};
    });
    return values;
}

std::vector<TwoF> two_f(const Sfts& sfts, std::span<const Template> templates, GpsTime reference_time,
                        const std::vector<std::string>& options) {
    Host silent;
    return two_f(sfts, templates, reference_time, options, silent);
}

}  // namespace cwsearch
