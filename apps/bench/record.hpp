// What a benchmark finds, and its JSON form.
#pragma once

#include "backend/remote/remote_engine.hpp"

#include <filesystem>

namespace cwsearch::bench {

/// A device under one back end.
struct Target {
    Backend backend = Backend::cpu;
    int number = 0;
    DeviceInfo info;
    unsigned threads = 1;

    std::string label() const;
};

/// A part of a run. The engine's own stages are in seconds of one device or, on average, of one thread.
struct Stage {
    enum class Limit : std::uint8_t { none, fft, memory };

    std::string name;
    double seconds = 0;
    bool in_engine = false;
    Limit limit = Limit::none;
    double work = 0;  ///< FFT points or bytes
};

/// What one search wrote to --stats-json. A follow-up has only `templates`, which are its candidates.
struct RunFigures {
    double cells = 0, templates = 0;
    std::vector<Stage> stages;
    int fft_length = 0, fft_batch = 0;
    double cpu_seconds = 0;
    std::uint64_t host_bytes = 0, driver_host_bytes = 0, device_bytes = 0;

    bool has_stages() const { return !stages.empty(); }
};

RunFigures read_run_figures(const std::filesystem::path& stats);

struct Measurement {
    std::string workload;
    Target target;
    unsigned tasks = 1;
    std::vector<double> seconds;  ///< Of each repeat, until its last task ended. In rising order
    RunFigures figures;           ///< Of one task of the middle repeat
    Ceilings ceilings;
    std::optional<double> joules;  ///< For each task

    double median() const { return (seconds[(seconds.size() - 1) / 2] + seconds[seconds.size() / 2]) / 2; }
    /// These are of all tasks together.
    double templates_per_second() const { return figures.templates * tasks / median(); }
    double host_cores() const { return figures.cpu_seconds * tasks / median(); }
    double rate_of(const Stage& stage) const { return stage.seconds > 0 ? stage.work * tasks / stage.seconds : 0; }
    double ceiling_of(const Stage& stage) const {
        return stage.limit == Stage::Limit::fft ? ceilings.fft_points_per_second : ceilings.copy_bytes_per_second;
    }
};

struct Record {
    std::string size;
    std::uint64_t memory_budget = 0;  ///< 0 for the default
    std::vector<Measurement> measurements;
    std::vector<std::string> failures;
};

/// It also names this machine and this version.
std::string record_json(const Record& record);

/// One measurement of a stored record. Its text is printable and short.
struct StoredTiming {
    std::string file, version, workload, backend, device, driver;
    double tasks = 1, seconds = 0, templates = 0, templates_per_second = 0;
    double search_seconds = 0;  ///< Without planning, loading and output, where the record has its stages
};

/// The file may come from anyone.
std::vector<StoredTiming> read_record(const std::filesystem::path& path);

}  // namespace cwsearch::bench
