#include "library/transients.hpp"

#include "analysis/transients/batches.hpp"

#include <mutex>

namespace cwsearch {

namespace {

std::vector<double> values_on(const Axis& axis) {
    std::vector<double> values(axis.count);
    for (double index = 0; double& value : values) value = axis.at(index++);
    return values;
}

}  // namespace

TransientStatistics evaluate_transients(Evaluator& evaluator, const SftCatalog& catalog,
                                        std::span<const Template> templates, GpsTime reference_time,
                                        const TransientWindows& windows, bool maps, const RunSettings& run,
                                        Resources& resources, Host& host) {
    require_setting(evaluator.segments() == 1, "segments", "Transient statistics are coherent. Give at most one.");
    const Observation& observation = evaluator.observation();
    const TransientGrid grid(windows, sft_starts(catalog, observation), observation.sft_seconds);
    const std::size_t map_size = maps ? grid.windows() : 0;
    if (const double count = double(templates.size()) * double(map_size); count > most_transient_values)
        fail(ExitCode::usage, "the maps have {:.3g} values, and the limit is {:.0e}. Give fewer templates or windows.",
             count, most_transient_values);
    TransientStatistics found{grid.epoch, values_on(grid.starts), values_on(grid.taus)};
    found.summaries.resize(templates.size());
    found.two_f.resize(templates.size() * map_size);

    HostPoll poll(host, static_cast<double>(templates.size()));
    std::mutex evaluator_turn;
    const auto atoms_of = [&](std::size_t index) {
        const std::scoped_lock lock(evaluator_turn);
        try {
            return evaluator.atoms(templates[index], reference_time, run, silent_host());
        } catch (const Error& error) {
            // The evaluator saw one template, and gave it the number 0.
            constexpr std::string_view first = "template 0";
            const std::string_view message = error.what();
            if (!message.starts_with(first)) throw;
            fail(error.code(), "template {}{}", index, message.substr(first.size()));
        }
    };
    std::size_t done = 0;
    const auto go_on = [&](std::size_t batch, const TransientBatches::Compute& compute) {
        while (done < templates.size()) {
            const std::size_t end = std::min(done + batch, templates.size());
            compute(done, end);
            poll.advance(static_cast<double>(end - std::exchange(done, end)));
        }
    };
    TransientBatches{grid, false, atoms_of, found.summaries, found.two_f}.run(templates.size(), run, resources, host,
                                                                              poll, go_on);
    poll.finish();
    return found;
}

}  // namespace cwsearch
