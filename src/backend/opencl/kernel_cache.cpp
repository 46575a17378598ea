#include "backend/opencl/kernel_cache.hpp"

#include "platform/environment.hpp"
#include "support/crc64.hpp"
#include "support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace cwsearch::opencl {

namespace {

namespace fs = std::filesystem;

constexpr std::size_t checksum_digits = 16;
/// Each shape of FFT adds an entry or two.
constexpr std::size_t most_entries = 256;

std::string checksum_of(std::string_view bytes) {
    return fmt::format("{:016x}", crc64(std::as_bytes(std::span(bytes))));
}

/// Empty if the user has no place for a cache.
fs::path entry_path(std::string_view key) {
    const fs::path folder = user_cache_folder();
    return folder.empty() ? folder : folder / "cwsearch" / "opencl" / (checksum_of(key) + ".bin");
}

void remove_oldest(const fs::path& folder) {
    std::vector<std::pair<fs::file_time_type, fs::path>> entries;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder))
        if (entry.path().extension() == ".bin") entries.emplace_back(entry.last_write_time(), entry.path());
    std::ranges::sort(entries, std::greater());
    for (std::size_t index = most_entries; index < entries.size(); ++index) fs::remove(entries[index].second);
}

}  // namespace

std::optional<std::string> cached_binary(std::string_view key) try {
    const fs::path path = entry_path(key);
    if (!is_regular_file(path)) return {};
    const std::string entry = read_file(path, "kernel cache");
    const std::string_view body = std::string_view(entry).substr(std::min(checksum_digits, entry.size()));
    if (!entry.starts_with(checksum_of(body)) || !body.starts_with(key)) return {};
    return std::string(body.substr(key.size()));
} catch (const std::exception&) {
    return {};
}

void cache_binary(std::string_view key, std::string_view binary) try {
    const fs::path path = entry_path(key);
    if (path.empty()) return;
    create_directories(path.parent_path());
    const std::string body = std::string(key).append(binary);
    write_file(path, checksum_of(body) + body);
    remove_oldest(path.parent_path());
} catch (const std::exception&) {
    return;
}

}  // namespace cwsearch::opencl
