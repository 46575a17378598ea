#include "data/sft/catalog.hpp"
#include "support/testing.hpp"
#include "support/text.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <algorithm>
#include <cstring>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

using Bins = std::vector<std::complex<float>>;

/// Bin k of the SFT that starts at t holds k + i t.
Bins numbered_bins(std::int64_t start, BinRange range) {
    Bins bins;
    for (std::int64_t bin = range.first; bin < range.end; ++bin) bins.emplace_back(bin, start);
    return bins;
}

std::string numbered_sft(std::int64_t start, BinRange range = {100, 120}, double seconds = 1800,
                         Detector detector = Detector::H1) {
    return encode_sft({detector, GpsTime::from_seconds(start), seconds, range, {SftWindow::Shape::hann}}, "comment",
                      numbered_bins(start, range));
}

Bins read_bins(const SftCatalog& catalog, std::size_t entry, BinRange range) {
    Bins bins(range.size());
    SftCatalog::Reader(catalog).read(entry, range.first, bins);
    return bins;
}

/// Rewrites a block of `numbered_sft` from the specification alone, with a CRC taken bit by bit.
std::string converted(std::string block, double version, bool swap) {
    std::memcpy(block.data(), &version, sizeof version);
    const auto reverse = [&](std::size_t at, std::size_t size) {
        if (swap) std::reverse(&block[at], &block[at] + size);
    };
    for (const std::size_t at : {0, 16}) reverse(at, 8);
    for (const std::size_t at : {8, 12, 24, 28, 44}) reverse(at, 4);
    reverse(42, 2);
    for (std::size_t at = 56; at < block.size(); at += 4) reverse(at, 4);
    std::fill_n(&block[32], 8, 0);
    std::uint64_t crc = ~std::uint64_t{0};
    for (const unsigned char byte : block) {
        crc ^= byte;
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xd800000000000000);
    }
    std::memcpy(&block[32], &crc, sizeof crc);
    reverse(32, 8);
    return block;
}

std::string refusal_of(const std::string& bytes, const CatalogOptions& options = {}) {
    const ScratchFolder folder;
    return error_message(ExitCode::input, [&] { SftCatalog(folder.write("bad.sft", bytes).string(), options); });
}

}  // namespace

TEST_CASE("LALPulsar's SFTs are read, whole or in overlapping pieces") {
    const SftCatalog whole(stored("sft/whole.sft").string());
    REQUIRE(whole.entries().size() == 2);
    CHECK(whole.sft_seconds() == 60);
    const SftEntry& second = whole.entries()[1];
    CHECK(second.detector == Detector::H1);
    CHECK(second.start == GpsTime{1'000'000'060'250'000'000});
    CHECK(second.window == SftWindow{SftWindow::Shape::tukey, 0.5});
    CHECK(second.run_around(0) == BinRange{6000, 6060});
    const Bins bins = read_bins(whole, 1, {6000, 6048});
    const NumberTable listed(stored("sft/bins.txt"), "listing", 3, 3, "frequency real imaginary");
    for (std::size_t row = 0; row < listed.rows(); ++row) {
        CHECK_THAT(bins[row].real(), WithinRel(listed.real(row, 1), 1e-5));
        CHECK_THAT(bins[row].imag(), WithinRel(listed.real(row, 2), 1e-5));
    }
    const SftCatalog cut(stored("sft/piece*.sft").string());
    REQUIRE(cut.entries().size() == 2);
    CHECK(cut.entries()[1].pieces.size() > 1);
    CHECK(read_bins(cut, 1, {6000, 6048}) == bins);
}

TEST_CASE("both versions are read in both byte orders") {
    const double version = GENERATE(2, 3);
    const bool swap = GENERATE(false, true);
    const ScratchFolder folder;
    const SftCatalog catalog(folder.write("a.sft", converted(numbered_sft(7), version, swap)).string());
    CHECK(catalog.entries()[0].start == GpsTime::from_seconds(7));
    CHECK(to_string(catalog.entries()[0].window) == (version == 2 ? "unknown" : "hann"));
    CHECK(read_bins(catalog, 0, {103, 120}) == numbered_bins(7, {103, 120}));
}

TEST_CASE("entries are ordered by time and detector, and limited in time") {
    const ScratchFolder folder;
    folder.write("a.sft", numbered_sft(1, {0, 4}, 60, Detector::L1) + numbered_sft(2, {0, 4}, 60, Detector::L1));
    folder.write("b.sft", numbered_sft(3, {0, 4}, 60) + numbered_sft(2, {0, 4}, 60));
    const SftCatalog catalog((folder / "*.sft").string(), {GpsTime::from_seconds(2), GpsTime::from_seconds(3)});
    REQUIRE(catalog.entries().size() == 2);
    CHECK_THAT(catalog.describe(0), Mentions("H1 SFT at GPS 2") && Mentions("b.sft"));
    CHECK_THAT(catalog.describe(1), Mentions("L1 SFT at GPS 2") && Mentions("a.sft"));
    CHECK_THAT(refusal_of(numbered_sft(1), {GpsTime::from_seconds(2)}), Mentions("no SFT"));
}

TEST_CASE("random cuts in frequency give back the whole, and a hole is named") {
    std::mt19937 random(2);
    for (int trial = 0; trial < 20; ++trial) {
        const ScratchFolder folder;
        for (std::int64_t first = 100, step = 0; first < 200; first += step) {
            step = 1 + std::int64_t(random() % 30);
            const BinRange range{first, std::min<std::int64_t>(first + step + std::int64_t(random() % 40), 200)};
            folder.write(std::to_string(random()), numbered_sft(5, range));
        }
        folder.write("apart", numbered_sft(5, {210, 220}));
        const SftCatalog catalog((folder / "*").string());
        const BinRange wanted{100 + std::int64_t(random() % 50), 200 - std::int64_t(random() % 50)};
        CHECK(read_bins(catalog, 0, wanted) == numbered_bins(5, wanted));
        CHECK(catalog.entries()[0].run_around(202) == BinRange{100, 200});
        CHECK(catalog.entries()[0].run_around(208) == BinRange{210, 220});
        CHECK_THAT(error_message(ExitCode::input, [&] { read_bins(catalog, 0, {190, 215}); }), Mentions("is needed"));
    }
}

TEST_CASE("lists take blanks, URLs and repeats") {
    const ScratchFolder folder;
    const std::string odd = folder.write("100%[x].sft", numbered_sft(1)).string();
    std::string blank = folder.write("a b.sft", numbered_sft(2)).generic_string();
    // In a URL, a slash precedes a drive's letter.
    if (!blank.starts_with('/')) blank.insert(0, 1, '/');
    folder.write("list",
                 "# SFTs\r\n" + odd + " # first\r\nfile://localhost" + blank + "\r\n\"file://" + blank + "\"\r\n");
    CatalogOptions options;
    options.resolve = [&](const std::filesystem::path& name) { return folder / name; };
    const SftCatalog catalog("list:list; ./a b.sft;", options);
    CHECK(catalog.files().size() == 2);
    CHECK(catalog.entries().size() == 2);
    CHECK_THAT(error_message(ExitCode::input, [&] { SftCatalog("a b.sft;absent", options); }), Mentions("resolved to"));
    CHECK_THAT(error_message(ExitCode::input, [&] { SftCatalog((folder / "z*").string()); }),
               Mentions("no SFT file matches"));
    CHECK_THAT(error_message(ExitCode::input, [&] { SftCatalog{folder.path().string()}; }), Mentions("is a folder"));
}

TEST_CASE("every truncation and every changed byte is refused") {
    const std::string first = numbered_sft(1, {100, 103});
    const std::string good = first + numbered_sft(2, {100, 103});
    for (std::size_t at = 0; at < good.size(); ++at) {
        if (at != first.size()) CHECK_THAT(refusal_of(good.substr(0, at)), Mentions("bad.sft"));
        std::string changed = good;
        changed[at] ^= 0x10;
        CHECK_THAT(refusal_of(changed), Mentions("bad.sft"));
    }
}

TEST_CASE("bad data sets are refused by cause") {
    CHECK_THAT(refusal_of(numbered_sft(1) + numbered_sft(1)), Mentions("duplicate"));
    CHECK_THAT(refusal_of(numbered_sft(1) + numbered_sft(2, {100, 120}, 7200)), Mentions("mixed lengths"));
    CHECK_THAT(refusal_of(numbered_sft(1).replace(40, 2, "Q7")), Mentions("unknown detector 'Q7'"));
    CHECK_THAT(refusal_of(numbered_sft(1).replace(28, 4, "\x7f\x7f\x7f\x7f")), Mentions("truncated"));

    const ScratchFolder folder;
    Bins bins = numbered_bins(1, {110, 130});
    bins[0] = 0;
    bins[16] = {0, std::numeric_limits<float>::quiet_NaN()};
    const SftCatalog catalog(
        folder
            .write("a.sft",
                   numbered_sft(1) + encode_sft({Detector::H1, GpsTime::from_seconds(1), 1800, {110, 130}}, "", bins))
            .string());
    CHECK_THAT(error_message(ExitCode::input, [&] { read_bins(catalog, 0, {100, 120}); }), Mentions("other values"));
    CHECK_THAT(error_message(ExitCode::input,
                             [&] {
                                 read_bins(catalog, 0, {120, 130});
                             }),
               Mentions("NaN or infinity at 0.070000 Hz"));
}

TEST_CASE("without the CRC, damage outside the wanted bins is not read") {
    const ScratchFolder folder;
    std::string bytes = numbered_sft(1, {0, 50000});
    CHECK(SftCatalog(folder.write("good.sft", bytes).string()).entries().size() == 1);
    bytes.back() ^= 1;
    CHECK_THAT(refusal_of(bytes), Mentions("CRC-64"));
    const SftCatalog catalog(folder.write("a.sft", bytes).string(), {.verify_crc = false});
    CHECK(read_bins(catalog, 0, {5, 9}) == numbered_bins(1, {5, 9}));
}

#ifndef _WIN32
TEST_CASE("many files are read under a low limit on open files") {
    const ScratchFolder folder;
    constexpr int count = 1000;
    for (int start = 0; start < count; ++start) folder.write(std::to_string(start), numbered_sft(start));
    rlimit before{};
    ::getrlimit(RLIMIT_NOFILE, &before);
    const rlimit low{256, before.rlim_max};
    REQUIRE(::setrlimit(RLIMIT_NOFILE, &low) == 0);
    const SftCatalog catalog((folder / "*").string(), {.threads = 300});
    SftCatalog::Reader reader(catalog);
    Bins bins(20);
    for (int start = 0; start < count; ++start) {
        reader.read(start, 100, bins);
        REQUIRE(bins == numbered_bins(start, {100, 120}));
    }
    ::setrlimit(RLIMIT_NOFILE, &before);
}
#endif
