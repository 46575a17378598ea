#pragma once

#include "platform/file.hpp"

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace cwsearch {

/// The bytes of a file. `what` says in an error what the file is for, as in "segment list".
std::string read_file(const std::filesystem::path& path, std::string_view what);

/// The same for a file that the command may also replace, such as its checkpoint. See support/file_guard.hpp.
std::string read_own_file(const std::filesystem::path& path, std::string_view what);

/// Whether an output is written in place: a device, a pipe, or an open descriptor such as /dev/stdout.
bool is_stream(const std::filesystem::path& path);

/// Renames a file to `name`, with a number added if that is taken, and returns the new name.
std::filesystem::path set_aside(const std::filesystem::path& file, const std::string& name);

/// The file that a chain of links ends at, which need not exist.
std::filesystem::path link_target(std::filesystem::path path);

/// A file that appears whole or not at all, and is on disk once `commit` returns. Nothing is left behind without a
/// commit. A symbolic link is written through. A stream is written in place. A file that is replaced keeps its
/// permissions.
class AtomicFile {
public:
    /// Fails at once if the path cannot be written. A new file takes the permissions of `model`, if that exists.
    explicit AtomicFile(const std::filesystem::path& path, const std::filesystem::path& model = {});

    void write(std::string_view bytes);
    /// Whether this is a stream, whose bytes cannot be overwritten.
    bool is_stream() const { return !draft_; }
    /// Replaces bytes that were written.
    void overwrite(std::size_t offset, std::string_view bytes);
    /// Puts the bytes on disk without showing the file. Call it on each of a set of files before committing any.
    void sync();
    void commit();

private:
    const File& file() const { return draft_ ? draft_->file() : stream_; }

    std::filesystem::path path_;
    std::unique_ptr<DraftFile> draft_;
    File stream_;
};

/// For a file such as `OUT.checkpoint`, which takes the permissions of `OUT`.
AtomicFile side_file(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// Adds to a file in one write, so that processes can share it. A new or empty file gets `head` first.
void append_to_file(const std::filesystem::path& path, std::string_view head, std::string_view bytes);

/// Fails now if writing `path` would fail later. Changes nothing.
void require_writable(const std::filesystem::path& path);

}  // namespace cwsearch
