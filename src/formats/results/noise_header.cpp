#include "formats/results/noise_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace cwsearch {

SegmentSharing sharing_in(const Observation& observation, const TemplateBank& bank) {
    std::vector<std::size_t> used = observation.entries;
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    std::vector<std::size_t> places;
    for (const std::size_t entry : observation.entries)
        places.push_back(std::ranges::lower_bound(used, entry) - used.begin());
    std::vector<EntryRun> runs;
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) {
        const auto [first, last] = std::minmax_element(places.begin() + observation.first_sft(segment),
                                                       places.begin() + observation.first_sft(segment + 1));
        runs.emplace_back(*first, *last + 1);
    }
    std::ranges::sort(runs);

    constexpr std::size_t positions = 5;
    SegmentSharing worst{1, 1, 0, 0};
    std::vector<Reception> receptions(observation.states.size());
    std::vector<std::array<double, 2>> patterns(used.size());
    std::optional<SkyPosition> last;
    for (std::size_t position = 0; position < positions; ++position) {
        const auto index =
            static_cast<std::uint64_t>(__uint128_t{bank.index_bound()} * (2 * position + 1) / (2 * positions));
        TemplateBox box = bank.box_from(index);
        if (box.first == bank.index_bound()) box = bank.box_from(0);
        if (std::exchange(last, box.corner.sky) == box.corner.sky) continue;
        receive(observation.states, box.corner.sky, {}, receptions);
        for (std::size_t sft = 0; sft < places.size(); ++sft)
            patterns[places[sft]] = {receptions[sft].a, receptions[sft].b};
        worst.cover(sharing_of(patterns, runs));
    }
    return worst;
}

int median_bins_in(const NoiseSettings& noise) { return noise.assumed.empty() ? noise.median_bins : 0; }

std::string noise_header(const Plan& plan) {
    const SegmentSharing sharing = sharing_in(plan.observation(), plan.bank());
    return fmt::format("%% median bins: {}\n%% mode weights: {:.4g} {:.4g}\n%% SFT weights: {:.3g} {:.3g}\n",
                       median_bins_in(plan.settings().noise), sharing.mean_mode_weight, sharing.greatest_mode_weight,
                       sharing.mean_sft_weight, sharing.greatest_sft_weight);
}

}  // namespace cwsearch
