// How weak a signal a search can find: predicted, for a budget of time, and as upper limits from simulated signals.
// docs/user/planning.md and docs/user/upper-limits.md describe the methods. Every failure is an Error.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/result.hpp"
#include "cwsearch/run_settings.hpp"
#include "cwsearch/settings.hpp"
#include "cwsearch/simulation.hpp"

#include <span>

namespace cwsearch {

struct SensitivitySettings {
    double confidence = 0.9;  ///< The share of signals to be detected
    /// The width of each band [Hz]. 0 for the search's toplist bands, or its whole range.
    double band = 0;
    /// The chance that noise passes the threshold in a band. 0.5 stands for its loudest candidate.
    double false_alarm = 0.5;
    bool per_template = false;  ///< That chance is for one template
    /// The mean 2F to beat, in place of the one that `false_alarm` gives.
    std::optional<double> threshold;
};

struct BandSensitivity {
    double freq = 0;       ///< The band's lower edge [Hz]
    double band = 0;       ///< Its width [Hz]
    double sqrt_s = 0;     ///< The root of the harmonic mean of the SFTs' noise densities [1/sqrt(Hz)]
    double threshold = 0;  ///< On the mean 2F
    double mismatch = 0;   ///< The mean share of a signal's 2F that the search loses
    double h0 = 0;         ///< Not a number if the band's data are dead
    double depth = 0;      ///< sqrt_s / h0 [1/sqrt(Hz)]
};

/// The amplitude at which a search by 2F detects that share of the signals in its ranges, in Gaussian noise of the
/// SFTs' levels. Of `run` it takes the threads.
std::vector<BandSensitivity> sensitivity(const SearchSettings& search, const SensitivitySettings& settings = {},
                                         const RunSettings& run = {}, Host& host = silent_host());

/// At a source's own parameters.
struct PredictedTwoF {
    double two_f = 0;  ///< The expected mean over the segments
    double sigma = 0;  ///< Its standard deviation
    double snr = 0;    ///< Of all segments together
};

/// It takes the SFTs, timing, segments and noise settings from `search`. With no segments, 2F is coherent.
std::vector<PredictedTwoF> predict_two_f(const SearchSettings& search, std::span<const Injection> sources,
                                         const RunSettings& run = {}, Host& host = silent_host());

/// SFTs of white Gaussian noise at all frequencies, for a run that is only planned. Their bins are made as they are
/// read. Use them with `method.noise.assumed`.
Sfts planned_sfts(const Simulation& simulation);

struct Budget {
    double seconds = 0;
    /// Of the device, as a multiple of the core that `--dry-run` estimates times for. 0 measures it, by running the
    /// start of a search on the device that the RunSettings name.
    double speed = 0;
};

/// Give `segments` to `segments.spans`, and `mean_mismatch` to `grid.mean_mismatch`.
struct Setup {
    std::vector<TimeSpan> segments;
    double mean_mismatch = 0;
    double seconds = 0;  ///< That the search is expected to take
    double speed = 0;    ///< As in Budget
    double depth = 0;    ///< Of the whole range as one band
};

/// The deepest search of all of the SFTs, and of the ranges in `search`, that fits a budget. It ignores the segments
/// and the mismatch there.
Setup choose_setup(const SearchSettings& search, const Budget& budget, const SensitivitySettings& settings = {},
                   const RunSettings& run = {}, Host& host = silent_host());

struct UpperLimitSettings {
    double confidence = 0.9;
    /// The width of each band [Hz]. 0 for the search's toplist bands, or its whole range.
    double band = 0;
    /// To beat in place of each band's loudest candidate: a mean 2F, or log10 of a line-robust statistic.
    std::optional<double> threshold;
    double precision = 0.02;  ///< Signals are added until the limit's standard error is this share of it
    std::uint64_t seed = 1;
    bool keep_signals = false;
};

/// One simulated signal. Its spins and phase hold at the `time` of its band.
struct AddedSignal {
    Template point;
    double cosi = 0, psi = 0, phi0 = 0;
    /// The amplitude above which it beats the threshold. Infinite if it does so at no amplitude that can be simulated.
    double h0 = 0;
};

struct UpperLimit {
    double freq = 0;  ///< The band's lower edge [Hz]
    double band = 0;  ///< Its width [Hz]
    GpsTime time;     ///< At which those hold
    /// These three are not numbers if the band is too disturbed for a limit.
    double h0 = 0, h0_error = 0, depth = 0;
    bool disturbed = false;
    std::uint64_t injections = 0;
    double threshold = 0;
    bool stand_in = false;  ///< The band has no candidate, so the threshold is the least that its toplist holds
    double sqrt_s = 0;
    double predicted_h0 = 0;           ///< As `sensitivity` gives it
    std::vector<AddedSignal> signals;  ///< With `keep_signals`
};

/// For a result and the settings of its search, which `recorded_settings` gives. Of `run` it takes the threads, the
/// share of the bands and the checkpoint, which it leaves for the caller to remove.
std::vector<UpperLimit> upper_limits(const SearchSettings& search, const Result& result,
                                     const UpperLimitSettings& settings = {}, const RunSettings& run = {},
                                     Host& host = silent_host());

/// Of a star with the moment of inertia 1e38 kg m^2 that gives this amplitude at this frequency of the waves [Hz].
double ellipticity(double h0, double frequency, double kiloparsecs);

}  // namespace cwsearch
