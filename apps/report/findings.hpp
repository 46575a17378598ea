// All that a report says of one result, before it is laid out.
#pragma once

#include "analysis/clusters.hpp"
#include "analysis/known_lines.hpp"
#include "analysis/noise_facts.hpp"

namespace cwsearch {

/// A cluster stands out if its false-alarm probability is below this.
inline constexpr double notable_false_alarm = 0.01;

struct ReportSettings {
    std::filesystem::path result;
    std::vector<std::filesystem::path> lines;
    std::filesystem::path earth_ephemeris;
    RunFacts given;
    std::optional<double> cluster_width;
};

class Findings {
public:
    explicit Findings(const ReportSettings& settings);

    /// Absent unless the numbers of segments and templates are known.
    std::optional<double> log10_false_alarm(std::size_t row) const;
    bool stands_out(std::size_t row) const { return threshold && table.at(row, table.two_f_column()) > *threshold; }
    /// A known line that the row's track crosses, or null.
    const KnownLines::Line* crossed_line(std::size_t row) const { return crossed_.empty() ? nullptr : crossed_[row]; }
    bool resembles_line(std::size_t row) const {
        return crossed_line(row) != nullptr || table.louder_in_one_detector(row);
    }
    /// Whether the toplist is full, and of rows that all stand out.
    bool is_crowded() const;
    /// One or two sentences on what stands out.
    std::string verdict() const;
    /// Sentences on what limits the report, each with its remedy.
    std::vector<std::string> cautions() const;
    /// The clusters that stand out, and those of them that show no sign of a line.
    std::pair<std::size_t, std::size_t> notable_clusters() const;

    const std::string name;  ///< Of the result's file, without its folder
    const CandidateTable table;
    const RunFacts facts;
    const KnownLines lines;
    const double cluster_width;
    std::vector<Cluster> clusters;
    std::optional<NoiseFacts> noise;  ///< Present if the threshold is
    std::optional<double> threshold;  ///< The mean 2F at notable_false_alarm

    Findings(const Findings&) = delete;
    Findings& operator=(const Findings&) = delete;

private:
    std::optional<NoiseDistribution> distribution_;
    std::vector<const KnownLines::Line*> crossed_;
};

/// The clusters as a table in the frame of a result file.
std::string cluster_file(const Findings& findings);

}  // namespace cwsearch
