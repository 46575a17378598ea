// What to search, which fixes the result, and how to run it, which does not.
#pragma once

#include "backend/remote/remote_engine.hpp"
#include "bank/sky/grid.hpp"
#include "data/simulate/injection.hpp"
#include "plan/plan.hpp"

#include <cmath>

namespace cwsearch {

/// Limits that keep a search's results within a few GB of memory.
inline constexpr double most_listed = 2e7;
inline constexpr double most_kept_values = 4e8;

/// The share of templates whose 2F in one segment of Gaussian noise exceeds a threshold.
inline double share_above(double two_f) { return two_f <= 0 ? 1 : (1 + two_f / 2) * std::exp(-two_f / 2); }

struct StatisticSettings {
    std::vector<int> lists{CW_BY_TWO_F};  ///< What each toplist ranks by
    std::uint64_t candidates = 10;        ///< In each list
    /// If above 0, it replaces `candidates` by this share of the templates.
    double candidate_share = 0;
    /// Keep all templates above the thresholds, in place of either.
    bool all_above = false;
    /// Add a last list with the highest template by the first statistic, whatever the thresholds.
    bool loudest_list = false;
    double least_two_f = -infinity;
    double least_log10_bsgl = -infinity;
    /// Segments with a greater 2F are counted.
    double count_threshold = infinity;
    bool per_detector = false;
    bool line_robust = false;
    double transition_scale = 0;
    std::vector<double> line_odds;  ///< For each detector; empty for 1 / detectors
    bool log_correction = false;
};

struct SearchSettings {
    std::string sft_patterns;
    /// If set, these are taken in place of opening the files.
    std::shared_ptr<const SftCatalog> open_sfts;
    CatalogOptions catalog;
    std::filesystem::path earth_file, sun_file;
    TimingPrecision precision = TimingPrecision::relativistic;
    std::vector<Injection> injections;
    SegmentSettings segments;

    /// Which of LALPulsar's programs lays the grid.
    bool coherent = false;
    /// Search `coarse_grid` in place of the grid itself.
    bool coarse = false;
    GridSettings grid;
    SkyGridSettings sky;
    /// If not empty, the templates themselves, with spins at the reference time.
    std::vector<Template> templates;

    StatisticSettings statistics;
    /// Its ranking is filled in from `statistics`. One assumed noise level serves all detectors.
    PlanSettings plan;
};

struct RunSettings {
    Backend backend = Backend::automatic;
    /// Numbers within the first back end. Empty for its first device.
    std::vector<int> devices;
    bool all_devices = false;
    DeviceOptions device_options;
    std::uint64_t memory_budget = 0;  ///< For each device; 0 for the default
    double device_timeout = 120;      ///< [s]
    bool fallback = true;
    unsigned threads = 1;
    bool exhaustive = false;

    std::filesystem::path checkpoint;  ///< Empty for none
    double checkpoint_interval = 60;   ///< [s]
    Share share;
    /// Of this process among those of its node. With no devices named, it takes that GPU, counted round the node's.
    unsigned local_rank = 0;
};

}  // namespace cwsearch
