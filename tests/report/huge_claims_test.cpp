// A header that claims a huge size is refused before anything of that size is allocated.
#include "checkpoint/codec.hpp"
#include "checkpoint/snapshot.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <sys/resource.h>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

// AddressSanitizer reserves terabytes of address space.
#ifdef __SANITIZE_ADDRESS__
constexpr bool can_cap_memory = false;
#else
constexpr bool can_cap_memory = true;
#endif

/// The errors of a command that must refuse its input within 256 MiB of address space.
std::string refusal_under_cap(const std::vector<std::string>& arguments) {
    std::vector<std::string> command = cwsearch_command(arguments);
    if (can_cap_memory) command.insert(command.begin(), {"sh", "-c", "ulimit -v 262144 && exec \"$@\"", "sh"});
    const Outcome outcome = Process(command, ".").wait();
    INFO(outcome.errors);
    CHECK(outcome.exit_code == int(ExitCode::input));
    return outcome.errors;
}

std::string sample_with(const std::string& name, std::string_view old_text, std::string_view new_text) {
    std::string text = read_file(stored(name), "sample");
    return text.replace(text.find(old_text), old_text.size(), new_text);
}

}  // namespace

TEST_CASE("an SFT that claims 2e9 bins or bytes of comment is refused", "[linux]") {
    const ScratchFolder folder;
    for (const std::size_t field : {28, 44}) {
        const std::string sft = read_file(stored("sft/whole.sft"), "sample").replace(field, 4, "\xf8\xff\xff\x7f");
        CHECK_THAT(refusal_under_cap({"inspect", "--threads=1", folder.write("a.sft", sft)}), Mentions("a.sft"));
    }
}

TEST_CASE("an ephemeris that claims 1e9 entries is refused", "[linux]") {
    const ScratchFolder folder;
    const auto table = folder.write("earth", sample_with("timing/earth.dat", "7200.0\t12", "7200.0\t1000000000"));
    CHECK_THAT(
        refusal_under_cap({"report", stored("results/format1.dat"), "-o", folder / "page", "--ephemEarth", table}),
        Mentions("cannot hold"));
}

TEST_CASE("a result that claims 1e15 rows, or is past the limit, is refused", "[linux]") {
    const ScratchFolder folder;
    const auto result = folder.write("r", sample_with("results/format1.dat", "rows: 4", "rows: 1000000000000000"));
    CHECK_THAT(refusal_under_cap({"inspect", result}), Mentions("it has 4 rows"));
    resize_file(result, std::uint64_t{5} << 30);
    CHECK_THAT(refusal_under_cap({"inspect", result}), Mentions("limit of 4 GiB"));
    CHECK_THAT(refusal_under_cap({"report", "/dev/zero", "-o", folder / "page"}), Mentions("not plain text"));
}

TEST_CASE("a checkpoint that claims 1e9 items, with a valid checksum, is refused", "[linux]") {
    // An empty snapshot is its frame of 20 bytes, three words for its fingerprint and chunks, and then only counts.
    const int counts = int(encode(Snapshot{}).size() - 20) / 8 - 3;
    const auto checkpoint_with_huge = [&](int huge) {
        Encoder file({"CWSCHKPT", checkpoint_version, "checkpoint"});
        file.put(std::array<std::uint64_t, 3>{1, 0, 1});
        for (int count = 0; count < counts; ++count) file.put<std::uint64_t>(count == huge ? 1'000'000'000 : 0);
        return file.finish();
    };
    REQUIRE(decode_snapshot(checkpoint_with_huge(-1)).end_chunk == 1);
    rlimit before{};
    ::getrlimit(RLIMIT_AS, &before);
    const rlimit cap{std::min(rlim_t{2} << 30, before.rlim_max), before.rlim_max};
    if (can_cap_memory) REQUIRE(::setrlimit(RLIMIT_AS, &cap) == 0);
    for (int huge = 0; huge < counts; ++huge) CHECK_THROWS_AS(decode_snapshot(checkpoint_with_huge(huge)), Error);
    ::setrlimit(RLIMIT_AS, &before);
}
