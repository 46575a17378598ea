// A search cut into slices and chunks. It depends on the search's options and the data alone.
#pragma once

#include "cwsearch/run_settings.hpp"
#include "plan/chunking.hpp"

namespace cwsearch {

inline constexpr double most_band_bytes = 16e9;

/// The SFT bins of a slice.
struct SliceBins {
    /// For each SFT, the bins that signals cross.
    std::vector<BinRange> crossed;
    /// Stored on each side of those, where the data have them.
    int reach = 0;
    int bins_per_sft = 0;
};

class Plan {
public:
    /// For any kind of bank that has a `chunking_of`.
    template <class Bank>
    Plan(Observation observation, Bank bank, PlanSettings settings)
        : observation_(std::move(observation)), settings_(std::move(settings)) {
        if constexpr (std::derived_from<Bank, TemplateBank>) require_countable(bank);
        chunking_ = chunking_of(std::move(bank), observation_, settings_);
        complete();
    }

    const Observation& observation() const { return observation_; }
    const TemplateBank& bank() const { return chunking_->bank(); }
    const Chunking& chunking() const { return *chunking_; }
    const Outline& outline() const { return chunking_->outline(); }
    const PlanSettings& settings() const { return settings_; }
    const Ranking& ranking() const { return settings_.ranking; }
    const MotionLimits& motion() const { return outline().motion; }
    const Method& method() const { return method_; }
    const Shape& shape() const { return method_.shape; }
    int recalc_half_width() const { return direct_half_width(settings_.least_recalc_terms); }
    /// A rough estimate, for one core.
    double recalc_seconds() const;
    /// About how many candidates Gaussian noise puts in a list, in all bands.
    double noise_candidates(int list) const { return noise_candidates_[list]; }

    const std::vector<Slice>& slices() const { return outline().slices; }
    std::size_t toplist_bands() const { return outline().bands.count; }
    /// The most of them that a share's templates lie in.
    std::size_t toplist_bands(Share share) const;
    std::uint64_t chunks() const { return slices().back().first_chunk + slices().back().chunks; }
    /// As [first, end). They are in order of slice, so a share needs only part of the band. Shares cost about the same.
    std::pair<std::uint64_t, std::uint64_t> chunks_of(Share share) const;
    std::span<const Slice> slices_of(Share share) const;
    std::size_t slice_of_template(std::uint64_t index) const;
    SliceBins bins_of(const Slice& slice) const;

    /// Adds the bank, and how it is cut and computed.
    void hash(Fingerprint& print) const;

private:
    static void require_countable(const TemplateBank& bank);
    void complete();
    double most_recalculated() const;
    std::size_t slice_of_chunk(std::uint64_t chunk) const;

    Observation observation_;
    PlanSettings settings_;
    std::shared_ptr<const Chunking> chunking_;
    Method method_;
    std::array<double, CW_MAX_LISTS> noise_candidates_{};
};

}  // namespace cwsearch
