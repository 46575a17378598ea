// The frame of checkpoints and shards: eight letters, a version, little-endian values, and a CRC-64 of all that.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

namespace cwsearch {

static_assert(std::endian::native == std::endian::little, "the formats are little-endian");

struct FileFormat {
    std::string_view magic;
    std::uint32_t version;
    std::string_view name;
};

class Encoder {
public:
    explicit Encoder(const FileFormat& format) : bytes_(format.magic) { put(format.version); }

    template <class Value> void put(const Value& value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }
    template <class Values> void put_all(const Values& values) {
        put<std::uint64_t>(values.size());
        bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
    }
    void put_pairs(const std::map<std::uint64_t, std::uint64_t>& pairs);
    /// The whole file.
    std::string finish();

private:
    std::string bytes_;
};

/// Each member fails with ExitCode::input, and a few words on why.
class Decoder {
public:
    /// Checks the frame. `file` must outlive this object.
    Decoder(const FileFormat& format, std::string_view file);

    static void require(bool holds);
    template <class Value> Value get() {
        require(sizeof(Value) <= rest_.size());
        Value value;
        std::memcpy(&value, rest_.data(), sizeof value);
        rest_.remove_prefix(sizeof value);
        return value;
    }
    /// The number of items that follow, each of at least `item_bytes`.
    std::size_t count(std::size_t item_bytes);
    template <class Values> void get_all(Values& values) {
        constexpr std::size_t item_bytes = sizeof(typename Values::value_type);
        values.resize(count(item_bytes));
        if (!values.empty()) std::memcpy(values.data(), rest_.data(), values.size() * item_bytes);
        rest_.remove_prefix(values.size() * item_bytes);
    }
    void get_pairs(std::map<std::uint64_t, std::uint64_t>& pairs);
    bool finished() const { return rest_.empty(); }

private:
    std::string_view rest_;
};

}  // namespace cwsearch
