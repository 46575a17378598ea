#include "data/simulate/injection.hpp"

#include "physics/orbit.hpp"
#include "support/assignments.hpp"
#include "support/fail.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace cwsearch {

namespace {

/// One source's assignments, by the proper spelling of their names.
class SourceText {
public:
    SourceText(std::span<const NamedValue> assignments, std::string origin, ExitCode code)
        : origin_(std::move(origin)), code_(code) {
        static const std::vector<std::string> names = split(
            "Alpha Delta Freq f1dot f2dot f3dot f4dot f5dot f6dot refTime h0 cosi aPlus aCross psi phi0 orbitasini "
            "orbitPeriod orbitTp orbitArgp orbitEcc transientWindowType transientStartTime transientTau "
            "transientTauDays",
            " ");
        for (const NamedValue& assignment : assignments) {
            const auto name = std::ranges::find(names, lower_case(assignment.name), lower_case);
            if (name == names.end())
                reject(fmt::format("the parameter '{}' is unknown.{}", assignment.name,
                                   suggestion(assignment.name, names)));
            if (!values_.emplace(*name, assignment.value.value_or("")).second)
                reject(fmt::format("{} is given twice. Remove one, or start each source with a [title] line.", *name));
        }
    }

    const std::string& origin() const { return origin_; }
    bool has(const std::string& name) const { return values_.contains(name); }

    template <class Value> Value get(const std::string& name, std::optional<Value> (*parse)(std::string_view)) const {
        if (!has(name)) reject(fmt::format("{0} is missing. Add {0}=VALUE.", name));
        const std::optional<Value> value = parse(values_.at(name));
        if (!value)
            reject(fmt::format("cannot read {}={}. Check its form; numbers take a decimal point.", name,
                               values_.at(name)));
        return *value;
    }

    double real(const std::string& name) const { return get(name, parse_real); }
    double real_or_zero(const std::string& name) const { return has(name) ? real(name) : 0; }

    void require(bool condition, std::string_view rule) const {
        if (!condition) reject(rule);
    }
    [[noreturn]] void reject(std::string_view problem) const { fail(code_, "{}: {}", origin_, problem); }

private:
    std::string origin_;
    ExitCode code_;
    std::map<std::string, std::string> values_;
};

void read_amplitudes(const SourceText& text, Injection& source) {
    const bool by_polarisation = text.has("aPlus") || text.has("aCross");
    if (text.has("h0") || text.has("cosi")) {
        text.require(!by_polarisation, "give either h0 and cosi, or aPlus and aCross.");
        const double h0 = text.real("h0"), cosi = text.real("cosi");
        text.require(h0 >= 0 && std::abs(cosi) <= 1, "h0 must not be negative, and cosi must lie from -1 to 1.");
        source.set_amplitude(h0, cosi);
    } else if (by_polarisation) {
        source.a_plus = text.real("aPlus");
        source.a_cross = text.real("aCross");
    }
    source.psi = text.real_or_zero("psi");
    source.phi0 = text.real_or_zero("phi0");
}

Orbit read_orbit(const SourceText& text) {
    if (text.real_or_zero("orbitasini") == 0) return {};
    return {text.real("orbitasini"), text.real("orbitPeriod"), text.get("orbitTp", parse_gps_time),
            text.real_or_zero("orbitArgp"), text.real_or_zero("orbitEcc")};
}

std::optional<Transient::Shape> parse_transient_shape(std::string_view text) {
    const std::string word = lower_case(text);
    if (word == "none") return Transient::Shape::none;
    if (word == "rect") return Transient::Shape::rectangular;
    if (word == "exp") return Transient::Shape::exponential;
    return std::nullopt;
}

Transient read_transient(const SourceText& text) {
    const auto shape = text.has("transientWindowType") ? text.get("transientWindowType", parse_transient_shape)
                                                       : Transient::Shape::none;
    const bool in_days = text.has("transientTauDays");
    if (shape == Transient::Shape::none) {
        text.require(!in_days && !text.has("transientTau") && !text.has("transientStartTime"),
                     "a transient's times need transientWindowType=rect or exp.");
        return {};
    }
    text.require(!in_days || !text.has("transientTau"), "give either transientTau or transientTauDays.");
    const double tau = in_days ? text.real("transientTauDays") * 86400 : text.real("transientTau");
    return {shape, text.get("transientStartTime", parse_gps_time), tau};
}

/// Empty if there is none.
std::string objection_to(const Injection& source) {
    const auto [alpha, delta] = source.sky;
    if (!(alpha >= 0 && alpha <= 2 * std::numbers::pi && std::abs(delta) <= std::numbers::pi / 2))
        return "Alpha must lie from 0 to 2 pi, and Delta from -pi/2 to pi/2, in radians.";
    if (!(source.spins[0] > 0)) return "Freq must be positive.";
    if (!std::isfinite(
            std::accumulate(source.spins.begin(), source.spins.end(),
                            source.psi + source.phi0 + source.orbit.periapsis_argument + source.transient.tau)))
        return "its parameters must be finite.";
    if (!(std::hypot(source.a_plus, source.a_cross) <= 1e20))
        return "the amplitude must be below 1e20, to fit in an SFT.";
    if (source.transient.tau != 0 && source.transient.tau < 1) return "transientTau must be 0, or at least 1 s.";
    try {
        require_possible(source.orbit);
    } catch (const Error& error) {
        return error.what();
    }
    return {};
}

Injection read_source(const SourceText& text, std::optional<GpsTime> reference_time) {
    Injection source{text.origin(), {text.get("Alpha", parse_right_ascension), text.get("Delta", parse_declination)}};
    source.reference_time =
        reference_time && !text.has("refTime") ? *reference_time : text.get("refTime", parse_gps_time);
    source.spins[0] = text.real("Freq");
    for (std::size_t order = 1; order < source.spins.size(); ++order)
        source.spins[order] = text.real_or_zero(fmt::format("f{}dot", order));
    read_amplitudes(text, source);
    source.orbit = read_orbit(text);
    source.transient = read_transient(text);
    if (const std::string problem = objection_to(source); !problem.empty()) text.reject(problem);
    return source;
}

}  // namespace

void require_valid(std::span<const Injection> sources) {
    for (std::size_t index = 0; index < sources.size(); ++index)
        if (const std::string problem = objection_to(sources[index]); !problem.empty())
            fail(ExitCode::usage, "`injections[{}]`: {}", index, problem);
}

std::vector<Injection> parse_injections(std::span<const std::string> items, std::optional<GpsTime> reference_time,
                                        const FileResolver& resolve) {
    std::vector<Injection> sources;
    for (const std::string& item : items) {
        if (item.starts_with('{')) {
            const std::string origin = "the injection " + item;
            if (!item.ends_with('}'))
                fail(ExitCode::usage, "{} must end with }}. Separate sources with commas.", origin);
            std::vector<TextLine> lines;
            for (const std::string& line : split(item.substr(1, item.size() - 2), "\r\n"))
                for (std::string& part : split(line.substr(0, line.find_first_of("#%")), ";"))
                    lines.push_back({1, std::move(part)});
            const SourceText text(parse_assignments(lines, origin, ExitCode::usage), origin, ExitCode::usage);
            sources.push_back(read_source(text, reference_time));
            continue;
        }
        for (const std::filesystem::path& file : find_files(item, "injection file", resolve)) {
            const std::string origin = fmt::format("the injection file '{}'", file.string());
            const auto all = parse_assignments(read_lines(file, "injection file"), origin, ExitCode::input);
            if (all.empty()) fail(ExitCode::input, "{} holds no source. Write its parameters as name=value.", origin);
            for (auto first = all.begin(), end = first; first != all.end(); first = end) {
                end = std::find_if(first, all.end(), [&](auto& next) { return next.section != first->section; });
                const SourceText text({first, end}, fmt::format("{}, source at line {}", origin, first->line),
                                      ExitCode::input);
                sources.push_back(read_source(text, reference_time));
            }
        }
    }
    return sources;
}

}  // namespace cwsearch
