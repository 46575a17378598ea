#include "backend/lattice_sweep.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

/// Of a byte's range, the rest is left for the limit to rise into.
constexpr double usual_byte_limit = 236;

double exact_nanoseconds(const Job& job, double templates) { return templates * (20 + 2.0 * job.segment_count()); }

int total_floor(const CwNodeCoding& coding) { return std::reduce(std::begin(coding.floors), std::end(coding.floors)); }

}  // namespace

LatticeSweep::LatticeSweep(const Job& job, Sweep sweep, const LatticeTuning& tuning, std::size_t most_bounds)
    : job_(&job), sweep_(std::move(sweep)), most_bounds_(most_bounds) {
    choose_codes(tuning);
    choose_bundles();
}

void LatticeSweep::choose_codes(const LatticeTuning& tuning) {
    passes_ = {};
    codings_.clear();
    pass_factor_ = tuning.pass_factor;
    if (sweep_.bounds().empty()) return;
    const std::size_t bounds = tuning.all_bounds ? std::min(sweep_.bounds().size(), most_bounds_) : 1;
    for (std::size_t index = 0; index < bounds; ++index) codings_.push_back(coding_for(bound(index)));
    set_limits();
}

void LatticeSweep::choose_bundles() {
    if (codings_.empty()) return;
    // A list that is still filling soon reaches the threshold that this tile alone would give it.
    const LatticeJob& tables = job_->lattice;
    const double band_bins =
        tables.bands.count > 1 ? std::min<double>(job_->fine.bins, 1 / tables.bands.per_bin) : job_->fine.bins;
    const double templates = cw_bundle_lines(tables.sizes, {}) * std::max(band_bins, 1.0);
    const double filled =
        strength_at(3 * static_cast<double>(job_->ranking.capacity) / templates, job_->segment_count());
    const double now = sweep_.strength(bound(0)).value_or(filled), strength = std::clamp(now, filled, 100.0);
    is_filling_ = now < filled;
    choice_ = choose_bundle(tables.bundles, tables.sizes.groups, job_->segment_count(), job_->fine.bins, strength,
                            pass_factor_);
}

/// A template near the limit seldom has a node far below its share of the limit, so a byte need not resolve that range.
/// The floors stay near the mean of noise at most, or else one loud node would pass by itself.
CwNodeCoding LatticeSweep::coding_for(const CwBound& bound) const {
    const std::vector<CwGroup>& groups = job_->lattice.groups;
    const auto [mean, deviation] = sweep_.noise_term(bound);
    const std::optional<double> strength = sweep_.strength(bound);
    const double root = std::sqrt(groups.size());
    double level = strength ? std::min(*strength / root - 2.6, 0.0) : -1.5;
    // The further bounds serve beside a line, where one low node must be able to veto its templates.
    constexpr double veto_strength = 6;
    if (strength && &bound != sweep_.bounds().data()) level = std::min(level, (*strength - veto_strength) * root);
    CwNodeCoding coding{};
    for (std::size_t index = 0; index < groups.size() && deviation > 0; ++index) {
        const double segments = groups[index].segments;
        const double floor = segments * (mean + bound.floor) + level * deviation * std::sqrt(segments);
        coding.floors[index] = static_cast<int>(
            std::clamp(floor * bound.scale, 0.0, CW_GREATEST_CODE / static_cast<double>(groups.size())));
    }
    // A list that is still empty has no limit yet.
    const int range = bound.limit == 0 ? CW_GREATEST_CODE / 2 : std::max(bound.limit - total_floor(coding), 1);
    coding.factor = static_cast<int>(std::min(usual_byte_limit * 65536 / range, 65535.0));
    return coding;
}

void LatticeSweep::set_limits() {
    for (std::size_t index = 0; index < codings_.size(); ++index) {
        const std::int64_t above_floors = std::max(bound(index).limit - total_floor(codings_[index]), 0);
        limits_[index] = static_cast<std::uint8_t>(
            std::min<std::int64_t>(above_floors * codings_[index].factor >> 16, CW_GREATEST_BYTE));
    }
}

void LatticeSweep::tighten(const Thresholds& thresholds) {
    sweep_.tighten(thresholds);
    set_limits();
}

void LatticeSweep::observe(const Passes& passes) {
    passes_ = {passes_.bounded + passes.bounded, passes_.bundles + passes.bundles,
               passes_.after_first + passes.after_first, passes_.templates + passes.templates};
}

double LatticeSweep::encoding_nanoseconds() const { return 2e4 + screen_cost::node_value * job_->lattice.sizes.bytes; }

bool LatticeSweep::limit_holds() const { return !codings_.empty() && limit(0) > 0 && limit(0) < CW_GREATEST_BYTE; }

bool LatticeSweep::is_stale() const {
    if (codings_.empty()) return false;
    const int groups = job_->lattice.sizes.groups;
    const double passing =
        passes_.bundles * screen_cost::of_pass(choice_.shape, groups) + exact_nanoseconds(*job_, passes_.templates);
    const double encoding = encoding_nanoseconds() * static_cast<double>(codings_.size());
    return passing >
           patience_ * (encoding + (limit_holds() ? 4 * passes_.bounded * groups * screen_cost::bounding : 0));
}

LatticeTuning LatticeSweep::tuning() const {
    if (!limit_holds()) return {pass_factor_, codings_.size() > 1};
    // Rates too low to cost anything say nothing either.
    const double unimportant = 1e-5 * passes_.bounded + 10;
    const double measured = (passes_.bundles + unimportant) / (choice_.pass_rate * passes_.bounded + unimportant);
    // Filling a list is no sign of a line.
    const double filling = 2.0 * static_cast<double>(job_->ranking.capacity);
    const double spared = passes_.after_first - (codings_.size() > 1 ? passes_.templates : filling);
    const double further_bounds = encoding_nanoseconds() * static_cast<double>(sweep_.bounds().size() - 1) +
                                  passes_.bounded * job_->lattice.sizes.groups * screen_cost::bounding;
    const bool all_bounds = exact_nanoseconds(*job_, spared) > further_bounds;
    if (is_filling_) return {pass_factor_, all_bounds};
    // Where a line has just begun, what has passed so far is only the start.
    constexpr double beside_line = 1000;
    return {std::max(std::sqrt(pass_factor_ * measured), all_bounds && codings_.size() == 1 ? beside_line : 0),
            all_bounds};
}

void LatticeSweep::renew(const Thresholds& least, const Thresholds& usual) {
    renew_codes(least, usual);
    choose_bundles();
}

void LatticeSweep::renew_codes(const Thresholds& least, const Thresholds& usual) {
    const LatticeTuning learned = tuning();
    sweep_ = Sweep::for_lists(*job_, least, sweep_.lists()).front();
    sweep_.tighten(usual);
    patience_ *= 1.5;
    choose_codes(learned);
}

}  // namespace cwsearch
