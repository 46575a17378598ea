// Simulated SFTs that a test can spoil, and the truth about them.
#pragma once

#include "real_data/lab.hpp"
#include "reference/f_statistic.hpp"

#include <map>

namespace cwsearch::testing::spoilt {

inline constexpr std::int64_t start = 1'238'166'018;
inline constexpr std::int64_t day = 86'400;
inline const Template source{{1, 0.5}, {100, -1e-9}};
inline const std::string at_source = " --Alpha=1 --Delta=0.5 --f1dot=-1e-9 --refTime=1238166018 --DataFiles=*.sft ";
inline const std::string around_source =
    " --skyRegion=(1,0.5) --f1dot=-1e-9 --refTime=1238166018 --DataFiles1=*.sft --nCand1=100000 ";
/// Enough frequencies to be resampled.
inline const std::string wide_band = " --Freq=99.95 --FreqBand=0.099995 --dFreq=1e-5 ";
/// The rms difference from the reference that truncating the Dirichlet kernel leaves in one segment's 2F.
inline constexpr double noise_rms = 0.35;

inline std::string signal_of(double h0, const std::string& more = "") {
    return fmt::format(
        " --injectionSources={{Alpha=1;Delta=0.5;Freq=100;f1dot=-1e-9;refTime={};h0={};cosi=0.4;psi=0.3{}}} ", start,
        h0, more);
}

using Bins = std::vector<std::complex<float>>;

class Data : public Lab {
public:
    void simulate(const std::string& options, std::int64_t seconds = day) const {
        run(fmt::format("simulate --IFOs=H1,L1 --sqrtSX=1e-23 --randSeed=7 --outSFTdir=. --fmin=99.6 --Band=0.8 "
                        "--startTime={} --duration={} {}",
                        start, seconds, options));
    }
    SftCatalog catalog() const { return SftCatalog((path() / "*.sft").string()); }

    /// Rewrites every SFT. `change` is given its number in its detector. `window` replaces that in the headers.
    void edit(const std::function<void(const SftEntry&, int number, Bins&)>& change,
              std::optional<SftWindow> window = {}) const {
        const SftCatalog sfts = catalog();
        std::map<std::uint32_t, std::string> files;
        std::map<Detector, int> numbers;
        SftCatalog::Reader reader(sfts);
        for (std::size_t index = 0; index < sfts.entries().size(); ++index) {
            const SftEntry& entry = sfts.entries()[index];
            const SftPiece& piece = entry.pieces[0];
            Bins bins(piece.bins.size());
            reader.read(index, piece.bins.first, bins);
            change(entry, numbers[entry.detector]++, bins);
            files[piece.file] += encode_sft(
                {entry.detector, entry.start, sfts.sft_seconds(), piece.bins, window.value_or(entry.window)}, "", bins);
        }
        for (const auto& [file, bytes] : files) write(sfts.files()[file].filename(), bytes);
    }

    reference::FStatistic truth(TimingPrecision precision = TimingPrecision::relativistic) const {
        const SftCatalog sfts = catalog();
        return {sfts, sfts.entries()[0].pieces[0].bins, {}, precision};
    }
};

inline double true_two_f(const reference::FStatistic& truth, const Template& point, reference::TimeRange range = {}) {
    return truth.two_f(point, GpsTime::from_seconds(start), 100, range).all;
}

inline reference::TimeRange between(std::int64_t from, std::int64_t to) {
    return {GpsTime::from_seconds(start + from), GpsTime::from_seconds(start + to)};
}

/// The rms error of a resampled statistic in a sample of the rows, whose truth is the mean 2F over `segments`.
inline double rms_error(const Result& result, std::string_view name, const reference::FStatistic& truth,
                        const std::vector<reference::TimeRange>& segments = {{}}) {
    CHECK_THAT(result.field("method").value_or(""), Mentions("resampling"));
    const Column values = column_of(result, name);
    Column got, wanted;
    for (std::size_t row = 0; row < result.rows(); row += result.rows() / 60 + 1) {
        Template point = source;
        point.spins[0] = result.at(row, 0);
        got.push_back(values[row]);
        wanted.push_back(0);
        for (const reference::TimeRange& range : segments)
            wanted.back() += true_two_f(truth, point, range) / static_cast<double>(segments.size());
    }
    return rms_difference(got, wanted);
}

inline double two_f_at_source(const Data& data, const std::string& options = "") {
    return column_of(data.coherent(at_source + "--Freq=100 " + options), "2F").at(0);
}

inline void scale(Bins& bins, float factor) {
    for (std::complex<float>& bin : bins) bin *= factor;
}

}  // namespace cwsearch::testing::spoilt
