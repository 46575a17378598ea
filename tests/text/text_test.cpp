#include "support/assignments.hpp"
#include "support/crc64.hpp"
#include "support/testing.hpp"
#include "support/text.hpp"

#include <numbers>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

NumberTable table_of(std::string_view bytes) {
    const ScratchFolder folder;
    return {folder.write("t.txt", bytes), "test table", 2, 3, "x y [z]"};
}

std::vector<NamedValue> assignments_of(std::string_view bytes) {
    const ScratchFolder folder;
    return parse_assignments(read_lines(folder.write("a.cfg", bytes), "file"), "a.cfg", ExitCode::usage);
}

}  // namespace

TEST_CASE("numbers are taken whole or not at all") {
    CHECK(parse_real(" +1.5e-3 ") == 1.5e-3);
    CHECK(parse_real("-.5") == -0.5);
    for (const char* bad : {"", "1.5x", "1,5", "nan", "inf", "1e999", "+-1", "1 2"}) CHECK_FALSE(parse_real(bad));
    CHECK(parse_integer("9007199254740993") == 9007199254740993);
    CHECK(parse_integer("9.6e+01") == 96);
    for (const char* bad : {"1.5", "1e30", "0x10"}) CHECK_FALSE(parse_integer(bad));
}

TEST_CASE("times are exact to the nanosecond") {
    CHECK(parse_gps_time("1.2e9GPS") == GpsTime::from_seconds(1'200'000'000));
    CHECK(parse_gps_time("51544.5MJD") == GpsTime{630'763'148'816'000'000});  // J2000
    CHECK_FALSE(parse_gps_time("1e19"));
    CHECK(to_string(GpsTime::from_seconds(1000)) == "1000");
    CHECK(to_string(GpsTime{-500'000'000}) == "-0.5");
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 10000; ++trial) {
        const GpsTime time{std::int64_t(random() % 4'000'000'000'000'000'000)};
        REQUIRE(parse_gps_time(to_string(time)) == time);
    }
}

TEST_CASE("angles come in radians or in sixtieths") {
    CHECK(parse_right_ascension("1.25") == 1.25);
    CHECK_THAT(*parse_right_ascension("06:00:00"), WithinRel(std::numbers::pi / 2, 1e-15));
    CHECK_THAT(*parse_declination("-00:30:00"), WithinRel(-std::numbers::pi / 360, 1e-15));
    CHECK(parse_declination("100:20") == parse_declination("100:20:00").value());
    for (const char* bad : {"361:00:00", "10:60:00", "10:", "1:2:-3"}) CHECK_FALSE(parse_declination(bad));
}

TEST_CASE("a table reads the same however it was saved") {
    const std::string bytes =
        GENERATE("1.5 -2\n3 4e1\n",
                 "\xef\xbb\xbf"
                 "1.5\t-2\r\n3\t4e1",
                 "1.5,-2\r3,4e1\r", "1.5; -2;\n;;\n3; 4e1;\n", "%% head\n\n  1.5   -2 # first\n3, 4e1% second\n",
                 "\"1.5\",\"-2\"\n\"\",\"\"\n\"3\",\"4e1\"\n", "Segments of run 3\nx y\n1.5 -2\n3 4e1\n",
                 "Title,,\n,,\n,x,y\n,1.5,-2\n,3,4e1\n");
    INFO(bytes);
    const NumberTable table = table_of(bytes);
    REQUIRE(table.rows() == 2);
    REQUIRE(table.columns() == 2);
    CHECK(table.real(0, 0) == 1.5);
    CHECK(table.integer(0, 1) == -2);
    CHECK(table.time(1, 0) == GpsTime::from_seconds(3));
    CHECK(table.real(1, 1) == 40);
}

TEST_CASE("a title row names the columns") {
    CHECK(table_of("My grid\n\"Alpha\",Delta,F1dot\n1,2,3\n").titles() ==
          std::vector<std::string>{"alpha", "delta", "f1dot"});
    CHECK(table_of("Dec,RA\nrad,[rad]\n1,2\n").titles() == std::vector<std::string>{"dec rad", "ra [rad]"});
    CHECK(table_of("name x y\nVela 1 2\nJ0835-4510 3 4\n").real(1, 2) == 4);
    CHECK(table_of("My sky grid\n1,2\n").titles().empty());
}

TEST_CASE("a damaged or ambiguous table is refused with its place") {
    const std::pair<std::string, std::string> cases[] = {
        {"1.5x 2\n3 4\n", "line 1: '1.5x'"},
        {"O000000000 2\n3 4\n", "line 1: 'O000000000'"},
        {"abc 2\n3 4\n", "line 1: 'abc'"},
        {"nan nan\n3 4\n", "line 1: 'nan'"},
        {"1 2\r\n\r\nx y\r\n", "line 3: 'x'"},
        {"1,5;2,5\n", "comma in '1,5' is ambiguous"},
        {"1,5\t2\n", "comma in '1,5' is ambiguous"},
        {"\"1,5\",\"2\"\n", "comma in '1,5' is ambiguous"},
        {"#N/A,#N/A\n3,4\n", "line 1: '#N/A'"},
        {"1,2,#DIV/0!\n", "line 1: '#DIV/0!'"},
        {"1,,2\n", "missing"},
        {"1 2\n3 4 5\n", "line 2"},
        {"1\n", "x y [z]"},
        {"# nothing\n", "no row"},
        {std::string("1\0 \0", 4), "UTF-8"},
    };
    for (const auto& bad : cases)
        CHECK_THAT(error_message(ExitCode::input, [&] { table_of(bad.first); }), Mentions(bad.second));
    CHECK_THAT(error_message(ExitCode::input, [] { table_of("\n1.5 2\n").integer(0, 0); }),
               Mentions("line 2: column 1"));
}

TEST_CASE("assignments have quotes, continuations and sections") {
    const auto found = assignments_of("a = \"x # y\" # note\nb=1; c=p*;q*\nd=1,\\\n 2\n[next]\ne={f=1\ng=2}\nbare\n");
    REQUIRE(found.size() == 6);
    CHECK(found[0].value == "x # y");
    CHECK(found[1].value == "1");
    CHECK(found[2].value == "p*;q*");
    CHECK(found[3].value == "1,2");
    CHECK(found[4].value == "{f=1;g=2}");
    CHECK(found[4].section == 1);
    CHECK(found[4].line == 6);
    CHECK_FALSE(found[5].value);
    for (const char* bad : {"a={1\nb=2", "a=\"1", "a? 1"})
        CHECK_THAT(error_message(ExitCode::usage, [&] { assignments_of(bad); }), Mentions("a.cfg, line 1"));
}

TEST_CASE("control characters are escaped") { CHECK(printable("a\nb\x1b") == "a\\x0ab\\x1b"); }

TEST_CASE("CRC-64 gives the published check value, in any number of steps") {
    const auto bytes = std::as_bytes(std::span("123456789", 9));
    CHECK(crc64(bytes) == 0xb90956c775a41001);
    CHECK(crc64(bytes.subspan(4), crc64(bytes.first(4))) == crc64(bytes));
}
