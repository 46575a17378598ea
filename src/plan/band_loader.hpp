#pragma once

#include "data/noise/whitener.hpp"
#include "data/noise/window_effects.hpp"
#include "data/simulate/injection.hpp"
#include "plan/plan.hpp"

#include <map>
#include <memory>

namespace cwsearch {

/// Adds signals to bins of an SFT, from the given bin on. Any thread may call it.
using SignalAdder = std::function<void(const SftEntry& sft, const Window& window, std::int64_t first_bin,
                                       std::span<std::complex<float>> bins)>;

/// Empty for no injections.
SignalAdder signal_adder(const std::vector<Injection>& injections, const Ephemeris& ephemeris, double sft_seconds);

/// Makes one assumed noise level serve all detectors. Fails if there are neither one nor one for each.
void assume_for_each_detector(NoiseSettings& noise, const Observation& observation);

/// Bins of an observation's SFTs, as their files hold them.
struct RawBand {
    std::vector<BinRange> ranges;
    std::vector<std::vector<std::complex<float>>> bins;

    bool contains(std::span<const BinRange> others) const {
        return std::ranges::equal(ranges, others, &BinRange::contains);
    }
};

/// Makes the data of a band in stages: it reads the bins, adds signals, whitens and weighs. Each `check_cancel` is
/// called often, from any thread, and throws to abandon the work.
class BandLoader {
public:
    BandLoader(const SftCatalog& catalog, const Observation& observation, NoiseSettings noise, SignalAdder injector);

    const SftCatalog& catalog() const { return catalog_; }
    const Observation& observation() const { return observation_; }

    /// An SFT must hold so many bins on each side of those that signals cross.
    int margin() const;
    /// The bins that are used if the SFT has them, and the run that it has around them.
    BinRange wanted_bins(const SliceBins& bins, std::size_t sft) const;
    BinRange held_bins(const SliceBins& bins, std::size_t sft) const;
    [[noreturn]] void fail_for_lack(BinRange needed, std::size_t sft, BinRange held) const;
    /// Fails if the result depends on a window that neither the SFTs nor the settings name. It may read near `bin`.
    void require_known_windows(std::int64_t bin) const;
    /// Fails if every SFT is dead.
    void require_noise(const SftData& data, const SliceBins& bins) const;

    /// What `load` takes from each SFT.
    std::vector<BinRange> read_ranges(const SliceBins& bins) const;
    RawBand read(std::vector<BinRange> ranges, unsigned threads, const std::function<void()>& check_cancel) const;
    /// From `raw_band`, which contains the band's ranges. If it is null, from the files, a few SFTs at a time.
    std::shared_ptr<const SftData> load(const SliceBins& bins, const RawBand* raw_band, unsigned threads,
                                        const std::function<void()>& check_cancel) const;

    /// Equal keys mean the same SFTs in the same order, and the same result of `load`.
    const std::string& sfts_key() const { return sfts_key_; }
    std::string band_key(const SliceBins& bins) const;
    /// Null without an injector. No other loader has this number, which is part of the key.
    const std::shared_ptr<const std::uint64_t>& injection_serial() const { return injection_serial_; }

private:
    /// What whitening found out about one SFT.
    struct Findings {
        double level = 0;
        double unit_weight = 0;
        std::int64_t dead_bins = 0;  ///< Among those that signals cross
        std::uint64_t checksum = 0;  ///< Of the bins read
    };

    const SftEntry& entry_of(std::size_t sft) const { return catalog_.entries()[observation_.entries[sft]]; }
    const WindowEffects& window_of(std::size_t sft) const;
    /// Fills in all of `raw` but its bins.
    void lay_out(const SliceBins& bins, std::size_t sft, SftData& data, RawSft& raw) const;
    void examine(BinRange crossed, RawSft& raw, Findings& findings) const;
    void inject(std::size_t sft, RawSft& raw) const;
    void set_dead_sfts_aside(const SliceBins& bins, std::span<Findings> findings, SftData& data) const;
    /// For each SFT, the variance of its filter's sum with those that it overlaps, over that of its own.
    std::vector<double> overlap_factors(std::span<const Findings> findings) const;
    void weigh_sfts(std::span<const Findings> findings, SftData& data) const;

    const SftCatalog& catalog_;
    const Observation& observation_;
    NoiseSettings noise_;
    SignalAdder injector_;
    std::map<std::pair<SftWindow::Shape, double>, WindowEffects> window_effects_;  ///< By the headers' shape and taper
    std::string sfts_key_;
    std::shared_ptr<const std::uint64_t> injection_serial_;
};

}  // namespace cwsearch
