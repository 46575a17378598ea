#include "cli/verb.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

namespace cwsearch {

namespace {

constexpr std::size_t help_width = 100;
constexpr std::size_t help_column = 34;

/// `head`, then the words of `body` from column `indent` on, in as many lines as they need.
std::string help_paragraph(const std::string& head, std::string_view body, std::size_t indent) {
    std::string text;
    std::string line = head;
    const auto end_line = [&] { text += std::exchange(line, {}) + '\n'; };
    if (!head.empty() && head.size() + 2 > indent) end_line();
    for (const std::string& word : split(body, " ")) {
        if (line.size() > indent && line.size() + 1 + word.size() > help_width) end_line();
        line.resize(line.size() > indent ? line.size() + 1 : indent, ' ');
        line += word;
    }
    end_line();
    return text;
}

std::string option_help(const OptionSpec& spec) {
    const std::string head = fmt::format("  {:4}--{}{}{}", spec.letter == 0 ? "" : fmt::format("-{},", spec.letter),
                                         spec.name, spec.value.empty() ? "" : "=", spec.value);
    const std::string fallback = spec.fallback.empty() ? "" : fmt::format(" [default: {}]", spec.fallback);
    return help_paragraph(head, spec.help + fallback, help_column);
}

}  // namespace

std::string help_text(const Usage& usage) {
    std::string text = fmt::format("Usage: cwsearch {} [@OPTION_FILE] [OPTIONS]{}{}\n\n", usage.verb,
                                   usage.operands.empty() ? "" : " ", usage.operands);
    text += help_paragraph("", usage.summary, 0);
    for (const OptionGroup& group : usage.groups) {
        text += fmt::format("\n{}:\n", group.title);
        for (const OptionSpec& spec : group.options) text += option_help(spec);
    }
    if (!usage.refused.empty()) {
        std::vector<std::string> names;
        std::ranges::transform(usage.refused, std::back_inserter(names), &RefusedOption::name);
        text += "\nLALPulsar's options that are not supported:\n" +
                help_paragraph("", fmt::format("--{}", fmt::join(names, ", --")), 2);
    }
    text += "\nExample:\n";
    for (const std::string& line : split(usage.example, "\n"))
        text += (text.ends_with("\\\n") ? "      " : "  ") + line + '\n';
    return text;
}

}  // namespace cwsearch
