// Values as bytes, in this machine's layout. A type with vectors lists its members in `fields(archive)`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace cwsearch {

/// Hands the bytes of values to `Transfer`, which copies them out or, if `reading`, fills them in.
template <bool reading, class Transfer> class Archive {
public:
    explicit Archive(Transfer transfer) : transfer_(std::move(transfer)) {}

    template <class... Values> void operator()(Values&&... values) { (one(mutable_view(values)), ...); }

private:
    /// A span is written as a vector is.
    template <class Value>
    static constexpr bool is_plain = std::is_trivially_copyable_v<Value> && !std::ranges::view<Value>;

    /// `fields` serves both directions, so it cannot be const. Writing changes nothing.
    template <class Value> static Value& mutable_view(const Value& value) { return const_cast<Value&>(value); }

    template <class Value> void one(Value& value) {
        if constexpr (is_plain<Value>) {
            transfer_(std::as_writable_bytes(std::span(&value, 1)));
        } else if constexpr (requires { value.fields(*this); }) {
            value.fields(*this);
        } else {
            std::uint64_t size = value.size();
            one(size);
            if constexpr (reading) value.resize(size);
            if constexpr (is_plain<typename Value::value_type>)
                transfer_(
                    std::as_writable_bytes(std::span(const_cast<typename Value::value_type*>(value.data()), size)));
            else
                for (auto& element : value) one(mutable_view(element));
        }
    }

    Transfer transfer_;
};

template <class Transfer> Archive<false, Transfer> writing_archive(Transfer transfer) {
    return Archive<false, Transfer>(std::move(transfer));
}

template <class Transfer> Archive<true, Transfer> reading_archive(Transfer transfer) {
    return Archive<true, Transfer>(std::move(transfer));
}

}  // namespace cwsearch
