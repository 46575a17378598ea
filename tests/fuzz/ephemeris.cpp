// Any text is either refused as bad input, or gives a finite path at all the times that it covers.
#include "cwsearch/error.hpp"
#include "physics/ephemeris_table.hpp"

#include <cmath>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    for (const Body body : {Body::earth, Body::sun}) {
        try {
            const auto path = parse_ephemeris_table({reinterpret_cast<const char*>(data), size}, body, "the table");
            // Across the sample tables in tests/data/timing, and past their ends
            for (std::int64_t seconds = 630716413; seconds < 630950000; seconds += 1800) {
                const Motion motion = path->at(GpsTime::from_seconds(seconds));
                if (!std::isfinite(dot(motion.position, motion.velocity))) std::abort();
            }
        } catch (const Error& error) {
            if (error.code() != ExitCode::input) throw;
        }
    }
    return 0;
}
