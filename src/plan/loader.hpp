#pragma once

#include "data/noise/whitener.hpp"
#include "data/noise/window_effects.hpp"
#include "plan/plan.hpp"

#include <map>
#include <memory>

namespace cwsearch {

/// Adds signals to bins of an SFT, from the given bin on. Any thread may call it.
using SignalAdder = std::function<void(const SftEntry& sft, const SimulatedWindow& window, std::int64_t first_bin,
                                       std::span<std::complex<float>> bins)>;

/// Reads the SFT bins of a plan's slices, whitens them and weighs them.
class Loader {
public:
    /// Fails if the SFTs do not cover the share of the search, naming the band that it needs and the band found, or if
    /// the result depends on a window that neither they nor the settings name.
    Loader(const SftCatalog& catalog, const Plan& plan, SignalAdder injector = {}, Share share = {});

    /// `check_cancel` is called often, from any thread, and throws to abandon the work.
    std::shared_ptr<const SftData> load(const Slice& slice, unsigned threads,
                                        const std::function<void()>& check_cancel) const;

    /// The bins that every SFT must hold somewhere, and those that are used if present.
    BinRange needed() const { return needed_; }
    BinRange wanted() const { return wanted_; }

private:
    /// What whitening found out about one SFT.
    struct Findings {
        double level = 0;
        double unit_weight = 0;
        std::int64_t dead_bins = 0;  ///< Among those that signals cross
        std::uint64_t checksum = 0;  ///< Of the bins read
    };

    const SftEntry& entry_of(std::size_t sft) const { return catalog_.entries()[plan_.observation().entries[sft]]; }
    const WindowEffects& window_of(std::size_t sft) const;
    void require_known_windows() const;
    BinRange wanted_bins(const SliceBins& bins, std::size_t sft) const;
    void read(const SliceBins& bins, std::size_t sft, SftCatalog::Reader& reader, SftData& data, RawSft& raw,
              Findings& findings) const;
    void set_dead_sfts_aside(const SliceBins& bins, std::span<Findings> findings, SftData& data) const;
    /// For each SFT, the variance of its filter's sum with those that it overlaps, over that of its own.
    std::vector<double> overlap_factors(std::span<const Findings> findings) const;
    void weigh_sfts(std::span<const Findings> findings, SftData& data) const;

    const SftCatalog& catalog_;
    const Plan& plan_;
    const NoiseSettings& noise_;
    SignalAdder injector_;
    std::map<std::pair<SftWindow::Shape, double>, WindowEffects> window_effects_;  ///< By the headers' shape and taper
    BinRange needed_;
    BinRange wanted_;
};

}  // namespace cwsearch
