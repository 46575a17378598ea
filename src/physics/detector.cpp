#include "physics/detector.hpp"

#include "support/text.hpp"

namespace cwsearch {

std::optional<Detector> detector_described(std::string_view text) {
    // LAL's names, in the order of Detector.
    constexpr std::string_view site_names[] = {"GEO_600",      "LHO_4k", "LHO_2k",       "KAGRA",        "LLO_4k",
                                               "VIRGO",        "CIT_40", "ET0_T1400308", "ET1_T1400308", "ET2_T1400308",
                                               "ET3_T1400308", "LIO_4k", "TAMA_300",     "ACIGA",        "VIRGO_CITF",
                                               "ALLEGRO_320",  "NIOBE",  "Nautilus",     "AURIGA"};
    static_assert(std::size(site_names) == std::size(detector_names));
    for (std::size_t index = 0; index < std::size(site_names); ++index)
        if (lower_case(text) == lower_case(site_names[index])) return Detector(index);
    return detector_named(text.substr(0, text.find(':')));
}

}  // namespace cwsearch
