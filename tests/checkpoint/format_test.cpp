#include "checkpoint/snapshot.hpp"
#include "support/crc64.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <numeric>
#include <random>
#include <set>

namespace cwsearch::testing {

namespace {

std::string sample_checkpoint() { return read_file(stored("checkpoint/version1.checkpoint"), "sample"); }

/// As tests/data/checkpoint/make_sample.py numbers them.
void check_sample_candidate(const Candidate& candidate, int number) {
    CHECK(candidate.index == (1ULL << 40) + number);
    CHECK(candidate.count == 1000 + number);
    for (int channel = 0; channel < 7; ++channel) {
        CHECK(candidate.sum[channel] == 100 * number + channel + 0.5);
        CHECK(candidate.loudest[channel] == 10 * number + channel + 0.25);
        CHECK(candidate.loudest_segment[channel] == 300 * number + channel);
    }
}

bool is_refused(std::string_view bytes) {
    try {
        decode_snapshot(bytes);
    } catch (const Error& error) {
        return error.code() == ExitCode::input;
    }
    return false;
}

std::string with_checksum(std::string body) {
    const std::uint64_t checksum = crc64(std::as_bytes(std::span(body)));
    return body.append(reinterpret_cast<const char*>(&checksum), sizeof checksum);
}

}  // namespace

TEST_CASE("the stored checkpoint of format 1 decodes whole") {
    using Pairs = std::map<std::uint64_t, std::uint64_t>;
    const Snapshot snapshot = decode_snapshot(sample_checkpoint());
    CHECK(snapshot.plan_fingerprint == 0x0123456789abcdef);
    CHECK(snapshot.first_chunk == 10);
    CHECK(snapshot.end_chunk == 1ULL << 33);
    CHECK(snapshot.data_fingerprints == Pairs{{0, 0xfedcba9876543210}, {3, 42}});
    CHECK(snapshot.done.runs() == Pairs{{10, 20}, {25, 26}, {1ULL << 32, (1ULL << 32) + 4}});
    CHECK(snapshot.done.size() == 15);

    std::map<std::uint64_t, std::vector<std::size_t>> sizes;
    int number = 0;
    for (const auto& [band, lists] : snapshot.bands)
        for (const std::vector<Candidate>& list : lists) {
            sizes[band].push_back(list.size());
            for (const Candidate& candidate : list) check_sample_candidate(candidate, ++number);
        }
    CHECK(sizes == decltype(sizes){{0, {2, 1, 0}}, {7, {1, 0, 1}}});

    REQUIRE(snapshot.recalculations.size() == 1);
    check_sample_candidate(snapshot.recalculations[0].sums, 6);
    CHECK(snapshot.recalculations[0].in_loudest_segment == std::array{1.5F, 2.5F, 3.5F, 4.5F, 5.5F, 6.5F});
    CHECK(snapshot.summary.loudest == std::vector{31.5F, 47.25F});
    CHECK(snapshot.summary.histogram == std::vector<std::uint64_t>{5, 0, 1ULL << 35});
    Pairs runs;
    for (const TwoFSummary::Run& run : snapshot.summary.runs) runs[run.first] = run.count;
    CHECK(runs == Pairs{{1ULL << 34, 2}, {7, 1}});
    CHECK(snapshot.summary.values == std::vector{4.5F, 0.125F, 9.75F});
    CHECK(snapshot.notes == std::vector<std::string>{"device: cpu", "fallback: cuda failed. Trying opencl."});
    if (checkpoint_version == 1) CHECK(encode(snapshot) == sample_checkpoint());
}

TEST_CASE("every truncation and every changed byte of a checkpoint is detected") {
    const std::string whole = sample_checkpoint();
    std::size_t missed = 0;
    for (std::size_t place = 0; place < whole.size(); ++place) {
        missed += is_refused(whole.substr(0, place)) ? 0 : 1;
        for (const int flipped : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
            std::string changed = whole;
            changed[place] = static_cast<char>(changed[place] ^ flipped);
            missed += is_refused(changed) ? 0 : 1;
        }
    }
    CHECK(missed == 0);
    CHECK(is_refused(whole + '\0'));
}

TEST_CASE("a right checksum does not excuse wrong contents") {
    std::string body = sample_checkpoint();
    body.resize(body.size() - 8);
    REQUIRE_FALSE(is_refused(with_checksum(body)));
    for (std::size_t size = 0; size < body.size(); ++size) REQUIRE(is_refused(with_checksum(body.substr(0, size))));
    CHECK(is_refused(with_checksum(body + '\0')));

    Snapshot snapshot = decode_snapshot(sample_checkpoint());
    snapshot.bands[7][2][0].sum[1] = infinity;
    CHECK(is_refused(encode(snapshot)));
    CHECK(is_refused(encode(Snapshot{.first_chunk = 2, .end_chunk = 1})));

    body[8] = checkpoint_version + 1;
    CHECK_THAT(error_message(ExitCode::input, [&] { decode_snapshot(with_checksum(body)); }),
               Mentions("a later cwsearch"));
}

TEST_CASE("a set of chunks behaves as a plain set, in any order of insertion") {
    std::vector<std::uint64_t> order(60);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(1));
    ChunkSet chunks;
    std::set<std::uint64_t> plain;
    for (const std::uint64_t chunk : order) {
        chunks.insert(chunk, chunk + 1);
        plain.insert(chunk);
        REQUIRE(chunks.size() == plain.size());
        for (const std::uint64_t from : order) {
            std::uint64_t missing = from;
            while (plain.contains(missing)) ++missing;
            REQUIRE(chunks.next_missing(from) == missing);
        }
    }
    CHECK(chunks.runs().size() == 1);
}

TEST_CASE("inspect describes a checkpoint, and names a damaged one") {
    const ScratchFolder folder;
    folder.write("whole", sample_checkpoint());
    const Outcome whole = run_cwsearch({"inspect", "--json", "whole"}, folder.path());
    CHECK(whole.exit_code == 0);
    CHECK_THAT(whole.output, Mentions("\"chunks_searched\": 15") && Mentions("0123456789abcdef"));

    folder.write("cut", sample_checkpoint().substr(0, 100));
    const Outcome cut = run_cwsearch({"inspect", "cut"}, folder.path());
    CHECK(cut.exit_code == int(ExitCode::input));
    CHECK_THAT(cut.errors, Mentions("'cut'") && Mentions("checksum"));
}

}  // namespace cwsearch::testing
