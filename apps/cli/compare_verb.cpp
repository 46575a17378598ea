#include "analysis/compare/shard_agreement.hpp"
#include "cli/compare_sample.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "platform/file.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <set>

namespace cwsearch {

namespace {

/// Fails, with another code than `rejected`, if this machine keeps us from a file. One that is just missing was never
/// uploaded.
void require_reachable(const std::filesystem::path& path) {
    try {
        if (is_regular_file(path))
            File::open_to_seek(path);
        else if (!is_directory(absolute(path).parent_path()))
            throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory));
    } catch (const std::system_error& error) {
        fail(ExitCode::input, "cannot read the result '{}': {}. Check its folder and permissions.", path.string(),
             error.code().message());
    }
}

CheckedResult read_or_reject(const std::filesystem::path& path, std::uint64_t most_bytes) {
    try {
        return {path, most_bytes};
    } catch (const Error& error) {
        throw Error(ExitCode::rejected, error.what());
    }
}

/// Reads the files of one result, one at a time, and holds each to those before it.
class ResultFiles {
public:
    ResultFiles(const Options& options, Host& host) : host_(host), most_bytes_(options.size("size-limit")) {}

    CheckedResult read(const std::string& name) {
        CheckedResult file = read_or_reject(host_.resolve(name), most_bytes_);
        const Result& result = file.result();
        if (statistics_.empty()) {
            first_ = {.options = result.options, .fields = result.fields, .columns = result.columns};
            first_name_ = file.name();
        }
        require_same_search(first_, first_name_, result, file.name());
        if (!statistics_.insert(result.statistic).second)
            fail(ExitCode::rejected, "{} is a second toplist by {:.40} in one result. Give each of its files once.",
                 file.name(), result.statistic);
        return file;
    }

private:
    Host& host_;
    std::uint64_t most_bytes_;
    Result first_;  ///< Without its rows
    std::string first_name_;
    std::set<std::string> statistics_;
};

std::unique_ptr<SampleCheck> open_sample_check(const Options& options, Host& host) {
    const bool coherent = options.given("coherent");
    if (coherent && options.given("search")) options.reject("coherent", "Give either it or --search.");
    if (!coherent && !options.given("search")) {
        for (const std::string_view option : {"sample", "seed"})
            if (options.given(option)) options.reject(option, "It needs --search or --coherent.");
        return nullptr;
    }
    std::vector<std::string> arguments;
    for (const std::string& word : split_unbracketed(options.text(coherent ? "coherent" : "search"), " \t")) {
        const std::size_t value = word.find('=') + 1;
        if (!word.empty()) arguments.push_back(word.substr(0, value).append(unquoted(word.substr(value))));
    }
    const SearchVerb verb = search_verb_named(coherent ? "coherent" : "search");
    const Options search(verb.usage, arguments, resolver_of(host));
    const std::uint64_t seed = options.given("seed") ? options.integer("seed", 0, most_int32) : std::random_device()();
    return std::make_unique<SampleCheck>(verb.read(search, host, Toplist::in_file), search, host, seed);
}

std::string check_result(const Options& options, Host& host) {
    const std::vector<std::string>& names = options.operands();
    if (names.empty()) fail(ExitCode::rejected, "name the result's files, as in: cwsearch compare --check toplist.dat");
    const auto sample = static_cast<std::size_t>(options.integer("sample", 1, most_int32));
    const std::unique_ptr<SampleCheck> search = open_sample_check(options, host);
    if (search && search->toplists() != names.size())
        fail(ExitCode::rejected, "the search writes {} toplists, but the result has {} files.", search->toplists(),
             names.size());
    ResultFiles files(options, host);
    std::size_t rows = 0, recomputed = 0;
    for (std::size_t index = 0; index < names.size(); ++index) {
        if (const std::filesystem::path path = host.resolve(names[index]); is_shard_file(path)) {
            if (search)
                fail(ExitCode::rejected, "a shard's rows cannot be recomputed. Check the merged result instead.");
            const CheckedShard shard(path, options.size("size-limit"));
            for (const auto& [part, toplist] : shard.toplists) rows += toplist.rows();
            continue;
        }
        const CheckedResult file = files.read(names[index]);
        rows += file.rows();
        if (search) recomputed += search->check(index, file, sample);
    }
    return fmt::format("The result is valid: it has {} rows, of which {} were recomputed.\n", rows, recomputed);
}

std::string compare_results(const Options& options, Host& host) {
    for (const std::string_view option : {"search", "coherent", "sample", "seed"})
        if (options.given(option)) options.reject(option, "It goes with --check.");
    const std::vector<std::string>& names = options.operands();
    if (names.empty() || names.size() % 2 != 0)
        fail(ExitCode::rejected, "name one result's files and then as many of the other's. {} cannot be so divided.",
             names.size());
    ResultFiles first(options, host), second(options, host);
    Agreement all;
    for (std::size_t index = 0, files = names.size() / 2; index < files; ++index) {
        if (const std::filesystem::path path = host.resolve(names[index]); is_shard_file(path)) {
            const std::uint64_t limit = options.size("size-limit");
            all.add(
                require_agreement(CheckedShard(path, limit), CheckedShard(host.resolve(names[files + index]), limit)));
            continue;
        }
        const CheckedResult one = first.read(names[index]);
        all.add(require_agreement(one, second.read(names[files + index])));
    }
    return fmt::format(
        "The results agree: they share {} rows, whose mean 2F differs by {:.2g} at most, and {} rows are "
        "near-ties that only one has.\n",
        all.shared_rows, all.greatest_two_f_difference, all.near_ties);
}

ExitCode run_compare(const Options& options, Host& host) {
    const auto judge = [&] {
        print_output(options.flag("check") ? check_result(options, host) : compare_results(options, host));
        return ExitCode::success;
    };
    if (!options.flag("try-later")) return judge();
    try {
        for (const std::string& name : options.operands()) require_reachable(host.resolve(name));
        return options.naming_options(judge);
    } catch (...) {
        return report_exception(host) == ExitCode::rejected ? ExitCode::rejected : ExitCode::input;
    }
}

}  // namespace

Verb compare_verb() {
    return {
        {.verb = "compare",
         .summary = "Says whether two results agree within rounding, or whether one is valid. Give all of the first "
                    "result's toplists, then the second's. It exits with 0 or 1.",
         .operands = "FILE...",
         .example = "cwsearch compare cpu.dat cpu.dat-BSGL gpu.dat gpu.dat-BSGL\n"
                    "cwsearch compare --check --search=@search.cfg gpu.dat gpu.dat-BSGL",
         .groups = {{"Options",
                     {
                         {"check", "", "Check the files of one result", "false"},
                         {"search", "ARGUMENTS",
                          "With --check: what followed 'cwsearch search', in quotes. A sample is then recomputed"},
                         {"coherent", "ARGUMENTS", "The same, for a result of 'cwsearch coherent'"},
                         {"sample", "N", "Rows to recompute in each file: the highest and random ones", "12"},
                         {"seed", "N", "Of that choice. By default it cannot be foreseen"},
                         {"size-limit", "SIZE", "A larger file is rejected unread", "256MiB"},
                         {"try-later", "",
                          "Exit with 3 if the fault is not the results', as when the search's inputs cannot be read",
                          "false"},
                     }}}},
        run_compare,
        true};
}

}  // namespace cwsearch
