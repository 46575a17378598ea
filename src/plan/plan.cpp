#include "plan/plan.hpp"

#include "plan/noise_share.hpp"
#include "plan/transforms.hpp"
#include "support/fail.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

constexpr double most_templates = 9e18;
/// It keeps phases within the range of the direct method's fixed point.
constexpr double most_cycles = 2e12;

}  // namespace

void Plan::require_countable(const TemplateBank& bank) {
    if (bank.size() > most_templates)
        fail(ExitCode::usage, "the grid has {:.3g} templates, and can have {:.0e}. Use larger steps.", bank.size(),
             most_templates);
}

void Plan::complete() {
    method_ = outline().method;
    for (int list = 0; list < ranking().lists; ++list)
        noise_candidates_[list] =
            std::min(bank().size() * noise_share(ranking(), list, shape().segments),
                     static_cast<double>(ranking().capacity_of(list)) * static_cast<double>(toplist_bands()));
    // A device reserves memory for the direct method's largest job, so that must be no larger than the search needs.
    Shape& limits = method_.shape;
    const double templates = method_.direct ? bank().size() : std::max<double>(most_recalculated(), limits.segments);
    if (!method_.direct)
        limits.direct_templates = static_cast<int>(std::min<double>(limits.direct_templates, templates));

    const double seconds = observation_.sft_seconds;
    for (const Slice& slice : slices()) {
        const SpinBox spins = slice.spins.extrapolated(observation_.span.middle() - bank().time);
        const double half_span = observation_.span.seconds() / 2 + motion().delay;
        const SpinBox early = spins.extrapolated(-half_span);
        const SpinBox late = spins.extrapolated(half_span);
        const double lowest = std::min({early.least[0], spins.least[0], late.least[0]});
        const double highest = std::max({early.most[0], spins.most[0], late.most[0]});
        if (!(lowest > 0 && highest * half_span < most_cycles && highest * seconds < 1e9))
            fail(ExitCode::usage,
                 "over the time of the data, the templates' frequencies run from {:.6g} to {:.6g} Hz. Check "
                 "`grid.spins[0]`, the "
                 "spin-downs and `grid.reference_time`.",
                 lowest, highest);
        const int bins = bins_of(slice).bins_per_sft;
        method_.shape.bins_per_sft = std::max(method_.shape.bins_per_sft, bins);
        if (8.0 * bins * observation_.sfts() > most_band_bytes)
            fail(ExitCode::usage,
                 "the templates at one frequency spread over {:.3g} Hz of each SFT, which needs more than {:.0f} GB of "
                 "memory. Split the range of spin-downs over several searches.",
                 bins / seconds, most_band_bytes / 1e9);
        require_short_sfts(seconds, spins.most[0], motion().acceleration, settings_.sft_mismatch);
    }
}

double Plan::most_recalculated() const {
    if (settings_.least_recalc_terms == 0) return 0;
    const double candidates =
        static_cast<double>(ranking().capacity) * ranking().lists * static_cast<double>(toplist_bands());
    return std::min(candidates, bank().size());
}

double Plan::recalc_seconds() const {
    const double candidates = std::accumulate(noise_candidates_.begin(), noise_candidates_.end(), 0.0);
    return direct_seconds(std::min(candidates, most_recalculated()), observation_.sfts(), recalc_half_width());
}

SliceBins Plan::bins_of(const Slice& slice) const {
    const double seconds = observation_.sft_seconds;
    const SpinBox& box = slice.spins;
    const DopplerRange& rates = *slice.doppler;
    SliceBins bins;
    const double steepest = steepest_spin_down(box, observation_, bank().time, motion());
    const double half_sweep = steepest * seconds * seconds / 2;
    std::int64_t widest = 0;
    for (std::size_t sft = 0; sft < rates.size(); ++sft) {
        const SpinBox now = box.extrapolated(observation_.states[sft].time - bank().time);
        bins.crossed.push_back({std::llround(std::floor(now.least[0] * (1 + rates[sft].first) * seconds)),
                                std::llround(std::ceil(now.most[0] * (1 + rates[sft].second) * seconds)) + 1});
        bins.crossed.back() = bins.crossed.back().widened(static_cast<std::int64_t>(std::min(half_sweep, 1e8)));
        widest = std::max(widest, bins.crossed.back().size());
    }
    // Emission times differ from arrival times.
    const double hertz = 2 * steepest * motion().delay + slice.slack_hertz;
    const double reach = std::max(method_.guard, settings_.least_recalc_terms > 0 ? recalc_half_width() : 0) +
                         std::ceil(hertz * seconds + half_sweep) + 2;
    bins.reach = static_cast<int>(std::min(reach, 1e8));
    bins.bins_per_sft = static_cast<int>(std::min(static_cast<double>(widest) + 2 * reach, 2e9));
    return bins;
}

std::pair<std::uint64_t, std::uint64_t> Plan::chunks_of(Share share) const {
    const auto boundary = [&](std::uint64_t index) {
        const __uint128_t weight = slices().back().end_weight() * index / share.count;
        const Slice& slice = std::ranges::upper_bound(slices(), weight, {}, &Slice::first_weight)[-1];
        return slice.first_chunk + static_cast<std::uint64_t>((weight - slice.first_weight) / slice.chunk_weight);
    };
    return {boundary(share.index), boundary(share.index + 1)};
}

std::span<const Slice> Plan::slices_of(Share share) const {
    const auto [first, end] = chunks_of(share);
    if (first == end) return {};
    return {&slices()[slice_of_chunk(first)], &slices()[slice_of_chunk(end - 1)] + 1};
}

std::size_t Plan::toplist_bands(Share share) const {
    const std::span<const Slice> own = slices_of(share);
    if (own.empty() || toplist_bands() == 1) return own.empty() ? 0 : 1;
    const double hertz = own.back().spins.most[0] - own.front().spins.least[0];
    return static_cast<std::size_t>(std::min(hertz / outline().bands.width + 2, static_cast<double>(toplist_bands())));
}

std::size_t Plan::slice_of_chunk(std::uint64_t chunk) const {
    return std::ranges::upper_bound(slices(), chunk, {}, &Slice::first_chunk) - slices().begin() - 1;
}

std::size_t Plan::slice_of_template(std::uint64_t index) const {
    return slices().size() == 1 ? 0 : slice_of_chunk(chunking_->chunk_of(index));
}

void Plan::hash(Fingerprint& print) const {
    bank().hash(print);
    chunking_->hash(print);
    print.add(method_.guard, shape(), outline().bands);
    for (const Slice& slice : slices()) print.add(slice.first, slice.count, slice.chunks);
}

}  // namespace cwsearch
