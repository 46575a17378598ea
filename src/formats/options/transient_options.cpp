#include "formats/options/transient_options.hpp"

#include "formats/options/coherent_reader.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/transient_files.hpp"
#include "formats/results/search_table.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <limits>

namespace cwsearch {

namespace {

TransientWindows read_transient_windows(const Options& options) {
    const auto step = [&](const char* name) { return options.given(name) ? above_zero(options, name) : 0; };
    TransientWindows windows{Transient::Shape(options.choice("transient-WindowType", {"none", "rect", "exp"}))};
    const GpsTime epoch = options.time("transient-t0Epoch");
    if (windows.shape == Transient::Shape::none) {
        for (const char* name :
             {"transient-t0Epoch", "transient-t0Offset", "transient-t0Band", "transient-tau", "transient-tauBand"})
            if (options.time(name) != GpsTime{}) options.reject(name, "It needs --transient-WindowType=rect or exp.");
        return windows;
    }
    if (epoch != GpsTime{}) {
        if (options.real("transient-t0Offset") != 0)
            options.reject("transient-t0Offset", "Give either that or --transient-t0Epoch.");
        windows.epoch = epoch;
    }
    windows.start = {options.real("transient-t0Offset"), options.real("transient-t0Band"), step("transient-dt0")};
    windows.tau = {options.real("transient-tau"), options.real("transient-tauBand"), step("transient-dtau")};
    return windows;
}

/// What one run keeps in its Search.
struct TransientRun {
    TransientScan scan;
    std::map<std::uint64_t, std::filesystem::path> atom_files;

    static TransientRun& of(Search& search) { return std::any_cast<TransientRun&>(search.further_results); }
};

std::map<std::uint64_t, std::filesystem::path> atom_files(const TransientScanSettings& settings, const Search& search) {
    constexpr double most_files = 1e5;
    if (settings.atoms_prefix.empty()) return {};
    const TemplateBank& bank = search.plan().bank();
    if (bank.size() > most_files)
        fail(ExitCode::usage, "--outputFstatAtoms would write {:.3g} files, and the limit is {:.0e}. Search fewer.",
             bank.size(), most_files);
    std::map<std::uint64_t, std::filesystem::path> files;
    for (const auto& [index, suffix] : atom_file_suffixes(bank, settings.orbits_fastest))
        note_output(files[index] = search.host().resolve(settings.atoms_prefix + suffix));
    require_writable(files.begin()->second);
    return files;
}

void run_transients(Search& search, const RunSettings& run, const Snapshot& snapshot, std::string_view header) {
    TransientRun& own = TransientRun::of(search);
    const std::vector<GpsTime> starts = sft_starts(search.problem().catalog(), search.plan().observation());
    const TransientScan::AtomSink write_atoms = [&](std::uint64_t index, std::span<const Atom> atoms) {
        write_file(own.atom_files.at(index),
                   std::string(header) + atoms_text(search.plan().bank().reported(index), starts, atoms));
    };
    own.scan.run(search, run, snapshot, own.atom_files.empty() ? nullptr : write_atoms);
}

Output transient_output(const std::string& name, NamedOutput kind, bool maps) {
    const TableMaker table = [maps](Search& search, const Snapshot& snapshot) {
        const Plan& plan = search.plan();
        const std::optional<Candidate> loudest = highest_candidate(plan, snapshot, 0);
        return transient_table(TransientRun::of(search).scan, plan.bank(), maps,
                               loudest ? plan.ranking().rank(plan.ranking().kinds[0], *loudest).statistic : 0,
                               search.report().threads);
    };
    Output output = table_output(name, "", table);
    output.part = [table, kind](Search& search, const Snapshot& snapshot) {
        ShardPart part = table_part(kind.suffix, table(search, snapshot), std::numeric_limits<std::uint64_t>::max());
        // The plan knows nothing of the windows, so the layout must keep shards with other windows apart.
        part.layout.histogram_step = static_cast<double>(TransientRun::of(search).scan.fingerprint() >> 11);
        return part;
    };
    return output;
}

}  // namespace

OptionGroup transient_options() {
    return {"Transient signals",
            {
                {"transient-WindowType", "NAME", "rect, exp, or none for all of the data", "none"},
                {"transient-t0Epoch", "GPS", "First start time. 0 for the start of the data", "0"},
                {"transient-t0Offset", "SECONDS", "Or that time, from the start of the data", "0"},
                {"transient-t0Band", "SECONDS", "Its band", "0"},
                {"transient-dt0", "SECONDS", "Its step. By default, the length of an SFT"},
                {"transient-tau", "SECONDS", "Shortest duration, or for exp decay time", "0"},
                {"transient-tauBand", "SECONDS", "Its band", "0"},
                {"transient-dtau", "SECONDS", "Its step. By default, the length of an SFT"},
                {"transient-useFReg", "", "Sum exp(F) / D in place of exp(F), which is less sensitive", "false"},
                {"outputTransientStats", "FILE", "Each template's greatest 2F over the windows, and Bayes factor"},
                {"outputTransientStatsAll", "FILE", "2F of each template and window"},
                {"outputFstatAtoms", "PREFIX", "A file for each template, with each SFT's part in its 2F"},
            }};
}

void add_transients(SearchCommand& command, const Options& options, Host& host) {
    const TransientScanSettings settings{read_transient_windows(options),
                                         options.flag("transient-useFReg"),
                                         options.given(transient_summary_output.option),
                                         options.given(transient_map_output.option),
                                         command.settings.grid.frequency_by_steps,
                                         options.given("outputFstatAtoms") ? options.text("outputFstatAtoms") : ""};
    if (options.given("outputFstatAtoms") && settings.atoms_prefix.empty())
        options.reject("outputFstatAtoms", "Give the start of the files' names.");
    if (!settings.summaries && !settings.maps) {
        if (settings.windows.shape != Transient::Shape::none)
            host.log("--transient-WindowType has no effect without --outputTransientStats or its ...All.");
        if (settings.atoms_prefix.empty()) return;
    }
    for (const bool maps : {false, true})
        if (const NamedOutput kind = maps ? transient_map_output : transient_summary_output; options.given(kind.option))
            command.outputs.push_back(transient_output(options.text(kind.option), kind, maps));
    command.further_work = {
        [settings, options](Search& search) {
            options.naming_options([&] {
                search.further_results = TransientRun{{settings, search}, atom_files(settings, search)};
            });
        },
        run_transients, TransientScan::checkpoint_beside};
}

}  // namespace cwsearch
