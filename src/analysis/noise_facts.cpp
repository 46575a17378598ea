#include "analysis/noise_facts.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <cmath>

namespace cwsearch {

namespace {

constexpr int usual_median_bins = 101;
constexpr double usual_sft_seconds = 1800;

int median_bins_of(const Result& result) {
    const auto bins = [](const std::optional<std::string>& text) { return number_within(text, 0, 1e5); };
    if (const auto recorded = bins(result.field("median bins"))) return static_cast<int>(*recorded);
    const std::string signal_only = lower_case(abbreviable_option(result, "SignalOnly").value_or("0"));
    if (abbreviable_option(result, "assumeSqrtSX") || signal_only == "true" || signal_only == "yes" ||
        signal_only == "1")
        return 0;
    for (const char* name : {"blocksRngMed", "RngMedWindow"})
        if (const auto given = bins(abbreviable_option(result, name))) return static_cast<int>(*given);
    return usual_median_bins;
}

/// A header line of a mean and a greatest weight.
std::optional<std::pair<double, double>> weights_in(const Result& result, std::string_view name) {
    const std::optional<std::string> text = result.field(name);
    if (!text) return std::nullopt;
    const std::vector<std::string> words = split(*text, " ");
    const auto mean = number_within(words.front(), 1e-12, 1e6), greatest = number_within(words.back(), 1e-12, 1e6);
    if (words.size() != 2 || !mean || !greatest || *greatest < *mean)
        fail(ExitCode::input, "the result's header line '{}' is damaged. Copy the file again.", name);
    return std::pair(*mean, *greatest);
}

/// Over all segments and detectors. ComputeFstatistic_v2 writes "[ H1:192, L1:192 ]".
std::optional<double> counted_sfts(const Result& result) {
    if (const auto count = number_within(result.field("SFTs"), 1, 1e12)) return count;
    double sum = 0;
    for (const std::string& word : split(result.field("Loaded SFTs").value_or(""), ":, "))
        sum += number_within(word, 0, 1e12).value_or(0);
    return sum > 0 ? std::optional(sum) : std::nullopt;
}

/// The least overlap that fits the segments into the span of the data. Gaps between segments hide more.
double least_overlap(const Result& result, const RunFacts& facts) {
    const auto sfts = counted_sfts(result), seconds = number_within(result.field("SFT length"), 1e-3, 4e9);
    if (!sfts || !seconds || !facts.start || !facts.end) return 1;
    const auto detectors = double(split(result.field("detectors").value_or(""), ",").size());
    const double depth = *sfts * *seconds / detectors / (*facts.end - *facts.start);
    return depth > 1.001 ? depth : 1;
}

}  // namespace

Trials trials_of(const Result& result, double templates) {
    Trials trials{templates * number_within(result.field("distinct share"), 1e-30, 1).value_or(1)};
    const std::vector<std::string> words = split(result.field("smooth axes").value_or(""), " ");
    for (std::size_t word = 0; word + 1 < std::min<std::size_t>(words.size(), 8); word += 2) {
        const auto values = number_within(words[word], 1, 1e30), cycles = number_within(words[word + 1], 0, 1e30);
        if (values && cycles) trials.axes.push_back({*values, *cycles});
    }
    return trials;
}

NoiseFacts noise_facts_of(const Result& result, const RunFacts& facts) {
    NoiseFacts noise{{*facts.segments, median_bins_of(result)}, trials_of(result, *facts.templates), std::nullopt};
    const auto modes = weights_in(result, "mode weights"), sfts = weights_in(result, "SFT weights");
    if (modes && sfts && !facts.overlap) {
        noise.model.sharing = {modes->first, modes->second, sfts->first, sfts->second};
        return noise;
    }
    const auto segments = double(*facts.segments);
    const bool may_be_listed = abbreviable_option(result, "segmentList") || result.option("@");
    if (!facts.overlap && may_be_listed && segments > 1) noise.guessed_overlap = least_overlap(result, facts);
    // Where SFTs were not counted, one detector is taken to have run for half of the time.
    const double count =
        counted_sfts(result).value_or(segments * facts.segment_seconds.value_or(0) / usual_sft_seconds / 2);
    noise.model.sharing = sliding_sharing(
        std::max(2.0, count / segments), std::min(segments, facts.overlap.value_or(noise.guessed_overlap.value_or(1))));
    return noise;
}

}  // namespace cwsearch
