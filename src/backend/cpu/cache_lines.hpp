// Aligning memory to the cache's lines, and fetching it ahead of its use.
#pragma once

#include <algorithm>
#include <new>
#include <span>
#include <vector>

namespace cwsearch::cpu {

inline constexpr std::size_t cache_line = 64;

template <class Value> struct CacheLineAllocator {
    using value_type = Value;

    Value* allocate(std::size_t count) {
        return static_cast<Value*>(::operator new (count * sizeof(Value), std::align_val_t{cache_line}));
    }
    void deallocate(Value* values, std::size_t) { ::operator delete (values, std::align_val_t{cache_line}); }
    bool operator==(const CacheLineAllocator&) const = default;
};

/// Starts on a cache line, so that no wide load straddles two.
template <class Value> using AlignedVector = std::vector<Value, CacheLineAllocator<Value>>;

/// Brings bytes into the second-level cache in shares, since a core can await only a few lines at once.
class Prefetcher {
public:
    Prefetcher(std::span<const std::byte> bytes, std::size_t shares) : rest_(bytes), share_(bytes.size() / shares) {}

    void fetch_share() {
        const std::size_t count = std::min(share_, rest_.size());
        for (std::size_t byte = 0; byte < count; byte += cache_line) __builtin_prefetch(&rest_[byte], 0, 2);
        rest_ = rest_.subspan(count);
    }

private:
    std::span<const std::byte> rest_;
    std::size_t share_;
};

}  // namespace cwsearch::cpu
