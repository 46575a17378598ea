#pragma once

#include "plan/plan.hpp"

#include <memory>

namespace cwsearch {

/// Adds signals to bins of an SFT, from the given bin on. Any thread may call it.
using SignalAdder =
    std::function<void(const SftEntry& sft, std::int64_t first_bin, std::span<std::complex<float>> bins)>;

/// Reads the SFT bins of a plan's windows, whitens them and weighs each SFT.
class Loader {
public:
    /// Fails if the SFTs do not cover the share of the search, naming the band that it needs and the band found.
    Loader(const SftCatalog& catalog, const Plan& plan, SignalAdder injector = {}, Share share = {});

    /// `pulse` is called often, from any thread, and throws to abandon the work.
    std::shared_ptr<const SftData> load(const Window& window, unsigned threads,
                                        const std::function<void()>& pulse) const;

    /// The bins that every SFT must hold somewhere, and those that are used if present.
    BinRange needed() const { return needed_; }
    BinRange wanted() const { return wanted_; }

private:
    BinRange wanted_bins(const WindowBins& bins, std::size_t sft) const;
    BinRange bins_to_read(const WindowBins& bins, std::size_t sft) const;
    /// Fills in the data of the SFTs from `first` on, one for each lane of the running median, and their noise levels.
    /// Returns a checksum of the bins read.
    std::uint64_t whiten(const WindowBins& bins, std::size_t first, SftCatalog::Reader& reader, SftData& data,
                         std::vector<double>& levels) const;

    const SftCatalog& catalog_;
    const Plan& plan_;
    SignalAdder injector_;
    int half_median_;
    BinRange needed_;
    BinRange wanted_;
};

}  // namespace cwsearch
