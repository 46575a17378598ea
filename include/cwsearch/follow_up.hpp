// From a search's candidates to signals. docs/user/follow-up.md gives the method and the tables.
#pragma once

#include "cwsearch/result.hpp"
#include "cwsearch/sfts.hpp"

namespace cwsearch {

struct FollowUpSettings {
    /// A survivor is so loud that Gaussian noise matches it anywhere in the search with at most this probability.
    double false_alarm = 0.1;
    /// The share of such signals that the tests may drop.
    double false_dismissal = 0.01;
    /// Lists of known instrumental lines.
    std::vector<std::filesystem::path> lines;
    /// Other data, in which each survivor must be found again.
    std::optional<Sfts> confirmation;
    /// Posterior samples to keep for each survivor.
    std::uint64_t samples = 0;
    std::uint64_t seed = 1;
    /// The checkpoints that shares of this follow-up left. Their candidates are not followed again.
    std::vector<std::filesystem::path> shards;
};

/// What became of a candidate. The values are those of the column `reason`.
enum class Verdict : std::uint8_t {
    signal,
    clustered,     ///< A louder candidate beside it was followed in its place
    no_growth,     ///< With longer segments, its 2F did not grow as a signal's would
    too_weak,      ///< It did not reach the false-alarm probability, or could no longer
    side_effect,   ///< A louder candidate accounts for it
    known_line,    ///< Most of its 2F comes from SFTs in which it lies on a known line
    one_detector,  ///< The detectors disagree on it
    unsteady,      ///< Its 2F does not grow with time as a signal's would
    stationary,    ///< It is louder with the Earth's motion switched off
    unconfirmed,   ///< The other data do not have it
    not_covered,   ///< The SFTs lack its frequencies, or its parameters are impossible
};

struct FollowUp {
    Result survivors;  ///< The loudest first
    Result dropped;    ///< Every other candidate
    Result samples;
};

}  // namespace cwsearch
