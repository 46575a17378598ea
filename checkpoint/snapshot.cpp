#include "checkpoint/snapshot.hpp"

#include "support/crc64.hpp"
#include "support/fail.hpp"

#include <bit>
#include <cmath>
#include <cstring>

namespace cwsearch {

void ChunkSet::insert(std::uint64_t first, std::uint64_t end) {
    size_ += end - first;
    if (const auto next = runs_.find(end); next != runs_.end()) {
        end = next->second;
        runs_.erase(next);
    }
    if (const auto after = runs_.lower_bound(first); after != runs_.begin() && std::prev(after)->second == first)
        first = std::prev(after)->first;
    runs_[first] = end;
}

std::uint64_t ChunkSet::next_missing(std::uint64_t chunk) const {
    const auto after = runs_.upper_bound(chunk);
    return after == runs_.begin() ? chunk : std::max(chunk, std::prev(after)->second);
}

namespace {

static_assert(std::endian::native == std::endian::little, "the format is little-endian");
static_assert(sizeof(Candidate) == 80 && sizeof(Recalculation) == 104, "records have no padding, and a fixed layout");

constexpr std::string_view magic = "CWSCHKPT";

std::uint64_t checksum_of(std::string_view bytes) { return crc64(std::as_bytes(std::span(bytes))); }

class Encoder {
public:
    template <class Value> void put(const Value& value) {
        bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    template <class Values> void put_all(const Values& values) {
        put<std::uint64_t>(values.size());
        bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
    }
    void put_pairs(const std::map<std::uint64_t, std::uint64_t>& pairs) {
        put<std::uint64_t>(pairs.size());
        for (const auto& [key, value] : pairs) put(std::array{key, value});
    }

    std::string bytes{magic};
};

class Decoder {
public:
    explicit Decoder(std::string_view bytes) : rest_(bytes) {}

    static void require(bool holds) {
        if (!holds) fail(ExitCode::input, "its contents are malformed");
    }
    template <class Value> Value get() {
        require(sizeof(Value) <= rest_.size());
        Value value;
        std::memcpy(&value, rest_.data(), sizeof value);
        rest_.remove_prefix(sizeof value);
        return value;
    }
    /// The number of items that follow, each of at least `item_bytes`.
    std::size_t count(std::size_t item_bytes) {
        const auto items = get<std::uint64_t>();
        require(items <= rest_.size() / item_bytes);
        return items;
    }
    template <class Values> void get_all(Values& values) {
        using Value = typename Values::value_type;
        values.resize(count(sizeof(Value)));
        for (Value& value : values) value = get<Value>();
    }
    bool finished() const { return rest_.empty(); }

private:
    std::string_view rest_;
};

void require_numbers(const Candidate& candidate) {
    for (int channel = 0; channel < CW_MAX_CHANNELS; ++channel)
        Decoder::require(std::isfinite(candidate.sum[channel]) && std::isfinite(candidate.loudest[channel]));
}

}  // namespace

bool looks_like_checkpoint(std::string_view start) { return start.starts_with(magic); }

std::string encode(const Snapshot& snapshot) {
    Encoder out;
    out.put(checkpoint_version);
    out.put(std::array{snapshot.plan_fingerprint, snapshot.first_chunk, snapshot.end_chunk});
    out.put_pairs(snapshot.data_fingerprints);
    out.put_pairs(snapshot.done.runs());
    out.put<std::uint64_t>(snapshot.bands.size());
    for (const auto& [band, lists] : snapshot.bands) {
        out.put(std::array<std::uint64_t, 2>{band, lists.size()});
        for (const std::vector<Candidate>& list : lists) out.put_all(list);
    }
    out.put_all(snapshot.recalculations);
    out.put_all(snapshot.tally.loudest);
    out.put_all(snapshot.tally.histogram);
    out.put<std::uint64_t>(snapshot.notes.size());
    for (const std::string& note : snapshot.notes) out.put_all(note);
    out.put(checksum_of(out.bytes));
    return std::move(out.bytes);
}

Snapshot decode_snapshot(std::string_view bytes) {
    using Pair = std::array<std::uint64_t, 2>;
    constexpr std::size_t word = sizeof(std::uint64_t);
    if (!looks_like_checkpoint(bytes)) fail(ExitCode::input, "it is not a checkpoint of cwsearch");
    const std::string_view body = bytes.substr(0, bytes.size() - word);
    if (body.size() < magic.size() || Decoder(bytes.substr(body.size())).get<std::uint64_t>() != checksum_of(body))
        fail(ExitCode::input, "it is damaged: its checksum is wrong");
    Decoder in(body.substr(magic.size()));
    if (const auto version = in.get<std::uint32_t>(); version != checkpoint_version)
        fail(ExitCode::input, "it has format version {}, which needs a later cwsearch", version);

    Snapshot snapshot{in.get<std::uint64_t>(), in.get<std::uint64_t>(), in.get<std::uint64_t>()};
    for (std::size_t windows = in.count(sizeof(Pair)); windows > 0; --windows) {
        const auto [window, fingerprint] = in.get<Pair>();
        snapshot.data_fingerprints[window] = fingerprint;
    }
    std::uint64_t least = snapshot.first_chunk;
    for (std::size_t runs = in.count(sizeof(Pair)); runs > 0; --runs) {
        const auto [first, end] = in.get<Pair>();
        Decoder::require(least <= first && first < end && end <= snapshot.end_chunk);
        snapshot.done.insert(first, end);
        least = end;
    }
    for (std::size_t bands = in.count(sizeof(Pair)); bands > 0; --bands) {
        const auto [band, count] = in.get<Pair>();
        Decoder::require(count <= CW_MAX_LISTS);
        CandidateLists& lists = snapshot.bands[band] = CandidateLists(count);
        for (std::vector<Candidate>& list : lists) {
            in.get_all(list);
            for (const Candidate& candidate : list) require_numbers(candidate);
        }
    }
    in.get_all(snapshot.recalculations);
    for (const Recalculation& recalculation : snapshot.recalculations) require_numbers(recalculation.sums);
    in.get_all(snapshot.tally.loudest);
    in.get_all(snapshot.tally.histogram);
    snapshot.notes.resize(in.count(word));
    for (std::string& note : snapshot.notes) in.get_all(note);
    Decoder::require(in.finished());
    return snapshot;
}

}  // namespace cwsearch
