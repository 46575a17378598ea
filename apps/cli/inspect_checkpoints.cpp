#include "checkpoint/snapshot.hpp"
#include "cli/inspect.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

#include <nlohmann/json.hpp>

namespace cwsearch {

namespace {

nlohmann::ordered_json describe_checkpoint(const std::filesystem::path& file) {
    const std::string bytes = read_file(file, "checkpoint");
    Snapshot snapshot;
    try {
        snapshot = decode_snapshot(bytes);
    } catch (const Error& error) {
        fail(ExitCode::input, "the checkpoint '{}' is unusable, because {}. A search falls back to the one before it.",
             file.string(), error.what());
    }
    std::vector<std::size_t> candidates;
    for (const auto& [band, lists] : snapshot.bands) {
        candidates.resize(std::max(candidates.size(), lists.size()));
        for (std::size_t list = 0; list < lists.size(); ++list) candidates[list] += lists[list].size();
    }
    return {{"file", file.string()},
            {"valid", true},
            {"plan_fingerprint", fmt::format("{:016x}", snapshot.plan_fingerprint)},
            {"first_chunk", snapshot.first_chunk},
            {"chunks", snapshot.end_chunk - snapshot.first_chunk},
            {"chunks_searched", snapshot.done.size()},
            {"toplist_bands_begun", snapshot.bands.size()},
            {"candidates_by_toplist", candidates},
            {"candidates_recalculated", snapshot.recalculations.size()},
            {"notes", snapshot.notes}};
}

nlohmann::ordered_json describe_checkpoints(std::span<const std::filesystem::path> files, unsigned /*threads*/) {
    nlohmann::ordered_json descriptions = nlohmann::ordered_json::array();
    for (const std::filesystem::path& file : files) descriptions.push_back(describe_checkpoint(file));
    return descriptions;
}

}  // namespace

FileKind checkpoint_file_kind() { return {"checkpoints", "checkpoints", looks_like_checkpoint, describe_checkpoints}; }

}  // namespace cwsearch
