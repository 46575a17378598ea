#include "platform/file_system.hpp"
#include "support/file_guard.hpp"
#include "support/files.hpp"
#include "support/testing.hpp"

namespace cwsearch::testing {

TEST_CASE("a file is replaced whole or not at all, under any name") {
    const ScratchFolder folder;
    const std::filesystem::path path = folder / "Żółć 波 🌊.dat";
    write_file(path, "old\r\n\x1a");
    {
        AtomicFile abandoned(path);
        abandoned.write("new");
    }
    CHECK(read_file(path, "file") == "old\r\n\x1a");
    AtomicFile file(path);
    file.write("new text");
    file.overwrite(0, "N");
    file.write("\n");
    file.commit();
    append_to_file(path, "head", "more");
    CHECK(read_file(path, "file") == "New text\nmore");
    CHECK(std::vector<std::filesystem::path>(std::filesystem::directory_iterator(folder.path()), {}) ==
          std::vector{path});

    CHECK_THAT(error_message(ExitCode::output, [&] { write_file(folder / "absent" / "file", ""); }),
               Mentions("No such file or directory"));
    write_file("/dev/null", "gone");
    CHECK(read_file("/dev/null", "file").empty());
}

TEST_CASE("files are told apart by what they are, not by their names") {
    const ScratchFolder folder;
    link_file(folder.write("input", "1"), folder / "alias");
    folder.write("other", "1");
    const FileGuard guard;
    read_file(folder / "input", "list");
    write_file(folder / "other", "2");
    CHECK_THAT(error_message(ExitCode::usage, [&] { write_file(folder / "alias", "2"); }), Mentions("would replace"));
}

TEST_CASE("a file is read at any place, and its stamp follows its size") {
    const ScratchFolder folder;
    const File file = File::open_to_seek(folder.write("data", "0123456789"));
    std::array<char, 4> text{};
    CHECK(file.read_at(7, std::as_writable_bytes(std::span(text))) == 3);
    CHECK(std::string_view(text.data(), 3) == "789");
    CHECK(file.read_at(std::uint64_t{1} << 32, std::as_writable_bytes(std::span(text))) == 0);
    const FileStamp before = file.stamp();
    append_to_file(folder / "data", "", "!");
    CHECK(file.seekable_bytes() == 11);
    CHECK(file.stamp().identity == before.identity);
    CHECK(file.stamp() != before);
}

TEST_CASE("patterns match as a shell's do") {
    const ScratchFolder folder;
    for (const char* name : {"a/H1.sft", "a/L1.sft", "a/.H2.sft", "a/H1.sft.bak", "b/波1.sft", "run[1]/V1.sft"}) {
        create_directories((folder / name).parent_path());
        folder.write(name, "");
    }
    const auto matches = [&](const std::string& pattern) {
        std::string names;
        for (const std::filesystem::path& path : names_matching((folder / pattern).string()))
            names += path.lexically_relative(folder.path()).generic_string() + " ";
        return names;
    };
    CHECK(matches("a/*.sft") == "a/H1.sft a/L1.sft ");
    CHECK(matches("[ab]/*1.s?t") == "a/H1.sft a/L1.sft b/波1.sft ");
    CHECK(matches("a/[!H]*") == "a/L1.sft ");
    CHECK(matches("a/[G-K]*t*k") == "a/H1.sft.bak ");
    CHECK(matches("*/V1.sft") == "run[1]/V1.sft ");
    CHECK(matches("run[1]/*") == "run[1]/V1.sft ");
    CHECK(matches("c/*").empty());
}

TEST_CASE("renaming replaces a file, and says why it cannot") {
    const ScratchFolder folder;
    CHECK(!rename_file(folder.write("new", "new"), folder.write("old", "old")));
    CHECK(folder.read("old") == "new");
    CHECK(rename_file(folder / "new", folder / "old") == std::errc::no_such_file_or_directory);
}

}  // namespace cwsearch::testing
