// Fixed bands of SFT bins for single templates. A template's band follows from its own parameters alone, so its 2F
// depends on neither the templates beside it nor those before it.
#pragma once

#include "plan/band_loader.hpp"

#include <map>

namespace cwsearch {

/// A cell of a fixed lattice in the spins, with classes of the orbit's size.
struct BandId {
    std::array<std::int64_t, 4> cell{};
    int orders = 2;  ///< The higher spin-downs are 0
    /// A far smaller cell, for a template near a hole in the SFTs' frequencies.
    bool narrow = false;
    double orbit_delay = 0;  ///< [s]
    double orbit_speed = 0;

    bool operator==(const BandId&) const = default;
    bool operator<(const BandId& other) const {
        return std::tie(cell, orders, narrow, orbit_delay, orbit_speed) <
               std::tie(other.cell, other.orders, other.narrow, other.orbit_delay, other.orbit_speed);
    }
};

struct TemplateBand {
    SliceBins bins;
    std::string key;  ///< Its BandLoader::band_key
    double time_unit = 0;
    std::vector<BinRange> held;  ///< By each SFT, around the band
    BinRange held_by_all;
};

class TemplateBands {
public:
    TemplateBands(const BandLoader& loader, int half_width, double sft_mismatch);

    /// The spins hold at `time`. Fails if the template is impossible, or if the SFTs do not cover it.
    BandId find(const Template& point, GpsTime time);
    /// Valid until the next call of either.
    const TemplateBand& at(const BandId& id);

private:
    /// Half the width of a cell in a spin.
    double half_cell(const BandId& id, std::size_t order) const;
    BandId cell_of(const Spins& spins, const MotionLimits& motion, bool narrow) const;
    TemplateBand lay(const BandId& id) const;
    /// The first SFT that lacks bins which the template needs, with those bins. Its spins hold in the middle.
    std::optional<std::pair<int, BinRange>> first_lacking(const Template& point, const TemplateBand& band) const;

    const BandLoader& loader_;
    const Observation& observation_;
    int half_width_;
    double sft_mismatch_;
    double fastest_detector_ = 0;
    std::map<BandId, TemplateBand> laid_;
};

}  // namespace cwsearch
