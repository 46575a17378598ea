#include "backend/opencl/cards.hpp"

#include <algorithm>

namespace cwsearch::opencl {

namespace {

/// Names are no guide, since each driver has its own. Without bus addresses, two platforms that list as many GPUs of
/// a vendor are taken to list the same ones in the same order.
bool are_one_card(const Listing& one, const Listing& other) {
    if (!one.info.is_gpu || !other.info.is_gpu) return false;
    if (!one.info.bus_address.empty() && !other.info.bus_address.empty())
        return one.info.bus_address == other.info.bus_address;
    return one.vendor_id == other.vendor_id && one.place == other.place;
}

}  // namespace

void add_platform(std::vector<Card>& cards, std::vector<Listing> listings) {
    for (auto listing = listings.begin(); listing != listings.end(); ++listing) {
        const auto is_kin = [&](const Listing& other) {
            return other.info.is_gpu && other.vendor_id == listing->vendor_id;
        };
        listing->place = {std::count_if(listings.begin(), listing, is_kin), std::ranges::count_if(listings, is_kin)};
    }
    // Two devices of one platform are never one card, though a card's partitions share its address.
    std::vector<bool> matched(cards.size());
    for (const Listing& listing : listings) {
        std::size_t index = 0;
        while (index < matched.size() && (matched[index] || !are_one_card(cards[index].listings.front(), listing)))
            ++index;
        if (index == matched.size()) {
            cards.push_back({listing.info, {listing}});
            continue;
        }
        matched[index] = true;
        Card& card = cards[index];
        card.listings.push_back(listing);
        std::ranges::stable_sort(
            card.listings, {}, [](const Listing& one) { return std::pair(!one.info.obstacle.empty(), one.from_mesa); });
        const int position = card.info.platform_position;
        card.info = card.listings.front().info;
        card.info.platform_position = position;
    }
}

}  // namespace cwsearch::opencl
