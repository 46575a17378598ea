#include "cluster/small_search.hpp"
#include "support/program.hpp"

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

double figure_after(const std::string& text, const std::string& words) {
    const std::size_t place = text.find(words);
    REQUIRE(place != std::string::npos);
    return std::stod(text.substr(place + words.size()));
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "The memory figures of --dry-run and split cover a long grid file", "[memory]") {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    return;  // A sanitizer's own memory grows all through a run.
#endif
    const bool of_templates = GENERATE(false, true);
    std::string rows;
    for (int row = 0; row < 400'000; ++row)
        rows += of_templates ? fmt::format("{:.8f} 1 0.5 0 0 0\n", 100 + row * 1e-8)
                             : fmt::format("{:.6f} 0.5\n", row * 1e-5);
    folder.write("grid", rows);
    const Words arguments =
        split("coherent --DataFiles=*.sft --gridFile=grid --NumCandidatesToKeep=5 --outputFstat=out "
              "--backend=cpu --threads=1",
              " ") +
        (of_templates ? Words{"--gridType=6"} : Words{"--gridType=3", "--Freq=100"});
    const Words job = arguments + Words{"--shard=0/1000"};
    REQUIRE(run_cwsearch(job + Words{"--stats-json=stats"}).exit_code == 0);
    const double used = figure_after(folder.read("stats.shard-0-of-1000"), R"("peak_host_bytes": )") / (1 << 20);

    const double foreseen = figure_after(run_cwsearch(job + Words{"--dry-run"}).output, "Host memory: ");
    CHECK(foreseen >= used);
    CHECK(foreseen <= 2 * used);
    REQUIRE(run_cwsearch(Words{"split", "--for=slurm", "--jobs=1000", "--"} + arguments).exit_code == 0);
    CHECK(figure_after(folder.read("campaign/job.sh"), "--mem=") >= 1.4 * used + 64);
}
