#include "data/simulate/noise_catalog.hpp"

#include "data/simulate/noise.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace cwsearch {

SftCatalog noise_catalog(std::span<const SimulatedDetector> detectors, double sft_seconds, std::uint64_t seed) {
    constexpr BinRange every_bin{0, std::numeric_limits<std::int32_t>::max()};
    std::vector<SftHeader> headers;
    std::map<Detector, NoiseSource> noises;
    for (const SimulatedDetector& site : detectors) {
        const SftHeader layout{site.detector, {}, sft_seconds, every_bin, {SftWindow::Shape::rectangular}};
        noises.try_emplace(site.detector, layout, layout.window, site.starts, site.sqrt_sx, seed);
        for (const GpsTime start : site.starts) headers.emplace_back(layout).start = start;
    }
    return {
        std::move(headers), "the simulated noise",
        [noises = std::move(noises)](const SftEntry& sft, std::int64_t first_bin, std::span<std::complex<float>> bins) {
            std::ranges::fill(bins, std::complex<float>{});
            noises.at(sft.detector).add(sft.start, first_bin, bins);
        }};
}

}  // namespace cwsearch
