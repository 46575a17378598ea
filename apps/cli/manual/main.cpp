// Writes the man page and bash's completion from the verbs' tables of options: cwsearch_manual MAN_PAGE COMPLETION
#include "cli/program.hpp"
#include "cli/verb.hpp"
#include "cwsearch/standalone_host.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cwsearch {

namespace {

std::string in_roff(std::string_view text) {
    std::string escaped = "\\&";
    for (const char letter : text)
        escaped += letter == '\\'   ? "\\e"
                   : letter == '-'  ? "\\-"
                   : letter == '\'' ? "\\(aq"
                   : letter == '^'  ? "\\(ha"
                                    : std::string(1, letter);
    return escaped;
}

std::string man_section(const Usage& usage) {
    std::string title = usage.verb;
    for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
    std::string text = fmt::format(".SH CWSEARCH {}\n\\fBcwsearch {}\\fR [@OPTION_FILE] [OPTIONS] {}\n.PP\n{}\n", title,
                                   usage.verb, in_roff(usage.operands), in_roff(usage.summary));
    for (const OptionGroup& group : usage.groups) {
        text += fmt::format(".SS {}\n", in_roff(group.title));
        for (const OptionSpec& spec : group.options)
            text +=
                fmt::format(".TP\n\\fB{}\\fR{}\n{}\n",
                            in_roff((spec.letter == 0 ? "--" : fmt::format("-{}, --", spec.letter)) + spec.name),
                            spec.value.empty() ? "" : "=\\fI" + in_roff(spec.value) + "\\fR",
                            in_roff(spec.help + (spec.fallback.empty() ? "" : " [default: " + spec.fallback + "]")));
    }
    text += ".SS Example\n.EX\n";
    for (const std::string& line : split(usage.example, "\n")) text += in_roff(line) + '\n';
    return text + ".EE\n";
}

std::string man_page(const std::vector<Verb>& verbs) {
    std::string text = R"(.TH CWSEARCH 1 "" "cwsearch )" CWSEARCH_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
cwsearch \- search detector data for continuous gravitational waves
.SH SYNOPSIS
\fBcwsearch\fR \fIVERB\fR [@\fIOPTION_FILE\fR] [\fIOPTIONS\fR]
.SH DESCRIPTION
An option file holds lines of name=value, which the command line overrides.
The manual is in share/doc/cwsearch, and a search to try is in share/cwsearch/demo.
)";
    for (const Verb& verb : verbs) text += man_section(verb.usage);
    return text + R"(.SH EXIT STATUS
0 success, 1 a check or comparison failed, 2 a bad option, 3 a bad input file, 4 an output cannot be written,
5 no device can run the search, 6 stopped on request (the same command resumes), 7 out of memory or a bug.
)";
}

std::string bash_completion(const std::vector<Verb>& verbs) {
    std::string names;
    std::string cases;
    for (const Verb& verb : verbs) {
        names += verb.usage.verb + ' ';
        cases += fmt::format("        {}) words='--help", verb.usage.verb);
        for (const OptionGroup& group : verb.usage.groups)
            for (const OptionSpec& spec : group.options) cases += " --" + spec.name + (spec.value.empty() ? "" : "=");
        cases += "' ;;\n";
    }
    return fmt::format(
        R"(# Bash's completion of cwsearch's verbs and options. Anything else is completed as a file name.
_cwsearch() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} verb=${{COMP_WORDS[1]}} words='' index
    # What follows 'split ... --' is another verb and its options.
    for ((index = 2; index < COMP_CWORD - 1; ++index)); do
        [[ $verb == split && ${{COMP_WORDS[index]}} == -- ]] && verb=${{COMP_WORDS[index + 1]}}
    done
    if ((COMP_CWORD == 1)); then
        words='{}--help --version'
    elif [[ $word == -* ]]; then
        case $verb in
{}        esac
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ ${{COMPREPLY[0]-}} == *= ]]; then compopt -o nospace 2>/dev/null; fi
    return 0
}}
complete -o default -F _cwsearch cwsearch
)",
        names, cases);
}

}  // namespace

}  // namespace cwsearch

int main(int argc, char** argv) {
    using namespace cwsearch;
    StandaloneHost host;
    try {
        if (argc != 3) fail(ExitCode::usage, "name the man page and the completion to write.");
        write_file(argv[1], man_page(all_verbs()));
        write_file(argv[2], bash_completion(all_verbs()));
        return 0;
    } catch (...) {
        return int(report_exception(host));
    }
}
