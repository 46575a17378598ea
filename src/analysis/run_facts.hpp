// What a report must know of a search beyond its rows.
#pragma once

#include "cwsearch/result.hpp"
#include "cwsearch/source.hpp"

namespace cwsearch {

inline constexpr std::int64_t most_report_segments = 1'000'000;
inline constexpr double most_report_templates = 1e30;

struct FrequencyRange {
    double low = 0;  ///< [Hz]
    double high = 0;
};

/// A fact that is not certain is absent.
struct RunFacts {
    std::optional<std::int64_t> segments;
    std::optional<double> templates;
    std::optional<GpsTime> start, end;  ///< Of the data
    std::optional<GpsTime> reference_time;
    std::optional<double> segment_seconds;
    std::optional<FrequencyRange> band;  ///< That was searched, at the reference time
    std::optional<double> overlap;       ///< Segments that an SFT lies in, if the user says so

    bool has_times() const { return start && end && reference_time; }
};

/// The number that `text` starts with, if it lies within these limits.
std::optional<double> number_within(const std::optional<std::string>& text, double least, double most);

/// HierarchSearchGCT's header keeps abbreviations. `name` must not start with another option's name.
std::optional<std::string> abbreviable_option(const Result& result, std::string_view name);

/// The facts that were `given`, and for the rest those that the result states or that follow from it.
RunFacts facts_of(const Result& result, RunFacts given);

}  // namespace cwsearch
