#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace cwsearch {

/// Finds numbered items by one real key each.
class SortedKeys {
public:
    template <class Key> SortedKeys(std::uint64_t count, const Key& key_of) {
        keys_.reserve(count);
        for (std::uint64_t item = 0; item < count; ++item) keys_.emplace_back(key_of(item), item);
        std::ranges::sort(keys_);
    }

    /// The items whose keys lie within `reach` of this one.
    std::vector<std::uint64_t> within(double key, double reach) const {
        std::vector<std::uint64_t> items;
        for (auto entry = std::ranges::lower_bound(keys_, std::pair(key - reach, std::uint64_t{0}));
             entry != keys_.end() && entry->first <= key + reach; ++entry)
            items.push_back(entry->second);
        return items;
    }

private:
    std::vector<std::pair<double, std::uint64_t>> keys_;
};

}  // namespace cwsearch
