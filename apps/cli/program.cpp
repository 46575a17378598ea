#include "cli/program.hpp"

#include "cli/follow_up_verb.hpp"
#include "support/assignments.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace cwsearch {

// Each verb is defined in a file NAME_verb.cpp, or with its kin in NAME_verbs.cpp.
Verb search_verb();
Verb coherent_verb();
Verb simulate_verb();
Verb inspect_verb();
Verb devices_verb();
Verb selftest_verb();
Verb compare_verb();
Verb split_verb();
Verb bench_verb();
Verb merge_verb();
Verb report_verb();
Verb sensitivity_verb();
Verb upper_limits_verb();

std::vector<Verb> all_verbs() {
    std::vector<Verb> verbs;
    verbs.push_back(search_verb());
    verbs.push_back(coherent_verb());
    verbs.push_back(follow_up_verb());
    verbs.push_back(simulate_verb());
    verbs.push_back(inspect_verb());
    verbs.push_back(compare_verb());
    verbs.push_back(split_verb());
    verbs.push_back(merge_verb());
    verbs.push_back(devices_verb());
    verbs.push_back(selftest_verb());
    verbs.push_back(bench_verb());
    verbs.push_back(report_verb());
    verbs.push_back(sensitivity_verb());
    verbs.push_back(upper_limits_verb());
    return verbs;
}

namespace {

constexpr std::string_view version_line = "cwsearch " CWSEARCH_VERSION "\n";

std::string program_help(const std::vector<Verb>& verbs) {
    std::string text = "Usage: cwsearch VERB [@OPTION_FILE] [OPTIONS]\n\n"
                       "Searches detector data for continuous gravitational waves.\n\nVerbs:\n";
    for (const Verb& verb : verbs) {
        const std::string& summary = verb.usage.summary;
        const std::size_t stop = summary.find(". ");
        text += fmt::format("  {:14}{}\n", verb.usage.verb,
                            stop == std::string::npos ? summary : summary.substr(0, stop + 1));
    }
    return text + "\n'cwsearch VERB --help' lists a verb's options, and 'cwsearch --version' prints the version.\n";
}

const Verb& verb_named(const std::vector<Verb>& verbs, const std::string& name) {
    std::vector<std::string> names;
    for (const Verb& verb : verbs) {
        if (verb.usage.verb == name) return verb;
        names.push_back(verb.usage.verb);
    }
    fail(ExitCode::usage, "'{}' is not a verb.{} The verb comes first; 'cwsearch --help' lists them.", name,
         suggestion(name, names));
}

ExitCode run_verb(const Verb& verb, std::span<const std::string> arguments, Host& host) {
    const FileGuard guard;
    const Options options(verb.usage, arguments, resolver_of(host));
    if (!options.wants_help() && !options.wants_version())
        return options.naming_options([&] { return verb.run(options, host); });
    print_output(options.wants_help() ? help_text(verb.usage) : std::string(version_line));
    return ExitCode::success;
}

}  // namespace

ExitCode run_program(std::span<const std::string> arguments, Host& host) {
    if (arguments.empty()) fail(ExitCode::usage, "a verb is needed. 'cwsearch --help' lists them.");
    const std::vector<Verb> verbs = all_verbs();
    const std::string& first = arguments.front();
    if (first == "--help" || first == "-h" || first == "help") {
        print_output(arguments.size() > 1 ? help_text(verb_named(verbs, arguments[1]).usage) : program_help(verbs));
    } else if (first == "--version" || first == "-v") {
        print_output(version_line);
    } else {
        const Verb& verb = verb_named(verbs, first);
        try {
            return run_verb(verb, arguments.subspan(1), host);
        } catch (...) {
            if (!verb.gives_verdict) throw;
            report_exception(host);
            return ExitCode::rejected;
        }
    }
    return ExitCode::success;
}

ExitCode report_exception(Host& host) {
    const auto report = [&](ExitCode code, std::string_view message) {
        host.log("cwsearch: error: " + printable(message));
        return code;
    };
    try {
        throw;
    } catch (const Error& error) {
        return report(error.code(), error.what());
    } catch (const std::bad_alloc&) {
        return report(ExitCode::internal, "out of memory. Narrow the band or the span of time, or use fewer threads.");
    } catch (const std::exception& error) {
        return report(ExitCode::internal, fmt::format("unexpected failure: {}. Please report it.", error.what()));
    } catch (...) {
        return report(ExitCode::internal, "unexpected failure of an unknown kind. Please report it.");
    }
}

void print_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
        fail(ExitCode::output, "cannot write to standard output: {}.", std::strerror(errno));
}

}  // namespace cwsearch
