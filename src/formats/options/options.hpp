// Command lines and option files in LALPulsar's forms.
#pragma once

#include "cwsearch/error.hpp"
#include "cwsearch/host.hpp"
#include "cwsearch/source.hpp"

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace cwsearch {

/// The limit of LALPulsar's integer options.
inline constexpr std::int64_t most_int32 = 2'147'483'647;

/// One row of a verb's table of options.
struct OptionSpec {
    std::string name;
    std::string value;  ///< What the value is, with its unit: "HZ", "FILE". Empty for a Boolean.
    std::string help;
    std::string fallback;  ///< The default as a user would type it, or empty for none
    char letter = 0;       ///< The short option, if any
};

struct OptionGroup {
    std::string title;
    std::vector<OptionSpec> options;
};

/// An option of LALPulsar that cwsearch lacks. It is refused by name, with this advice.
struct RefusedOption {
    std::string name;
    std::string advice;
    char letter = 0;
};

/// What a verb takes. `--help` is made from it.
struct Usage {
    std::string verb;
    std::string summary;
    std::string operands;  ///< As in "RESULT...", or empty if the verb takes none
    std::string example;
    std::vector<OptionGroup> groups;
    std::vector<RefusedOption> refused;
    /// The verb replaces a LALPulsar program, whose abbreviations must not become ambiguous.
    bool replaces_lalpulsar = false;
};

/// True for true, yes or 1, and false for false, no or 0, in any letter case.
std::optional<bool> parse_boolean(std::string_view text);

/// Maps a file name that the user gave to the file to open.
using NameResolver = std::function<std::filesystem::path(const std::filesystem::path&)>;

inline NameResolver resolver_of(Host& host) {
    return [&host](const std::filesystem::path& name) { return host.resolve(name); };
}

/// Parsed arguments. A getter gives the option's value or else its default. It fails with ExitCode::usage, naming
/// the option and where it was given, if there is neither or the value is malformed.
class Options {
public:
    Options(const Usage& usage, std::span<const std::string> arguments, const NameResolver& resolve = {});

    /// The same options, for another host.
    Options resolved_by(NameResolver resolve) const {
        Options copy = *this;
        copy.resolve_ = std::move(resolve);
        return copy;
    }

    bool wants_help() const;
    bool wants_version() const;
    const std::vector<std::string>& operands() const;
    bool given(std::string_view name) const;

    /// Fails as a getter would if the option has no value.
    void require(std::string_view name) const { text(name); }

    bool flag(std::string_view name) const;
    std::string text(std::string_view name) const;
    double real(std::string_view name) const;
    /// As `real`, but it may also be "inf" or "-inf".
    double threshold(std::string_view name) const;
    std::int64_t integer(std::string_view name, std::int64_t least, std::int64_t most) const;
    GpsTime time(std::string_view name) const;
    /// Radians, or hours:minutes:seconds.
    double right_ascension(std::string_view name) const;
    /// Radians, or degrees:minutes:seconds.
    double declination(std::string_view name) const;
    /// Bytes, as in "96M", "96MiB" or "1.5G".
    std::uint64_t size(std::string_view name) const;
    /// The parts between commas. Commas inside braces or quotes do not separate.
    std::vector<std::string> list(std::string_view name) const;
    std::vector<double> reals(std::string_view name) const;
    /// The position of the value among `choices`, in any letter case.
    std::size_t choice(std::string_view name, const std::vector<std::string>& choices) const;
    /// The value as a file name, through the resolver; empty if there is no value. Contents in braces
    /// stay as they are.
    std::filesystem::path path(std::string_view name) const;

    /// Fails with the option, its value, where it was given and `problem`, which includes the remedy.
    [[noreturn]] void reject(std::string_view name, std::string_view problem) const;

    /// Calls `work`. An Error from it is thrown again with options' names in place of settings'.
    template <class Work> auto naming_options(const Work& work) const {
        try {
            return work();
        } catch (const Error& error) {
            rethrow_with_option_names(error);
        }
    }

    /// The given options as (full name, value), in the order of the table.
    std::vector<std::pair<std::string, std::string>> given_values() const;

private:
    struct Entry {
        OptionSpec spec;
        std::optional<std::string> given;
        std::string origin;  ///< The option file and line, or empty for the command line
    };
    class Parser;

    [[noreturn]] void rethrow_with_option_names(const Error& error) const;
    const Entry& entry(std::string_view name) const;
    template <class Value>
    Value required(std::string_view name, std::optional<Value> value, std::string_view form) const;

    std::vector<Entry> entries_;
    std::vector<std::string> operands_;
    NameResolver resolve_;
    bool wants_help_ = false;
    bool wants_version_ = false;
};

}  // namespace cwsearch
