#include "cluster/small_search.hpp"
#include "cwsearch/search.hpp"
#include "formats/shard/shard.hpp"
#include "support/program.hpp"

using namespace cwsearch;
using namespace cwsearch::testing;
namespace fs = std::filesystem;

namespace {

/// The log of a merge that must fail and write nothing.
std::string refused_merge(const Words& shards) {
    LoggingHost host;
    error_message(ExitCode::input, [&] { run_program(Words{"merge", "-o", "refused"} + shards, host); });
    for (const auto& entry : fs::directory_iterator("."))
        CHECK_FALSE(entry.path().filename().string().starts_with("refused"));
    return host.text;
}

int shard_count(const Words& arguments) {
    const int count = GENERATE(1, 2, 7, 0);
    return count > 0 ? count : static_cast<int>(SearchPlan(Sfts("*.sft"), arguments).chunks()) + 3;
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "Merged shards of search are the whole search, byte for byte") {
    const Words arguments =
        search + Words{"--loudestTwoFPerSeg", "--log", "-o", "out"} +
        GENERATE(Words{}, Words{"--toplist-band=0.7"}, Words{"--SortToplist=7", "--FreqBand=0.002", "--dFreq=1e-3"});
    const int count = shard_count(arguments);
    CAPTURE(arguments, count);
    run_shards(arguments, count);
    CHECK_FALSE(fs::exists("out"));
    run(arguments);
    for (const auto& entry : fs::directory_iterator("."))
        if (entry.path().extension() == ".sft") fs::remove(entry);
    run({"merge", "-o", "merged", "out.shard-*"});
    for (const std::string suffix : {"", "-BSGLtL", "-BtSGLtL", "_loudestTwoFPerSeg", ".log"})
        CHECK(folder.read("merged" + suffix) == folder.read("out" + suffix));
    CHECK(read_result("merged").rows() >= 10);
}

TEST_CASE_METHOD(SmallSearch, "Merged shards keep all candidates above a threshold", "[threshold]") {
    Words arguments = search + Words{"--SortToplist=3", "-o", "out"};
    std::erase(arguments, "--nCand1=30");
    const Words sound = arguments + Words{"--threshold=12,1.5"};
    run_shards(sound, 3);
    run(sound);
    run({"merge", "-o", "merged", "out.shard-*"});
    for (const auto& [suffix, column, least] : {std::tuple("", "<2F>", 12.0), std::tuple("-BSGL", "log10BSGL", 1.5)}) {
        const std::string name = std::string("merged") + suffix;
        CHECK(folder.read(name) == folder.read(std::string("out") + suffix));
        const Result result = read_result(name);
        CHECK(result.rows() > 30);
        for (std::size_t row = 0; row < result.rows(); ++row) CHECK(result.at(row, *result.column(column)) >= least);
    }
    run({"compare", "out-BSGL", "merged-BSGL"});

    const auto refusal = [&](const Words& more) {
        return error_message(ExitCode::usage, [&] { run(arguments + more); });
    };
    CHECK_THAT(refusal({"--threshold=12"}), Mentions("one value for each toplist"));
    CHECK_THAT(refusal({"--threshold=12,1", "--nCand1=5"}), Mentions("either"));
    CHECK_THAT(refusal({"--threshold=6,9", "--gammaRefine=5001"}), Mentions("--threshold") && Mentions("Noise alone"));
    CHECK_THAT(refusal({"--threshold=30,-2", "--gammaRefine=5001"}), Mentions("Noise alone") && Mentions("at -2"));
}

TEST_CASE_METHOD(SmallSearch, "Merged shards of coherent are the whole search, byte for byte") {
    const Words arguments =
        coherent +
        Words{"--outputFstat=out", "--outputLoudest=loudest", "--outputFstatHist=histogram", "--outputLogfile=log"} +
        GENERATE(Words{"--NumCandidatesToKeep=40", "--computeBSGL", "--RankingStatistic=BSGL"},
                 Words{"--TwoFthreshold=17", "--outputSingleFstats"}, Words{"--FreqBand=0.1"},
                 Words{"--NumCandidatesToKeep=5", "--toplist-band=0.6"});
    const int count = shard_count(arguments);
    CAPTURE(arguments, count);
    run_shards(arguments, count);
    run(arguments);
    run({"merge", "-o", "merged", "--outputLoudest=named", "out.shard-*"});
    CHECK(folder.read("merged") == folder.read("out"));
    CHECK(folder.read("named") == folder.read("loudest"));
    CHECK(folder.read("merged-histogram") == folder.read("histogram"));
    CHECK(folder.read("merged.log") == folder.read("log"));
    CHECK(read_result("merged").rows() >= 10);
}

TEST_CASE_METHOD(SmallSearch, "Shards that could not be merged are refused before the search") {
    CHECK_THAT(error_message(ExitCode::usage,
                             [&] {
                                 run(coherent + Words{"--outputFstat=out", "--clusterOnScanline=2", "--shard=0/2"});
                             }),
               Mentions("cannot be merged"));
    for (const std::string shard : {"2/2", "-1/2", "1", "0/0", "a/b"})
        CHECK_THAT(error_message(ExitCode::usage, [&] { run(search + Words{"--shard=" + shard}); }), Mentions("I/N"));
}

TEST_CASE_METHOD(SmallSearch, "A merge names each fault and writes nothing") {
    const Words arguments =
        search + Words{"-o", "a", "--FreqBand=1", "--f1dotBand=1e-6", "--df1dot=5e-7", "--gammaRefine=1"};
    run_shards(arguments, 3);
    const std::string first = "a.shard-0-of-3", second = "a.shard-1-of-3", third = "a.shard-2-of-3";
    const auto with_second_from = [&](const Words& changes) {
        run(arguments + Words{"--shard=1/3", "--shard-file=other"} + changes);
        return refused_merge({"other", first, third});
    };
    CHECK(refused_merge({first, third}) == "Shard 1 of 3 is missing.\n");
    CHECK(refused_merge({first}) == "Shards 1 to 2 of 3 are missing.\n");
    CHECK_THAT(refused_merge({first, second, third, second}), Mentions("Shard 1 is repeated"));
    CHECK_THAT(refused_merge({first, "absent", third}), Mentions("'absent' cannot be used"));
    CHECK_THAT(with_second_from({"--Fstar0sc=16"}), Mentions("'other' is foreign") && Mentions("another search"));
    CHECK_THAT(with_second_from({"--shard=1/2"}), Mentions("'other' is foreign") && Mentions("one of 2 shards"));
    CHECK_THAT(with_second_from({"--loudestSegOutput=false"}),
               Mentions("'other' is foreign") && Mentions("other columns"));
    simulate(2);
    CHECK_THAT(with_second_from({}), Mentions("different SFTs"));

    const std::string bytes = folder.read(second);
    folder.write(second, bytes.substr(0, bytes.size() / 2));
    CHECK_THAT(refused_merge({"a.shard-*"}), Mentions("'a.shard-1-of-3' cannot be used: it is damaged"));
    fs::rename(second, second + ".checkpoint");
    CHECK(refused_merge({"a.shard-*"}) == "Shard 1 of 3 is unfinished.\n");
    CHECK(refused_merge({first, third}) == "Shard 1 of 3 is unfinished.\n");
    folder.write(second, bytes);
    CHECK_THAT(error_message(ExitCode::usage,
                             [&] {
                                 run({"merge", "-o", first, "a.shard-*"});
                             }),
               Mentions("would replace an input, the shard"));
    CHECK_THAT(run({"merge", "-o", "merged", "a.shard-*"}), Mentions("Wrote 'merged'"));
}

TEST_CASE_METHOD(SmallSearch, "A finished shard is run again only if its search or SFTs have changed") {
    const Words arguments = search + Words{"-o", "a", "--shard=1/4"};
    CHECK_THAT(run(arguments), Mentions("Searching on"));
    CHECK_THAT(run(arguments + Words{"--threads=2"}), Mentions("already finished") && !Mentions("Searching on"));
    simulate(2);
    CHECK_THAT(run(arguments), Mentions("Searching on"));
    CHECK_THAT(run(arguments + Words{"--loudestSegOutput=false"}), Mentions("Searching on"));
}

TEST_CASE_METHOD(SmallSearch, "A shard checks the SFTs that it uses") {
    const std::string file = "H-24_H1_1800SFT_mfdv5-1368975618-43200.sft";
    std::string bytes = folder.read(file);
    bytes[1000] ^= 1;
    folder.write(file, bytes);
    CHECK_THAT(error_message(ExitCode::input, [&] { run(search + Words{"--shard=0/2"}); }), Mentions("CRC-64"));
}

TEST_CASE_METHOD(SmallSearch, "--shard=auto follows each launcher") {
    const auto launched = [&](const std::string& environment) {
        return run_cwsearch(search + Words{"--shard=auto", "--FreqBand=0.01"}, ".", split(environment, " ")).errors;
    };
    const std::string array =
        "SLURM_ARRAY_TASK_ID=3 SLURM_ARRAY_TASK_MIN=1 SLURM_ARRAY_TASK_MAX=5 SLURM_ARRAY_TASK_COUNT=";
    CHECK_THAT(launched("PMI_RANK=1 PMI_SIZE=3"), Mentions(".shard-1-of-3'"));
    CHECK_THAT(launched("OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1"),
               Mentions(".shard-2-of-4'"));
    CHECK_THAT(launched("SLURM_PROCID=4 SLURM_STEP_NUM_TASKS=6"), Mentions(".shard-4-of-6'"));
    CHECK_THAT(launched(array + "5"), Mentions(".shard-2-of-5'"));
    CHECK_THAT(launched(array + "5 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2"), Mentions(".shard-5-of-10'"));
    CHECK_THAT(launched(array + "3"), Mentions("without gaps"));
    CHECK_THAT(launched("SLURM_PROCID=0 SLURM_NTASKS=4"), Mentions("found no rank"));
    CHECK_THAT(launched("PMI_RANK=3 PMI_SIZE=3"), Mentions("cannot use PMI_RANK=3"));
}

TEST_CASE_METHOD(SmallSearch, "compare validates shards, and the keys by which they would be merged") {
    run_shards(search + Words{"-o", "a", "--toplist-band=1"}, 2);
    const auto verdict = [](const Words& arguments) { return run_cwsearch(Words{"compare"} + arguments).exit_code; };
    const std::string own = "a.shard-0-of-2";
    CHECK(verdict({"--check", own}) == 0);
    CHECK(verdict({own, own}) == 0);
    CHECK(verdict({own, "a.shard-1-of-2"}) == 1);
    Shard altered = decode_shard(folder.read(own));
    altered.parts[1].keys[3].band += 1;
    CHECK(verdict({own, folder.write("altered", encode(altered))}) == 1);
    altered.parts[1].keys[3].rank.statistic += 1;
    CHECK(verdict({"--check", folder.write("altered", encode(altered))}) == 1);
}

TEST_CASE_METHOD(SmallSearch, "Stored shards of format 1 still merge, and any damage to one is found") {
    run({"merge", "-o", "merged", stored("shard/sample.shard-*").string()});
    CHECK(folder.read("merged") == read_file(stored("shard/sample"), "result"));

    std::string bytes = read_file(stored("shard/sample.shard-0-of-2"), "shard");
    CHECK(encode(decode_shard(bytes)) == bytes);
    for (std::size_t place = 0; place < bytes.size(); ++place) {
        CHECK_THROWS_AS(decode_shard(bytes.substr(0, place)), Error);
        bytes[place] ^= 4;
        CHECK_THROWS_AS(decode_shard(bytes), Error);
        bytes[place] ^= 4;
    }
    Shard shard = decode_shard(bytes);
    shard.parts[0].layout.suffix = "/../elsewhere";
    CHECK_THROWS_AS(decode_shard(encode(shard)), Error);
}

// ---- Campaigns, with their jobs run by hand. The scripts beside this file use the real systems.

namespace {

void run_in(const fs::path& folder, const Words& command, const Words& environment = {}) {
    const Outcome outcome = Process(command, folder, environment).wait();
    INFO(outcome.errors);
    REQUIRE(outcome.exit_code == 0);
}

/// The texts between each <tag> and </tag>.
Words elements(const std::string& xml, const std::string& tag) {
    Words found;
    for (std::size_t at = 0; (at = xml.find("<" + tag + ">", at)) != std::string::npos;) {
        at += tag.size() + 2;
        found.push_back(xml.substr(at, xml.find('<', at) - at));
    }
    return found;
}

}  // namespace

TEST_CASE_METHOD(SmallSearch, "A campaign's jobs give the whole search, whatever its paths hold", "[linux]") {
    const std::string campaign = "the \"camp\" of Ann's $HOME; [1]";
    const std::string result = "it's a `result`";
    folder.write("Ann's sky.txt", "1 0.2\n2 -0.3\n");
    folder.write("a pulsar.cfg", "Alpha=1\nDelta=0.2\nFreq=101.1\nh0=2e-24\ncosi=1\nrefTime=1368975618\n");
    const Words arguments =
        search + Words{"--skyGridFile=Ann's sky.txt", "--injectionSources=a pulsar.cfg", "--nStacksMax=2"};
    const std::string system = GENERATE("slurm", "htcondor", "boinc");
    CAPTURE(system);
    run(arguments + Words{"-o", "whole"});
    const Words split_command =
        Words{"split", "--for=" + system, "--jobs=4", "--folder=" + campaign, "--program=" + cwsearch_command({})[0],
              "--"} +
        arguments + Words{"-o", result};
    run(split_command);
    CHECK_THAT(error_message(ExitCode::usage, [&] { run(split_command); }), Mentions("in use"));

    const fs::path root = folder / campaign;
    for (int job = 0; job < 4; ++job) {
        const ScratchFolder slot;
        if (system == "slurm") {
            run_in(root, {"./job.sh", "0"}, {fmt::format("SLURM_ARRAY_TASK_ID={}", job)});
        } else if (system == "htcondor") {
            const std::string dag = folder.read(root / "search.dag");
            const std::string before = fmt::format("shard=\"{}\" band=\"", job);
            fs::copy(root / "inputs/common", slot.path());
            fs::copy(root / fmt::format("inputs/band-{}", dag.at(dag.find(before) + before.size())), slot.path());
            run_in(slot.path(), {root / "job.sh", std::to_string(job)});
            fs::copy(slot / "shards", root / "shards");
        } else {
            const Words unit = split(split(folder.read(root / "units.txt"), "\n").at(job), "\"");
            const Words files = split(unit.at(2), " ");
            const Words names = elements(folder.read(root / "templates/cwsearch_in"), "open_name");
            REQUIRE(files.size() == names.size());
            CHECK(std::stoi(elements(folder.read(root / "templates/cwsearch_in"), "max_total_results").at(0)) > 2);
            for (std::size_t file = 0; file < files.size(); ++file)
                fs::copy(root / "download" / files[file], slot / names[file]);
            // Two slices of 1.2 Hz at most and 0.4 Hz for their weights, out of 4.5 Hz, for two segments out of three.
            CHECK(fs::file_size(slot / "H1.sft") < 16 * 8 * 1800 * 2.85);
            run_in(slot.path(), cwsearch_command(split(unit[1], " ")));
            const std::string output = folder.read(root / "templates/cwsearch_out");
            CHECK(fs::file_size(slot / "shard") < std::stoull(elements(output, "max_nbytes").at(0)));
            fs::copy(slot / elements(output, "open_name").at(0), root / "shards" / fmt::format("unit_{}_0_r1_0", job));
        }
    }
    run_in("/", {root / "merge.sh"});
    for (const std::string suffix : {"", "-BSGLtL", "-BtSGLtL"})
        CHECK(without_options(folder.read(result + suffix)) == without_options(folder.read("whole" + suffix)));
}
