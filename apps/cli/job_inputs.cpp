#include "cli/job_inputs.hpp"

#include "batch/sft_bands.hpp"
#include "formats/options/coherent_reader.hpp"
#include "platform/file_system.hpp"
#include "support/fail.hpp"
#include "support/rows.hpp"
#include "support/text.hpp"
#include "support/text_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cwsearch {

namespace {

std::string kind_of_value(const Usage& usage, const std::string& name) {
    for (const OptionGroup& group : usage.groups)
        for (const OptionSpec& spec : group.options)
            if (spec.name == name) return spec.value;
    return {};
}

bool is_output(const SearchVerb& verb, const std::string& name) {
    return name == verb.result_option || std::ranges::count(named_outputs, name, &NamedOutput::option) > 0;
}

std::string copied_bytes(const std::filesystem::path& path, std::string_view what) {
    std::string bytes = read_input(path, what);
    if (bytes.empty() && names_open_file(path))
        fail(ExitCode::usage, "the pipe '{}' cannot be copied for the jobs. Save its data in a file, and name that.",
             path.string());
    return bytes;
}

/// Contents in braces travel as a file with a line for each row.
std::string copied_bytes(const std::filesystem::path& name) {
    if (!is_inline_text(name)) return copied_bytes(name, "file");
    std::string text;
    for (const TextLine& row : read_rows(name, "file", Semicolons::always)) text.append(row.text).append("\n");
    return text;
}

std::string copied_injections(const Options& options, JobInputs& files) {
    std::vector<std::string> sources;
    const auto add = [&](std::string source) {
        std::ranges::replace(source, '\n', ';');
        sources.push_back(std::move(source));
    };
    for (const std::string& item : options.list("injectionSources")) {
        if (item.starts_with('{')) {
            add(item);
            continue;
        }
        for (const std::filesystem::path& file : find_files(item, "injection file")) {
            const std::string name = fmt::format("injection{}.txt", files.size());
            files[name] = copied_bytes(file, "injection file");
            add(name);
        }
    }
    return fmt::to_string(fmt::join(sources, ","));
}

}  // namespace

void refuse_pipes(const SearchVerb& verb, const Options& options, bool copied) {
    for (const auto& [name, value] : options.given_values()) {
        const std::string kind = kind_of_value(verb.usage, name);
        if (is_output(verb, name) || !(kind.starts_with("FILE") || kind == "PATTERNS" || name == "injectionSources"))
            continue;
        for (const std::string& item : split_unbracketed(value, ",;")) {
            const std::filesystem::path path =
                item.starts_with("list:") ? trim(std::string_view(item).substr(5)) : item;
            std::error_code ignored;
            if (names_open_file(path) ? !copied : is_fifo(path, ignored))
                options.reject(
                    name, "The jobs cannot read a pipe or standard input. Save its data in a file, and name that.");
        }
    }
}

JobInputs job_inputs(const SearchVerb& verb, const Options& options,
                     const std::vector<std::pair<std::string, std::string>>& values,
                     std::span<const Detector> detectors) {
    JobInputs files;
    std::string text;
    for (const auto& [name, given] : values) {
        std::string value = given;
        const std::string kind = kind_of_value(verb.usage, name);
        if (kind == "PATTERNS") {
            std::vector<std::string> names;
            std::ranges::transform(detectors, std::back_inserter(names), sft_file_name);
            value = fmt::to_string(fmt::join(names, ";"));
        } else if (is_output(verb, name)) {
            value = name;
        } else if (kind == "FILE" && !value.empty()) {
            value = name + ".dat";
            files[value] = copied_bytes(options.path(name));
        } else if (kind == "FILE,...") {
            std::vector<std::string> copies;
            for (const std::string& item : options.list(name)) {
                copies.push_back(fmt::format("{}{}.dat", name, files.size()));
                files[copies.back()] = copied_bytes(item);
            }
            value = fmt::to_string(fmt::join(copies, ","));
        } else if (name == "injectionSources") {
            value = copied_injections(options, files);
        }
        std::ranges::replace_if(
            value, [](char letter) { return letter == '\n' || letter == '\r'; }, ' ');
        if (value.find('"') != std::string::npos) options.reject(name, "Write the value without quotes inside it.");
        text += fmt::format("{} = \"{}\"\n", name, value);
    }
    files["search.cfg"] = text;
    return files;
}

}  // namespace cwsearch
