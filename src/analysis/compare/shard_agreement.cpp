#include "analysis/compare/shard_agreement.hpp"

#include "support/fail.hpp"

#include <cmath>
#include <fstream>

namespace cwsearch {

namespace {

void require_true_keys(const ShardPart& part, const CheckedResult& toplist) {
    // Rows are printed to six decimals.
    const auto same = [](double key, double printed) {
        return std::abs(key - printed) <= 1e-5 * (1 + std::abs(printed));
    };
    const ColumnRole role = toplist.roles()[toplist.statistic_column()];
    const double per_segment = 1 / static_cast<double>(toplist.segments());
    const double scale = role == ColumnRole::odds ? log10_per_statistic : role == ColumnRole::count ? 1 : per_segment;
    for (std::size_t row = 0; row < toplist.rows(); ++row) {
        const CwRank& rank = part.keys.at(row).rank;
        if (!same(rank.sum * per_segment, toplist.values(row)[toplist.two_f_column()]) ||
            !same(rank.statistic * scale, toplist.values(row)[toplist.statistic_column()]))
            fail(ExitCode::rejected, "{} would be merged by other numbers than it shows.", toplist.describe(row));
    }
}

/// How many rows the two have for one template, band and frequency.
std::size_t shared_keys(const CheckedShard& one, const CheckedShard& other, std::size_t part) {
    const auto keys_of = [part](const CheckedShard& checked) {
        std::vector<std::tuple<std::uint64_t, std::uint64_t, double>> keys;
        for (const RowKey& key : checked.shard.parts[part].keys)
            keys.emplace_back(key.rank.index, key.band, checked.toplists.at(part).point(keys.size()).spins[0]);
        std::ranges::sort(keys);
        return keys;
    };
    std::vector<std::tuple<std::uint64_t, std::uint64_t, double>> shared;
    std::ranges::set_intersection(keys_of(one), keys_of(other), std::back_inserter(shared));
    return shared.size();
}

}  // namespace

bool is_shard_file(const std::filesystem::path& path) {
    std::string start(8, '\0');
    std::error_code ignored;
    return is_regular_file(path, ignored) && std::ifstream(path).read(start.data(), std::ssize(start)) &&
           looks_like_shard(start);
}

CheckedShard::CheckedShard(const std::filesystem::path& path, std::uint64_t most_bytes)
    : name(fmt::format("'{}'", path.string())) {
    require_size_within(path, most_bytes);
    try {
        shard = decode_shard(read_file(path, "shard"));
    } catch (const Error& error) {
        fail(ExitCode::rejected, "the shard {} cannot be used: {}.", name, error.what());
    }
    for (std::size_t index = 0; index < shard.parts.size(); ++index) {
        const ShardPart& part = shard.parts[index];
        if (part.layout.kind != ShardPart::Kind::table) continue;
        const std::string file = path.string() + part.layout.suffix;
        require_true_keys(
            part,
            toplists.try_emplace(index, part.result(shard.header(), file), file, shard.share.count == 1).first->second);
    }
    if (toplists.empty()) fail(ExitCode::rejected, "the shard {} has no toplist to check.", name);
}

Agreement require_agreement(const CheckedShard& one, const CheckedShard& other) {
    if (one.shard.share != other.shard.share || one.shard.identity() != other.shard.identity() ||
        one.shard.data_fingerprints != other.shard.data_fingerprints)
        fail(ExitCode::rejected, "{} and {} are not the same shard of one search.", one.name, other.name);
    Agreement all;
    for (const auto& [part, toplist] : one.toplists) {
        const Agreement agreement = require_agreement(toplist, other.toplists.at(part));
        if (shared_keys(one, other, part) != agreement.shared_rows)
            fail(ExitCode::rejected, "{} and {} number their templates differently.", one.name, other.name);
        all.add(agreement);
    }
    return all;
}

}  // namespace cwsearch
