#include "data/simulate/simulation.hpp"

#include "data/simulate/injector.hpp"
#include "data/simulate/noise.hpp"
#include "data/simulate/staged_files.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <numbers>
#include <set>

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
        if (site.starts.empty()) fail(ExitCode::usage, "{} has no SFT to simulate.", name_of(site.detector));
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

/// A signal may leave the band for a time, but one that can never reach it is a mistake.
void require_in_band(const Simulation& simulation, const Injection& source) {
    const Orbit& orbit = source.orbit;
    const double orbit_speed =
        orbit.asini == 0 ? 0 : 2 * std::numbers::pi * orbit.asini / orbit.period / (1 - orbit.eccentricity);
    const double doppler = 1.1e-4 + orbit_speed, seconds = simulation.sft_seconds;
    const double lowest = double(simulation.bins.first) / seconds, highest = double(simulation.bins.end) / seconds;
    double frequency = 0;
    for (const SimulatedDetector& site : simulation.detectors) {
        for (const GpsTime start : site.starts) {
            frequency = spin_frequency(source, start - source.reference_time);
            const auto [low, high] =
                std::minmax({frequency, spin_frequency(source, start - source.reference_time + seconds)});
            if (high * (1 + doppler) >= lowest && low * (1 - doppler) <= highest) return;
        }
    }
    fail(ExitCode::usage,
         "{}: the signal lies near {:.6g} Hz, outside the band from {:.6g} to {:.6g} Hz. Change the "
         "band, or the signal's frequency or refTime.",
         source.name, frequency, lowest, highest);
}

void read_background(const SftCatalog& catalog, const SftHeader& header, std::span<std::complex<float>> bins) {
    const auto key = [](const auto& sft) { return std::pair(sft.start.nanoseconds, sft.detector); };
    const auto entry = std::ranges::lower_bound(catalog.entries(), key(header), {}, key);
    if (entry == catalog.entries().end() || key(*entry) != key(header))
        fail(ExitCode::input, "there is no {} SFT at GPS {} to add to.", name_of(header.detector),
             to_string(header.start));
    SftCatalog::Reader(catalog).read(entry - catalog.entries().begin(), header.bins.first, bins);
}

/// Makes the encoded SFTs of one detector. Thread-safe.
class SftMaker {
public:
    SftMaker(const Simulation& simulation, const SimulatedDetector& site, const Injector& injector)
        : simulation_(simulation), injector_(injector), layout_{site.detector,
                                                                {},
                                                                simulation.sft_seconds,
                                                                simulation.bins,
                                                                simulation.window.recorded()},
          noise_(layout_, simulation.window, site.starts, site.sqrt_sx, simulation.seed) {}

    std::string operator()(GpsTime start) const {
        SftHeader header = layout_;
        header.start = start;
        std::vector<std::complex<float>> bins(header.bins.size());
        if (simulation_.background != nullptr) read_background(*simulation_.background, header, bins);
        noise_.add(start, header.bins.first, bins);
        injector_.add_windowed(header.detector, start, simulation_.window, header.bins.first, bins);
        return encode_sft(header, simulation_.comment, bins);
    }

private:
    const Simulation& simulation_;
    const Injector& injector_;
    SftHeader layout_;
    NoiseSource noise_;
};

}  // namespace

BinRange covering_bins(double lowest, double band, double sft_seconds) {
    constexpr double rounding = 2e-15;
    constexpr double most_bins = 1 << 26;
    const double first = std::floor(lowest * sft_seconds * (1 + rounding));
    const double end = std::max(std::ceil((lowest + band) * sft_seconds * (1 - rounding)), first + 1);
    if (!(first >= 0 && end < 0x1p31 && end - first <= most_bins))
        fail(ExitCode::usage,
             "SFTs of {} s cannot hold {} Hz from {} Hz on: the limits are 2^26 bins, all below bin "
             "2^31. Narrow or lower the band.",
             sft_seconds, band, lowest);
    return {std::int64_t(first), std::int64_t(end)};
}

std::vector<std::filesystem::path> write_simulation(const Simulation& simulation) {
    std::vector<std::filesystem::path> files = output_files(simulation);
    if (files.empty()) return files;
    std::size_t total = 0;
    for (const SimulatedDetector& site : simulation.detectors) total += site.starts.size();
    const std::size_t sft_bytes = sft_header_bytes + simulation.comment.size() + simulation.bins.size() * sft_bin_bytes;
    for (const Injection& source : simulation.injections) require_in_band(simulation, source);
    require_safe_outputs(simulation, files, double(total) * double(sft_bytes));

    const Injector injector(simulation.injections, simulation.ephemeris, simulation.sft_seconds,
                            simulation.longest_step);
    // A batch holds a few megabytes, or one SFT for each thread as far as a gigabyte allows.
    const std::size_t threads =
        std::clamp<std::size_t>((1 << 30) / sft_bytes, 1, std::clamp(simulation.threads, 1U, 64U));
    const std::size_t batch = threads * std::clamp<std::size_t>((1 << 20) / sft_bytes, 1, 64);
    std::vector<AtomicFile> merged;
    std::optional<StagedFiles> separate;
    if (!simulation.merged) separate.emplace(simulation.folder);
    std::size_t done = 0;
    for (const SimulatedDetector& site : simulation.detectors) {
        const SftMaker make(simulation, site, injector);
        if (simulation.merged) merged.emplace_back(files[merged.size()]);
        for (std::size_t first = 0; first < site.starts.size(); first += batch) {
            std::vector<std::string> blocks(std::min(batch, site.starts.size() - first));
            parallel_for(blocks.size(), threads, [&](std::size_t index) {
                blocks[index] = make(site.starts[first + index]);
                if (separate) separate->write(files[done + index].filename(), blocks[index]);
            });
            if (simulation.merged)
                for (const std::string& block : blocks) merged.back().write(block);
            done += blocks.size();
            if (simulation.progress) simulation.progress(double(done) / double(total));
        }
    }
    for (AtomicFile& file : merged) file.sync();
    for (AtomicFile& file : merged) file.commit();
    if (separate) separate->commit();
    return files;
}

}  // namespace cwsearch
