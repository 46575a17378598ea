#include "analysis/transients/device_map.hpp"

#include "kernels/parcels.h"
#include "run/direct_check.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

constexpr std::size_t outputs_per_tau = CW_TAU_OUTPUTS;

CwInt64 in_nanoseconds(double seconds) { return std::llround(seconds * 1e9); }

/// Of odds in the unit of 2F.
double sum_of_odds(double one, double other) {
    const auto [less, more] = std::minmax(one, other);
    return more - less > 40 ? more : more + 2 * std::log1p(std::exp((less - more) / 2));
}

/// What the parcels of one template have given so far. They come in the order of their starts.
class DeviceMap {
public:
    explicit DeviceMap(const TransientGrid& grid) : grid_(grid), by_tau_(grid.taus.count) {}

    void add(std::span<const float> output, std::size_t starts, std::size_t groups) {
        const std::size_t first = odds_by_start_.size();
        for (OfTau& own : by_tau_) {
            if (output[1] < 0 || output[1] >= static_cast<float>(starts)) fail_as_wrong("it gave an impossible window");
            if (output[0] > own.greatest)
                std::tie(own.greatest, own.start) = std::pair(output[0], first + static_cast<std::size_t>(output[1]));
            own.odds = sum_of_odds(own.odds, output[2] + 2 * std::log(double{output[3]}));
            output = output.subspan(outputs_per_tau);
        }
        for (std::size_t start = 0; start < starts; ++start) {
            double odds = CW_NO_ODDS;
            for (std::size_t group = 0; group < groups; ++group)
                odds = sum_of_odds(odds, output[group * starts + start]);
            odds_by_start_.push_back(odds);
        }
    }

    TransientSummary summary() const {
        const std::size_t tau = loudest_tau();
        MapSums sums{by_tau_[tau].greatest, by_tau_[tau].start * by_tau_.size() + tau,
                     static_cast<float>(std::ranges::max(odds_by_start_))};
        const auto share = [&](double odds) { return std::exp(static_cast<float>(odds - sums.reference) / 2); };
        for (const double odds : odds_by_start_) sums.odds_by_start.push_back(share(odds));
        for (const OfTau& own : by_tau_) sums.odds_by_tau.push_back(share(own.odds));
        const auto total = [](const std::vector<float>& odds) {
            return 2 * std::log(std::accumulate(odds.begin(), odds.end(), 0.0));
        };
        if (!(std::abs(total(sums.odds_by_start) - total(sums.odds_by_tau)) < 0.01 + 1e-5 * std::abs(sums.reference)))
            fail_as_wrong("the odds of its starts and of its durations differ");
        return summary_of(grid_, sums);
    }

    /// Recomputes all starts of two values of tau: the loudest, and the last, which is computed last.
    void check(std::span<const Atom> atoms, bool regularised, std::span<const float> map) const {
        for (const std::size_t tau : {loudest_tau(), by_tau_.size() - 1}) {
            TransientGrid line = grid_;
            line.taus = {grid_.taus.at(static_cast<double>(tau)), grid_.taus.step, 1};
            std::vector<float> values(line.windows());
            transient_summary(line, atoms, false, values, [] {});
            require_agreement(by_tau_[tau].greatest, std::ranges::max(values));
            // Regularised odds leap where rounding makes a window singular.
            if (regularised) continue;
            require_agreement(by_tau_[tau].odds,
                              std::accumulate(values.begin(), values.end(), double{CW_NO_ODDS}, sum_of_odds));
            for (std::size_t start = 0; start < values.size() && !map.empty(); ++start)
                require_agreement(map[start * by_tau_.size() + tau], values[start]);
        }
    }

private:
    struct OfTau {
        float greatest = -1;
        std::size_t start = 0;
        double odds = CW_NO_ODDS;
    };

    /// Rounding moves the 2F of a nearly singular window by a few percent.
    static void require_agreement(double device, double cpu) {
        if (std::abs(device - cpu) > 0.05 * (4 + cpu)) fail_as_wrong(device, cpu);
    }

    std::size_t loudest_tau() const {
        const auto rank = [](const OfTau& own) { return std::pair(-own.greatest, own.start); };
        return std::ranges::min_element(by_tau_, {}, rank) - by_tau_.begin();
    }

    const TransientGrid& grid_;
    std::vector<OfTau> by_tau_;
    std::vector<double> odds_by_start_;
};

std::vector<float> bins_in_floats(const TransientGrid& grid, std::span<const Atom> atoms) {
    const std::vector<transient::Sums> bins = binned_atoms(grid, atoms);
    std::vector<float> values(grid.bins * CW_WINDOW_TERMS);
    for (std::size_t bin = 0; bin < grid.bins; ++bin)
        std::copy_n(bins[bin].begin(), CW_WINDOW_TERMS, &values[bin * CW_WINDOW_TERMS]);
    return values;
}

}  // namespace

bool suits_parcels(const TransientGrid& grid) {
    constexpr double most_seconds = 1e9;
    return grid.bins * CW_WINDOW_TERMS * sizeof(float) + sizeof(CwWindowParcel) <= Parcel::most_input &&
           std::size_t(grid.taus.count) <= Parcel::most_outputs / 16 &&
           std::max({grid.data_start - grid.starts.first, grid.starts.last() - grid.data_start, grid.taus.last()}) <
               most_seconds;
}

std::vector<TransientSummary> device_summaries(const TransientGrid& grid, std::span<const std::vector<Atom>> atoms,
                                               bool regularised, std::span<float> maps, ParcelQueue& queue) {
    // It must not depend on whether maps are kept, since it decides how sums are rounded.
    constexpr std::size_t most_starts = 2048;
    const std::size_t taus = grid.taus.count, all_starts = grid.starts.count, map_size = maps.size() / atoms.size();
    const std::size_t groups = (taus + queue.group_size() - 1) / queue.group_size();
    const std::size_t step = std::min((Parcel::most_outputs - outputs_per_tau * taus) / (groups + taus), most_starts);

    std::vector<std::vector<float>> bins;
    for (const std::vector<Atom>& own : atoms) bins.push_back(bins_in_floats(grid, own));
    std::vector<DeviceMap> found(atoms.size(), DeviceMap(grid));
    for (std::size_t first = 0; first < all_starts; first += step) {
        const std::size_t starts = std::min(step, all_starts - first), windows = maps.empty() ? 0 : starts * taus;
        const std::array record{
            CwWindowParcel{in_nanoseconds(grid.starts.at(static_cast<double>(first)) - grid.data_start),
                           in_nanoseconds(grid.starts.step), in_nanoseconds(grid.taus.first),
                           in_nanoseconds(grid.taus.step), in_nanoseconds(grid.bin_seconds), int(starts), int(taus),
                           int(grid.bins), int(grid.exponential), int(regularised), int(!maps.empty())}};
        std::vector<Parcel> parcels(atoms.size(), {groups, outputs_per_tau * taus + groups * starts + windows});
        for (std::size_t index = 0; index < atoms.size(); ++index) {
            parcels[index].append(record);
            parcels[index].append(bins[index]);
        }
        const std::vector<std::vector<float>> outputs = queue.run(std::move(parcels));
        for (std::size_t index = 0; index < atoms.size(); ++index) {
            found[index].add(outputs[index], starts, groups);
            if (!maps.empty())
                std::ranges::replace_copy(std::span(outputs[index]).last(windows),
                                          &maps[index * map_size + first * taus], CW_NO_ODDS, -INFINITY);
        }
    }
    found.back().check(atoms.back(), regularised, maps.last(map_size));
    std::vector<TransientSummary> summaries(found.size());
    std::ranges::transform(found, summaries.begin(), &DeviceMap::summary);
    return summaries;
}

}  // namespace cwsearch
