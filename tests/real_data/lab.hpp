// A folder in which a test makes SFTs and runs the program on them.
#pragma once

#include "cwsearch/result.hpp"
#include "support/program.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace cwsearch::testing {

using Column = std::vector<double>;

inline Column column_of(const Result& result, std::string_view name) {
    const std::size_t column = result.column(name).value_or(result.columns.size());
    REQUIRE(column < result.columns.size());
    Column values(result.rows());
    for (std::size_t row = 0; row < values.size(); ++row) values[row] = result.at(row, column);
    return values;
}

inline double mean_of(const Column& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

inline double rms_difference(const Column& one, const Column& other) {
    REQUIRE(one.size() == other.size());
    Column squares(one.size());
    std::ranges::transform(one, other, squares.begin(), [](double a, double b) { return (a - b) * (a - b); });
    return std::sqrt(mean_of(squares));
}

class Lab : public ScratchFolder {
public:
    /// `command` is a verb and its options, with blanks between. Searches run on the CPU.
    Outcome attempt(const std::string& command) const {
        std::vector<std::string> arguments = split(command, " ");
        std::erase(arguments, "");
        if (arguments[0] == "search" || arguments[0] == "coherent") arguments.emplace_back("--backend=cpu");
        return run_cwsearch(arguments, path());
    }
    Outcome run(const std::string& command) const {
        Outcome outcome = attempt(command);
        INFO(command << '\n' << outcome.errors);
        REQUIRE(outcome.exit_code == 0);
        return outcome;
    }
    /// The message of a command that must fail with this code.
    std::string refusal(ExitCode code, const std::string& command) const {
        const Outcome outcome = attempt(command);
        INFO(command << '\n' << outcome.errors);
        CHECK(outcome.exit_code == static_cast<int>(code));
        return outcome.errors;
    }
    Result coherent(const std::string& options) const {
        run("coherent --outputFstat=out " + options);
        return read_result(*this / "out");
    }
    Result search(const std::string& options) const {
        run("search --fnameout=out " + options);
        return read_result(*this / "out");
    }
};

}  // namespace cwsearch::testing
