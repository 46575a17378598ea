#include "platform/file.hpp"

#include "platform/file_system.hpp"
#include "platform/process.hpp"
#include "platform/unique_name.hpp"
#include "platform/windows/system_call.hpp"

#include <fmt/format.h>
#include <winternl.h>

#include <algorithm>
#include <optional>

namespace cwsearch {

using namespace windows;

namespace {

/// The names that scripts and the manual give the standard streams work here too.
std::optional<DWORD> standard_stream_named(const std::filesystem::path& path) {
    if (path == "/dev/stdin") return STD_INPUT_HANDLE;
    if (path == "/dev/stdout") return STD_OUTPUT_HANDLE;
    if (path == "/dev/stderr") return STD_ERROR_HANDLE;
    return std::nullopt;
}

File open_existing(const std::filesystem::path& path, DWORD access) {
    if (std::error_code ignored; !names_open_file(path) && is_directory(path, ignored))
        throw std::system_error(EISDIR, std::generic_category());
    const std::optional<DWORD> stream = standard_stream_named(path);
    if (!stream) return owned(open_shared(path == "/dev/null" ? "NUL" : path, access));
    HANDLE copy = nullptr;
    const HANDLE self = ::GetCurrentProcess();
    require(::DuplicateHandle(self, ::GetStdHandle(*stream), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
    return owned(copy);
}

DWORD one_call_of(std::size_t bytes) { return static_cast<DWORD>(std::min<std::size_t>(bytes, 1 << 30)); }

OVERLAPPED place_at(std::uint64_t offset) {
    OVERLAPPED place{};
    place.Offset = static_cast<DWORD>(offset);
    place.OffsetHigh = static_cast<DWORD>(offset >> 32);
    return place;
}

std::size_t read_from(const File& file, std::span<std::byte> bytes, OVERLAPPED* place) {
    DWORD count = 0;
    require(::ReadFile(handle_of(file), bytes.data(), one_call_of(bytes.size()), &count, place) ||
            ::GetLastError() == ERROR_HANDLE_EOF || ::GetLastError() == ERROR_BROKEN_PIPE);
    return count;
}

std::size_t write_to(const File& file, std::string_view bytes, OVERLAPPED* place) {
    DWORD count = 0;
    require(::WriteFile(handle_of(file), bytes.data(), one_call_of(bytes.size()), &count, place));
    return count;
}

std::int64_t move_pointer(const File& file, std::int64_t distance, DWORD origin) {
    LARGE_INTEGER place{};
    require(::SetFilePointerEx(handle_of(file), {.QuadPart = distance}, &place, origin));
    return place.QuadPart;
}

/// Who may use a file. Empty if its file system does not say.
std::vector<std::byte> access_list_of(const std::filesystem::path& path) {
    DWORD bytes = 0;
    ::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &bytes);
    std::vector<std::byte> list(bytes);
    if (!::GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, list.data(), bytes, &bytes)) list.clear();
    return list;
}

bool delete_on_close(const File& file, bool wanted) {
    FILE_DISPOSITION_INFO disposition{wanted};
    return ::SetFileInformationByHandle(handle_of(file), FileDispositionInfo, &disposition, sizeof disposition);
}

bool is_on_local_disk(const std::filesystem::path& path) {
    std::array<wchar_t, MAX_PATH> volume{};
    return ::GetVolumePathNameW(path.c_str(), volume.data(), volume.size()) &&
           ::GetDriveTypeW(volume.data()) == DRIVE_FIXED;
}

}  // namespace

bool names_open_file(const std::filesystem::path& path) {
    if (standard_stream_named(path) || path == "/dev/null") return true;
    // As NUL, CON and named pipes do.
    return text_from(
               [&](wchar_t* buffer, DWORD size) { return ::GetFullPathNameW(path.c_str(), size, buffer, nullptr); })
        .starts_with(LR"(\\.\)");
}

void copy_permissions(const std::filesystem::path& model, const std::filesystem::path& file) {
    if (std::vector<std::byte> list = access_list_of(model); !list.empty())
        require(::SetFileSecurityW(file.c_str(), DACL_SECURITY_INFORMATION, list.data()));
}

File::~File() {
    if (handle_ != -1) ::CloseHandle(handle_of(*this));
}

File File::open_to_read(const std::filesystem::path& path) { return open_existing(path, GENERIC_READ); }
File File::open_to_seek(const std::filesystem::path& path) { return open_existing(path, GENERIC_READ); }
File File::open_stream(const std::filesystem::path& path) { return open_existing(path, GENERIC_WRITE); }

File File::open_to_append(const std::filesystem::path& path) {
    return owned(open_shared(path, FILE_APPEND_DATA | FILE_READ_ATTRIBUTES, OPEN_ALWAYS));
}

std::size_t File::read(std::span<std::byte> bytes) const { return read_from(*this, bytes, nullptr); }

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> bytes) const {
    OVERLAPPED place = place_at(offset);
    return read_from(*this, bytes, &place);
}

void File::write(std::string_view bytes) const {
    while (!bytes.empty()) bytes.remove_prefix(write_to(*this, bytes, nullptr));
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
    const std::int64_t before = move_pointer(*this, 0, FILE_CURRENT);
    move_pointer(*this, static_cast<std::int64_t>(offset), FILE_BEGIN);
    write(bytes);
    move_pointer(*this, before, FILE_BEGIN);
}

void File::sync() const { require(::FlushFileBuffers(handle_of(*this))); }

std::uint64_t File::seekable_bytes() const {
    if (::GetFileType(handle_of(*this)) != FILE_TYPE_DISK) throw std::system_error(ESPIPE, std::generic_category());
    return stamp().bytes;
}

/// A stamp follows each read of an SFT. It leaves out the volume, for which Wine is very slow.
FileStamp File::stamp() const {
    if (::GetFileType(handle_of(*this)) != FILE_TYPE_DISK) return {};
    FILE_INTERNAL_INFORMATION number{};  // It stays 0 on a file system that has none.
    IO_STATUS_BLOCK ignored{};
    ::NtQueryInformationFile(handle_of(*this), &ignored, &number, sizeof number, FileInternalInformation);
    FILE_STANDARD_INFO size{};
    FILE_BASIC_INFO times{};
    require(::GetFileInformationByHandleEx(handle_of(*this), FileStandardInfo, &size, sizeof size));
    require(::GetFileInformationByHandleEx(handle_of(*this), FileBasicInfo, &times, sizeof times));
    constexpr std::int64_t ticks = 10'000'000;  // In a second
    const std::int64_t written = times.LastWriteTime.QuadPart, changed = times.ChangeTime.QuadPart;
    return {{.number = static_cast<std::uint64_t>(number.IndexNumber.QuadPart)},
            static_cast<std::uint64_t>(size.EndOfFile.QuadPart),
            {written / ticks, written % ticks * 100, changed / ticks, changed % ticks * 100}};
}

DraftFile::DraftFile(std::filesystem::path target, const std::filesystem::path& model) : target_(std::move(target)) {
    if (const DWORD attributes = ::GetFileAttributesW(target_.c_str()); attributes != INVALID_FILE_ATTRIBUTES) {
        if ((attributes & FILE_ATTRIBUTE_READONLY) != 0) throw std::system_error(EACCES, std::generic_category());
        // std::filesystem sees no links here, and they are to be written through.
        if ((attributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0)
            target_ = text_from([file = owned(open_shared(target_, 0))](wchar_t* buffer, DWORD size) {
                return ::GetFinalPathNameByHandleW(handle_of(file), buffer, size, 0);
            });
    } else if (::GetLastError() == ERROR_INVALID_NAME) {
        throw std::system_error(last_error());
    }
    const std::filesystem::path hidden = target_.parent_path() / fmt::format(".{}.tmp", unique_name());
    std::vector<std::byte> list = model.empty() ? std::vector<std::byte>() : access_list_of(model);
    SECURITY_ATTRIBUTES security{sizeof security, list.empty() ? nullptr : list.data(), FALSE};
    file_ = owned(open_shared(hidden, GENERIC_WRITE | DELETE, CREATE_NEW, 0, &security));
    hidden_ = hidden;
    // It then vanishes even if the process is killed. Network drives take no writes to such a file.
    unnamed_ = is_on_local_disk(hidden_) && delete_on_close(file_, true);
}

DraftFile::~DraftFile() {
    file_ = File();
    if (!hidden_.empty()) ::DeleteFileW(hidden_.c_str());
}

void DraftFile::commit() {
    if (hidden_.empty()) return;
    file_.sync();
    if (unnamed_) require(delete_on_close(file_, false));
    file_ = File();
    if (const std::error_code error = rename_file(hidden_, target_)) throw std::system_error(error);
    hidden_.clear();
}

bool FileLock::try_to_lock() {
    const HANDLE file =
        ::CreateFileW(path_.c_str(), GENERIC_WRITE, 0, nullptr, OPEN_ALWAYS, FILE_FLAG_DELETE_ON_CLOSE, nullptr);
    if (file == INVALID_HANDLE_VALUE && ::GetLastError() == ERROR_SHARING_VIOLATION) return false;
    file_ = owned(file);
    return true;
}

FileLock::~FileLock() = default;

}  // namespace cwsearch
