// The files in tests/data/released are from the first released version, whose 2F has other arithmetic.
#include "cluster/small_search.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

/// A copy of the released files, in which this build runs.
struct ReleasedFiles {
    ReleasedFiles() { std::filesystem::copy(stored("released"), folder.path()); }
    Outcome run(const Words& arguments, ExitCode expected = ExitCode::success) const {
        Outcome outcome = run_cwsearch(arguments, folder.path());
        INFO(outcome.errors);
        REQUIRE(outcome.exit_code == int(expected));
        return outcome;
    }
    static std::string original(const std::string& name) { return read_file(stored("released/" + name), "sample"); }
    std::string table_in(const std::string& name) const {
        const std::string text = folder.read(name);
        return text.substr(text.find("%% rows: "));
    }

    ScratchFolder folder;
    const Words search{"search", "@search.cfg", "--DataFiles1=" + stored("timing/*.sft").string()};
    const std::string aside = ".search-a4d17f956ef3e7fe";
};

}  // namespace

TEST_CASE_METHOD(ReleasedFiles, "A released version's files open whole", "[released]") {
    CHECK_THAT(run({"inspect", "--json", "result"}).output,
               Mentions(R"("checksum_verified": true)") && Mentions(R"("rows": 10)"));
    CHECK_THAT(run({"inspect", "--json", "half.checkpoint"}).output, Mentions(R"("valid": true)") &&
                                                                         Mentions(R"("chunks": 10100)") &&
                                                                         Mentions(R"("chunks_searched": 1542)"));
    for (const std::string name : {"result", "result.shard-0-of-2", "result.shard-1-of-2"})
        CHECK_THAT(run({"compare", "--check", name}).output, Mentions("valid: it has 10 rows"));
    CHECK_THAT(run({"inspect", "--json", "result.shard-*"}).output,
               Mentions(R"("index": 0)") && Mentions(R"("index": 1)") && Mentions("a4d17f956ef3e7fe"));
    run({"report", "result"});
    CHECK_THAT(folder.read("result.html"), Mentions("99.99902"));
    CHECK_THAT(run({"bench", "--compare", "bench.json"}).output, Mentions("coherent, quick") && Mentions("1.68e+08"));

    run({"merge", "-o", "merged", "result.shard-*"});
    CHECK(table_in("merged") == table_in("result"));
    CHECK_THAT(run({"compare", "merged", "result"}).output, Mentions("they share 10 rows"));
}

TEST_CASE_METHOD(ReleasedFiles, "A released version's checkpoint is kept, and the search starts afresh", "[released]") {
    const std::string log = run(search + Words{"-o", "half"}).errors;
    CHECK_THAT(log, Mentions("aside as 'half.checkpoint" + aside) && Mentions("version") && !Mentions("Resuming"));
    CHECK(folder.read("half.checkpoint" + aside) == original("half.checkpoint"));
    CHECK_THAT(run({"compare", "--check", "half"}).output, Mentions("10 rows"));
    CHECK_THAT(run({"compare", "half", "result"}, ExitCode::rejected).errors, Mentions("plan fingerprint"));
}

TEST_CASE_METHOD(ReleasedFiles, "A released version's shards are kept, and merge only with each other", "[released]") {
    const Words merge{"merge", "-o", "merged", "result.shard-*"};
    CHECK_THAT(run(search + Words{"-o", "result", "--shard=0/2"}).errors, Mentions("Searching on"));
    CHECK(folder.read("result.shard-0-of-2" + aside) == original("result.shard-0-of-2"));
    CHECK_THAT(run(merge, ExitCode::input).errors,
               Mentions("'result.shard-1-of-2' is foreign") && Mentions("version of cwsearch"));
    CHECK_FALSE(exists(folder / "merged"));

    run(search + Words{"-o", "result", "--shard=1/2"});
    run(merge);
    CHECK_THAT(folder.read("merged"), !Mentions("a4d17f956ef3e7fe"));
    run({"merge", "-o", "old", "result.shard-*" + aside});
    CHECK(table_in("old") == table_in("result"));
}
