#include "data/simulate/simulation.hpp"

#include "data/simulate/injector.hpp"
#include "data/simulate/noise.hpp"
#include "data/simulate/signal_band.hpp"
#include "data/simulate/staged_files.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

/// The name of a file with these SFTs, by the convention of LIGO-T040164.
std::string sft_file_name(const Simulation& simulation, Detector detector, std::span<const GpsTime> starts) {
    std::string description = simulation.label.empty() ? "" : "_" + simulation.label;
    if (simulation.public_run > 0) {
        constexpr std::string_view windows[] = {"UNKN", "RECT", "HANN", "TKEY"};
        const SftWindow window = simulation.window.recorded();
        description = fmt::format("_O{}SIM+R{}+C{}+W{}", simulation.public_run, simulation.public_revision,
                                  simulation.label, windows[int(window.shape)]);
        if (window.shape == SftWindow::Shape::tukey)
            description += std::to_string(std::lround(window.taper * SftWindow::taper_steps));
    }
    const auto first = std::lldiv(starts.front().nanoseconds, 1'000'000'000);
    const auto last = std::lldiv(starts.back().nanoseconds, 1'000'000'000);
    const long length = std::lround(simulation.sft_seconds);
    // LALPulsar adds a second for each end that has a fraction, but only one to a file made for a single SFT.
    const auto span = last.quot - first.quot + length + int(first.rem > 0) + int(simulation.merged && last.rem > 0);
    return fmt::format("{}-{}_{}_{}SFT{}-{:09}-{}.sft", name_of(detector)[0], starts.size(), name_of(detector), length,
                       description, first.quot, span);
}

std::vector<std::filesystem::path> output_files(const Simulation& simulation) {
    std::vector<std::filesystem::path> files;
    for (const SimulatedDetector& site : simulation.detectors) {
        const std::size_t per_file = simulation.merged ? site.starts.size() : 1;
        for (std::size_t first = 0; first < site.starts.size(); first += per_file)
            files.push_back(simulation.folder /
                            sft_file_name(simulation, site.detector, std::span(site.starts).subspan(first, per_file)));
    }
    return files;
}

void require_safe_outputs(const Simulation& simulation, std::span<const std::filesystem::path> files, double bytes) {
    if (const auto twice = std::ranges::adjacent_find(files); twice != files.end())
        fail(ExitCode::usage,
             "two SFTs start within one second and would share the name '{}'. Write them into a "
             "single file.",
             twice->string());
    require_writable(files.front());
    std::error_code ignored;
    for (const std::filesystem::path& file : files)
        if (exists(file, ignored)) require_writable(file);
    const auto room = std::filesystem::space(simulation.folder, ignored);
    if (room.capacity > 0 && bytes > double(room.available))
        fail(ExitCode::output,
             "the SFTs need {:.3g} GB, but '{}' has {:.3g} GB free. Narrow the band or the span of "
             "time.",
             bytes / 1e9, simulation.folder.string(), double(room.available) / 1e9);
}

void read_background(const SftCatalog& catalog, const SftHeader& header, std::span<std::complex<float>> bins) {
    const auto key = [](const auto& sft) { return std::pair(sft.start.nanoseconds, sft.detector); };
    const auto entry = std::ranges::lower_bound(catalog.entries(), key(header), {}, key);
    if (entry == catalog.entries().end() || key(*entry) != key(header))
        fail(ExitCode::input, "there is no {} SFT at GPS {} to add to.", name_of(header.detector),
             to_string(header.start));
    SftCatalog::Reader(catalog).read(entry - catalog.entries().begin(), header.bins.first, bins);
}

Injector injector_of(const Simulation& simulation) {
    return {simulation.injections, Ephemeris(simulation.earth_file, simulation.sun_file), simulation.sft_seconds,
            simulation.longest_step};
}

/// Calls `make` with the number of each of a detector's SFTs, on threads, and then `take` with the size of their batch.
class SftBatches {
public:
    SftBatches(const Simulation& simulation, Host& host) : host_(host) {
        for (const SimulatedDetector& site : simulation.detectors) total += site.starts.size();
        sft_bytes = sft_header_bytes + simulation.comment.size() + simulation.bins.size() * sft_bin_bytes;
        const std::optional<Assignment> assigned = host.assignment();
        const unsigned wanted = assigned                 ? assigned->threads
                                : simulation.threads > 0 ? simulation.threads
                                                         : available_cores();
        // A batch holds a few megabytes, or one SFT for each thread as far as a gigabyte allows.
        threads_ = std::clamp<std::size_t>((1 << 30) / sft_bytes, 1, std::clamp(wanted, 1U, 64U));
        size = threads_ * std::clamp<std::size_t>((1 << 20) / sft_bytes, 1, 64);
    }

    void run(std::size_t sfts, const std::function<void(std::size_t sft)>& make,
             const std::function<void(std::size_t count)>& take) {
        for (std::size_t first = 0; first < sfts; first += size) {
            const std::size_t count = std::min(size, sfts - first);
            parallel_for(count, threads_, [&](std::size_t index) { make(first + index); });
            take(count);
            done_ += count;
            host_.progress(double(done_) / double(total), 0);
            if (host_.request() == Request::stop)
                fail(ExitCode::interrupted, "stopped on request. No SFT was written.");
        }
    }

    std::size_t total = 0;  ///< SFTs of all detectors
    std::size_t sft_bytes = 0;
    std::size_t size = 0;  ///< SFTs in a batch

private:
    Host& host_;
    unsigned threads_ = 1;
    std::size_t done_ = 0;
};

/// Makes the SFTs of one detector. Thread-safe.
class SftMaker {
public:
    SftMaker(const Simulation& simulation, const SimulatedDetector& site, const Injector& injector)
        : simulation_(simulation), injector_(injector), layout_{site.detector,
                                                                {},
                                                                simulation.sft_seconds,
                                                                simulation.bins,
                                                                simulation.window.recorded()},
          noise_(layout_, simulation.window, site.starts, site.sqrt_sx, simulation.seed) {}

    /// `bins` must hold zeros.
    SftHeader fill(GpsTime start, std::span<std::complex<float>> bins) const {
        SftHeader header = layout_;
        header.start = start;
        if (simulation_.background) read_background(*simulation_.background->catalog(), header, bins);
        noise_.add(start, header.bins.first, bins);
        injector_.add_windowed(header.detector, start, simulation_.window, header.bins.first, bins);
        return header;
    }

private:
    const Simulation& simulation_;
    const Injector& injector_;
    SftHeader layout_;
    NoiseSource noise_;
};

}  // namespace

std::vector<SftArray> simulated_arrays(const Simulation& simulation, Host& host) {
    require_valid(simulation);
    SftBatches batches(simulation, host);
    if (const double bytes = double(batches.total) * double(batches.sft_bytes); bytes > 64e9)
        fail(ExitCode::usage,
             "the SFTs need {:.3g} GB, and the limit in memory is 64 GB. Narrow `bins`, or write files.", bytes / 1e9);
    const Injector injector = injector_of(simulation);
    const std::size_t width = simulation.bins.size();
    std::vector<SftArray> arrays;
    for (const SimulatedDetector& site : simulation.detectors) {
        const SftMaker maker(simulation, site, injector);
        std::vector<std::complex<float>> bins(site.starts.size() * width);
        const auto make = [&](std::size_t sft) {
            maker.fill(site.starts[sft], std::span(bins).subspan(sft * width, width));
        };
        batches.run(site.starts.size(), make, [](std::size_t) {});
        arrays.push_back({site.detector, simulation.sft_seconds, simulation.bins.first, site.starts, std::move(bins),
                          simulation.window.recorded()});
    }
    for (const std::string& warning : band_warnings(simulation)) host.log(warning);
    return arrays;
}

std::vector<std::filesystem::path> write_simulation(const Simulation& simulation, Host& host) {
    require_setting(
        std::ranges::all_of(simulation.label, [](unsigned char letter) { return std::isalnum(letter) != 0; }), "label",
        "use only letters and digits.");
    require_valid(simulation);
    const FileGuard guard;
    if (simulation.background)
        for (const std::filesystem::path& file : simulation.background->catalog()->files())
            note_input(file, "SFT file");
    const Injector injector = injector_of(simulation);
    std::vector<std::filesystem::path> files = output_files(simulation);
    SftBatches batches(simulation, host);
    require_safe_outputs(simulation, files, double(batches.total) * double(batches.sft_bytes));

    std::vector<AtomicFile> merged;
    std::optional<StagedFiles> separate;
    if (!simulation.merged) separate.emplace(simulation.folder);
    std::vector<std::string> blocks(batches.size);
    for (std::size_t earlier = 0; const SimulatedDetector& site : simulation.detectors) {
        const SftMaker maker(simulation, site, injector);
        if (simulation.merged) merged.emplace_back(files[merged.size()]);
        const auto make = [&](std::size_t sft) {
            std::vector<std::complex<float>> bins(simulation.bins.size());
            std::string& block = blocks[sft % batches.size];
            block = encode_sft(maker.fill(site.starts[sft], bins), simulation.comment, bins);
            if (separate) separate->write(files[earlier + sft].filename(), block);
        };
        batches.run(site.starts.size(), make, [&](std::size_t count) {
            if (simulation.merged)
                for (const std::string& block : std::span(blocks).first(count)) merged.back().write(block);
        });
        earlier += site.starts.size();
    }
    for (AtomicFile& file : merged) file.sync();
    for (AtomicFile& file : merged) file.commit();
    if (separate) separate->commit();
    for (const std::string& warning : band_warnings(simulation)) host.log(warning);
    return files;
}

}  // namespace cwsearch
