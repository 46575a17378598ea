#include "data/sft/file_patterns.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/rows.hpp"
#include "support/text_source.hpp"

#include <set>

namespace cwsearch {

namespace {

/// The patterns that the first group such as {H1,L1} stands for. Empty if there is no such group.
std::vector<std::string> brace_alternatives(const std::string& pattern) {
    const std::size_t close = pattern.find('}'), open = pattern.rfind('{', close);
    if (close == std::string::npos || open == std::string::npos) return {};
    std::vector<std::string> patterns = split(std::string_view(pattern).substr(open + 1, close - open - 1), ",");
    if (patterns.size() < 2) return {};
    for (std::string& choice : patterns) choice = pattern.substr(0, open).append(choice).append(pattern, close + 1);
    return patterns;
}

/// The URL of C:/data is file:///C:/data.
std::string_view without_url_prefix(std::string_view name) {
    for (const std::string_view prefix : {"file://localhost/", "file:///"}) {
        if (!name.starts_with(prefix)) continue;
        const bool has_drive = std::filesystem::path(name.substr(prefix.size())).has_root_name();
        return name.substr(prefix.size() - (has_drive ? 0 : 1));
    }
    return name;
}

class FileFinder {
public:
    FileFinder(std::string_view what, const FileResolver& resolve) : what_(what), resolve_(resolve) {}

    void add_list(const std::filesystem::path& list) {
        const std::vector<TextLine> lines = read_rows(is_inline_text(list) ? list : resolved(list), "file list",
                                                      Semicolons::always, Comments::after_blank);
        if (lines.empty())
            fail(ExitCode::input, "the file list '{}' is empty. Put one name on each line.", list.string());
        for (const TextLine& line : lines)
            add_pattern(std::string(without_url_prefix(unquoted(line.text))),
                        fmt::format(" (line {} of '{}')", line.number, list.string()));
    }

    /// `origin` says in an error where the pattern was written.
    void add_pattern(const std::string& pattern, std::string_view origin) {
        std::error_code ignored;
        if (pattern.find_first_of("*?[{~") == std::string::npos || exists(resolved(pattern), ignored))
            return add_file(pattern, origin);
        if (const std::vector<std::string> alternatives = brace_alternatives(pattern); !alternatives.empty()) {
            for (const std::string& alternative : alternatives) add_pattern(alternative, origin);
            return;
        }
        const std::vector<std::filesystem::path> matches = names_matching(pattern);
        if (matches.empty())
            fail(ExitCode::input, "no {} matches '{}'{}. Check the pattern and the working folder.", what_, pattern,
                 origin);
        for (const std::filesystem::path& match : matches) add_file(match, origin);
    }

    std::vector<std::filesystem::path> files;

private:
    std::filesystem::path resolved(const std::filesystem::path& name) const { return resolve_ ? resolve_(name) : name; }

    void add_file(const std::filesystem::path& name, std::string_view origin) {
        const std::filesystem::path path = resolved(name);
        std::error_code error;
        const FileFacts facts = file_facts(path, error);
        if (error)
            fail(ExitCode::input, "cannot read the {} '{}'{}{}: {}. Check its name and permissions.", what_,
                 name.string(), path == name ? "" : fmt::format(", resolved to '{}'", path.string()), origin,
                 error.message());
        if (facts.is_folder)
            fail(ExitCode::input, "the {} '{}'{} is a folder. Name the files in it, as in '{}'.", what_, name.string(),
                 origin, (name / "*").string());
        note_input(path, what_);
        if (identities_.insert(facts.identity).second) files.push_back(path);
    }

    std::string_view what_;
    const FileResolver& resolve_;
    std::set<FileIdentity> identities_;
};

}  // namespace

std::vector<std::filesystem::path> find_files(std::string_view patterns, std::string_view what,
                                              const FileResolver& resolve) {
    constexpr std::string_view list_prefix = "list:";
    FileFinder finder(what, resolve);
    for (const std::string& part : split_unbracketed(patterns, ";")) {
        if (part.starts_with(list_prefix))
            finder.add_list(trim(std::string_view(part).substr(list_prefix.size())));
        else if (!part.empty())
            finder.add_pattern(part, "");
    }
    if (finder.files.empty()) fail(ExitCode::input, "no {} is named. Give a name, a pattern or list:FILE.", what);
    return std::move(finder.files);
}

}  // namespace cwsearch
