#include "plan/chunking.hpp"

#include "support/fail.hpp"

#include <cmath>
#include <stdexcept>

namespace cwsearch {

namespace {

constexpr double most_bands = 1e6;
constexpr std::size_t most_slices = 1'000'000;

[[noreturn]] void lacks_method() { throw std::logic_error("a bank was asked for work by a method that it lacks"); }

}  // namespace

/// About 32 MB of SFT bins, beside those for the Doppler shift.
double slice_hertz(const Observation& observation) {
    return std::clamp(4e6 / observation.sfts(), 256.0, 2048.0) / observation.sft_seconds;
}

ToplistBands ToplistBands::covering(double lowest, double highest, double width) {
    if (width <= 0) return {};
    const double count = std::max(std::ceil((highest - lowest) / width), 1.0);
    if (!(count <= most_bands))
        fail(ExitCode::usage, "the search has over {:.0f} bands. Raise `method.toplist_band`, or split the search.",
             most_bands);
    return {static_cast<std::size_t>(count), lowest, width};
}

void Outline::add(Slice slice) {
    if (slices.size() == most_slices)
        fail(ExitCode::usage, "the search is too wide: it would load over {} runs of frequencies. Split it.",
             most_slices);
    slice.first_chunk = slices.empty() ? 0 : slices.back().first_chunk + slices.back().chunks;
    slice.first_weight = slices.empty() ? 0 : slices.back().end_weight();
    slices.push_back(std::move(slice));
}

std::int64_t Outline::direct_chunk_size(double templates) const {
    // Many small chunks share a short search between the cores.
    const double most = method.shape.direct_templates;
    return static_cast<std::int64_t>(std::clamp(templates / 32, std::ceil(most / 320), most));
}

std::vector<std::uint64_t> Chunking::templates_of(const Slice& /*slice*/, std::uint64_t /*chunk*/) const {
    lacks_method();
}

Job Chunking::job_of(JobBuilder& /*builder*/, const Slice& /*slice*/, std::uint64_t /*chunk*/) const { lacks_method(); }

Job Chunking::sample_of(JobBuilder& /*builder*/, const Slice& /*slice*/, std::uint64_t /*chunk*/,
                        std::vector<std::size_t>& /*segments*/, std::mt19937_64& /*random*/) const {
    lacks_method();
}

TemplateJob Chunking::template_job(JobBuilder& /*builder*/, const Slice& /*slice*/, std::uint64_t /*index*/) const {
    lacks_method();
}

std::vector<Template> Chunking::taken_by(std::uint64_t index, const Observation& observation) const {
    std::vector<Template> taken(observation.segments.size(), bank().at(index));
    return taken;
}

}  // namespace cwsearch
