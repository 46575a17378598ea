#include "support/files.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"
#include "support/file_guard.hpp"

#include <array>
#include <memory>

namespace cwsearch {

namespace {

constexpr int most_links = 40;

template <class Step> void writing(const std::filesystem::path& path, const Step& step) {
    try {
        step();
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot write '{}': {}. Choose a writable file in an existing folder with free space.",
             path.string(), error.code().message());
    }
}

}  // namespace

std::filesystem::path link_target(std::filesystem::path path) {
    std::error_code ignored;
    for (int links = 0; links < most_links && std::filesystem::is_symlink(path, ignored); ++links)
        path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
    return path;
}

bool is_stream(const std::filesystem::path& path) {
    std::error_code ignored;
    return (exists(path, ignored) && !is_regular_file(path, ignored)) || names_open_file(path);
}

std::filesystem::path set_aside(const std::filesystem::path& file, const std::string& name) {
    std::error_code error;
    std::filesystem::path aside = name;
    for (int copy = 2; exists(symlink_status(aside, error)); ++copy) aside = fmt::format("{}-{}", name, copy);
    note_output(file);
    error = rename_file(file, aside);
    if (error)
        fail(ExitCode::output, "cannot rename '{}' to '{}': {}.", file.string(), aside.string(), error.message());
    return aside;
}

std::string read_file(const std::filesystem::path& path, std::string_view what) {
    note_input(path, what);
    return read_own_file(path, what);
}

std::string read_own_file(const std::filesystem::path& path, std::string_view what) {
    try {
        const File file = File::open_to_read(path);
        std::string bytes;
        std::array<char, 65536> buffer{};
        while (const std::size_t count = file.read(std::as_writable_bytes(std::span(buffer))))
            bytes.append(buffer.data(), count);
        return bytes;
    } catch (const std::system_error& error) {
        fail(ExitCode::input, "cannot read the {} '{}': {}. Check its name and permissions.", what, path.string(),
             error.code().message());
    }
}

AtomicFile::AtomicFile(const std::filesystem::path& path, const std::filesystem::path& model) : path_(path) {
    note_output(path);
    if (path.empty() || cwsearch::is_stream(path)) {
        writing(path_, [&] { stream_ = File::open_stream(path); });
        return;
    }
    path_ = link_target(path);
    writing(path_, [&] {
        const std::filesystem::path& like = exists(path) ? path_ : model;
        std::error_code ignored;
        const bool inherits = !like.empty() && !cwsearch::is_stream(like) && exists(like, ignored);
        draft_ = std::make_unique<DraftFile>(path_, inherits ? like : "");
    });
}

void AtomicFile::write(std::string_view bytes) {
    writing(path_, [&] { file().write(bytes); });
}

void AtomicFile::overwrite(std::size_t offset, std::string_view bytes) {
    writing(path_, [&] { file().write_at(offset, bytes); });
}

void AtomicFile::sync() {
    if (draft_) writing(path_, [&] { file().sync(); });
}

void AtomicFile::commit() {
    if (draft_) writing(path_, [&] { draft_->commit(); });
}

AtomicFile side_file(const std::filesystem::path& path) {
    const std::filesystem::path main = std::filesystem::path(path).replace_extension();
    std::error_code ignored;
    return AtomicFile(path, is_regular_file(main, ignored) ? main : "");
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
    AtomicFile file(path);
    file.write(bytes);
    file.commit();
}

void append_to_file(const std::filesystem::path& path, std::string_view head, std::string_view bytes) {
    note_output(path);
    try {
        const File file = is_stream(path) ? File::open_stream(path) : File::open_to_append(path);
        file.write(std::string(file.stamp().bytes > 0 ? "" : head).append(bytes));
    } catch (const std::system_error& error) {
        fail(ExitCode::output, "cannot add to '{}': {}. Choose a writable file.", path.string(),
             error.code().message());
    }
}

void require_writable(const std::filesystem::path& path) {
    std::error_code ignored;
    // Opening and closing a pipe would end its reader's input.
    if (!std::filesystem::is_fifo(path, ignored)) AtomicFile{path};
}

}  // namespace cwsearch
