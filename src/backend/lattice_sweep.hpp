// What the selectors of all back ends decide alike for the templates of a metric bank. No choice changes the
// candidates.
#pragma once

#include "backend/screen.hpp"

namespace cwsearch {

/// What the last tiles taught about one of a search's sweeps.
struct LatticeTuning {
    double pass_factor = 1;  ///< Bundles that passed, over those that Gaussian noise would pass
    bool all_bounds = false;
};

/// One sweep over one tile: its bundles, its bounds, and how the nodes' sums become bytes.
class LatticeSweep {
public:
    /// What a part of the tile met.
    struct Passes {
        double bounded = 0;      ///< Bundles
        double bundles = 0;      ///< That passed the pooled bounds
        double after_first = 0;  ///< Templates that passed the first of their own bounds
        double templates = 0;    ///< That passed them all, and were summed exactly
    };

    /// There is room for the codes of `most_bounds`.
    LatticeSweep(const Job& job, Sweep sweep, const LatticeTuning& tuning, std::size_t most_bounds);

    const std::vector<int>& lists() const { return sweep_.lists(); }
    CwBundleShape shape() const { return choice_.shape; }
    /// Of the bounds in use. The first serves Gaussian noise.
    const std::vector<CwNodeCoding>& codings() const { return codings_; }
    const CwBound& bound(std::size_t index) const { return sweep_.bounds()[index]; }
    /// No template can enter the lists if its nodes' bytes sum to less.
    std::uint8_t limit(std::size_t bound) const { return limits_[bound]; }
    void tighten(const Thresholds& thresholds);
    using Limits = std::array<std::uint8_t, CW_MAX_BOUNDS>;
    const Limits& limits() const { return limits_; }

    void observe(const Passes& passes);
    /// Whether so much passes that new codes would pay, as when a list has just filled or a line begins.
    bool is_stale() const;
    LatticeTuning tuning() const;
    /// Chooses all anew, to hold from the `least` thresholds up and to suit the `usual`. The codes must then be made
    /// again.
    void renew(const Thresholds& least, const Thresholds& usual);
    /// The same, but for the shape of the bundles.
    void renew_codes(const Thresholds& least, const Thresholds& usual);

private:
    void choose_codes(const LatticeTuning& tuning);
    void choose_bundles();
    CwNodeCoding coding_for(const CwBound& bound) const;
    void set_limits();
    /// Whether the bytes still resolve the first limit.
    bool limit_holds() const;
    double encoding_nanoseconds() const;

    const Job* job_;
    Sweep sweep_;
    std::size_t most_bounds_;
    double pass_factor_ = 1;
    BundleChoice choice_;
    bool is_filling_ = false;  ///< The choice expects the limit to rise
    std::vector<CwNodeCoding> codings_;
    Limits limits_{};
    Passes passes_;
    /// It grows with each renewal, which keeps their cost small where they do not help.
    double patience_ = 0.5;
};

}  // namespace cwsearch
