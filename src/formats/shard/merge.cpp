#include "formats/shard/merge.hpp"

#include "checkpoint/store.hpp"
#include "formats/shard/launcher.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace cwsearch {

namespace {

/// The highest-ranking rows of one output, in each toplist band.
class BestRows {
public:
    void offer(const ShardPart& part) {
        for (std::size_t index = 0; index < part.keys.size(); ++index) {
            const RowKey& key = part.keys[index];
            std::vector<Row>& heap = bands_[key.band];
            if (heap.size() < part.layout.capacity) {
                heap.push_back({key, std::string(part.row(index))});
            } else if (cw_reaches(heap.front().key.rank, key.rank)) {
                continue;
            } else {
                std::ranges::pop_heap(heap, outranks);
                heap.back().key = key;
                heap.back().text = part.row(index);
            }
            std::ranges::push_heap(heap, outranks);
        }
    }

    void append_to(ShardPart& part) const {
        std::vector<const Row*> rows;
        for (const auto& [band, heap] : bands_)
            for (const Row& row : heap) rows.push_back(&row);
        std::ranges::sort(rows, [](const Row* a, const Row* b) { return a->key.precedes(b->key); });
        for (const Row* row : rows) part.add(row->key, row->text);
    }

private:
    struct Row {
        RowKey key;
        std::string text;
    };
    static bool outranks(const Row& a, const Row& b) { return !cw_reaches(b.key.rank, a.key.rank); }

    std::map<std::uint64_t, std::vector<Row>> bands_;  ///< Heaps, with the lowest row in front
};

/// Adds up shards of one identity.
class ShardSum {
public:
    explicit ShardSum(const Shard& first) : sum_{{}, first.plan_fingerprint}, best_(first.parts.size()) {
        for (const ShardPart& part : first.parts) sum_.parts.push_back({part.layout});
    }

    void add(const Shard& shard) {
        if (shard.share.index == 0) sum_.plan_header = shard.plan_header;
        sum_.data_fingerprints.insert(shard.data_fingerprints.begin(), shard.data_fingerprints.end());
        sum_.summary.add(shard.summary);
        // Sorted, so that the result does not depend on the order of the files.
        notes_.insert(shard.notes.begin(), shard.notes.end());
        while (notes_.size() > most_header_notes) notes_.erase(std::prev(notes_.end()));
        for (std::size_t part = 0; part < best_.size(); ++part) best_[part].offer(shard.parts.at(part));
        if (sum_.loudest.empty()) sum_.loudest = shard.loudest;
        for (const RowKey& key : shard.parts[0].keys)
            if (!loudest_ || !cw_reaches(*loudest_, key.rank)) {
                loudest_ = key.rank;
                sum_.loudest = shard.loudest;
            }
    }

    Shard finish() && {
        sum_.notes.assign(notes_.begin(), notes_.end());
        for (std::size_t part = 0; part < best_.size(); ++part) best_[part].append_to(sum_.parts[part]);
        return std::move(sum_);
    }

private:
    Shard sum_;
    std::vector<BestRows> best_;
    std::set<std::string> notes_;
    std::optional<CwRank> loudest_;
};

/// Who is present, and what is wrong with the set.
class RollCall {
public:
    /// Returns whether it is of the same search as the first.
    bool enter(const std::filesystem::path& file, const Shard& shard) {
        const std::uint64_t identity = shard.identity();
        auto group = std::ranges::find(groups_, identity, &Group::identity);
        if (group == groups_.end())
            group = groups_.insert(group, {identity, shard.plan_fingerprint, shard.share.count});
        group->members.emplace(shard.share.index, &file);
        for (const auto& [slice, fingerprint] : shard.data_fingerprints) {
            const auto& [known, witness] = group->data.try_emplace(slice, fingerprint, &file).first->second;
            if (known == fingerprint) continue;
            faults.push_back(fmt::format("'{}' is foreign to '{}': they were made from different SFTs.", file.string(),
                                         witness->string()));
            break;
        }
        return group == groups_.begin();
    }

    /// The search with the most shards is taken to be the one that was meant.
    void finish() {
        if (groups_.empty()) {
            for (std::string suffix : begun) {
                std::ranges::replace(suffix, '-', ' ');
                faults.push_back(fmt::format("Shard{} is unfinished.", suffix.substr(suffix.find(' '))));
            }
            return;
        }
        const Group& meant = *std::ranges::max_element(groups_, {}, [](auto& group) { return group.members.size(); });
        for (const Group& group : groups_)
            if (&group != &meant) name_foreign(group, meant);
        std::uint64_t next = 0;
        for (const auto& [index, file] : meant.members) {
            if (index < next)
                faults.push_back(fmt::format("Shard {} is repeated: it is in '{}' and in '{}'.", index,
                                             meant.members.lower_bound(index)->second->string(), file->string()));
            name_absent(meant, std::exchange(next, index + 1), index);
        }
        name_absent(meant, next, meant.count);
    }

    std::vector<std::string> faults;
    /// The suffixes of the shards whose checkpoints were given.
    std::set<std::string> begun;

private:
    struct Group {
        std::uint64_t identity;
        std::uint64_t plan_fingerprint;
        std::uint64_t count;
        std::multimap<std::uint64_t, const std::filesystem::path*> members;
        /// By slice: its fingerprint, and the first file to give it.
        std::map<std::uint64_t, std::pair<std::uint64_t, const std::filesystem::path*>> data;
    };

    void name_foreign(const Group& group, const Group& meant) {
        const std::string why =
            group.plan_fingerprint != meant.plan_fingerprint ? "it belongs to another search, or to a version of "
                                                               "cwsearch that plans or computes this one differently"
            : group.count != meant.count ? fmt::format("it is one of {} shards, not of {}", group.count, meant.count)
                                         : "it has other columns or output files";
        for (const auto& [index, file] : group.members)
            faults.push_back(fmt::format("'{}' is foreign to '{}': {}.", file->string(),
                                         meant.members.begin()->second->string(), why));
    }

    /// Its checkpoint or lock is among the files, or lies beside a shard that is.
    bool has_begun(const Group& group, std::uint64_t index) const {
        const std::string suffix = shard_suffix({index, group.count});
        const std::string present = group.members.begin()->second->string();
        std::error_code ignored;
        return begun.contains(suffix) ||
               std::filesystem::exists(present.substr(0, present.rfind(".shard-")) + suffix + ".checkpoint", ignored);
    }

    void name_absent(const Group& group, std::uint64_t first, std::uint64_t end) {
        const auto name_missing = [&](std::uint64_t from, std::uint64_t to) {
            if (to == from + 1) faults.push_back(fmt::format("Shard {} of {} is missing.", from, group.count));
            if (to > from + 1)
                faults.push_back(fmt::format("Shards {} to {} of {} are missing.", from, to - 1, group.count));
        };
        for (std::uint64_t index = first; index < end; ++index)
            if (has_begun(group, index)) {
                name_missing(std::exchange(first, index + 1), index);
                faults.push_back(fmt::format("Shard {} of {} is unfinished.", index, group.count));
            }
        name_missing(first, end);
    }

    std::vector<Group> groups_;
};

/// For a checkpoint, its lock or an earlier checkpoint: the suffix of the shard that it is named after.
std::optional<std::string> owner_of(const std::filesystem::path& file) {
    const std::string name = file.filename().string();
    const std::size_t start = name.rfind(".shard-");
    const std::size_t end = name.find(".checkpoint", start);
    return end == std::string::npos ? std::nullopt : std::optional(name.substr(start, end - start));
}

}  // namespace

Shard merge_shards(std::span<const std::filesystem::path> files, const std::function<void(const std::string&)>& log) {
    RollCall roll;
    std::optional<ShardSum> sum;
    const std::set<std::filesystem::path> names(files.begin(), files.end());
    for (const std::filesystem::path& file : files) {
        if (const auto owner = owner_of(file)) {
            roll.begun.insert(*owner);
            continue;
        }
        // A shard that was set aside gives way to the one that took its name.
        const std::size_t mark = file.string().rfind(aside_mark);
        if (mark != std::string::npos && names.contains(file.string().substr(0, mark))) continue;
        try {
            const std::string bytes = read_file(file, "shard");
            if (looks_like_checkpoint(bytes)) fail(ExitCode::input, "it is the checkpoint of an unfinished search");
            const Shard shard = decode_shard(bytes);
            if (!sum) sum.emplace(shard);
            if (roll.enter(file, shard)) sum->add(shard);
        } catch (const Error& error) {
            const std::string_view why = error.what();
            roll.faults.push_back(
                fmt::format("'{}' cannot be used: {}{}", file.string(), why, why.ends_with('.') ? "" : "."));
        }
    }
    roll.finish();
    if (sum && roll.faults.empty()) return std::move(*sum).finish();
    for (const std::string& fault : roll.faults) log(printable(fault));
    fail(ExitCode::input, "these are not the finished shards of one search, each given once, so nothing was written. "
                          "Leave out those that do not belong, and run the others' commands again.");
}

}  // namespace cwsearch
