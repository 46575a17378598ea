#pragma once

#include "cli/program.hpp"
#include "support/testing.hpp"
#include "support/text.hpp"

#include <fmt/format.h>

namespace cwsearch::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
}

struct LoggingHost : Host {
    void log(std::string_view line) override { text.append(line) += '\n'; }
    std::string text;
};

/// Half a day of noise in the working folder, which is a new one, and searches of it that span several slices.
class SmallSearch {
public:
    SmallSearch() {
        std::filesystem::current_path(folder.path());
        simulate(1);
    }
    SmallSearch(const SmallSearch&) = delete;
    SmallSearch& operator=(const SmallSearch&) = delete;
    ~SmallSearch() {
        std::error_code ignored;
        std::filesystem::current_path(before_, ignored);
    }

    /// Runs the program in this process, and gives its log.
    static std::string run(const Words& arguments) {
        LoggingHost host;
        const ExitCode code = run_program(arguments, host);
        REQUIRE(code == ExitCode::success);
        return host.text;
    }

    static void simulate(int seed) {
        run(split("simulate --IFOs=H1,L1 --sqrtSX=1e-23 --startTime=1368975618 --duration=43200 --fmin=99 --Band=4.5 "
                  "--outSFTdir=.",
                  " ") +
            Words{fmt::format("--randSeed={}", seed)});
    }

    static void run_shards(const Words& arguments, int count) {
        for (int shard = 0; shard < count; ++shard) run(arguments + Words{fmt::format("--shard={}/{}", shard, count)});
    }

    ScratchFolder folder;
    const Words search = split(
        "search --DataFiles1=*.sft --tStack=14400 --nStacksMax=3 --skyRegion=(1,0.2) --Freq=100 --FreqBand=2.5 "
        "--dFreq=7e-5 --f1dot=-2e-9 --f1dotBand=2e-9 --df1dot=2e-9 --gammaRefine=3 --computeBSGL --getMaxFperSeg "
        "--SortToplist=6 --Fstar0sc=15 --nCand1=30 --recalcToplistStats --loudestSegOutput --backend=cpu --threads=1",
        " ");
    const Words coherent =
        split("coherent --DataFiles=*.sft --Alpha=1 --Delta=0.2 --Freq=100 --FreqBand=2.5 --dFreq=1e-4 "
              "--f1dotBand=1e-9 --df1dot=1e-9 --backend=cpu --threads=1",
              " ");

private:
    std::filesystem::path before_ = std::filesystem::current_path();
};

/// A result without the header's lines of options.
inline std::string without_options(const std::string& result) {
    std::string text;
    for (const std::string& line : split(result, "\n"))
        if (!line.starts_with("%% argv")) text += line + '\n';
    return text;
}

}  // namespace cwsearch::testing
