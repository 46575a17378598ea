// What a follow-up found, and its tables.
#pragma once

#include "analysis/candidate_table.hpp"
#include "analysis/follow_up/ladder.hpp"
#include "formats/results/result_file.hpp"
#include "plan/amplitude.hpp"

namespace cwsearch::following {

/// In the order of `template_parameters`.
using Parameters = std::array<double, template_parameters.size()>;

struct Confirmation {
    double two_f = 0;
    double log10_false_alarm = 0;
};

struct Survivor {
    std::size_t candidate = 0;
    Template point;
    double two_f = 0;
    std::vector<double> detector_two_f;
    double log10_false_alarm = 0;
    Amplitudes amplitudes{};
    Parameters errors{};
    double side_share = 0;                                            ///< Of the posterior, in other peaks
    std::array<Parameters, template_parameters.size()> covariance{};  ///< Within its own peak
    std::vector<Template> samples;
    std::optional<Confirmation> confirmation;
    /// At its parameters: the sum of 2F in each stage, and GPS times with the coherent 2F up to each.
    std::vector<double> by_stage, by_time;
};

/// All spins hold at `reference_time`.
struct Findings {
    GpsTime reference_time;
    TimeSpan span;
    double sft_seconds = 0;
    std::vector<std::string> detectors;
    std::vector<std::size_t> stages;  ///< The segments of each
    FollowUpSettings settings;
    std::vector<Outcome> outcomes;  ///< Of each candidate
    std::vector<Survivor> survivors;
};

/// Of samples around `centre`.
decltype(Survivor::covariance) covariance_of(std::span<const Template> samples, const Template& centre);
/// For each parameter, 1.645 errors on each side of `centre` hold 90% of the samples, as standard deviations would.
Parameters errors_of(std::span<const Template> samples, const Template& centre);

/// A few words on why a candidate with this verdict was dropped.
std::string_view reason_of(Verdict verdict);

/// The comment lines that the tables share, and those that only the survivors' has.
std::string findings_header(const Invocation& invocation, const Findings& findings);
std::string survivors_header(const Findings& findings);
/// These refer to `findings`.
ResultTable survivors_table(const Findings& findings);
ResultTable dropped_table(const Findings& findings);
ResultTable samples_table(const Findings& findings);

}  // namespace cwsearch::following
