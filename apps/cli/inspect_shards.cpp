#include "cli/inspect.hpp"
#include "formats/shard/shard.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

#include <nlohmann/json.hpp>

namespace cwsearch {

namespace {

nlohmann::ordered_json describe_shard(const std::filesystem::path& file) {
    const std::string bytes = read_file(file, "shard");
    Shard shard;
    try {
        shard = decode_shard(bytes);
    } catch (const Error& error) {
        fail(ExitCode::input, "the shard '{}' is unusable, because {}. Run its command again.", file.string(),
             error.what());
    }
    std::vector<std::size_t> rows;
    rows.reserve(shard.parts.size());
    for (const ShardPart& part : shard.parts) rows.push_back(part.keys.size());
    return {{"file", file.string()},
            {"valid", true},
            {"plan_fingerprint", fmt::format("{:016x}", shard.plan_fingerprint)},
            {"index", shard.share.index},
            {"count", shard.share.count},
            {"rows_by_output", rows},
            {"loudest", shard.loudest},
            {"notes", shard.notes}};
}

nlohmann::ordered_json describe_shards(std::span<const std::filesystem::path> files, unsigned /*threads*/) {
    nlohmann::ordered_json descriptions = nlohmann::ordered_json::array();
    for (const std::filesystem::path& file : files) descriptions.push_back(describe_shard(file));
    return descriptions;
}

}  // namespace

FileKind shard_file_kind() { return {"shards", "shards", looks_like_shard, describe_shards}; }

}  // namespace cwsearch
