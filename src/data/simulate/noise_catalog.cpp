#include "data/simulate/noise_catalog.hpp"

#include "data/simulate/noise.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace cwsearch {

Sfts endless_noise(const Simulation& simulation) {
    require_valid_noise(simulation);
    constexpr BinRange every_bin{0, std::numeric_limits<std::int32_t>::max()};
    std::vector<SftHeader> headers;
    std::map<Detector, NoiseSource> noises;
    for (const SimulatedDetector& site : simulation.detectors) {
        const SftHeader layout{site.detector, {}, simulation.sft_seconds, every_bin, {SftWindow::Shape::rectangular}};
        noises.try_emplace(site.detector, layout, layout.window, site.starts, site.sqrt_sx, simulation.seed);
        for (const GpsTime start : site.starts) headers.emplace_back(layout).start = start;
    }
    const BinSource source = [noises = std::move(noises)](const SftEntry& sft, std::int64_t first_bin,
                                                          std::span<std::complex<float>> bins) {
        std::ranges::fill(bins, std::complex<float>{});
        noises.at(sft.detector).add(sft.start, first_bin, bins);
    };
    const std::string origin = "the simulated noise";
    return {std::make_shared<const SftCatalog>(std::move(headers), origin, source), origin};
}

}  // namespace cwsearch
