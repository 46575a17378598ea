#include "cli/inspect.hpp"
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "data/sft/file_patterns.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

namespace cwsearch {

namespace {

std::vector<FileKind> file_kinds() {
    std::vector<FileKind> kinds;
    kinds.push_back(sft_file_kind());
    kinds.push_back(result_file_kind());
    kinds.push_back(checkpoint_file_kind());
    kinds.push_back(shard_file_kind());
    return kinds;
}

std::size_t kind_of(const std::filesystem::path& path, const std::vector<FileKind>& kinds) {
    std::string head(4096, '\0');
    if (std::error_code ignored; !is_regular_file(path, ignored))
        fail(ExitCode::input, "'{}' is not a regular file. Save its contents in one.", path.string());
    std::ifstream file(path, std::ios::binary);
    if (!file)
        fail(ExitCode::input, "cannot read '{}': {}. Check its permissions.", path.string(), std::strerror(errno));
    head.resize(file.read(head.data(), std::ssize(head)).gcount());
    std::vector<std::string_view> names;
    for (std::size_t index = 0; index < kinds.size(); ++index) {
        if (kinds[index].recognises(head)) return index;
        names.emplace_back(kinds[index].name);
    }
    fail(ExitCode::input, "'{}' is {}. These can be inspected: {}. Name a list of files as list:FILE.", path.string(),
         head.empty() ? "empty" : "of an unknown kind, or damaged at its start", fmt::join(names, ", "));
}

std::string value_as_text(const nlohmann::ordered_json& value) {
    if (value.is_string()) return printable(value.get<std::string>());
    if (!value.is_array()) return value.dump();
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items), value_as_text);
    return value.empty() ? "none" : fmt::to_string(fmt::join(items, ", "));
}

/// One line for each member, with the members of objects indented below them.
std::string description_as_text(const nlohmann::ordered_json& description, std::size_t indent = 0) {
    constexpr std::size_t value_column = 28;
    std::string text;
    for (const auto& member : description.items()) {
        std::string label = std::string(indent, ' ') + printable(member.key());
        std::ranges::replace(label, '_', ' ');
        const nlohmann::ordered_json& value = member.value();
        if (value.is_object())
            text += label + '\n' + description_as_text(value, indent + 2);
        else if (value.is_array() && !value.empty() && value.front().is_object())
            for (const auto& item : value) text += label + '\n' + description_as_text(item, indent + 2);
        else
            text += fmt::format("{:{}} {}\n", label, value_column, value_as_text(value));
    }
    return text;
}

ExitCode run_inspect(const Options& options, Host& host) {
    if (options.operands().empty()) fail(ExitCode::usage, "name the files to inspect, as in: cwsearch inspect *.sft");
    const unsigned threads =
        options.given("threads") ? unsigned(options.integer("threads", 1, 4096)) : available_cores();
    std::string patterns;
    for (const std::string& operand : options.operands()) patterns += operand + ';';
    const std::vector<FileKind> kinds = file_kinds();
    std::vector<std::vector<std::filesystem::path>> files(kinds.size());
    for (const auto& file : find_files(patterns, "file", [&](const auto& name) { return host.resolve(name); }))
        files[kind_of(file, kinds)].push_back(file);

    nlohmann::ordered_json description;
    for (std::size_t index = 0; index < kinds.size(); ++index)
        if (!files[index].empty())
            description[std::string(kinds[index].key)] = kinds[index].describe(files[index], threads);
    print_output(options.flag("json")
                     ? description.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n'
                     : description_as_text(description));
    return ExitCode::success;
}

}  // namespace

Verb inspect_verb() {
    return {{.verb = "inspect",
             .summary = "Validates files and describes what they hold. Each FILE is a name, a pattern or list:FILE. "
                        "SFTs are described together, as one data set.",
             .operands = "FILE...",
             .example = "cwsearch inspect --json data/*.sft",
             .groups = {{"Options",
                         {{"json", "", "Write JSON rather than text"},
                          {"threads", "N", "Threads to use; by default, the cores that this process may use"}}}}},
            run_inspect};
}

}  // namespace cwsearch
