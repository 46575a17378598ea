#pragma once

#include "cwsearch/source.hpp"

#include <string_view>
#include <vector>

namespace cwsearch {

/// One point, or a polygon whose edges are straight in right ascension and declination.
class SkyRegion {
public:
    /// The whole sky.
    SkyRegion();
    /// From --skyRegion: "allsky" or "(alpha,delta),(alpha,delta),...", in radians or as h:m:s and d:m:s.
    explicit SkyRegion(std::string_view text);
    /// From --Alpha, --Delta, --AlphaBand and --DeltaBand. The bands are both zero, or neither is.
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

/// The same place, with alpha in [0, 2 pi) and delta in [-pi/2, pi/2].
SkyPosition normalised(SkyPosition place);

}  // namespace cwsearch
