#include "analysis/run_facts.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <cmath>

namespace cwsearch {

namespace {

/// The first word of a value, as in "345600 s (96.00 hours)". Empty if there is no value.
std::string first_word(const std::optional<std::string>& text) { return split(text.value_or(""), " ").front(); }

std::optional<GpsTime> time_in(const std::optional<std::string>& text) { return parse_gps_time(first_word(text)); }

std::optional<double> duration_in(const std::optional<std::string>& text) { return number_within(text, 1e-3, 4e9); }

RunFacts cwsearch_facts(const Result& result) {
    RunFacts facts{.templates = number_within(result.field("templates"), 1, most_report_templates),
                   .start = time_in(result.field("start time")),
                   .end = time_in(result.field("end time")),
                   .reference_time = time_in(result.field("reference time")),
                   .segment_seconds = duration_in(result.option("tStack"))};
    if (const auto segments = number_within(result.field("segments"), 1, most_report_segments))
        facts.segments = std::llround(*segments);
    return facts;
}

/// The size of ComputeFstatistic_v2's grid, if that is one sky point and every band has its step in the options.
std::optional<double> coherent_templates(const Result& result) {
    const auto real = [&](const std::string& name) {
        return parse_real(result.option(name).value_or("0")).value_or(NAN);
    };
    if (!result.option("Alpha") || result.option("skyRegion") || result.option("gridFile") || real("gridType") != 0 ||
        real("AlphaBand") != 0 || real("DeltaBand") != 0)
        return std::nullopt;
    double templates = 1;
    for (const std::string name :
         {"Freq", "f1dot", "f2dot", "f3dot", "orbitasini", "orbitPeriod", "orbitTp", "orbitArgp", "orbitEcc"}) {
        const double band = real(name + "Band"), step = real("d" + name);
        if (band == 0) continue;
        if (!(band > 0 && step > 0)) return std::nullopt;
        templates *= std::floor(band / step + 1e-9) + 1;
    }
    return templates <= most_report_templates ? std::optional(templates) : std::nullopt;
}

RunFacts coherent_facts(const Result& result) {
    RunFacts facts{.segments = 1,
                   .templates = coherent_templates(result),
                   .start = time_in(result.field("GPS starttime")),
                   .reference_time = time_in(result.field("Pulsar-params refTime"))};
    if (const auto span = duration_in(result.field("Total time spanned")); span && facts.start)
        facts.end = *facts.start + *span;
    return facts;
}

/// The fewest segments that the rows' number counts and segment indices allow.
double segments_seen(const Result& result) {
    double seen = 1;
    for (std::size_t column = 0; column < result.columns.size(); ++column) {
        const bool is_index = result.columns[column].ends_with("seg");
        if (!is_index && result.columns[column] != "nc") continue;
        for (std::size_t row = 0; row < result.rows(); ++row)
            seen = std::max(seen, result.at(row, column) + (is_index ? 1 : 0));
    }
    return seen;
}

/// HierarchSearchGCT's header holds its command line alone, without what an option file added.
RunFacts semicoherent_facts(const Result& result, const RunFacts& given) {
    const bool all_options_known = !result.options.empty() && !result.option("@");
    std::optional<std::string> length = abbreviable_option(result, "tStack");
    if (!length) length = result.option("T");
    RunFacts facts{.reference_time = time_in(abbreviable_option(result, "refTime")),
                   .segment_seconds = duration_in(length)};
    // HierarchSearchGCT's most segments are only a limit, so it counts where the rows show that it was reached.
    std::optional<std::string> limit = abbreviable_option(result, "nStacksMax");
    if (!limit && all_options_known) limit = "1";
    if (const auto most = number_within(limit, 1, most_report_segments); length && most == segments_seen(result))
        facts.segments = std::llround(*most);
    if (all_options_known && !abbreviable_option(result, "refTime") && given.start && given.end)
        facts.reference_time = *given.start + (*given.end - *given.start) / 2;
    return facts;
}

}  // namespace

std::optional<double> number_within(const std::optional<std::string>& text, double least, double most) {
    const std::optional<double> value = parse_real(first_word(text));
    return value && *value >= least && *value <= most ? value : std::nullopt;
}

std::optional<std::string> abbreviable_option(const Result& result, std::string_view name) {
    std::optional<std::string> value;
    for (const Result::Entry& option : result.options)
        if (option.name.size() >= 2 && name.starts_with(option.name)) value = option.value;
    return value;
}

RunFacts facts_of(const Result& result, RunFacts given) {
    const RunFacts found = result.program.starts_with("cwsearch ") ? cwsearch_facts(result)
                           : result.column("2F")                   ? coherent_facts(result)
                                                                   : semicoherent_facts(result, given);
    const auto fill = [&](auto member) {
        if (!(given.*member)) given.*member = found.*member;
    };
    fill(&RunFacts::segments);
    fill(&RunFacts::templates);
    fill(&RunFacts::start);
    fill(&RunFacts::end);
    fill(&RunFacts::reference_time);
    fill(&RunFacts::segment_seconds);
    const auto lowest = number_within(result.option("Freq"), 0, 1e6),
               band = number_within(result.option("FreqBand"), 0, 1e6);
    if (lowest && band) given.band = {*lowest, *lowest + *band};
    if (given.start && given.end) {
        if (*given.end <= *given.start)
            fail(ExitCode::input,
                 "the data would end at GPS {}, which is not after their start at {}. Check `start` and `end`.",
                 to_string(*given.end), to_string(*given.start));
        if (!given.segment_seconds && given.segments)
            given.segment_seconds = (*given.end - *given.start) / double(*given.segments);
    }
    return given;
}

}  // namespace cwsearch
