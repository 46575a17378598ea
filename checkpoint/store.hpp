#pragma once

#include "checkpoint/snapshot.hpp"
#include "platform/process.hpp"

#include <optional>

namespace cwsearch {

/// What is added to the name of another search's checkpoint or shard, to keep it out of the way.
inline constexpr std::string_view aside_mark = ".search-";
std::string aside_suffix(std::uint64_t plan_fingerprint);

/// A search's checkpoint file and the one before it, locked against other searches.
class CheckpointStore {
public:
    /// Says why a snapshot is not this search's, or returns nothing if it is.
    using Objection = std::function<std::optional<std::string>(const Snapshot&)>;
    using Log = std::function<void(const std::string&)>;
    struct Saved {
        std::filesystem::path file;
        Snapshot snapshot;
    };

    /// Fails if the checkpoint could not be written, or another search is using it. A new checkpoint takes the
    /// permissions of `model`, or else of the one that it follows.
    explicit CheckpointStore(const std::filesystem::path& path, std::filesystem::path model = {});
    /// The files that a store at `path` replaces or removes.
    static std::vector<std::filesystem::path> files_at(const std::filesystem::path& path);

    const std::filesystem::path& path() const { return path_; }
    /// The usable checkpoint with the most work. Files that are damaged or another search's are moved to names of their
    /// own, where that search finds them again.
    std::optional<Saved> load(std::uint64_t plan_fingerprint, const Objection& objection, const Log& log);
    /// A failure leaves what was saved before as it is.
    void save(const Snapshot& snapshot) const;
    void remove() const;

private:
    std::filesystem::path sibling(std::string_view suffix) const { return path_.string().append(suffix); }
    /// Several, since searches of one plan may differ in their data or their shard.
    std::vector<std::filesystem::path> files_set_aside(std::uint64_t plan_fingerprint) const;

    std::filesystem::path path_;
    std::filesystem::path model_;
    FileLock lock_;
    std::vector<std::filesystem::path> own_asides_;
};

}  // namespace cwsearch
