#include "formats/options/simulation_options.hpp"

#include "data/simulate/timestamps.hpp"
#include "support/text_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>

namespace cwsearch {

namespace {

/// One value for each detector, from a list with that many or with one for all.
template <class Value>
std::vector<Value> for_each_detector(const Options& options, std::string_view name, std::vector<Value> values,
                                     std::size_t detectors) {
    if (values.size() == 1) return std::vector<Value>(detectors, values.front());
    if (values.size() != detectors)
        options.reject(name, fmt::format("give one value for each of the {} detector(s), or one for all.", detectors));
    return values;
}

}  // namespace

Window chosen_window(const Options& options) {
    const std::vector<std::string> names = Window::names();
    const std::string& name = names[options.choice("SFTWindowType", names)];
    return {name, Window::uses_parameter(name) || options.given("SFTWindowParam") ? options.real("SFTWindowParam") : 0};
}

double real_between(const Options& options, std::string_view name, double least, double most) {
    const double value = options.real(name);
    if (value < least || value > most) options.reject(name, fmt::format("write a number from {} to {}.", least, most));
    return value;
}

std::vector<SimulatedDetector> read_detectors(const Options& options) {
    std::vector<SimulatedDetector> detectors;
    for (const std::string& name : options.list("IFOs")) {
        const std::optional<Detector> detector = detector_described(name);
        if (!detector || std::ranges::count(detectors, *detector, &SimulatedDetector::detector) > 0) {
            const std::set<std::string_view> known(std::begin(detector_names), std::end(detector_names));
            options.reject("IFOs", fmt::format("name detectors from {}, each once.", fmt::join(known, ", ")));
        }
        detectors.push_back({*detector});
    }
    return detectors;
}

void read_timestamps_files(const Options& options, Host& host, std::vector<SimulatedDetector>& detectors) {
    const auto files = for_each_detector(options, "timestampsFiles", options.list("timestampsFiles"), detectors.size());
    for (std::size_t index = 0; index < files.size(); ++index)
        detectors[index].starts = read_timestamps(is_inline_text(files[index]) ? std::filesystem::path(files[index])
                                                                               : host.resolve(files[index]));
}

std::int64_t read_noise(const Options& options, std::string_view levels_name, Host& host,
                        std::vector<SimulatedDetector>& detectors) {
    const auto levels = for_each_detector(options, levels_name, options.reals(levels_name), detectors.size());
    for (std::size_t index = 0; index < levels.size(); ++index) detectors[index].sqrt_sx = levels[index];
    std::int64_t seed = options.integer("randSeed", -most_int32 - 1, std::numeric_limits<std::int64_t>::max());
    if (seed == 0 && std::ranges::max(levels) > 0) {
        std::random_device device;
        seed = std::uniform_int_distribution<std::int64_t>(1)(device);
        host.log(fmt::format("Drew --randSeed={}", seed));
    }
    return seed;
}

}  // namespace cwsearch
