#pragma once

#include <filesystem>

namespace cwsearch {

/// A new folder that others cannot enter, which is removed with this object.
class TemporaryFolder {
public:
    /// Among the system's temporary files. Its path is absolute.
    TemporaryFolder();
    /// A hidden one inside `parent`.
    explicit TemporaryFolder(const std::filesystem::path& parent);
    TemporaryFolder(const TemporaryFolder&) = delete;
    TemporaryFolder& operator=(const TemporaryFolder&) = delete;
    ~TemporaryFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    std::filesystem::path path_;
};

}  // namespace cwsearch
