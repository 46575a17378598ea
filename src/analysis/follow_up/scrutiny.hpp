// The tests that tell a signal from an instrumental line, and from the side effects of a louder signal.
#pragma once

#include "analysis/follow_up/ladder.hpp"
#include "analysis/known_lines.hpp"

namespace cwsearch::following {

struct Objection {
    Verdict verdict;
    double value, limit;
};

/// A coherent peak, with the complex amplitudes of the antenna patterns a and b that fit it best.
struct FittedSignal {
    explicit FittedSignal(const Neighbourhood& near);

    Template point;
    std::complex<double> along_a, along_b;
};

/// The coherent 2F at the centre once these signals are taken out of its atoms.
double two_f_without(const Neighbourhood& near, std::span<const FittedSignal> signals);

/// Of the SFTs of each detector.
std::vector<double> detector_two_f(const Neighbourhood& near);
/// Cuts the data into runs of about equal sensitivity to the centre.
Stage equal_parts(const Neighbourhood& near, std::size_t parts);

class LineTests {
public:
    /// Each test drops a signal with a probability of about `dismissal`.
    LineTests(const DataSet& data, const KnownLines& lines, double dismissal, Resources& resources, unsigned threads);

    /// The first test that the coherent peak at the centre fails.
    std::optional<Objection> operator()(const Neighbourhood& near);

private:
    double two_f_off_known_lines(const Neighbourhood& near) const;
    /// The greatest sum of 2F over days, of constant frequencies where the centre is loudest, less the most that noise
    /// gives.
    double stationary_excess(const Neighbourhood& near);

    const KnownLines& lines_;
    double dismissal_;
    RunSettings run_;
    Evaluator at_rest_;  ///< With the Earth's motion switched off
};

}  // namespace cwsearch::following
