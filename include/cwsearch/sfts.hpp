// Short Fourier transforms (SFTs) of a detector's strain, in files or in memory.
#pragma once

#include "cwsearch/detector.hpp"
#include "cwsearch/host.hpp"
#include "cwsearch/source.hpp"

#include <algorithm>
#include <complex>
#include <limits>
#include <memory>
#include <vector>

namespace cwsearch {

/// Bins [first, end). Bin k of an SFT of length T lies at the frequency k / T.
struct BinRange {
    std::int64_t first = 0;
    std::int64_t end = 0;

    std::int64_t size() const { return end - first; }
    bool contains(BinRange other) const { return first <= other.first && other.end <= end; }
    BinRange widened(std::int64_t each_side) const { return {first - each_side, end + each_side}; }
    /// The bins of both, with any between them; and the bins in both.
    BinRange joined(BinRange other) const { return {std::min(first, other.first), std::max(end, other.end)}; }
    BinRange within(BinRange other) const { return {std::max(first, other.first), std::min(end, other.end)}; }
    bool operator==(const BinRange&) const = default;
};

/// The window that the data were multiplied by before their transform.
struct SftWindow {
    enum class Shape : std::uint8_t { unknown, rectangular, hann, tukey };
    /// A header holds `taper` as a multiple of 1 / taper_steps.
    static constexpr int taper_steps = 5000;

    Shape shape = Shape::unknown;
    double taper = 0;  ///< The fraction of a Tukey window that is tapered

    bool operator==(const SftWindow&) const = default;
};

/// Any window: one that a header can record, or another of LAL's.
class Window {
public:
    /// An unknown window counts as rectangular.
    Window(SftWindow window);  // NOLINT(google-explicit-constructor): every such window is one of these
    /// `name` is one of `names()`. Only some windows use `parameter`. Fails if either does not suit.
    Window(std::string_view name, double parameter);

    static std::vector<std::string> names();
    static bool uses_parameter(std::string_view name);

    /// What the header says: a taper to the nearest step, and unknown for the shapes that it has no code for.
    SftWindow recorded() const;
    /// The fraction of an SFT over which the window rises. It falls over as much.
    double ramp() const;
    bool is_raised_cosine() const { return formula_ == nullptr; }
    /// At `position`, which runs from 0 to 1 over the SFT.
    double at(double position) const;
    double mean_square() const { return mean_square_; }
    bool operator==(const Window&) const = default;

private:
    SftWindow raised_cosine_;
    double (*formula_)(double y, double parameter) = nullptr;  ///< y runs from 0 in the middle to 1 at the ends
    double parameter_ = 0;
    double mean_square_ = 1;
};

inline constexpr GpsTime end_of_time{std::numeric_limits<std::int64_t>::max()};

struct SftFiles {
    std::string patterns;  ///< `a*.sft;b*.sft` or `list:FILE`
    /// Only SFTs that start in [min_start, max_start) are taken.
    GpsTime min_start;
    GpsTime max_start = end_of_time;
    bool verify_crc = true;
};

/// SFTs of one detector, with one band and window.
struct SftArray {
    Detector detector{};
    double sft_seconds = 1800;
    std::int64_t first_bin = 0;
    std::vector<GpsTime> starts;
    /// SFT after SFT, each with as many bins [strain times seconds].
    std::vector<std::complex<float>> bins;
    SftWindow window;
};

class SftCatalog;

/// A set of SFTs, checked and indexed. Bins in files are read when they are needed. Copies are cheap, and any thread
/// may use one.
class Sfts {
public:
    /// The arguments are those of SftFiles.
    explicit Sfts(const std::string& patterns, GpsTime min_start = {}, GpsTime max_start = end_of_time);
    Sfts(const SftFiles& files, Host& host);
    /// Keeps the arrays. Their bins must be finite, and no two SFTs of a detector may start at once.
    explicit Sfts(std::vector<SftArray> arrays);
    /// For cwsearch itself, as is `catalog`.
    Sfts(std::shared_ptr<const SftCatalog> catalog, std::string origin)
        : origin_(std::move(origin)), catalog_(std::move(catalog)) {}

    std::size_t count() const;
    /// As "H1", in the order of all per-detector values.
    std::vector<std::string> detectors() const;
    /// From the start of the first SFT to the end of the last.
    GpsTime start() const;
    GpsTime end() const;
    double sft_seconds() const;
    /// The run of bins that all of the SFTs hold. Its size is not above 0 if there is none.
    BinRange bins() const;
    /// Copies `wanted`, by default `bins()`, into an array for each detector and window.
    std::vector<SftArray> arrays(std::optional<BinRange> wanted = {}) const;

    /// The patterns of the files, or a few words on where else the SFTs are.
    const std::string& origin() const { return origin_; }
    const std::shared_ptr<const SftCatalog>& catalog() const { return catalog_; }

private:
    std::string origin_;
    std::shared_ptr<const SftCatalog> catalog_;
};

}  // namespace cwsearch
