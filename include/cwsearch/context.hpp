// Searches and the F-statistic, from typed settings. docs/library.md has an example. Every failure is an Error.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/follow_up.hpp"
#include "cwsearch/result.hpp"
#include "cwsearch/run_settings.hpp"
#include "cwsearch/settings.hpp"
#include "cwsearch/transients.hpp"

#include <span>

namespace cwsearch {

/// What `evaluate` gives beside each template's 2F.
struct Breakdown {
    bool per_detector = false;
    bool per_segment = false;
};

/// Arrays with their last index running fastest. Those that were not asked for are empty.
struct Evaluation {
    std::vector<std::string> detectors;
    std::vector<TimeSpan> segments;

    std::vector<double> two_f;                  ///< By template, summed over the segments
    std::vector<double> log10_bsgl;             ///< By template, with `statistics.line_robust`
    std::vector<double> detector_two_f;         ///< By template and detector, summed over the segments
    std::vector<float> segment_two_f;           ///< By template and segment
    std::vector<float> segment_detector_two_f;  ///< By template, segment and detector
};

/// Keeps devices, FFT plans, barycentring and loaded bands for any number of calls. What it keeps changes no result.
/// A call fails with ExitCode::usage while another is under way, and in a process that was forked from the maker.
class Context {
public:
    static constexpr std::uint64_t default_kept_bytes = std::uint64_t{1} << 30;

    /// Beyond `kept_bytes` of host memory, the data that were used longest ago are dropped.
    explicit Context(RunSettings run = {}, std::uint64_t kept_bytes = default_kept_bytes);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context();

    /// Gives a toplist for each of `statistics.lists`, with the columns of a result file. If `host` asks to stop, it
    /// throws an Error with ExitCode::interrupted.
    std::vector<Result> search(const SearchSettings& settings, Host& host = silent_host());

    /// 2F of templates whose spins hold at `reference_time`, by the direct method. It takes from `settings` the SFTs,
    /// timing, injections, segments, `method` and the constants of BSGL, so that a search's settings serve as they are.
    Evaluation evaluate(const SearchSettings& settings, std::span<const Template> templates, GpsTime reference_time,
                        Breakdown breakdown = {}, Host& host = silent_host());

    /// The statistics of templates over a grid of transient windows, and with `maps` each window's 2F. It takes from
    /// `settings` what `evaluate` does, with at most one segment.
    TransientStatistics transients(const SearchSettings& settings, std::span<const Template> templates,
                                   GpsTime reference_time, const TransientWindows& windows, bool maps = true,
                                   Host& host = silent_host());

    /// Takes the candidates of `results`, which `search` found, to one coherent segment. One of several shares
    /// gives empty tables, and leaves its work in its checkpoint.
    FollowUp follow_up(const SearchSettings& search, std::span<const Result> results,
                       const FollowUpSettings& settings = {}, Host& host = silent_host());

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace cwsearch
