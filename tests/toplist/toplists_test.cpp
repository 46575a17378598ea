#include "backend/toplist/toplists.hpp"
#include "support/testing.hpp"

#include <random>

namespace cwsearch::testing {
namespace {

TEST_CASE("a toplist is the head of the sorted offers, with ties, in any order") {
    std::mt19937 random(GENERATE(range(0, 40)));
    const auto whole = [&](int least, int most) { return std::uniform_int_distribution(least, most)(random); };
    const Ranking ranking{
        .lists = 2, .kinds = {CW_BY_TWO_F, CW_BY_COUNT}, .capacity = static_cast<std::uint64_t>(whole(1, 60))};
    std::vector<Candidate> offers(whole(0, 400));
    for (std::size_t index = 0; index < offers.size(); ++index)
        offers[index] = {.index = index,
                         .sum = {static_cast<float>(whole(0, 9))},
                         .count = static_cast<unsigned short>(whole(0, 3))};
    std::ranges::shuffle(offers, random);
    Toplists toplists(ranking);
    toplists.offer({offers, offers});
    for (int list = 0; list < 2; ++list) {
        std::ranges::sort(offers, {}, [&](const Candidate& one) {
            return std::tuple(-list * one.count, -one.sum[0], -one.count, one.index);
        });
        std::vector<Candidate> kept;
        while (const std::optional<Candidate> next = toplists.nth_highest(list, kept.size() + 1)) kept.push_back(*next);
        CHECK(std::ranges::equal(kept, std::span(offers).first(std::min<std::size_t>(offers.size(), ranking.capacity)),
                                 {}, &Candidate::index, &Candidate::index));
        CHECK(toplists.members()[list].size() == kept.size());
    }
}

TEST_CASE("a toplist is the head of the sorted offers, whatever their spread and ties") {
    std::mt19937_64 random(GENERATE(range(0, 20)));
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    const std::vector<std::function<float()>> spreads{
        [&] { return std::normal_distribution<float>(100, 10)(random); },
        [&] { return std::normal_distribution<float>()(random) * std::pow(10.0F, static_cast<float>(below(60) - 30)); },
        [&] { return static_cast<float>(below(3)); },
        [&] {
            return std::array{0.0F, -0.0F, -1.0F, infinity}[below(4)];
        },
        [] { return 4.0F; }};
    for (const auto& draw : spreads) {
        const bool by_count = below(4) == 0;
        const Ranking ranking{.kinds = {by_count ? CW_BY_COUNT : CW_BY_TWO_F},
                              .capacity = std::uint64_t{1} << below(12)};
        std::vector<Candidate> offers(1 + below(5000));
        for (std::size_t index = 0; index < offers.size(); ++index)
            offers[index] = {.index = index, .sum = {draw()}, .count = static_cast<unsigned short>(below(2))};
        std::ranges::shuffle(offers, random);
        Toplists toplists(ranking);
        for (const Candidate& offer : offers) toplists.offer(0, offer);

        std::ranges::sort(offers, {}, [&](const Candidate& one) {
            return std::tuple(by_count ? -one.count : 0, -one.sum[0], -one.count, one.index);
        });
        offers.resize(std::min<std::size_t>(offers.size(), ranking.capacity));
        const std::size_t place = random() % offers.size();
        CHECK(toplists.nth_highest(0, place + 1).value_or(Candidate{~0ULL}).index == offers[place].index);
        CHECK_FALSE(toplists.nth_highest(0, offers.size() + 1));

        std::vector<Candidate> sorted = toplists.take_members()[0];
        std::ranges::sort(sorted, {}, &Candidate::index);
        std::ranges::sort(offers, {}, &Candidate::index);
        CHECK(std::ranges::equal(sorted, offers, {}, &Candidate::index, &Candidate::index));
    }
}

}  // namespace
}  // namespace cwsearch::testing
