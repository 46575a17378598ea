// Turns arguments and option files into the values of options.
#include "formats/options/options.hpp"
#include "support/assignments.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"
#include "support/text_source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

namespace cwsearch {

namespace {

/// cwsearch's own options are one of a few plain words, or are spelled like-this.
bool is_own_option(const std::string& name) {
    constexpr std::string_view plain[] = {"backend",    "device",   "exhaustive", "maxBraking",
                                          "minBraking", "nthreads", "shard",      "threads"};
    return std::ranges::count(plain, name) > 0 ||
           (name.find('-') != std::string::npos && !name.starts_with("transient-"));
}

/// Quotes that the shell left around a value are dropped. Those of a list belong to its items.
std::string typed_value(const OptionSpec& spec, const std::string& text) {
    const bool is_list = spec.value.find(",...") != std::string::npos;
    return is_list || unquoted(text) == trim(text) ? text : std::string(unquoted(text));
}

}  // namespace

class Options::Parser {
public:
    Parser(const Usage& usage, Options& options) : usage_(usage), options_(options) {
        for (const OptionGroup& group : usage.groups)
            for (const OptionSpec& spec : group.options) options_.entries_.push_back({spec});
        for (const Entry& entry : options_.entries_) names_.push_back(entry.spec.name);
        for (const RefusedOption& refused : usage.refused) names_.push_back(refused.name);
    }

    void parse(std::span<const std::string> arguments) {
        const auto options_end = std::ranges::find(arguments, "--");
        rest_ = {arguments.begin(), options_end};
        options_.wants_help_ = asks_for({"--help", "-help"}, 'h');
        options_.wants_version_ = asks_for({"--version", "--version=verbose", "-vverbose"}, 'v');
        if (options_.wants_help_ || options_.wants_version_) return;

        std::vector<std::string> files;
        while (!rest_.empty()) {
            const std::string& argument = take();
            if (argument.starts_with('@'))
                files.push_back(argument.substr(1));
            else if (argument.starts_with("--"))
                parse_long(argument.substr(2));
            else if (argument.size() > 1 && argument[0] == '-')
                parse_short(argument);
            else
                add_operand(argument);
        }
        if (options_end != arguments.end())
            std::for_each(options_end + 1, arguments.end(), [&](const std::string& operand) { add_operand(operand); });
        // A file sets only what is still unset, so the command line overrides all, and a later file an earlier one.
        std::for_each(files.rbegin(), files.rend(), [&](const std::string& file) { parse_file(file); });
    }

private:
    const std::string& take() { return std::exchange(rest_, rest_.subspan(1)).front(); }

    std::optional<std::string> name_of_letter(char letter) const {
        for (const Entry& entry : options_.entries_)
            if (entry.spec.letter == letter) return entry.spec.name;
        for (const RefusedOption& refused : usage_.refused)
            if (refused.letter == letter) return refused.name;
        return std::nullopt;
    }

    bool asks_for(std::initializer_list<std::string_view> spellings, char letter) const {
        return std::ranges::any_of(rest_, [&](const std::string& argument) {
            return std::ranges::count(spellings, argument) > 0 ||
                   (argument == std::string{'-', letter} && !name_of_letter(letter));
        });
    }

    template <class Test> std::vector<std::string> names_that(Test test) const {
        std::vector<std::string> found;
        std::ranges::copy_if(names_, std::back_inserter(found), test);
        return found;
    }

    /// Tries the exact name, then a prefix (not in a file), then the name in another letter case.
    std::vector<std::string> names_meant_by(std::string typed, bool in_file) const {
        std::ranges::replace(typed, '_', '-');
        auto found = names_that([&](auto& name) { return name == typed; });
        if (found.empty() && !in_file && !typed.empty()) {
            found = names_that([&](auto& name) { return name.starts_with(typed); });
            if (usage_.replaces_lalpulsar && std::ssize(found) - std::ranges::count_if(found, is_own_option) == 1)
                std::erase_if(found, is_own_option);
        }
        if (found.size() != 1) {
            auto recased = names_that([&](auto& name) { return lower_case(name) == lower_case(typed); });
            if (!recased.empty()) found = std::move(recased);
        }
        return found;
    }

    Entry& find(const std::string& typed, const std::string& origin) {
        const std::string where = origin.empty() ? "" : " (" + origin + ")";
        const std::vector<std::string> found = names_meant_by(typed, !origin.empty());
        if (found.empty()) fail_unknown("--" + typed + where, typed);
        if (found.size() > 1)
            fail(ExitCode::usage, "the option --{}{} is ambiguous. Write one of --{}.", typed, where,
                 fmt::join(found, ", --"));
        for (Entry& entry : options_.entries_)
            if (entry.spec.name == found.front()) return entry;
        const RefusedOption& refused = *std::ranges::find(usage_.refused, found.front(), &RefusedOption::name);
        fail(ExitCode::usage, "the option --{}{} is not supported. {}", refused.name, where, refused.advice);
    }

    [[noreturn]] void fail_unknown(std::string_view shown, std::string_view name) const {
        fail(ExitCode::usage, "unknown option {}.{} 'cwsearch {} --help' lists the options.", shown,
             suggestion(name, names_, "--"), usage_.verb);
    }

    void parse_long(const std::string& text) {
        const std::size_t equals = text.find('=');
        Entry& entry = find(text.substr(0, equals), "");
        entry.given = typed_value(entry.spec,
                                  equals == std::string::npos ? following_value(entry.spec) : text.substr(equals + 1));
    }

    void parse_short(const std::string& argument) {
        const std::optional<std::string> name = name_of_letter(argument[1]);
        const std::string word = argument.substr(1, argument.find('=') - 1);
        // "-Freq=50" lacks a dash; it does not mean -F with the value "req=50".
        if (!name || (word.size() > 1 && std::ranges::count(names_, word) > 0)) fail_unknown("-" + word, word);
        Entry& entry = find(*name, "");
        entry.given = typed_value(entry.spec, argument.size() == 2 ? following_value(entry.spec)
                                                                   : argument.substr(argument[2] == '=' ? 3 : 2));
    }

    std::string following_value(const OptionSpec& spec) {
        if (spec.value.empty())
            return usage_.operands.empty() && !rest_.empty() && parse_boolean(rest_.front()) ? take() : "true";
        if (rest_.empty() || rest_.front().starts_with("--"))
            fail(ExitCode::usage, "the option --{0} needs a value. Write --{0}={1}.", spec.name, spec.value);
        return take();
    }

    void add_operand(const std::string& argument) {
        if (usage_.operands.empty())
            fail(ExitCode::usage,
                 "unexpected argument '{}'. Write options as --name=value and an option file as "
                 "@FILE, and put quotes around a pattern.",
                 argument);
        options_.operands_.push_back(argument);
    }

    void parse_file(const std::string& name) {
        const std::filesystem::path path =
            options_.resolve_ && !is_inline_text(name) ? options_.resolve_(name) : std::filesystem::path(name);
        const std::string file = fmt::format("'{}'", name);
        std::map<const Entry*, NamedValue> seen;
        const auto lines = parse_assignments(read_lines(path, "option file"), file, ExitCode::usage);
        note_input(absolute(path), "option file");  // By a name that outlasts --workingDir
        for (const NamedValue& line : lines) {
            const std::string origin = fmt::format("{}, line {}", file, line.line);
            const std::string typed = line.name.substr(line.name.starts_with("--") ? 2 : 0);
            // LALPulsar stops reading at the first title, so what follows its options may be for other programs.
            const bool after_main_part = line.section > 0 && lines.front().section == 0;
            if (after_main_part && names_meant_by(typed, true).empty() && suggestion(typed, names_).empty()) continue;
            Entry& entry = find(typed, origin);
            if (!line.value && !entry.spec.value.empty())
                fail(ExitCode::usage, "{0}: {1} needs a value. Write {1}={2}.", origin, entry.spec.name,
                     entry.spec.value);
            const NamedValue& first = seen.try_emplace(&entry, line).first->second;
            if (first.value != line.value && !(after_main_part && first.section == 0))
                fail(ExitCode::usage, "{}: {} has another value on line {}. Remove one of them.", origin,
                     entry.spec.name, first.line);
            if (entry.given) continue;
            entry.given = line.value.value_or("true");
            entry.origin = origin;
        }
    }

    const Usage& usage_;
    Options& options_;
    std::vector<std::string> names_;     ///< Of the options that are taken or refused
    std::span<const std::string> rest_;  ///< The arguments not yet read
};

Options::Options(const Usage& usage, std::span<const std::string> arguments, const NameResolver& resolve)
    : resolve_(resolve) {
    Parser(usage, *this).parse(arguments);
    // A malformed Boolean is an error even where the verb has no cause to read it.
    for (const Entry& option : entries_)
        if (option.given && option.spec.value.empty()) flag(option.spec.name);
}

}  // namespace cwsearch
