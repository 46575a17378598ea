// The sky positions of a search. docs/user/sky-grids.md describes the kinds of grid.
#pragma once

#include "cwsearch/source.hpp"

#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

namespace cwsearch {

/// One point, or a polygon whose edges are straight in right ascension and declination.
class SkyRegion {
public:
    /// The whole sky.
    SkyRegion();
    /// "allsky" or "(alpha,delta),(alpha,delta),...", in radians or as h:m:s and d:m:s.
    explicit SkyRegion(std::string_view text);
    /// A rectangle. The bands are both zero, for a point, or neither is.
    SkyRegion(SkyPosition corner, double alpha_band, double delta_band);

    const std::vector<SkyPosition>& vertices() const { return vertices_; }
    bool is_point() const { return vertices_.size() == 1; }
    bool is_whole_sky() const;
    /// The corners of the bounding box.
    SkyPosition lowest() const;
    SkyPosition highest() const;

    /// Compares plain coordinates, as LALPulsar does. The southern, western and eastern edges are inside.
    bool contains(SkyPosition point) const;
    /// Whether any of the coordinates of this place on the sky lie inside.
    bool contains_place(SkyPosition place) const;

private:
    void require_radians() const;

    std::vector<SkyPosition> vertices_;
};

/// The values are LALPulsar's.
enum class SkyGridType { flat = 0, isotropic = 1, metric = 2, file = 3 };

struct SkyGridSettings {
    SkyGridType type = SkyGridType::metric;
    SkyRegion region;                         ///< A file is taken whole, whatever the region, as in LALPulsar
    std::filesystem::path file;               ///< For SkyGridType::file
    double alpha_step = 0.001;                ///< [rad], for flat and isotropic grids
    double delta_step = 0.001;                ///< [rad]
    double mismatch = 0.3;                    ///< For the metric grid: the largest loss of SNR^2 to the sky offset
    std::int64_t partitions = 0;              ///< The grid is cut into so many parts; 0 keeps it whole
    std::int64_t partition_index = 0;         ///< The part to search
    std::optional<std::int64_t> point_index;  ///< The one point to search, counted within the partition
};

}  // namespace cwsearch
