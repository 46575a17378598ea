// The mean mismatch of a grid that was stepped by hand, for signals anywhere between its first and last templates.
#include "bank/grid_neighbours.hpp"
#include "bank/mismatch.hpp"
#include "plan/grid_chunking.hpp"
#include "plan/lattice_planner.hpp"

namespace cwsearch {

std::optional<double> GridChunking::mean_mismatch(const Observation& observation) const {
    if (grid_.size() == 1) return std::nullopt;
    const GridNeighbours neighbours(grid_, grid_.region.value_or(SkyRegion(grid_.sky.front(), 0, 0)), observation);
    const MetricModel& model = neighbours.model();
    const OrbitMetric& orbits = neighbours.orbits();

    const auto loss = [&](const UniformSource& uniform, std::span<const std::size_t> segments) {
        const std::array place{uniform(), uniform()};
        const OrbitValues orbit = orbits.draw({uniform(), uniform(), uniform(), uniform(), uniform()});
        // Without a region, sources are taken to lie at the sky points.
        auto sky = static_cast<std::size_t>(place[0] * static_cast<double>(grid_.sky.size()));
        const Template signal{grid_.region ? model.sky().draw(place[0], place[1]) : grid_.sky[sky],
                              model.draw_spins({uniform(), uniform(), uniform(), uniform()}), orbits.orbit_of(orbit)};
        if (grid_.region) sky = neighbours.sky_points_near(signal, 1).front();

        std::vector<SummedTemplate> near;
        for (const Grid::Point& point : neighbours.points_near(signal, sky, orbits.shears_at(signal.orbit))) {
            const Template own = grid_.at(grid_.index_of(point));
            near.push_back({own.sky, own.orbit, std::vector(segments.size(), own.spins)});
            for (std::size_t number = 0; number < segments.size() && grid_.is_refined(); ++number)
                near.back().spins[number] = spins_taken(point, observation, segments[number]);
        }
        return TrialSignal(model.samples(), segments, signal, uniform).least_loss(near);
    };
    // Enough for 5% of the mean, and few enough for a search of milliseconds.
    constexpr int signals = 128;
    const double frequency = (grid_.spins[0].first + grid_.spins[0].last()) / 2;
    return 1 - (1 - estimate_mismatch(signals, observation.segments.size(), loss).mean) *
                   (1 - loss_of_method(observation, outline_.motion, frequency, outline_.method.guard));
}

}  // namespace cwsearch
