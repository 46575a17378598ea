#include "data/observation.hpp"

#include "kernels/types.h"
#include "support/fail.hpp"
#include "support/parallel.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace cwsearch {

int Observation::segments_with(std::size_t detector) const {
    int count = 0;
    for (std::size_t segment = 0; segment < segments.size(); ++segment)
        count += first_sft(segment, detector + 1) > first_sft(segment, detector) ? 1 : 0;
    return count;
}

std::string Observation::detector_list() const {
    std::vector<std::string_view> names(detectors.size());
    std::ranges::transform(detectors, names.begin(), [](Detector detector) { return name_of(detector); });
    return fmt::to_string(fmt::join(names, ","));
}

Observation observe(const SftCatalog& catalog, const SegmentSettings& settings, const Ephemeris& ephemeris,
                    TimingPrecision precision, unsigned threads) {
    const std::vector<SftEntry>& entries = catalog.entries();
    const auto [runs, nominal_seconds] = divide_into_segments(catalog, settings);
    Observation observation{catalog.sft_seconds(), nominal_seconds};
    for (const auto& [first, end] : runs) {
        observation.segments.push_back({entries[first].start, entries[end - 1].start + catalog.sft_seconds()});
        observation.earth.push_back(ephemeris.earth(observation.segments.back().middle()));
        for (std::size_t entry = first; entry < end; ++entry)
            if (std::ranges::count(observation.detectors, entries[entry].detector) == 0)
                observation.detectors.push_back(entries[entry].detector);
    }
    std::ranges::sort(observation.detectors);
    if (observation.detectors.size() > CW_MAX_DETECTORS)
        fail(ExitCode::usage, "the SFTs come from {}, and a search takes at most {} detectors. Leave some out.",
             observation.detector_list(), CW_MAX_DETECTORS);
    observation.span = {observation.segments.front().start,
                        std::ranges::max(observation.segments, {}, &TimeSpan::end).end};
    if (observation.nominal_seconds == 0) observation.nominal_seconds = observation.span.seconds();

    std::vector<std::vector<GpsTime>> midpoints(observation.detectors.size());
    for (const auto& [first, end] : runs)
        for (std::size_t detector = 0; detector < observation.detectors.size(); ++detector) {
            observation.first_sfts.push_back(static_cast<int>(observation.entries.size()));
            for (std::size_t entry = first; entry < end; ++entry) {
                if (entries[entry].detector != observation.detectors[detector]) continue;
                observation.entries.push_back(entry);
                midpoints[detector].push_back(entries[entry].start + catalog.sft_seconds() / 2);
            }
        }
    observation.first_sfts.push_back(static_cast<int>(observation.entries.size()));

    observation.states.resize(observation.entries.size());
    parallel_for(observation.detectors.size(), threads, [&](std::size_t detector) {
        const auto states = detector_states(ephemeris, observation.detectors[detector], midpoints[detector], precision);
        auto state = states.begin();
        for (std::size_t segment = 0; segment < observation.segments.size(); ++segment)
            for (int sft = observation.first_sft(segment, detector); sft < observation.first_sft(segment, detector + 1);
                 ++sft)
                observation.states[sft] = *state++;
    });
    observation.table = std::make_shared<const StateTable>(observation.states, observation.span.middle());
    return observation;
}

}  // namespace cwsearch
