#pragma once

#include "cwsearch/source.hpp"
#include "timing/detector.hpp"

#include <complex>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <vector>

namespace cwsearch {

/// Bins [first, end). Bin k of an SFT of length T lies at the frequency k / T.
struct BinRange {
    std::int64_t first = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - first; }
    bool contains(BinRange other) const { return first <= other.first && other.end <= end; }
    bool operator==(const BinRange&) const = default;
};

/// A run of one SFT's bins, stored in one file.
struct SftPiece {
    BinRange bins;
};

/// One SFT, which may be cut in frequency over several files.
struct SftEntry {
    Detector detector;
    GpsTime start;
    std::vector<SftPiece> pieces;  ///< In order of frequency

    /// The longest run of bins without a hole that holds `bin`, or else the run nearest to it.
    BinRange run_around(std::int64_t bin) const;
};

struct CatalogOptions {
    /// Only SFTs that start in [min_start, max_start) are listed.
    GpsTime min_start{0};
    GpsTime max_start{std::numeric_limits<std::int64_t>::max()};
    bool verify_crc = true;
    unsigned threads = 1;
    /// Maps each file name that the user gave, in a pattern or a list, to the file to open.
    std::function<std::filesystem::path(const std::filesystem::path&)> resolve;
    /// Called often, from any thread. It throws to abandon the work.
    std::function<void()> interruption_point;
};

/// The headers of a set of SFTs. It keeps no file open.
class SftCatalog {
public:
    /// `patterns` is `a*.sft;b*.sft` or `list:FILE`.
    /// Fails on a damaged file, mixed SFT lengths, duplicate SFTs, or if nothing is found.
    explicit SftCatalog(const std::string& patterns, const CatalogOptions& options = {});

    double sft_seconds() const { return sft_seconds_; }
    /// In order of start time, then detector.
    const std::vector<SftEntry>& entries() const { return entries_; }
    /// Names an SFT in a message: its detector, start and file.
    std::string describe(std::size_t entry) const;

    /// Reads through one cached open file. Use one reader a thread, and read an entry's neighbours next.
    class Reader {
    public:
        explicit Reader(const SftCatalog& catalog);
        /// Fills `bins` from `first_bin` on. Fails if a bin is missing or not finite.
        void read(std::size_t entry, std::int64_t first_bin, std::span<std::complex<float>> bins);
    };

private:
    double sft_seconds_ = 0;
    std::vector<SftEntry> entries_;
};

}  // namespace cwsearch
