#pragma once

#include "support/crc64.hpp"

namespace cwsearch {

/// A checksum of values and of ranges of them. They must have no padding.
class Fingerprint {
public:
    template <class... Values> void add(const Values&... values) { (add_one(values), ...); }
    std::uint64_t value() const { return value_; }

private:
    template <class Value> void add_one(const Value& value) {
        if constexpr (requires { value.begin(); })
            for (const auto& element : value) add_one(element);
        else
            value_ = crc64(std::as_bytes(std::span(&value, 1)), value_);
    }

    std::uint64_t value_ = 0;
};

}  // namespace cwsearch
