#include "data/sft/sft_file.hpp"

#include "support/fail.hpp"

#include <atomic>

namespace cwsearch {

namespace {

std::atomic<int> open_sft_files = 0;

template <class Step> auto reading_sft_file(const std::filesystem::path& path, const Step& step) {
    try {
        return step();
    } catch (const std::system_error& error) {
        fail(
            ExitCode::input,
            "cannot read the SFT file '{}': {}. Check that it is a readable, regular file, and leave it in place until "
            "the run ends.",
            path.string(), error.code().message());
    }
}

}  // namespace

SftFile::SftFile(std::filesystem::path path)
    : path_(std::move(path)), file_(reading_sft_file(path_, [&] { return File::open_to_seek(path_); })) {
    ++open_sft_files;
}

SftFile::~SftFile() { --open_sft_files; }

int SftFile::open_count() { return open_sft_files; }

std::uint64_t SftFile::size() const {
    return reading_sft_file(path_, [&] { return file_.seekable_bytes(); });
}

FileStamp SftFile::stamp() const {
    return reading_sft_file(path_, [&] { return file_.stamp(); });
}

bool SftFile::try_read(std::uint64_t offset, std::span<std::byte> bytes) const {
    while (!bytes.empty()) {
        const std::size_t count = reading_sft_file(path_, [&] { return file_.read_at(offset, bytes); });
        if (count == 0) return false;
        offset += count;
        bytes = bytes.subspan(count);
    }
    return true;
}

void SftFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
    if (!try_read(offset, bytes))
        fail(ExitCode::input, "the SFT file '{}' shrank while it was read. Run again once it is complete.",
             path_.string());
}

}  // namespace cwsearch
