#pragma once

#include "plan/band_loader.hpp"

namespace cwsearch {

/// Loads the SFT bins of a plan's slices.
class Loader {
public:
    /// Fails if the SFTs do not cover the share of the search, naming the band that it needs and the band found, or if
    /// the result depends on a window that neither they nor the settings name.
    Loader(const SftCatalog& catalog, const Plan& plan, SignalAdder injector = {}, Share share = {});

    /// `check_cancel` is called often, from any thread, and throws to abandon the work.
    std::shared_ptr<const SftData> load(const Slice& slice, unsigned threads,
                                        const std::function<void()>& check_cancel) const;
    /// The same, but `load_band` makes the data of the slice's bins.
    std::shared_ptr<const SftData>
    load(const Slice& slice,
         const std::function<std::shared_ptr<const SftData>(const BandLoader&, const SliceBins&)>& load_band) const;

    /// The bins that every SFT must hold somewhere, and those that are used if present.
    BinRange needed() const { return needed_; }
    BinRange wanted() const { return wanted_; }

private:
    const Plan& plan_;
    BandLoader bands_;
    BinRange needed_;
    BinRange wanted_;
};

}  // namespace cwsearch
