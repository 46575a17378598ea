#include "physics/ephemeris.hpp"

#include "physics/ephemeris_table.hpp"

extern "C" const char cwsearch_de405_earth[], cwsearch_de405_sun[];

namespace cwsearch {
namespace {

std::shared_ptr<const Ephemeris::Path> path_of(Body body, const std::filesystem::path& file) {
    const bool earth = body == Body::earth;
    const bool has_default_name = file == (earth ? "earth00-40-DE405.dat.gz" : "sun00-40-DE405.dat.gz");
    std::error_code unreadable;
    if (file.empty() || (has_default_name && !std::filesystem::exists(file, unreadable))) {
        return std::make_shared<const Ephemeris::Path>("the built-in ephemeris (DE405, 2000 to 2040)",
                                                       earth ? cwsearch_de405_earth : cwsearch_de405_sun);
    }
    return read_ephemeris_table(file, body);
}

}  // namespace

Ephemeris::Ephemeris(const std::filesystem::path& earth_file, const std::filesystem::path& sun_file)
    : earth_(path_of(Body::earth, earth_file)), sun_(path_of(Body::sun, sun_file)) {}

Motion Ephemeris::earth(GpsTime time) const { return earth_->at(time); }

Motion Ephemeris::sun(GpsTime time) const { return sun_->at(time); }

}  // namespace cwsearch
