#pragma once

#include <filesystem>
#include <string_view>

namespace cwsearch {

/// Many files that appear in a folder together, each of them whole. They wait in a hidden folder inside it, which goes
/// with this object. Unlike as many AtomicFiles, they hold no descriptors and cost one flush to disk.
class StagedFiles {
public:
    explicit StagedFiles(std::filesystem::path folder);
    StagedFiles(const StagedFiles&) = delete;
    StagedFiles& operator=(const StagedFiles&) = delete;
    ~StagedFiles();

    /// Thread-safe.
    void write(const std::filesystem::path& name, std::string_view bytes) const;
    void commit() const;
    /// The hidden folder. Without a commit, it serves as scratch space.
    const std::filesystem::path& stage() const { return stage_; }

private:
    void require(bool success) const;

    std::filesystem::path folder_;
    std::filesystem::path stage_;
};

}  // namespace cwsearch
