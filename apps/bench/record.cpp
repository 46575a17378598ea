#include "bench/record.hpp"

#include "bench/host_meters.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <nlohmann/json.hpp>

namespace cwsearch::bench {

namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr const char* record_format = "cwsearch bench 1";

OrderedJson measurement_json(const Measurement& measurement) {
    const RunFigures& figures = measurement.figures;
    const Target& target = measurement.target;
    OrderedJson stages;
    for (const Stage& stage : figures.stages) {
        OrderedJson& entry = stages[stage.name] = {{"seconds", stage.seconds}};
        if (stage.limit == Stage::Limit::none) continue;
        entry[stage.limit == Stage::Limit::fft ? "points_per_second" : "bytes_per_second"] = measurement.rate_of(stage);
        entry["ceiling"] = measurement.ceiling_of(stage);
    }
    OrderedJson json{{"workload", measurement.workload},
                     {"backend", name_of(target.backend)},
                     {"device", target.info.name},
                     {"device_number", target.number},
                     {"vendor", target.info.vendor},
                     {"driver", target.info.driver},
                     {"device_memory_bytes", target.info.memory_bytes},
                     {"threads", target.threads},
                     {"tasks", measurement.tasks},
                     {"cells", std::uint64_t(figures.cells)},
                     {"templates", std::uint64_t(figures.templates)},
                     {"seconds", measurement.seconds},
                     {"median_seconds", measurement.median()},
                     {"templates_per_second", measurement.templates_per_second()},
                     {"stages", stages},
                     {"fft_length", figures.fft_length},
                     {"fft_batch", figures.fft_batch},
                     {"peak_host_bytes", figures.host_bytes},
                     {"peak_driver_host_bytes", figures.driver_host_bytes},
                     {"peak_device_bytes", figures.device_bytes},
                     {"host_cores", measurement.host_cores()},
                     {"joules_per_task", measurement.joules ? OrderedJson(*measurement.joules) : OrderedJson()}};
    if (!figures.has_stages())
        for (const char* key : {"cells", "stages", "fft_length", "fft_batch", "peak_host_bytes",
                                "peak_driver_host_bytes", "peak_device_bytes", "host_cores"})
            json.erase(key);
    return json;
}

/// At most `most` bytes, cut between UTF-8 characters.
std::string shortened(const std::string& text, std::size_t most) {
    if (text.size() <= most) return printable(text);
    while (most > 0 && (text[most] & 0xC0) == 0x80) --most;
    return printable(text.substr(0, most)) + "...";
}

std::vector<StoredTiming> stored_timings(const nlohmann::json& record, const std::string& file) {
    const auto text = [](const nlohmann::json& object, const char* key) {
        if (!object.at(key).is_string()) throw std::invalid_argument(fmt::format("'{}' is not text", key));
        return shortened(object.at(key).get_ref<const std::string&>(), 80);
    };
    const auto number = [](const nlohmann::json& object, const char* key, double least, double most) {
        const nlohmann::json& value = object.at(key);
        if (!value.is_number() || value.get<double>() < least || value.get<double>() > most)
            throw std::invalid_argument(fmt::format("'{}' is not a number from {:g} to {:g}", key, least, most));
        return value.get<double>();
    };
    if (text(record, "format") != record_format) throw std::invalid_argument("its format is another");
    const nlohmann::json& results = record.at("results");
    if (!results.is_array() || results.empty()) throw std::invalid_argument("it holds no timings");
    std::vector<StoredTiming> timings;
    for (const nlohmann::json& result : results) {
        StoredTiming timing{file,
                            text(record, "version"),
                            text(result, "workload") + ", " + text(record, "size"),
                            text(result, "backend"),
                            text(result, "device"),
                            text(result, "driver"),
                            number(result, "tasks", 1, 1e4),
                            number(result, "median_seconds", 1e-6, 1e9)};
        timing.templates = number(result, "templates", 1, 1e20);
        timing.templates_per_second = timing.templates * timing.tasks / timing.seconds;
        timing.search_seconds = timing.seconds;
        if (result.contains("stages"))
            timing.search_seconds = number(result.at("stages").at("search"), "seconds", 1e-9, 1e9) +
                                    number(result.at("stages").at("recalc"), "seconds", 0, 1e9);
        if (timing.backend == "cpu") timing.backend += fmt::format(" x{:g}", number(result, "threads", 1, 1e4));
        timings.push_back(std::move(timing));
    }
    return timings;
}

}  // namespace

std::string Target::label() const {
    if (backend != Backend::cpu) return device_label(backend, number, info);
    return fmt::format("cpu ({}, {} thread{})", printable(info.name), threads, threads == 1 ? "" : "s");
}

RunFigures read_run_figures(const std::filesystem::path& path) {
    const nlohmann::json stats = nlohmann::json::parse(read_file(path, "run's figures"));
    const nlohmann::json& device = stats.at("devices").at(0);
    const double engines = device.at("backend") == "cpu" ? stats.at("threads").get<double>() : 1;
    const auto whole = [&](const char* name) { return Stage{name, stats.at("seconds").at(name)}; };
    const auto part = [&](const char* name, Stage::Limit limit) {
        return Stage{name, device.at("seconds").at(name).get<double>() / engines, true, limit,
                     stats.at("work").value(name, 0.0)};
    };
    using enum Stage::Limit;
    return {stats.at("cells"),
            stats.at("templates"),
            {whole("plan"), whole("load"), whole("search"), part("resample", fft), part("fft", fft),
             part("select", memory), whole("recalc"), part("direct", none), whole("output")},
            stats.at("fft_length"),
            stats.at("fft_batch"),
            whole("host_cpu").seconds,
            stats.at("peak_host_bytes"),
            stats.at("peak_driver_host_bytes"),
            stats.at("peak_device_bytes")};
}

std::string record_json(const Record& record) {
    OrderedJson results = OrderedJson::array();
    for (const Measurement& measurement : record.measurements) results.push_back(measurement_json(measurement));
    const DeviceInfo cpu = describe_cpu();
    const OrderedJson json{
        {"format", record_format},
        {"version", CWSEARCH_VERSION},
        {"host",
         {{"cpu", cpu.name}, {"cores", available_cores()}, {"memory_bytes", cpu.memory_bytes}, {"system", cpu.driver}}},
        {"size", record.size},
        {"memory_budget", record.memory_budget},
        {"results", results},
        {"failures", record.failures}};
    return json.dump(2, ' ', false, OrderedJson::error_handler_t::replace) + "\n";
}

std::vector<StoredTiming> read_record(const std::filesystem::path& path) {
    constexpr std::uintmax_t most_mebibytes = 4;
    try {
        std::error_code error;
        const std::uintmax_t bytes = file_size(path, error);
        if (error) throw std::invalid_argument(error.message());
        if (bytes > most_mebibytes << 20) throw std::invalid_argument(fmt::format("it is over {} MiB", most_mebibytes));
        return stored_timings(nlohmann::json::parse(read_file(path, "benchmark")), shortened(path.string(), 200));
    } catch (const Error&) {
        throw;
    } catch (const std::exception& problem) {
        fail(ExitCode::input, "cannot use '{}': {}. Give a file from 'cwsearch bench --json'.", path.string(),
             shortened(problem.what(), 200));
    }
}

}  // namespace cwsearch::bench
