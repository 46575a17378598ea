#include "run/device_check.hpp"

#include "backend/cpu/cpu_engine.hpp"
#include "backend/cpu/cpu_selector.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace cwsearch {

namespace {

CandidateLists in_order(CandidateLists lists) {
    for (std::vector<Candidate>& list : lists) std::ranges::sort(list, {}, &Candidate::index);
    return lists;
}

bool has_possible_sums(const Candidate& candidate, int segments) {
    const float most_terms = 1.01F * static_cast<float>(segments);
    // Counted, since branches would cost more than the comparisons.
    int sound = 0;
    for (int channel = 0; channel < CW_MAX_CHANNELS; ++channel) {
        const float sum = candidate.sum[channel];
        const float loudest = candidate.loudest[channel];
        sound += int(0 <= loudest) + int(loudest <= sum) + int(sum < infinity) + int(sum <= most_terms * loudest) +
                 int(candidate.loudest_segment[channel] < segments);
    }
    return sound == 5 * CW_MAX_CHANNELS && candidate.count <= segments;
}

bool has_repeats(const std::vector<Candidate>& list) {
    std::vector<std::uint64_t> indices(list.size());
    std::ranges::transform(list, indices.begin(), &Candidate::index);
    std::ranges::sort(indices);
    return std::ranges::adjacent_find(indices) != indices.end();
}

}  // namespace

DeviceCheck::DeviceCheck(const Plan& plan, std::shared_ptr<const SftData> data, Engine& cpu, std::uint64_t seed)
    : plan_(plan), data_(std::move(data)), cpu_(cpu), builder_(plan, data_), random_(seed),
      direct_(plan.shape(), data_, ~seed) {}

void DeviceCheck::check_form(const Plan& plan, std::vector<std::uint64_t> chunks, const JobResult& result) {
    std::ranges::sort(chunks);
    if (std::ssize(result.lists) != plan.ranking().lists) fail_as_wrong("toplists are missing");
    for (const std::vector<Candidate>& list : result.lists) {
        for (const Candidate& candidate : list)
            if (!plan.bank().holds(candidate.index) ||
                !std::ranges::binary_search(chunks, plan.chunking().chunk_of(candidate.index)) ||
                !has_possible_sums(candidate, plan.shape().segments))
                fail_as_wrong("it gave an impossible candidate");
        if (has_repeats(list)) fail_as_wrong("it gave a candidate twice");
    }
}

DeviceCheck::Sample DeviceCheck::draw_sample(const Slice& slice, std::uint64_t chunk) {
    const std::int64_t all = plan_.shape().segments;
    std::vector<std::size_t> segments{static_cast<std::size_t>(below(all))};
    if (all > 1) segments.push_back((segments[0] + 1 + below(all - 1)) % all);
    std::ranges::sort(segments);

    Job job = plan_.chunking().sample_of(builder_, slice, chunk, segments, random_);
    job.wants_rows = true;
    job.ranking.capacity = 16;
    job.ranking.least_sum = job.ranking.least_bsgl = -infinity;
    job.ranking.least_statistics.fill(-infinity);
    job.open_bands(job.bands);
    JobResult expected = cpu_.search(job);
    BandToplists toplists(job.ranking);
    toplists.offer(expected.lists, [&](std::uint64_t index) { return plan_.chunking().band_of(index); });
    for (auto& [band, lists] : toplists) lists.settle();
    job.thresholds = toplists.thresholds(job.bands);
    return {std::move(job), std::move(segments), std::move(expected.rows)};
}

void DeviceCheck::check_sample(Engine& device, const Sample& sample) {
    const auto& [job, segments, expected] = sample;
    JobResult found = device.search(job);
    const CwGeometry& geometry = plan_.shape().geometry;
    if (found.rows.size() != expected.size()) fail_as_wrong("rows of 2F are missing");
    for (const CwSpectrum& spectrum : job.spectra)
        for (int channel = 0; channel < geometry.channels; ++channel) {
            const std::size_t row = (spectrum.cell * geometry.channels + channel) * segments.size() + spectrum.segment;
            for (int bin = 0; bin < spectrum.count; ++bin)
                if (const std::size_t place =
                        row * geometry.row_stride + spectrum.first_output + bin * geometry.interleave;
                    !(std::abs(found.rows[place] - expected[place]) <= 1e-3F * expected[place]))
                    direct_.require_agreement(segments[spectrum.segment], found.rows[place], expected[place]);
        }

    // From the same 2F, both select the very same candidates.
    const CandidateLists selected = cpu::select_from_rows(job, geometry, std::move(found.rows));
    const auto same_list = [](const std::vector<Candidate>& a, const std::vector<Candidate>& b) {
        return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
    };
    if (!std::ranges::equal(in_order(selected), in_order(found.lists), same_list))
        fail_as_wrong("it selected other candidates than the CPU");
}

/// The direct method is cheap, and differs from resampling by about 0.3 sqrt(2F).
bool DeviceCheck::plausible(const Candidate& candidate) {
    // Its time goes into fetching bins, and more of them would hardly narrow that difference.
    constexpr int half_width = 16;
    const std::vector<Template> by_segment = plan_.chunking().taken_by(candidate.index, plan_.observation());
    std::array<double, CW_MAX_CHANNELS> sums{};
    for (int segment = 0; segment < std::ssize(by_segment);) {
        const DirectJob job = builder_.direct_job(std::span(by_segment).subspan(segment), half_width);
        for (std::size_t index = 0; index < job.templates.size(); ++index)
            std::ranges::transform(sums, direct_two_f(plan_.shape(), *data_, job, index, segment++), sums.begin(),
                                   std::plus());
    }
    for (int channel = 0; channel < plan_.ranking().channels; ++channel)
        if (!(std::abs(candidate.sum[channel] - sums[channel]) <=
              0.8 * std::sqrt(sums[channel]) + 0.01 * sums[channel]))
            return false;
    return true;
}

Candidate DeviceCheck::resampled(std::uint64_t index) {
    auto [job, offsets] =
        plan_.chunking().template_job(builder_, plan_.slices()[plan_.slice_of_template(index)], index);
    job.wants_rows = true;
    for (Thresholds& of_band : job.thresholds)
        for (CwRank& threshold : of_band) threshold.statistic = std::numeric_limits<float>::max();
    const std::vector<float> rows = cpu_.search(job).rows;
    Candidate expected{index};
    cw_gather(&expected, rows.data(), offsets.data(), job.segment_count(), job.ranking.channels,
              job.segment_count() * plan_.shape().geometry.row_stride, job.ranking.statistics.count_threshold);
    return expected;
}

void DeviceCheck::check_candidate(const Candidate& candidate) {
    if (plausible(candidate)) return;
    const Candidate expected = resampled(candidate.index);
    for (int channel = 0; channel < plan_.ranking().channels; ++channel)
        direct_.require_agreement(expected.loudest_segment[channel], candidate.sum[channel], expected.sum[channel]);
}

}  // namespace cwsearch
