#include "physics/ephemeris.hpp"

#include "support/files.hpp"
#include "support/testing.hpp"

#include <zlib.h>

#include <cmath>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr GpsTime table_start = GpsTime::from_seconds(630720013);

std::string earth_table() { return read_file(stored("timing/earth.dat"), "table"); }

std::string replaced(std::string text, std::string_view old_text, std::string_view new_text) {
    REQUIRE(text.find(old_text) != std::string::npos);
    for (auto at = text.find(old_text); at != std::string::npos; at = text.find(old_text, at + new_text.size())) {
        text.replace(at, old_text.size(), new_text);
    }
    return text;
}

std::string gzipped(const std::string& text) {
    const ScratchFolder folder;
    gzFile file = gzopen((folder / "text.gz").string().c_str(), "wb");
    gzwrite(file, text.data(), text.size());
    gzclose(file);
    return folder.read("text.gz");
}

std::string table_refusal(const std::string& text) {
    const ScratchFolder folder;
    return error_message(ExitCode::input, [&] { return Ephemeris(folder.write("earth.dat", text)); });
}

}  // namespace

TEST_CASE("The built-in ephemeris agrees with LALPulsar's tables") {
    const Ephemeris built_in, tables(stored("timing/earth.dat"), stored("timing/sun.dat"));
    for (int seconds = -3600; seconds < 75000; seconds += 1234) {
        for (const auto body : {&Ephemeris::earth, &Ephemeris::sun}) {
            const Motion got = (built_in.*body)(table_start + seconds), wanted = (tables.*body)(table_start + seconds);
            for (int axis = 0; axis < 3; ++axis) {
                CHECK_THAT(got.position[axis], WithinAbs(wanted.position[axis], 6e-8));
                CHECK_THAT(got.velocity[axis], WithinAbs(wanted.velocity[axis], 4e-11));
            }
        }
    }
    CHECK_THAT(tables.earth(table_start).position[0], WithinAbs(-87.66346268876417, 1e-12));
}

TEST_CASE("A table reads the same however it was saved") {
    const ScratchFolder folder;
    const std::string table = earth_table();
    const Motion wanted = Ephemeris(stored("timing/earth.dat")).earth(table_start + 5000);
    for (const std::string& text : {gzipped(table), replaced(table, "\n", "\r\n"), replaced(table, "\n", "\r"),
                                    replaced(table, "\t", "\n "), "\xEF\xBB\xBF" + table + "# The end"}) {
        const Motion got = Ephemeris(folder.write("earth", text)).earth(table_start + 5000);
        CHECK(got.position == wanted.position);
        CHECK(got.velocity == wanted.velocity);
    }
}

TEST_CASE("Only LALPulsar's bare default names stand for the built-in ephemeris") {
    const Ephemeris named("earth00-40-DE405.dat.gz", "sun00-40-DE405.dat.gz");
    CHECK(named.earth(table_start).position == Ephemeris().earth(table_start).position);
    for (const char* name : {"earth00-40-DE430.dat.gz", "missing/earth00-40-DE405.dat.gz", "sun00-40-DE405.dat.gz"}) {
        CHECK_THAT(error_message(ExitCode::input, [&] { return Ephemeris(name); }), Mentions(name));
    }
}

TEST_CASE("Damaged tables are refused with the cause") {
    const std::string table = earth_table(), packed = gzipped(table);
    CHECK_THAT(table_refusal(""), Mentions("ends before"));
    CHECK_THAT(table_refusal(table.substr(0, table.size() - 60)), Mentions("ends before"));
    CHECK_THAT(table_refusal(packed.substr(0, packed.size() - 4)), Mentions("damaged or cut short"));
    CHECK_THAT(table_refusal(replaced(table, "7200.0\t12", "7200.0\t1e18")), Mentions("cannot hold"));
    CHECK_THAT(table_refusal(replaced(table, "7200.0\t12", "7200.0\t11")), Mentions("more follows"));
    CHECK_THAT(table_refusal(replaced(table, "7200.0\t12", "0\t12")), Mentions("step"));
    CHECK_THAT(table_refusal(replaced(table, "630727213.0", "630727214.0")), Mentions("does not follow"));
    CHECK_THAT(table_refusal(replaced(table, "-8.83798003", "-8.83799003")), Mentions("line 5: the path jumps"));
    CHECK_THAT(table_refusal(replaced(table, "-8.8379800325910665e+01", "nan")), Mentions("finite number"));
    CHECK_THAT(table_refusal(read_file(stored("timing/sun.dat"), "table")), Mentions("swapped"));
    CHECK_THAT(error_message(ExitCode::input, [] { return Ephemeris({}, stored("timing/earth.dat")); }),
               Mentions("swapped"));
    CHECK_THAT(error_message(ExitCode::input, [] { return Ephemeris(stored("timing")); }), Mentions("directory"));
}

TEST_CASE("A time outside the ephemeris is refused with the times that it covers") {
    for (const std::int64_t seconds : {0, 1893034814}) {
        CHECK_THAT(error_message(ExitCode::input, [&] { Ephemeris().earth(GpsTime::from_seconds(seconds)); }),
                   Mentions("630716413 to 1893034813"));
    }
}
