#include "analysis/transients/map.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace cwsearch {

namespace {

using transient::Columns;
using transient::Sums;

class ColumnStore {
public:
    /// An odd number of cache lines to a column spreads the columns over the cache's sets.
    explicit ColumnStore(std::size_t count)
        : stride_(((count / transient::padding + 2) | 1) * transient::padding),
          values_(2 * transient::terms * stride_) {}

    Columns from(std::size_t place) { return {&values_[place], stride_}; }

private:
    std::size_t stride_;
    std::vector<float> values_;
};

/// Takes the map a line at a time, in any order, and keeps only its sums. A line runs along tau for rectangular
/// windows, and along the starts for exponential ones.
class MapLines {
public:
    MapLines(const TransientGrid& grid, bool regularised, std::span<float> map,
             const std::function<void()>& check_cancel)
        : grid_(grid), map_(map), check_cancel_(check_cancel),
          length_(grid.exponential ? grid.starts.count : grid.taus.count), two_f_(length_ + transient::padding),
          determinants_(regularised ? two_f_.size() : 0), odds_by_place_(two_f_.size()),
          odds_by_line_(grid.windows() / length_), references_(odds_by_line_.size()) {}

    /// The line's windows have the sums `ends` less `before`.
    void add(std::size_t line, Columns ends, const Sums& before) {
        if (constexpr std::size_t lines_per_check = 128; ++lines_ % lines_per_check == 0) check_cancel_();
        float greatest = transient::line_two_f(ends, before, length_, two_f_.data(),
                                               determinants_.empty() ? nullptr : determinants_.data());
        if (greatest >= greatest_) note_greatest(line, greatest);
        if (!determinants_.empty()) greatest = regularise();
        for (std::size_t place = 0; !map_.empty() && place < length_; ++place)
            map_[window_at(line, place)] = two_f_[place];

        // Odds are kept as shares of the greatest so far, since exp(F) may overflow.
        const float rescale = greatest > reference_ ? std::exp((reference_ - greatest) / 2) : 1;
        references_[line] = reference_ = std::max(reference_, greatest);
        odds_by_line_[line] = transient::add_odds(two_f_.data(), length_, reference_, rescale, odds_by_place_.data());
    }

    TransientSummary finish() {
        for (std::size_t line = 0; line < odds_by_line_.size(); ++line)
            if (references_[line] < reference_) odds_by_line_[line] *= std::exp((references_[line] - reference_) / 2);
        odds_by_place_.resize(length_);
        if (grid_.exponential) std::swap(odds_by_line_, odds_by_place_);
        return summary_of(grid_,
                          {greatest_, loudest_, reference_, std::move(odds_by_line_), std::move(odds_by_place_)});
    }

private:
    std::size_t window_at(std::size_t line, std::size_t place) const {
        return grid_.exponential ? place * grid_.taus.count + line : line * length_ + place;
    }

    void note_greatest(std::size_t line, float greatest) {
        const auto values = std::span(two_f_).first(length_);
        const auto found = std::ranges::find(values, greatest);
        const std::size_t window = window_at(line, found == values.end() ? 0 : found - values.begin());
        if (greatest > greatest_ || window < loudest_) loudest_ = window;
        greatest_ = greatest;
    }

    /// Returns the line's greatest value. A singular window gets no weight.
    float regularise() {
        constexpr float none = -std::numeric_limits<float>::infinity();
        for (std::size_t place = 0; place < length_; ++place)
            two_f_[place] = determinants_[place] > 0 ? two_f_[place] - 2 * std::log(determinants_[place]) : none;
        return std::ranges::max(std::span(two_f_).first(length_));
    }

    const TransientGrid& grid_;
    std::span<float> map_;
    const std::function<void()>& check_cancel_;
    std::size_t length_;
    std::vector<float> two_f_, determinants_, odds_by_place_, odds_by_line_, references_;
    std::size_t lines_ = 0;
    float greatest_ = -1;
    std::size_t loudest_ = 0;
    float reference_ = -1e30F;
};

/// Starts that are `stride` apart have windows that end at the same times, `shift` values of tau apart.
struct SharedEnds {
    std::size_t stride, shift;
};

SharedEnds shared_ends(const TransientGrid& grid) {
    constexpr double most_ends = 1 << 20;
    const auto starts = static_cast<std::size_t>(grid.starts.count);
    const double taus_per_start = grid.starts.step / grid.taus.step;
    for (std::size_t stride = 1; stride < starts && taus_per_start * double(starts) <= most_ends; ++stride) {
        const double seconds = static_cast<double>(stride) * grid.starts.step;
        if (seconds > static_cast<double>(grid.taus.count) * grid.taus.step) break;
        if (std::fmod(seconds, grid.taus.step) == 0)
            return {stride, static_cast<std::size_t>(std::llround(seconds / grid.taus.step))};
    }
    return {starts, 0};
}

/// Each window is the difference of two running sums. Those at the ends are tabulated, so that a line's are adjacent.
void add_rectangular(const TransientGrid& grid, std::vector<Sums> running, MapLines& lines) {
    Sums total{};
    for (Sums& bin : running)
        for (std::size_t term = 0; term < transient::terms; ++term)
            total[term] += std::exchange(bin[term], total[term]);

    const auto [stride, shift] = shared_ends(grid);
    const auto starts = static_cast<std::size_t>(grid.starts.count);
    const std::size_t ends = (starts - 1) / stride * shift + grid.taus.count;
    ColumnStore table(ends);
    for (std::size_t first = 0; first < stride; ++first) {
        const double time = grid.starts.at(static_cast<double>(first));
        for (std::size_t end = 0; end < ends; ++end)
            table.from(0).set(end, running[grid.nearest_boundary(time + grid.taus.at(static_cast<double>(end)))]);
        for (std::size_t start = first, place = 0; start < starts; start += stride, place += shift)
            lines.add(start, table.from(place),
                      running[grid.nearest_boundary(grid.starts.at(static_cast<double>(start)))]);
    }
}

/// exp(-seconds / tau). Neighbouring windows mostly ask for the same.
class Decay {
public:
    explicit Decay(double tau) : tau_(tau) {}

    double after(double seconds) {
        if (seconds != seconds_) value_ = std::exp(-(seconds_ = seconds) / tau_);
        return value_;
    }

private:
    double tau_, seconds_ = 0, value_ = 1;
};

/// For one tau, a recurrence gives the decaying sum from every bin on. A window is the difference of two of those.
void add_exponential(const TransientGrid& grid, const std::vector<Sums>& bins, MapLines& lines) {
    // In a gap that difference is only rounding, so gaps are found by counting.
    std::vector<std::size_t> live_before(grid.bins + 1);
    for (std::size_t bin = 0; bin < grid.bins; ++bin)
        live_before[bin + 1] = live_before[bin] + (bins[bin][transient::filter_terms] > 0 ? 1 : 0);

    std::vector<transient::DecayingWindow> windows(grid.starts.count);
    for (std::size_t start = 0; start < windows.size(); ++start) {
        const double time = grid.starts.at(static_cast<double>(start));
        const std::size_t nearest = grid.nearest_boundary(time);
        windows[start].first = nearest + (nearest < grid.bins && grid.time_of(nearest) < time ? 1 : 0);
    }
    std::vector<Sums> tails(grid.bins + 1);
    ColumnStore sums(windows.size());
    for (std::int64_t line = 0; line < grid.taus.count; ++line) {
        const double tau = grid.taus.at(static_cast<double>(line));
        const double seconds = Transient{Transient::Shape::exponential, {}, tau}.seconds();
        Decay to_first(tau), to_end(tau);
        for (double start = 0; transient::DecayingWindow & window : windows) {
            const double time = grid.starts.at(start++);
            window.end = std::max(window.first, grid.nearest_boundary(time + seconds));
            const bool live = live_before[window.end] > live_before[window.first];
            window.first_weight = live ? to_first.after(grid.time_of(window.first) - time) : 0;
            window.end_weight = live ? to_end.after(grid.time_of(window.end) - time) : 0;
        }
        const std::size_t first = windows.front().first;
        transient::decayed_tails(std::span(bins).subspan(first, windows.back().end - first),
                                 std::exp(-grid.bin_seconds / tau), &tails[first]);
        transient::decayed_sums(tails.data(), windows, sums.from(0));
        lines.add(line, sums.from(0), {});
    }
}

/// As in LALPulsar, the band is cut into equal cells, one for each value. This is the middle of the best, from 0 to 1.
double mode_of(const std::vector<float>& odds) {
    return (static_cast<double>(std::ranges::max_element(odds) - odds.begin()) + 0.5) /
           static_cast<double>(odds.size());
}

}  // namespace

std::vector<Sums> binned_atoms(const TransientGrid& grid, std::span<const Atom> atoms) {
    std::vector<Sums> bins(grid.bins + 1);
    for (std::size_t sft = 0; sft < atoms.size(); ++sft) {
        const Atom& atom = atoms[sft];
        Sums& bin = bins[grid.bin_of_sft[sft]];
        bin = {bin[0] + atom.fa.x,       bin[1] + atom.fa.y,       bin[2] + atom.fb.x,      bin[3] + atom.fb.y,
               bin[4] + atom.antenna.aa, bin[5] + atom.antenna.bb, bin[6] + atom.antenna.ab};
    }
    return bins;
}

TransientSummary summary_of(const TransientGrid& grid, const MapSums& sums) {
    // What a flat prior on the amplitudes gives, up to LALPulsar's rhohMax = 1.
    constexpr double prior_factor = 70;
    const double mean_odds =
        std::accumulate(sums.odds_by_tau.begin(), sums.odds_by_tau.end(), 0.0) / static_cast<double>(grid.windows());
    const std::size_t start = sums.loudest / grid.taus.count, tau = sums.loudest % grid.taus.count;
    return {sums.greatest,
            grid.starts.at(static_cast<double>(start)),
            grid.taus.at(static_cast<double>(tau)),
            sums.reference / 2 + std::log(prior_factor * mean_odds),
            grid.starts.first + grid.start_band * mode_of(sums.odds_by_start),
            grid.taus.first + grid.tau_band * mode_of(sums.odds_by_tau)};
}

TransientSummary transient_summary(const TransientGrid& grid, std::span<const Atom> atoms, bool regularised,
                                   std::span<float> map, const std::function<void()>& check_cancel) {
    MapLines lines(grid, regularised, map, check_cancel);
    if (grid.exponential)
        add_exponential(grid, binned_atoms(grid, atoms), lines);
    else
        add_rectangular(grid, binned_atoms(grid, atoms), lines);
    return lines.finish();
}

}  // namespace cwsearch
