#include "engine/scene.hpp"

#include "data/simulate/timestamps.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <cstdlib>
#include <iostream>

namespace cwsearch::testing {

Backend backend_under_test() {
    static const Backend backend = [] {
        const char* name = std::getenv("CWSEARCH_TEST_BACKEND");
        if (name == nullptr) return Backend::cpu;
        const Backend named = std::string_view(name) == "cuda" ? Backend::cuda : Backend::opencl;
        try {
            if (RemoteEngine(
                    named, 60, [] {}, [](const std::string&) {})
                    .devices()
                    .empty())
                throw DeviceFailure("no device", DeviceFailure::Kind::absent);
        } catch (const DeviceFailure& failure) {
            if (failure.kind() != DeviceFailure::Kind::absent) throw;
            std::cout << "Skipped " << name << ": " << failure.what() << std::endl;
            std::_Exit(77);
        }
        return named;
    }();
    return backend;
}

const Candidate& Found::loudest() const {
    return *std::ranges::max_element(lists[0], {}, [](const Candidate& candidate) { return candidate.sum[0]; });
}

std::string Found::bytes() const {
    return encode({.bands = {{0, lists}}, .recalculations = recalculations, .summary = summary});
}

Scene::Scene(double frequency, int segments, double seconds) : frequency_(frequency), seconds_(seconds) {
    simulation.detectors = {{Detector::H1, noise}, {Detector::L1, 1.3 * noise}};
    simulation.folder = folder_.path();
    simulation.bins = covering_bins(frequency * (1 - 1.1e-4) - 0.25, 0.5 + 2.2e-4 * frequency, simulation.sft_seconds);
    std::string list;
    for (int segment = 0; segment < segments; ++segment) {
        const GpsTime first = start + 3 * seconds * segment;
        list += to_string(first) + " " + to_string(first + seconds) + "\n";
        for (int index = 0; SimulatedDetector & detector : simulation.detectors) {
            std::vector<GpsTime> starts =
                regular_starts(first + 313.25 * index, seconds - 2400, simulation.sft_seconds);
            const auto gap = starts.begin() + std::ssize(starts) * (1 + (segment + index++) % 4) / 7;
            starts.erase(gap, gap + std::ssize(starts) / 6);
            detector.starts.insert(detector.starts.end(), starts.begin(), starts.end());
        }
    }
    folder_.write("segments.txt", list);
}

Injection Scene::source(double h0) const {
    constexpr double cosi = 0.4;
    return {"the source", sky, start, {frequency_, -1e-9}, {}, h0 * (1 + cosi * cosi) / 2, h0 * cosi, 0.3, 1.1};
}

void Scene::write() { write_simulation(simulation); }

void Scene::write_with_line(float amplitude) {
    const std::filesystem::path file = write_simulation(simulation).front();
    const SftCatalog clean(std::span(&file, 1));
    std::string bytes;
    std::vector<std::complex<float>> bins(simulation.bins.size());
    for (std::size_t entry = 0; entry < clean.entries().size(); ++entry) {
        // Windows replaces no file that a reader still holds.
        SftCatalog::Reader(clean).read(entry, simulation.bins.first, bins);
        bins[std::llround(frequency_ * simulation.sft_seconds) - simulation.bins.first] +=
            amplitude * static_cast<float>(noise * std::sqrt(simulation.sft_seconds / 2));
        bytes += encode_sft({.detector = Detector::H1,
                             .start = clean.entries()[entry].start,
                             .seconds = simulation.sft_seconds,
                             .bins = simulation.bins},
                            "", bins);
    }
    write_file(file, bytes);
}

SearchSettings Scene::settings() const {
    SearchSettings settings;
    settings.files.patterns = (folder_ / "*.sft").string();
    settings.segments.list = folder_ / "segments.txt";
    settings.grid.reference_time = start;
    settings.grid.spins = {Range{frequency_}, Range{-1e-9}};
    settings.grid.refinement = {1, 1};
    settings.sky = {SkyGridType::flat, SkyRegion(sky, 0, 0)};
    settings.statistics.candidates = 1'000'000;
    settings.statistics.per_detector = true;
    return settings;
}

SearchSettings Scene::refined_settings() const {
    SearchSettings refined = settings();
    const double step = 0.45 / seconds_;
    const double coarse = 0.5 / (seconds_ * seconds_);
    refined.grid.spins = {Range{frequency_ - 250 * step, 490 * step, step},
                          Range{-1e-9 - coarse, 1.9 * coarse, coarse}};
    refined.grid.refinement[0] = 9;
    return refined;
}

Found search(const SearchSettings& settings, RunSettings run) {
    run.fallback = false;
    Host host;
    Search search(settings, run, host);
    const Plan& plan = search.plan();
    const auto* grid = dynamic_cast<const Grid*>(&plan.bank());
    Found found{grid != nullptr ? *grid : Grid(), plan.method(), plan.observation().segments, plan.ranking(),
                CandidateLists(plan.ranking().lists)};
    found.chunks = plan.chunks();
    search.run([&](const Snapshot& snapshot) {
        for (const auto& [band, lists] : snapshot.bands)
            for (std::size_t list = 0; list < lists.size(); ++list)
                found.lists[list].insert(found.lists[list].end(), lists[list].begin(), lists[list].end());
        found.recalculations = snapshot.recalculations;
        found.summary = snapshot.summary;
    });
    for (const DeviceReport& device : search.report().devices) REQUIRE(device.backend == run.backend);
    for (std::vector<Candidate>& list : found.lists) std::ranges::sort(list, {}, &Candidate::index);
    std::ranges::sort(found.recalculations, {}, [](const Recalculation& again) { return again.sums.index; });
    return found;
}

}  // namespace cwsearch::testing
