#include "batch/campaign.hpp"

#include "support/files.hpp"

#include <fmt/format.h>

namespace cwsearch {

std::string shell_word(std::string_view text) {
    std::string word = "'";
    for (const char letter : text) word += letter == '\'' ? std::string_view("'\\''") : std::string_view(&letter, 1);
    return word + "'";
}

std::string shell_words(std::span<const std::string> words) {
    std::string text;
    for (const std::string& word : words) text += " \\\n        " + shell_word(word);
    return text;
}

void Campaign::write(const std::filesystem::path& file, std::string_view text) const {
    create_directories((folder / file).parent_path());
    write_file(folder / file, text);
}

void Campaign::write_script(const std::filesystem::path& file, std::string_view text) const {
    using enum std::filesystem::perms;
    write(file, text);
    permissions(folder / file, owner_exec | group_exec | others_exec, std::filesystem::perm_options::add);
}

std::string Campaign::gpu_test() const {
    if (!needs.gpu) return "true";
    return fmt::format("{} devices | grep '^{} ' | grep -v -e ', not a GPU' -e ', unusable: '",
                       shell_word(program.string()), backend);
}

std::string Campaign::merge_script(std::string_view directives, std::string_view place) const {
    return fmt::format(R"(#!/bin/sh
{}# Writes the results, or names the shards that are not finished. Arguments go to cwsearch merge.
cd {} || exit
exec {} merge 'shards/*'{} "$@"
)",
                       directives, place, shell_word(program.string()), shell_words(merge_options));
}

}  // namespace cwsearch
