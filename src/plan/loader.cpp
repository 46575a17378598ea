#include "plan/loader.hpp"

#include <optional>

namespace cwsearch {

Loader::Loader(const SftCatalog& catalog, const Plan& plan, SignalAdder injector, Share share)
    : plan_(plan), bands_(catalog, plan.observation(), plan.settings().noise, std::move(injector)),
      needed_{std::numeric_limits<std::int64_t>::max(), 0}, wanted_(needed_) {
    std::optional<std::pair<std::size_t, BinRange>> lacking;
    for (const Slice& slice : plan.slices_of(share)) {
        const SliceBins bins = plan.bins_of(slice);
        for (std::size_t sft = 0; sft < bins.crossed.size(); ++sft) {
            const BinRange needed = bins.crossed[sft].widened(bands_.margin());
            const BinRange held = bands_.held_bins(bins, sft);
            needed_ = needed_.joined(needed);
            wanted_ = wanted_.joined(bands_.wanted_bins(bins, sft));
            if (!lacking && !held.contains(needed)) lacking = {sft, held};
        }
    }
    if (lacking) bands_.fail_for_lack(needed_, lacking->first, lacking->second);
    if (plan.slices_of(share).empty())
        needed_ = wanted_ = {};
    else
        bands_.require_known_windows(needed_.first);
}

std::shared_ptr<const SftData> Loader::load(const Slice& slice, unsigned threads,
                                            const std::function<void()>& check_cancel) const {
    return load(slice, [&](const BandLoader& bands, const SliceBins& bins) {
        return bands.load(bins, nullptr, threads, check_cancel);
    });
}

std::shared_ptr<const SftData> Loader::load(
    const Slice& slice,
    const std::function<std::shared_ptr<const SftData>(const BandLoader&, const SliceBins&)>& load_band) const {
    const SliceBins bins = plan_.bins_of(slice);
    std::shared_ptr<const SftData> data = load_band(bands_, bins);
    if (plan_.slices().size() == 1) bands_.require_noise(*data, bins);
    return data;
}

}  // namespace cwsearch
