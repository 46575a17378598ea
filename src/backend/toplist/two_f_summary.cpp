#include "backend/toplist/two_f_summary.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

template <class Value> Value& grown_to(std::vector<Value>& values, std::size_t index) {
    if (index >= values.size()) values.resize(index + 1);
    return values[index];
}

}  // namespace

void TwoFSummary::add(const SummarySettings& settings, std::size_t segment, std::span<const float> two_f) {
    if (settings.loudest) {
        float& greatest = grown_to(loudest, segment);
        greatest = std::max(greatest, std::ranges::max(two_f));
    }
    if (settings.histogram_step == 0) return;
    for (const float value : two_f) {
        const double bin = std::max(0.0, std::min(most_histogram_bins - 1.0, value / settings.histogram_step));
        ++grown_to(histogram, static_cast<std::uint32_t>(bin));
    }
}

void TwoFSummary::add(const TwoFSummary& other) {
    for (std::size_t segment = 0; segment < other.loudest.size(); ++segment)
        add({true}, segment, std::span(other.loudest).subspan(segment, 1));
    for (std::size_t bin = 0; bin < other.histogram.size(); ++bin) grown_to(histogram, bin) += other.histogram[bin];
    runs.insert(runs.end(), other.runs.begin(), other.runs.end());
    values.insert(values.end(), other.values.begin(), other.values.end());
}

std::span<float> TwoFSummary::append(Run run, std::size_t width) {
    if (!runs.empty() && runs.back().first + runs.back().count == run.first)
        runs.back().count += run.count;
    else
        runs.push_back(run);
    values.resize(values.size() + run.count * width);
    return std::span(values).last(run.count * width);
}

}  // namespace cwsearch
