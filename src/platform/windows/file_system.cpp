#include "platform/file_system.hpp"

#include "platform/environment.hpp"
#include "platform/windows/system_call.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace cwsearch {

using namespace windows;

namespace {

/// How much of the pattern's start stands for this one letter. 0 if it stands for another.
std::size_t match_letter(std::wstring_view pattern, wchar_t letter) {
    const bool negated = pattern.starts_with(L"[!") || pattern.starts_with(L"[^");
    const std::size_t first = negated ? 2 : 1;
    const std::size_t close = pattern[0] == L'[' ? pattern.find(L']', first + 1) : std::wstring_view::npos;
    if (close == std::wstring_view::npos) return pattern[0] == L'?' || pattern[0] == letter ? 1 : 0;
    bool listed = false;
    for (std::size_t place = first; place < close; ++place) {
        const wchar_t least = pattern[place];
        if (pattern[place + 1] == L'-' && place + 2 < close) place += 2;
        listed = listed || (least <= letter && letter <= pattern[place]);
    }
    return listed != negated ? close + 1 : 0;
}

/// As a POSIX shell matches, but in either case of letters.
bool name_matches(std::wstring pattern, std::wstring name) {
    if (name.starts_with(L'.') && !pattern.starts_with(L'.')) return false;
    for (std::wstring* text : {&pattern, &name}) ::CharUpperBuffW(text->data(), static_cast<DWORD>(text->size()));
    // After a mismatch, the latest star takes one more letter.
    std::size_t place = 0, after_star = 0, star_end = 0;
    for (std::size_t letter = 0; letter < name.size();) {
        const std::wstring_view rest = std::wstring_view(pattern).substr(place);
        if (rest.starts_with(L'*')) {
            after_star = ++place;
            star_end = letter;
        } else if (const std::size_t used = rest.empty() ? 0 : match_letter(rest, name[letter]); used > 0) {
            place += used;
            ++letter;
        } else if (after_star > 0) {
            place = after_star;
            letter = ++star_end;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of(L'*', place) == std::wstring::npos;
}

}  // namespace

FileFacts file_facts(const std::filesystem::path& path, std::error_code& error) {
    error.clear();
    // Opening a pipe would use it up.
    if (names_open_file(path)) return {{0, hash_value(path)}};
    try {
        const File file = owned(open_shared(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS));
        BY_HANDLE_FILE_INFORMATION facts{};
        require(::GetFileInformationByHandle(handle_of(file), &facts));
        const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
        // Some network drives number no files, which must not make them all one.
        const std::uint64_t number = joined(facts.nFileIndexHigh, facts.nFileIndexLow);
        return {{facts.dwVolumeSerialNumber, number != 0 ? number : hash_value(absolute(path))}, !is_folder, is_folder};
    } catch (const std::system_error& failure) {
        error = failure.code();
        return {};
    }
}

std::vector<std::filesystem::path> names_matching(const std::string& pattern) {
    const bool from_home = pattern.starts_with("~/") || pattern.starts_with("~\\");
    const std::filesystem::path whole =
        from_home ? environment_variable("USERPROFILE").value_or("~") + pattern.substr(1) : pattern;
    std::error_code ignored;
    const std::filesystem::path start =
        is_directory(whole.parent_path(), ignored) ? whole.parent_path() : whole.root_path();
    std::vector<std::filesystem::path> names{start};
    for (auto part = std::next(whole.begin(), std::distance(start.begin(), start.end())); part != whole.end(); ++part) {
        std::vector<std::filesystem::path> longer;
        for (const std::filesystem::path& folder : names) {
            if (part->native().find_first_of(L"*?[") == std::wstring::npos) {
                if (exists(folder / *part, ignored)) longer.push_back(folder / *part);
                continue;
            }
            for (const auto& entry : std::filesystem::directory_iterator(folder / ".", ignored))
                if (name_matches(*part, entry.path().filename())) longer.push_back(folder / entry.path().filename());
        }
        names = std::move(longer);
    }
    std::ranges::sort(names);
    return names;
}

/// It is as private as its parent, which the user's folder for temporary files is. With an access list of its own, the
/// files that are moved out of it would stay private.
std::filesystem::path make_private_folder(const std::filesystem::path& stem) {
    std::filesystem::path name = stem;
    name += fmt::format("{:08x}", std::random_device()());
    require(::CreateDirectoryW(name.c_str(), nullptr));
    return name;
}

void sync_files_in(const std::filesystem::path& folder) {
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        owned(open_shared(entry.path(), GENERIC_WRITE)).sync();
}

/// A virus scanner or an indexer holds a new file for a moment, and Windows replaces no file that is held.
std::error_code rename_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    constexpr int most_tries = 100;
    for (int tries = 1; !::MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
         ++tries) {
        const bool held = ::GetLastError() == ERROR_ACCESS_DENIED || ::GetLastError() == ERROR_SHARING_VIOLATION;
        if (!held || tries == most_tries) return last_error();
        ::Sleep(30);
    }
    return {};
}

/// A symbolic link would need an administrator.
void link_file(const std::filesystem::path& file, const std::filesystem::path& link) {
    require(::CreateHardLinkW(link.c_str(), file.c_str(), nullptr) || ::CopyFileW(file.c_str(), link.c_str(), TRUE));
}

}  // namespace cwsearch
