#pragma once

#include "analysis/limits/least_amplitude.hpp"

namespace cwsearch {

/// What a result's toplist says a signal must beat in each band.
class BandHurdles {
public:
    /// It refers to the plan. Fails unless that is the plan of the result.
    BandHurdles(const Result& result, const Plan& plan);

    int kind() const { return kind_; }
    /// The loudest candidate's statistic, if the band has one.
    std::optional<double> loudest_in(FrequencyRange band) const;
    /// The most that a template of the band may have had without entering a toplist.
    double stand_in(FrequencyRange band) const;

private:
    const Plan& plan_;
    int kind_ = CW_BY_TWO_F;
    /// Each candidate's frequency at the bank's time and its statistic, in rising order.
    std::vector<std::pair<double, double>> candidates_;
    std::vector<double> lowest_;  ///< Of each toplist band, or infinity
};

}  // namespace cwsearch
