#include "batch/sft_bands.hpp"

#include "support/files.hpp"

#include <set>

namespace cwsearch {

namespace {

/// Returns the file's size.
double write_band(const std::filesystem::path& path, const Problem& problem, Detector detector, BinRange wanted) {
    const SftCatalog& catalog = problem.catalog();
    const std::vector<std::size_t>& in_segments = problem.plan().observation().entries;
    create_directories(path.parent_path());
    AtomicFile file(path);
    SftCatalog::Reader reader(catalog);
    std::vector<std::complex<float>> values;
    double bytes = 0;
    for (const std::size_t index : std::set(in_segments.begin(), in_segments.end())) {
        const SftEntry& entry = catalog.entries()[index];
        if (entry.detector != detector) continue;
        for (const BinRange run : entry.runs()) {
            const BinRange bins{std::max(run.first, wanted.first), std::min(run.end, wanted.end)};
            if (bins.size() <= 0) continue;
            values.resize(bins.size());
            reader.read(index, bins.first, values);
            const std::string block =
                encode_sft({detector, entry.start, catalog.sft_seconds(), bins, entry.window}, "", values);
            file.write(block);
            bytes += static_cast<double>(block.size());
        }
    }
    file.commit();
    return bytes;
}

}  // namespace

std::string sft_file_name(Detector detector) { return std::string(name_of(detector)) + ".sft"; }

SftBands write_sft_bands(const Campaign& campaign, const Problem& problem,
                         const std::function<std::filesystem::path(std::size_t, const std::string&)>& place) {
    const Plan& plan = problem.plan();
    SftBands bands;
    std::span<const Slice> last;
    for (Share share{0, campaign.jobs}; share.index < share.count; ++share.index) {
        const std::span<const Slice> slices = plan.slices_of(share);
        if (slices.data() == last.data() && slices.size() == last.size()) {
            bands.of_job.push_back(bands.of_job.back());
            continue;
        }
        last = slices;
        const std::size_t band = bands.of_job.emplace_back(bands.of_job.empty() ? 0 : bands.of_job.back() + 1);
        const BinRange wanted = Loader(problem.catalog(), plan, {}, share).wanted();
        double bytes = 0;
        for (const Detector detector : plan.observation().detectors)
            bytes += write_band(campaign.folder / place(band, sft_file_name(detector)), problem, detector, wanted);
        bands.most_bytes = std::max(bands.most_bytes, bytes);
    }
    return bands;
}

}  // namespace cwsearch
