#pragma once

#include "platform/temporary_folder.hpp"

#include <filesystem>
#include <string_view>

namespace cwsearch {

/// Many files that appear in a folder together, each of them whole. They wait in a hidden folder inside it, which goes
/// with this object. Unlike as many AtomicFiles, they hold no descriptors and cost one flush to disk.
class StagedFiles {
public:
    explicit StagedFiles(std::filesystem::path folder);

    /// Thread-safe.
    void write(const std::filesystem::path& name, std::string_view bytes) const;
    void commit() const;

private:
    std::filesystem::path folder_;
    TemporaryFolder stage_;
};

}  // namespace cwsearch
