#include "data/sft/catalog.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

#include <fstream>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

constexpr BinRange stored_bins{100, 120};

/// Two SFTs whose bins all hold `value`.
std::string level_sfts(float value, std::string_view comment = "comment") {
    const std::vector<std::complex<float>> bins(stored_bins.size(), value);
    return encode_sft({Detector::H1, GpsTime::from_seconds(0), 1800, stored_bins, {}}, comment, bins) +
           encode_sft({Detector::H1, GpsTime::from_seconds(1800), 1800, stored_bins, {}}, comment, bins);
}

/// A catalogue of a file that was written an hour ago.
struct ListedFile {
    static std::filesystem::path aged(std::filesystem::path path) {
        last_write_time(path, last_write_time(path) - std::chrono::hours(1));
        return path;
    }
    void rewrite_in_place(const std::string& bytes) const {
        std::ofstream(path, std::ios::in | std::ios::binary) << bytes;
    }
    static float last_bin(SftCatalog::Reader& reader) {
        std::complex<float> bin;
        reader.read(1, stored_bins.end - 1, {&bin, 1});
        return bin.real();
    }

    ScratchFolder folder;
    std::filesystem::path path = aged(folder.write("a.sft", level_sfts(1)));
    SftCatalog catalog{path.string()};
    SftCatalog::Reader reader{catalog};
};

}  // namespace

TEST_CASE_METHOD(ListedFile, "an SFT file that changes after it was listed is refused") {
    SECTION("replaced, with the bins at other offsets") { write_file(path, level_sfts(1, "a much longer comment")); }
    SECTION("replaced by other data of the same size and date") {
        const auto date = last_write_time(path);
        write_file(path, level_sfts(2));
        last_write_time(path, date);
    }
    SECTION("rewritten in place while open") {
        CHECK(last_bin(reader) == 1);
        rewrite_in_place(level_sfts(2));
    }
    SECTION("one bin overwritten, under the old header") {
        std::string bytes = level_sfts(1);
        bytes.end()[-6] ^= 1;
        rewrite_in_place(bytes);
    }
    SECTION("truncated") { resize_file(path, 100); }
    SECTION("removed") { remove(path); }
    CHECK_THAT(error_message(ExitCode::input, [&] { last_bin(reader); }),
               Mentions("a.sft") && (Mentions("changed while it was in use") || Mentions("No such file")));
}

TEST_CASE_METHOD(ListedFile, "an SFT file that keeps its bytes is still read") {
    SECTION("touched") { last_write_time(path, std::filesystem::file_time_type::clock::now()); }
    SECTION("replaced by a copy") { write_file(path, level_sfts(1)); }
#ifndef _WIN32  // It replaces no file that is open.
    SECTION("replaced while the old file is open") {
        CHECK(last_bin(reader) == 1);
        write_file(path, level_sfts(2));
    }
#endif
    CHECK(last_bin(reader) == 1);
}
