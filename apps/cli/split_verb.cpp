#include "cli/job_inputs.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "formats/options/coherent_reader.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/sharding.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

enum class BatchSystem { htcondor, slurm, boinc };

constexpr std::string_view options_of_one_run[] = {
    "shard",        "shard-file",          "fnameChkPoint",     "stats-json",     "dry-run",   "device",
    "outputTiming", "outputTimingDetails", "outputFstatTiming", "countTemplates", "outputGrid"};

double share_seconds(const Plan& plan, std::uint64_t jobs) {
    // Each job recalculates full toplists of its own.
    const double recalculated = most_candidates(plan, {0, jobs}) / most_candidates(plan, {});
    return plan.method().seconds / static_cast<double>(jobs) + plan.recalc_seconds() * recalculated;
}

std::uint64_t job_count(const Options& options, const Plan& plan) {
    const double wanted = options.given("jobs") ? static_cast<double>(options.integer("jobs", 1, most_shards))
                                                : std::ceil(plan.method().seconds / options.real("job-seconds"));
    const double jobs = std::clamp(wanted, 1.0, static_cast<double>(plan.chunks()));
    if (jobs > most_shards)
        options.reject("job-seconds", fmt::format("That makes over {} jobs. Give more seconds.", most_shards));
    return static_cast<std::uint64_t>(jobs);
}

JobNeeds job_needs(const Plan& plan, std::uint64_t jobs, unsigned threads, bool gpu) {
    // A row with its key, the header and summary of a shard, a GPU's driver with its libraries, and room for the rest.
    const double row_bytes = 400 + 70.0 * static_cast<double>(plan.observation().detectors.size());
    const double frame_bytes =
        (1 << 20) + (plan.settings().summary.histogram_step > 0 ? 8.0 * TwoFSummary::most_histogram_bins : 0);
    constexpr double driver_bytes = 1 << 30;
    constexpr double spare_bytes = 64 << 20;
    const PlanningMemory planning;
    JobNeeds needs{threads, gpu, share_seconds(plan, jobs)};
    for (Share share{0, jobs}; share.index < jobs; ++share.index) {
        needs.host_bytes = std::max(needs.host_bytes, host_bytes(plan, share, threads, planning));
        needs.shard_bytes = std::max(needs.shard_bytes, frame_bytes + most_candidates(plan, share) * row_bytes);
    }
    needs.host_bytes = 1.5 * needs.host_bytes + 3 * needs.shard_bytes + (gpu ? driver_bytes : 0) + spare_bytes;
    needs.merge_bytes = 4 * (most_candidates(plan, {}) * row_bytes + needs.shard_bytes) +
                        1024 * static_cast<double>(jobs) + spare_bytes;
    return needs;
}

void check_request(const Options& options) {
    if (options.operands().empty())
        fail(ExitCode::usage,
             "give the search after two dashes, as in: cwsearch split --for=slurm --jobs=100 -- search "
             "@search.cfg");
    if (options.given("jobs") == options.given("job-seconds"))
        fail(ExitCode::usage, "give either --jobs or --job-seconds.");
    if (options.given("job-seconds") && options.real("job-seconds") <= 0)
        options.reject("job-seconds", "Give seconds above 0.");
    const std::string name = options.text("name");
    if (name.empty() || name.size() > 64 || std::isalnum(static_cast<unsigned char>(name[0])) == 0 ||
        !std::ranges::all_of(
            name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; }))
        options.reject("name", "Use up to 64 letters, digits, '-' and '_', with a letter or digit first.");
    const std::filesystem::path folder = options.path("folder");
    if (folder.empty() || (exists(folder) && !(is_directory(folder) && is_empty(folder))))
        options.reject("folder", "It is in use. Name a new or empty folder.");
}

/// The search's options as a job takes them: it uses only what was requested for it.
std::vector<std::pair<std::string, std::string>> job_values(const Options& search, BatchSystem system,
                                                            const JobNeeds& needs) {
    auto values = search.given_values();
    std::erase_if(values, [](const auto& value) { return value.first == "threads" || value.first == "nthreads"; });
    // A BOINC client assigns the device and the cores.
    if (system == BatchSystem::boinc) return values;
    values.emplace_back("threads", std::to_string(needs.threads));
    if (!needs.gpu) {
        std::erase_if(values, [](const auto& value) { return value.first == "backend"; });
        values.emplace_back("backend", "cpu");
    } else if (!search.given("no-fallback")) {
        // A job that holds a GPU must not crawl on its one core.
        values.emplace_back("no-fallback", "true");
    }
    return values;
}

/// `folder` is absent or empty, and is empty again after a failure.
void write_or_undo(const std::filesystem::path& folder, const std::function<void()>& write) {
    const auto undo = [&] {
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) remove_all(entry, ignored);
    };
    try {
        write();
    } catch (const std::filesystem::filesystem_error& error) {
        undo();
        fail(ExitCode::output, "cannot write '{}': {}. Choose a writable --folder with free space.",
             error.path1().string(), error.code().message());
    } catch (...) {
        undo();
        throw;
    }
}

/// Fails now if the results could not be written.
std::vector<std::string> merge_options(const SearchCommand& command, const Options& search) {
    if (command.settings.coherent && search.given("outputFstatAtoms"))
        search.reject("outputFstatAtoms", "Jobs send back only their shards. Drop it, or run --shard yourself.");
    std::vector<std::filesystem::path> results;
    results.reserve(command.outputs.size());
    for (const Output& output : command.outputs) results.push_back(output.name);
    require_outputs(results);
    std::vector<std::string> words{"--fnameout=" + absolute(results[0]).string()};
    for (const NamedOutput& output : named_outputs)
        if (command.settings.coherent && search.given(output.option) && search.path(output.option) != results[0])
            words.push_back(fmt::format("--{}={}", output.option, absolute(search.path(output.option)).string()));
    return words;
}

ExitCode run_split(const Options& options, Host& host) {
    const auto system = BatchSystem(options.choice("for", {"htcondor", "slurm", "boinc"}));
    const std::int64_t checkpoint_seconds = options.integer("fetch-interval", 1, most_int32);
    check_request(options);
    const SearchVerb verb = search_verb_named(options.operands()[0]);
    const Options search_options(verb.usage, std::span(options.operands()).subspan(1));
    for (const auto& [name, value] : search_options.given_values())
        if (std::ranges::count(options_of_one_run, name) > 0)
            search_options.reject(name, "The jobs of a campaign cannot take it. Drop it.");
    refuse_pipes(verb, search_options, system != BatchSystem::slurm);
    const SearchCommand command = verb.read(search_options, host, Toplist::in_file);
    require_mergeable(command);
    const RunSettings run = read_run_options(search_options);

    Campaign campaign{.folder = absolute(options.path("folder")),
                      .name = options.text("name"),
                      .program = options.given("program") ? options.path("program") : executable_path(),
                      .verb = command.verb,
                      .backend = std::string(name_of(run.backend)),
                      .working_folder = std::filesystem::current_path()};
    if (campaign.program.has_parent_path()) campaign.program = absolute(campaign.program);
    campaign.merge_options = merge_options(command, search_options);

    const Search search(command.settings, run, host);
    const Plan& plan = search.plan();
    for (const std::string& line : describe_plan(plan)) host.log(line);
    campaign.jobs = job_count(options, plan);
    const bool gpu = system == BatchSystem::boinc || run.backend == Backend::cuda || run.backend == Backend::opencl;
    campaign.needs =
        job_needs(plan, campaign.jobs,
                  search_options.given("threads") || search_options.given("nthreads") ? run.threads : 1, gpu);
    const auto values = job_values(search_options, system, campaign.needs);

    write_or_undo(campaign.folder, [&] {
        create_directories(campaign.folder / "shards");
        if (system == BatchSystem::slurm) {
            std::vector<std::string> words;
            words.reserve(values.size());
            for (const auto& [name, value] : values) words.push_back(fmt::format("--{}={}", name, value));
            write_slurm_campaign(campaign, words);
        } else {
            const JobInputs files = job_inputs(verb, search_options, values, plan.observation().detectors);
            if (system == BatchSystem::boinc)
                write_boinc_campaign(campaign, search.problem(), files);
            else
                write_htcondor_campaign(campaign, search.problem(), files, checkpoint_seconds);
        }
    });
    host.log(fmt::format("Wrote {} job{}, each of about {:.2g} s on one CPU core and at most {} MiB. {} submits them.",
                         campaign.jobs, campaign.jobs == 1 ? "" : "s", campaign.needs.core_seconds,
                         whole_mebibytes(campaign.needs.host_bytes),
                         printable(shell_word((options.path("folder") / "submit.sh").string()))));
    return ExitCode::success;
}

}  // namespace

Verb split_verb() {
    return {
        {.verb = "split",
         .summary = "Writes a search as jobs for HTCondor, Slurm or BOINC. A job requests a GPU if the search has "
                    "--backend=cuda or opencl, and as many cores as its --threads, or one.",
         .operands = "-- search|coherent OPTIONS",
         .example = "cwsearch split --for=slurm --jobs=100 -- search @search.cfg --backend=cuda\n"
                    "campaign/submit.sh",
         .groups = {{"Options",
                     {
                         {"for", "SYSTEM", "htcondor, slurm or boinc"},
                         {"jobs", "N", "How many jobs. There are fewer if the plan has fewer chunks"},
                         {"job-seconds", "SECONDS", "Or the size of a job, as its rough time on one CPU core"},
                         {"folder", "FOLDER", "A new or empty folder for the campaign", "campaign"},
                         {"name", "NAME", "Of the jobs. A BOINC project needs another for each campaign", "cwsearch"},
                         {"program", "FILE", "Where the jobs find cwsearch. By default, where this one is"},
                         {"fetch-interval", "SECONDS", "Time between HTCondor's copies of a job's checkpoint", "3600"},
                     }}}},
        run_split};
}

}  // namespace cwsearch
