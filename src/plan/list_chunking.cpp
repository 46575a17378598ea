#include "plan/list_chunking.hpp"

#include <cmath>
#include <numeric>
#include <tuple>

namespace cwsearch {

namespace {

auto location_key(const Template& point) {
    return std::tie(point.sky.alpha, point.sky.delta, point.orbit.asini, point.orbit.period, point.orbit.periapsis_time,
                    point.orbit.periapsis_argument, point.orbit.eccentricity);
}

/// It stops once they are too many for an exact Doppler range.
std::vector<Template> first_locations(std::span<const Template> list) {
    std::vector<Template> locations;
    for (auto point = list.begin(); point != list.end() && locations.size() <= most_exact_locations; ++point)
        if (std::ranges::none_of(locations,
                                 [&](const Template& seen) { return location_key(seen) == location_key(*point); }))
            locations.push_back(*point);
    return locations;
}

class ListChunking final : public Chunking {
public:
    ListChunking(ListedBank bank, const Observation& observation, const PlanSettings& settings)
        : bank_(std::move(bank)), order_(bank_.list().size()), chunks_(order_.size()) {
        for (const Template& point : bank_.list()) outline_.motion.include(point.orbit, observation);
        outline_.method = direct_method(observation, settings.ranking.channels > 1, settings.least_terms, bank_.size());
        outline_.cells = bank_.templates();
        chunk_size_ = outline_.direct_chunk_size(bank_.size());
        std::iota(order_.begin(), order_.end(), 0);
        std::ranges::stable_sort(order_, {}, [&](std::uint32_t index) { return frequency_of(index); });
        lay_bands(settings.toplist_band);
        lay_slices(observation);
    }

    const TemplateBank& bank() const override { return bank_; }
    std::uint64_t chunk_of(std::uint64_t index) const override { return chunks_[index]; }
    std::size_t band_of(std::uint64_t index) const override {
        return std::ranges::lower_bound(bands_, band_place(index), {}, &Band::place) - bands_.begin();
    }
    std::optional<std::uint64_t> templates_in_band(std::size_t band) const override { return bands_[band].templates; }

    std::vector<std::uint64_t> templates_of(const Slice& slice, std::uint64_t chunk) const override {
        const std::int64_t first = static_cast<std::int64_t>(chunk - slice.first_chunk) * chunk_size_;
        const auto start = order_.begin() + slice.first;
        return {start + first, start + std::min(first + chunk_size_, slice.count)};
    }

private:
    /// Only bands that hold a template are counted.
    struct Band {
        double place;  ///< Among all
        std::uint64_t templates;
    };

    double frequency_of(std::uint64_t index) const { return bank_.list()[index].spins[0]; }
    double band_place(std::uint64_t index) const {
        const ToplistBands& bands = outline_.bands;
        return bands.width > 0 ? std::floor((frequency_of(index) - bands.first) / bands.width) : 0;
    }

    void lay_bands(double width) {
        if (width > 0) outline_.bands = {1, frequency_of(order_[0]), width};
        for (const std::uint32_t index : order_) {
            if (bands_.empty() || bands_.back().place != band_place(index)) bands_.push_back({band_place(index), 0});
            ++bands_.back().templates;
        }
        outline_.bands.count = bands_.size();
    }

    SpinBox spins_of(std::span<const std::uint32_t> indices) const {
        SpinBox box{bank_.list()[indices[0]].spins, bank_.list()[indices[0]].spins};
        for (const std::uint32_t index : indices)
            for (std::size_t order = 0; order < box.least.size(); ++order) {
                box.least[order] = std::min(box.least[order], bank_.list()[index].spins[order]);
                box.most[order] = std::max(box.most[order], bank_.list()[index].spins[order]);
            }
        return box;
    }

    void lay_slices(const Observation& observation) {
        const auto doppler = doppler_range(observation, first_locations(bank_.list()), outline_.motion);
        for (auto first = order_.begin(); first != order_.end();) {
            const double limit = frequency_of(*first) + slice_hertz(observation);
            const auto end =
                std::find_if(first, order_.end(), [&](std::uint32_t index) { return frequency_of(index) > limit; });
            outline_.add({.first = first - order_.begin(),
                          .count = end - first,
                          .spins = spins_of({first, end}),
                          .doppler = doppler,
                          .chunks = static_cast<std::uint64_t>(parts_of(end - first, chunk_size_))});
            std::ranges::stable_sort(first, end, {},
                                     [&](std::uint32_t index) { return location_key(bank_.list()[index]); });
            for (auto place = first; place != end; ++place)
                chunks_[*place] =
                    static_cast<std::uint32_t>(outline_.slices.back().first_chunk + (place - first) / chunk_size_);
            first = end;
        }
    }

    ListedBank bank_;
    /// The templates by slice, and within one by sky position and orbit.
    std::vector<std::uint32_t> order_;
    std::vector<std::uint32_t> chunks_;  ///< Of each template
    std::vector<Band> bands_;
    std::int64_t chunk_size_ = 1;
};

}  // namespace

std::unique_ptr<Chunking> chunking_of(ListedBank bank, const Observation& observation, const PlanSettings& settings) {
    return std::make_unique<ListChunking>(std::move(bank), observation, settings);
}

}  // namespace cwsearch
