// Keeps a command from writing over any file that it reads, under whatever names the two are given.
#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

namespace cwsearch {

/// While one lives, its thread's inputs and outputs are remembered, and a file that is both is refused with exit code
/// 2. Make one for each command. A guard within another adds to the outer one's record.
class FileGuard {
public:
    struct Record;
    /// This thread's record, or null.
    static std::shared_ptr<Record> current();

    FileGuard();
    /// Continues another thread's record.
    explicit FileGuard(std::shared_ptr<Record> record);
    FileGuard(const FileGuard&) = delete;
    FileGuard& operator=(const FileGuard&) = delete;
    ~FileGuard();

private:
    std::shared_ptr<Record> outer_;
};

/// Call it on a file that is read other than by `read_file` or `find_files`. `what` is as in "segment list".
void note_input(const std::filesystem::path& path, std::string_view what);
/// Call it before changing, moving or removing a file other than through support/files.hpp.
void note_output(const std::filesystem::path& path);

}  // namespace cwsearch
