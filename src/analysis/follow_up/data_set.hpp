// SFTs as a follow-up uses them: in order of time, and cut into longer and longer segments.
#pragma once

#include "analysis/follow_up/space.hpp"
#include "run/evaluator.hpp"

#include <complex>

namespace cwsearch::following {

/// The place in time of each segment's first SFT, then the end.
using Stage = std::vector<std::size_t>;

inline std::size_t segments_in(const Stage& stage) { return stage.size() - 1; }

class DataSet {
public:
    /// `settings` must make one segment, so that all atoms share one scale. `threads` prepare the data, and up to
    /// `most_users` threads may use them.
    DataSet(EvaluationSettings settings, double segment_seconds, Resources& resources, unsigned threads,
            unsigned most_users);

    const EvaluationSettings& settings() const { return settings_; }
    const Observation& observation() const { return evaluators_.front()->observation(); }
    /// The observation's number of each SFT, in order of time.
    const std::vector<int>& order() const { return order_; }
    std::size_t detector_at(std::size_t place) const;
    /// From the search's segments to one. Each has at most three quarters as many as the one before.
    const std::vector<Stage>& stages() const { return stages_; }
    Stage stage_of(double segment_seconds) const;

    unsigned threads() const { return threads_; }
    /// Each thread has its own.
    Evaluator& evaluator(unsigned thread);
    /// In order of time. `delay` is the time of emission, from the middle of the data.
    std::vector<Reception> receptions(const Template& point) const;

private:
    EvaluationSettings settings_;
    Resources& resources_;
    unsigned threads_;
    std::vector<std::unique_ptr<Evaluator>> evaluators_;
    std::vector<int> order_;
    std::vector<Stage> stages_;
};

struct AtomSum {
    std::complex<double> fa, fb;
    double aa = 0, bb = 0, ab = 0;

    void add(const Atom& atom) {
        fa += std::complex<double>(atom.fa.x, atom.fa.y);
        fb += std::complex<double>(atom.fb.x, atom.fb.y);
        aa += atom.antenna.aa;
        bb += atom.antenna.bb;
        ab += atom.antenna.ab;
    }
    CwResponse response() const;
    double two_f() const;
};

inline double weight_of(const Atom& atom) { return atom.antenna.aa + atom.antenna.bb; }

AtomSum sum_of(std::span<const Atom> atoms);
/// Over a stage's segments.
double summed_two_f(std::span<const Atom> atoms, const Stage& stage);

}  // namespace cwsearch::following
