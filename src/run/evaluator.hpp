// 2F of any templates, with no plan, toplist or checkpoint.
#pragma once

#include "backend/direct_job.hpp"
#include "cwsearch/host.hpp"
#include "plan/amplitude.hpp"
#include "plan/tiling.hpp"
#include "run/resources.hpp"

namespace cwsearch {

/// All that decides a template's 2F.
struct EvaluationSettings {
    std::shared_ptr<const SftCatalog> sfts;
    std::filesystem::path earth_file, sun_file;
    TimingPrecision precision = TimingPrecision::relativistic;
    std::vector<Injection> injections;
    SegmentSettings segments;
    /// One assumed noise level serves all detectors.
    NoiseSettings noise;
    /// SFT bins on each side of a signal: `direct_half_width` of Dterms, as in recalculation. For the values of
    /// `coherent --gridType=6`, give at least 32.
    int half_width = direct_half_width(8);
    /// The loss of 2F that taking time as linear within an SFT may cause.
    double sft_mismatch = 0.05;
};

/// Makes any number of evaluations of one data set. Making one takes milliseconds, so keep it while the settings stay.
/// One thread uses it at a time. Every member throws Error; ExitCode::interrupted if the host stops it.
class Evaluator {
public:
    /// `resources` must outlive it.
    Evaluator(EvaluationSettings settings, Resources& resources, unsigned threads = 1);
    Evaluator(const Evaluator&) = delete;
    Evaluator& operator=(const Evaluator&) = delete;
    ~Evaluator();

    const Observation& observation() const;
    std::size_t segments() const { return observation().segments.size(); }
    /// Channel 0 is the multi-detector 2F, and channel 1 + X is that of detector X alone.
    std::size_t channels() const { return 1 + observation().detectors.size(); }

    /// 2F by template, segment and channel. The spins hold at `reference_time`. A template's values do not depend on
    /// the other templates, the threads or earlier calls. Of `run` it takes the threads and the choice of a device,
    /// and uses one device. A template that is impossible, or lies outside the SFTs, fails by its number.
    std::vector<float> two_f(std::span<const Template> templates, GpsTime reference_time, const RunSettings& run,
                             Host& host);

    /// One template's part from each SFT of the observation, on the CPU. Phases count from the middle of the data.
    /// Each segment has its own scale, which cancels in its 2F.
    std::vector<Atom> atoms(const Template& point, GpsTime reference_time, const RunSettings& run, Host& host);
    /// Their sum, for an estimate of amplitudes. It needs one segment and `noise.keep_gains`.
    MatchedFilters matched_filters(const Template& point, GpsTime reference_time, const RunSettings& run, Host& host);

private:
    class Work;
    std::unique_ptr<Work> work_;
};

}  // namespace cwsearch
