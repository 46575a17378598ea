// A result's rows as candidates, whichever program named its columns.
#pragma once

#include "cwsearch/result.hpp"
#include "cwsearch/source.hpp"

namespace cwsearch {

struct TemplateParameter {
    std::string_view column;
    std::string_view title;
    std::string_view unit;
};

/// In the order in which tables show them.
inline constexpr std::array<TemplateParameter, 11> template_parameters{{{"freq", "Frequency", "Hz"},
                                                                        {"f1dot", "Spin-down", "Hz/s"},
                                                                        {"f2dot", "Second spin-down", "Hz/s²"},
                                                                        {"f3dot", "Third spin-down", "Hz/s³"},
                                                                        {"alpha", "Right ascension", "rad"},
                                                                        {"delta", "Declination", "rad"},
                                                                        {"asini", "Orbit's size", "light s"},
                                                                        {"period", "Period", "s"},
                                                                        {"tp", "Time of periapsis", "GPS s"},
                                                                        {"argp", "Argument of periapsis", "rad"},
                                                                        {"ecc", "Eccentricity", ""}}};

class CandidateTable {
public:
    struct SingleDetector {
        std::string name;
        std::size_t column;
    };

    /// Fails unless the result has a frequency, a sky position and 2F, and values that a source could have.
    CandidateTable(Result result, std::string_view file_name);

    const Result& result() const { return result_; }
    std::size_t rows() const { return result_.rows(); }
    double at(std::size_t row, std::size_t column) const { return result_.at(row, column); }
    Template point(std::size_t row) const;

    /// The mean over the segments, of all detectors together.
    std::size_t two_f_column() const { return two_f_; }
    /// The statistic that selected the rows.
    std::size_t ranking_column() const { return ranking_; }
    const std::vector<SingleDetector>& detectors() const { return detectors_; }
    /// The detector with the greatest 2F of its own; null if the result has no such columns.
    const SingleDetector* loudest_detector(std::size_t row) const;
    /// A signal is louder in all detectors together than in any one. An instrumental line is not.
    bool louder_in_one_detector(std::size_t row) const;

    /// The rows by falling statistic, then by falling 2F.
    std::vector<std::size_t> loudest_first() const;
    /// The least and greatest value in a column. There must be a row.
    std::pair<double, double> range(std::size_t column) const { return ranges_.at(column); }
    bool varies(std::size_t column) const { return range(column).first != range(column).second; }

private:
    void check_values(std::string_view file_name) const;

    Result result_;
    std::array<std::optional<std::size_t>, template_parameters.size()> parameters_;
    std::size_t two_f_ = 0;
    std::size_t ranking_ = 0;
    std::vector<SingleDetector> detectors_;
    std::vector<std::pair<double, double>> ranges_;
};

}  // namespace cwsearch
