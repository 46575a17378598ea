#include "checkpoint/store.hpp"

#include "support/fail.hpp"
#include "support/files.hpp"

namespace cwsearch {

namespace {

constexpr std::string_view previous_suffix = ".previous";

std::string aside_suffix(std::uint64_t plan_fingerprint) { return fmt::format(".search-{:016x}", plan_fingerprint); }

const std::filesystem::path& writable_file(const std::filesystem::path& path) {
    require_writable(path);
    if (std::error_code ignored; exists(path, ignored) && !is_regular_file(path, ignored))
        fail(ExitCode::output, "the checkpoint '{}' is not an ordinary file. Give another --fnameChkPoint.",
             path.string());
    return path;
}

void move_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    std::error_code error;
    std::filesystem::rename(from, to, error);
    if (error && error != std::errc::no_such_file_or_directory)
        fail(ExitCode::output, "cannot rename '{}' to '{}': {}.", from.string(), to.string(), error.message());
}

}  // namespace

CheckpointStore::CheckpointStore(const std::filesystem::path& path)
    : path_(link_target(writable_file(path))), lock_(sibling(".lock")) {}

std::optional<Snapshot> CheckpointStore::load(std::uint64_t plan_fingerprint, const Objection& objection,
                                              const Log& log) const {
    const std::filesystem::path own_aside = sibling(aside_suffix(plan_fingerprint));
    std::optional<Snapshot> found;
    for (const std::filesystem::path& file : {path_, sibling(previous_suffix), own_aside}) {
        if (!exists(file) || (found && file == own_aside)) continue;
        const std::string bytes = read_file(file, "checkpoint");
        std::optional<Snapshot> snapshot;
        std::optional<std::string> problem;
        try {
            snapshot = decode_snapshot(bytes);
        } catch (const Error& error) {
            problem = error.what();
        }
        if (snapshot) problem = objection(*snapshot);
        if (!problem) {
            if (file == own_aside) move_file(file, path_);
            if (!found) found = std::move(snapshot);
        } else if (file != own_aside) {
            const std::string suffix = snapshot ? aside_suffix(snapshot->plan_fingerprint) : ".unusable";
            std::filesystem::path aside = sibling(suffix);
            for (int copy = 2; exists(aside); ++copy) aside = sibling(fmt::format("{}-{}", suffix, copy));
            move_file(file, aside);
            log(fmt::format("Set '{}' aside as '{}', because {}.", file.string(), aside.string(), *problem));
        }
    }
    return found;
}

void CheckpointStore::save(const Snapshot& snapshot) const {
    AtomicFile file(path_);
    file.write(encode(snapshot));
    file.sync();
    move_file(path_, sibling(previous_suffix));
    file.commit();
}

void CheckpointStore::remove() const {
    std::error_code ignored;
    std::filesystem::remove(sibling(previous_suffix), ignored);
    std::filesystem::remove(path_, ignored);
}

}  // namespace cwsearch
