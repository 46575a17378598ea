#pragma once

#include "cwsearch/source.hpp"
#include "data/sft/file_contents.hpp"
#include "data/sft/file_patterns.hpp"
#include "data/sft/format.hpp"
#include "data/sft/sft_file.hpp"
#include "physics/detector.hpp"

#include <complex>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace cwsearch {

/// A run of one SFT's bins, stored in one file.
struct SftPiece {
    BinRange bins;
    std::uint64_t offset = 0;  ///< Of the first bin in its file [bytes]
    std::uint32_t file = 0;    ///< Position in the catalogue's `files`
    bool swapped = false;      ///< In the other byte order than this machine's
};

/// One SFT, which may be cut in frequency over several files.
struct SftEntry {
    Detector detector;
    GpsTime start;
    std::vector<SftPiece> pieces;  ///< In order of frequency
    SftWindow window;

    /// The longest runs of bins without a hole, in order of frequency.
    std::vector<BinRange> runs() const;
    /// The longest run of bins without a hole that holds `bin`, or else the run nearest to it.
    BinRange run_around(std::int64_t bin) const;
};

/// Each thread holds a file open, and more of them would not read faster.
inline constexpr unsigned most_reading_threads = 32;

struct CatalogOptions {
    /// Only SFTs that start in [min_start, max_start) are listed.
    GpsTime min_start{0};
    GpsTime max_start{std::numeric_limits<std::int64_t>::max()};
    bool verify_crc = true;
    unsigned threads = 1;
    /// Maps each file name that the user gave, in a pattern or a list, to the file to open.
    FileResolver resolve;
    /// Called often, from any thread. It throws to abandon the work.
    std::function<void()> interruption_point;
};

/// Fills an SFT's bins from `first_bin` on, from memory or by a formula. Any thread may call it. A bin's value must
/// not depend on the run of bins that it is asked for in.
using BinSource = std::function<void(const SftEntry& sft, std::int64_t first_bin, std::span<std::complex<float>> bins)>;

/// The headers of a set of SFTs. It keeps no file open.
class SftCatalog {
public:
    /// `patterns` is `a*.sft;b*.sft` or `list:FILE`.
    /// Fails on a damaged file, mixed SFT lengths, duplicate SFTs, or if nothing is found.
    explicit SftCatalog(const std::string& patterns, const CatalogOptions& options = {});
    explicit SftCatalog(std::span<const std::filesystem::path> files, const CatalogOptions& options = {});
    /// SFTs that are in no file, each with one header. `origin` names them in messages.
    SftCatalog(std::vector<SftHeader> headers, std::string origin, BinSource source);

    double sft_seconds() const { return sft_seconds_; }
    /// In order of start time, then detector.
    const std::vector<SftEntry>& entries() const { return entries_; }
    const std::vector<std::filesystem::path>& files() const { return files_; }
    /// Names an SFT in a message: its detector, start and file.
    std::string describe(std::size_t entry) const;
    /// Checks the CRCs of only those pieces that hold any of `bins`.
    void verify(BinRange bins, const CatalogOptions& options) const;
    /// A number that only this catalog and its copies have.
    std::uint64_t identity() const { return identity_; }
    /// Whether no file was written to or replaced since it was listed.
    bool is_untouched() const;
    /// Fails as a Reader would if a file no longer holds what is listed.
    void require_unchanged() const;

    /// Keeps a few files open. Use one reader a thread, and read an entry's neighbours next.
    class Reader {
    public:
        explicit Reader(const SftCatalog& catalog);
        /// Fills `bins` from `first_bin` on. Fails if a bin is missing or not finite, or if overlapping pieces differ
        /// in it, or if the file no longer holds what the catalogue lists.
        void read(std::size_t entry, std::int64_t first_bin, std::span<std::complex<float>> bins);

    private:
        void read_piece(const SftEntry& sft, const SftPiece& piece, std::int64_t first_bin,
                        std::span<std::complex<float>> bins);

        const SftCatalog& catalog_;
        std::map<std::uint32_t, SftFile> open_files_;
    };

private:
    void add(const SftHeader& header, const SftPiece& piece);
    std::string describe(const SftEntry& entry, const SftPiece& piece) const;

    static std::uint64_t new_identity();

    std::uint64_t identity_ = new_identity();
    std::vector<std::filesystem::path> files_;
    std::vector<std::shared_ptr<const SftFileContents>> contents_;  ///< Of each file
    BinSource source_;                                              ///< If set, there are no files
    std::string origin_;
    double sft_seconds_ = 0;
    std::vector<SftEntry> entries_;
};

}  // namespace cwsearch
