#include "sft/file_patterns.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <glob.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <set>

namespace cwsearch {

namespace {

class FileFinder {
public:
    FileFinder(std::string_view what, const FileResolver& resolve) : what_(what), resolve_(resolve) {}

    void add_list(const std::filesystem::path& list) {
        const std::vector<TextLine> lines = read_lines(resolved(list), "file list", Comments::after_blank);
        if (lines.empty())
            fail(ExitCode::input, "the file list '{}' is empty. Put one name on each line.", list.string());
        for (const TextLine& line : lines) {
            std::string_view name = unquoted(line.text);
            for (const std::string_view prefix : {"file://localhost/", "file:///"})
                if (name.starts_with(prefix)) name.remove_prefix(prefix.size() - 1);
            add_pattern(std::string(name), fmt::format(" (line {} of '{}')", line.number, list.string()));
        }
    }

    /// `origin` says in an error where the pattern was written.
    void add_pattern(const std::string& pattern, std::string_view origin) {
        std::error_code ignored;
        if (pattern.find_first_of("*?[~") == std::string::npos || exists(resolved(pattern), ignored))
            return add_file(pattern, origin);
        glob_t matches{};
        const std::unique_ptr<glob_t, void (*)(glob_t*)> release(&matches, ::globfree);
        if (::glob(pattern.c_str(), GLOB_TILDE, nullptr, &matches) != 0)
            fail(ExitCode::input, "no {} matches '{}'{}. Check the pattern and the working folder.", what_, pattern,
                 origin);
        for (std::size_t index = 0; index < matches.gl_pathc; ++index) add_file(matches.gl_pathv[index], origin);
    }

    std::vector<std::filesystem::path> files;

private:
    std::filesystem::path resolved(const std::filesystem::path& name) const { return resolve_ ? resolve_(name) : name; }

    void add_file(const std::filesystem::path& name, std::string_view origin) {
        const std::filesystem::path path = resolved(name);
        struct stat status {};
        if (::stat(path.c_str(), &status) != 0) {
            const std::string cause = std::strerror(errno);
            fail(ExitCode::input, "cannot read the {} '{}'{}{}: {}. Check its name and permissions.", what_,
                 name.string(), path == name ? "" : fmt::format(", resolved to '{}'", path.string()), origin, cause);
        }
        if (S_ISDIR(status.st_mode))
            fail(ExitCode::input, "the {} '{}'{} is a folder. Name the files in it, as in '{}'.", what_, name.string(),
                 origin, (name / "*").string());
        if (identities_.emplace(status.st_dev, status.st_ino).second) files.push_back(path);
    }

    std::string_view what_;
    const FileResolver& resolve_;
    std::set<std::pair<dev_t, ino_t>> identities_;
};

}  // namespace

std::vector<std::filesystem::path> find_files(std::string_view patterns, std::string_view what,
                                              const FileResolver& resolve) {
    constexpr std::string_view list_prefix = "list:";
    FileFinder finder(what, resolve);
    for (const std::string& part : split(patterns, ";")) {
        if (part.starts_with(list_prefix))
            finder.add_list(trim(std::string_view(part).substr(list_prefix.size())));
        else if (!part.empty())
            finder.add_pattern(part, "");
    }
    if (finder.files.empty()) fail(ExitCode::input, "no {} is named. Give a name, a pattern or list:FILE.", what);
    return std::move(finder.files);
}

}  // namespace cwsearch
