#include "checkpoint/store.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

#include <algorithm>

namespace cwsearch {

namespace {

constexpr std::string_view previous_suffix = ".previous";
constexpr std::string_view lock_suffix = ".lock";

const std::filesystem::path& writable_file(const std::filesystem::path& path) {
    require_writable(path);
    if (is_stream(path))
        fail(ExitCode::output, "the checkpoint '{}' is not an ordinary file. Give another `checkpoint`.",
             path.string());
    return path;
}

void move_file(const std::filesystem::path& from, const std::filesystem::path& to) {
    const std::error_code error = rename_file(from, to);
    if (error && error != std::errc::no_such_file_or_directory)
        fail(ExitCode::output, "cannot rename '{}' to '{}': {}.", from.string(), to.string(), error.message());
}

std::uint64_t work_in(const Snapshot& snapshot) { return snapshot.done.size() + snapshot.recalculations.size(); }

}  // namespace

std::string aside_suffix(std::uint64_t plan_fingerprint) {
    return fmt::format("{}{:016x}", aside_mark, plan_fingerprint);
}

CheckpointStore::CheckpointStore(const std::filesystem::path& path, std::filesystem::path model)
    : path_(link_target(writable_file(path))), model_(std::move(model)), lock_(sibling(lock_suffix)) {}

std::vector<std::filesystem::path> CheckpointStore::files_at(const std::filesystem::path& path) {
    if (is_stream(path)) return {path};
    const std::string target = link_target(path).string();
    return {path, target + std::string(previous_suffix), target + std::string(lock_suffix)};
}

std::vector<std::filesystem::path> CheckpointStore::files_set_aside(std::uint64_t plan_fingerprint) const {
    const std::string start = sibling(aside_suffix(plan_fingerprint)).filename().string();
    std::vector<std::filesystem::path> files;
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator(absolute(path_).parent_path(), unlisted))
        if (entry.path().filename().string().starts_with(start))
            files.push_back(path_.parent_path() / entry.path().filename());
    std::ranges::sort(files);
    return files;
}

std::optional<CheckpointStore::Saved> CheckpointStore::load(std::uint64_t plan_fingerprint, const Objection& objection,
                                                            const Log& log) {
    std::vector<std::filesystem::path> files = files_set_aside(plan_fingerprint);
    files.insert(files.begin(), {path_, sibling(previous_suffix)});
    std::optional<Saved> best;
    for (const std::filesystem::path& file : files) {
        if (!exists(file)) continue;
        const bool is_aside = &file - files.data() >= 2;
        const std::string bytes = read_own_file(file, "checkpoint");
        std::optional<Snapshot> snapshot;
        std::optional<std::string> problem;
        try {
            snapshot = decode_snapshot(bytes);
        } catch (const Error& error) {
            problem = error.what();
        }
        if (snapshot) problem = objection(*snapshot);
        std::filesystem::path place = file;
        if (!problem) {
            if (is_aside) own_asides_.push_back(file);
            if (!best || work_in(*snapshot) > work_in(best->snapshot)) best = Saved{file, std::move(*snapshot)};
        } else if (!is_aside) {
            place =
                set_aside(file, sibling(snapshot ? aside_suffix(snapshot->plan_fingerprint) : ".unusable").string());
            log(fmt::format("Set '{}' aside as '{}', because {}.", file.string(), place.string(), *problem));
        }
        if (std::error_code ignored; !exists(model_, ignored)) model_ = place;
    }
    return best;
}

void CheckpointStore::save(const Snapshot& snapshot) const {
    AtomicFile file(path_, model_);
    file.write(encode(snapshot));
    file.sync();
    move_file(path_, sibling(previous_suffix));
    file.commit();
}

void CheckpointStore::remove() const {
    std::error_code ignored;
    for (const std::filesystem::path& file : own_asides_) std::filesystem::remove(file, ignored);
    std::filesystem::remove(sibling(previous_suffix), ignored);
    std::filesystem::remove(path_, ignored);
}

}  // namespace cwsearch
