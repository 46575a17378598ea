// What to search, which fixes the result.
#pragma once

#include "cwsearch/injection.hpp"
#include "cwsearch/sfts.hpp"
#include "cwsearch/sky.hpp"
#include "cwsearch/timing.hpp"

#include <cmath>

namespace cwsearch {

/// What a user asks of one parameter: from `first` to `first + band` in steps of `step`.
struct Range {
    double first = 0;
    double band = 0;
    double step = 0;
};

/// The orbital parameters, in this order, with the time of periapsis in seconds after an epoch.
template <class Parameter> struct OrbitBox {
    enum { asini, period, periapsis_time, periapsis_argument, eccentricity, parameters };
    static constexpr const char* names[] = {"orbitasini", "orbitPeriod", "orbitTp", "orbitArgp", "orbitEcc"};

    GpsTime epoch;
    std::array<Parameter, parameters> of{};
    /// The time is that of the ascending node, which precedes periapsis by periapsis_argument / 2 pi periods.
    bool by_ascending_node = false;
};

/// A star's age and the range of its braking index give the ranges of f1dot and f2dot at each frequency.
struct StarAge {
    double seconds = 0;
    double least_braking = 2;
    double most_braking = 7;
};

struct GridSettings {
    static constexpr const char* spin_names[] = {"Freq", "f1dot", "f2dot", "f3dot"};

    /// At which spins hold. By default the start of the data in a coherent search, and else their middle.
    std::optional<GpsTime> reference_time;
    /// Frequency [Hz] and its derivatives [Hz/s^k].
    std::array<Range, 4> spins{};
    /// Fine values in a coarse step of f1dot and f2dot. Unset ones follow from the segments' times.
    std::array<std::optional<std::int64_t>, 2> refinement{};
    OrbitBox<Range> orbit;
    /// ComputeFstatistic_v2 steps through frequencies as through spin-downs, unless it resamples.
    bool frequency_by_steps = true;
    /// If above 0, a coherent grid's missing steps in frequency and f1dot lose at most this much each.
    double step_mismatch = 0;
    bool project_metric = true;

    /// If above 0, a metric bank covers the ranges and the sky region, and no step may be given. It is the mean share
    /// of a signal's 2F that the ranking statistic may lose, from 0.02 to 0.7.
    double mean_mismatch = 0;
    /// For a metric bank, in place of ranges of f1dot and f2dot.
    std::optional<StarAge> age;
};

/// Give one of `list`, `spans` and `seconds`. With none of them, all SFTs form one segment.
struct SegmentSettings {
    std::filesystem::path list;                                    ///< A file of rows of GPS start and end
    double seconds = 0;                                            ///< The length of each
    std::int64_t most = std::numeric_limits<std::int64_t>::max();  ///< Of that length
    std::vector<TimeSpan> spans;                                   ///< Each takes the SFTs that start in it
};

struct NoiseSettings {
    /// The width of the running median that estimates the noise.
    int median_bins = 101;
    /// Each detector's amplitude spectral density [1/sqrt(Hz)], in place of an estimate. One serves all.
    std::vector<double> assumed;
    /// Weigh each bin by its inverse noise level.
    bool weighted = true;
    /// Of the SFTs whose headers name none.
    std::optional<Window> window;
    /// Keep what an estimate of a signal's amplitudes needs.
    bool keep_gains = false;

    bool operator==(const NoiseSettings&) const = default;
};

/// What is kept of all templates, beside the toplists.
struct SummarySettings {
    bool loudest = false;  ///< Each segment's greatest 2F
    /// The width of a histogram's bins of 2F, or 0 for no histogram.
    double histogram_step = 0;

    /// Keep every 2F, at 4 bytes each. The grid must not be refined.
    bool every_value = false;

    bool wanted() const { return loudest || histogram_step > 0 || every_value; }
};

struct MethodSettings {
    NoiseSettings noise;
    SummarySettings summary;
    /// The least SFT bins to use on each side of a signal.
    int least_terms = 8;
    /// The same, for recalculating the candidates at their own parameters. 0 for no recalculation.
    int least_recalc_terms = 0;
    /// Each such band of frequencies has its own toplists [Hz]. 0 for one band.
    double toplist_band = 0;
    /// The loss of 2F that taking time as linear within an SFT may cause.
    double sft_mismatch = 0.05;
};

/// What a toplist can rank by. docs/user/search.md defines them.
enum class Statistic : std::uint8_t { two_f, count, bsgl, bsgltl, btsgltl };

struct StatisticSettings {
    std::vector<Statistic> lists{Statistic::two_f};  ///< What each toplist ranks by: up to three
    std::uint64_t candidates = 10;                   ///< In each list
    /// If above 0, it replaces `candidates` by this share of the templates.
    double candidate_share = 0;
    /// Keep all templates above the thresholds, in place of either.
    bool all_above = false;
    /// Add a last list with the highest template by the first statistic, whatever the thresholds.
    bool loudest_list = false;
    /// Thresholds on the mean 2F of the segments, and on log10 BSGL.
    double least_two_f = -HUGE_VAL;
    double least_log10_bsgl = -HUGE_VAL;
    /// Segments with a greater 2F are counted.
    double count_threshold = HUGE_VAL;
    /// Give each detector's 2F, and in a semi-coherent search the loudest segment's.
    bool per_detector = false;
    /// Compute BSGL, from the next three.
    bool line_robust = false;
    double transition_scale = 0;    ///< F*, summed over the segments
    std::vector<double> line_odds;  ///< For each detector; empty for 1 / detectors
    bool log_correction = false;    ///< Sum the rival odds, in place of taking their greatest
    /// One for each of `lists`, or none. In place of `candidates`, each list of a semi-coherent search then keeps all
    /// templates that reach its threshold: a mean 2F, or log10 of a line-robust statistic.
    std::vector<double> thresholds{};
};

struct SearchSettings {
    /// The data. If it is unset, each search opens `files`.
    std::optional<Sfts> sfts;
    SftFiles files;
    /// LALPulsar's tables, in place of the built-in ephemeris.
    std::filesystem::path earth_file, sun_file;
    TimingPrecision precision = TimingPrecision::relativistic;
    /// Signals that are added to the data in memory.
    std::vector<Injection> injections;
    SegmentSettings segments;

    /// One segment, with ComputeFstatistic_v2's grid and columns in place of HierarchSearchGCT's.
    bool coherent = false;
    /// Search the coherent templates that HierarchSearchGCT computes in each segment, in place of the fine grid.
    bool coarse = false;
    GridSettings grid;
    SkyGridSettings sky;
    /// If not empty, these are searched in place of the spins in `grid` and of `sky`. Their spins hold at the reference
    /// time.
    std::vector<Template> templates;

    StatisticSettings statistics;
    MethodSettings method;
};

}  // namespace cwsearch
