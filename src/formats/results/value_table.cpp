#include "formats/results/value_table.hpp"

#include "support/fail.hpp"

#include <utility>

namespace cwsearch {

ValueTable::ValueTable(const Plan& plan, const TwoFSummary& summary)
    : values_(summary.values.data()), width_(plan.observation().segments.size() * plan.ranking().channels) {
    const std::uint64_t bound = plan.bank().index_bound();
    for (std::size_t place = 0; const TwoFSummary::Run& run : summary.runs)
        starts_.push_back({run.first, run.count, std::exchange(place, place + run.count * width_)});
    std::ranges::sort(starts_, {}, &Start::index);
    bool sound = true;
    std::uint64_t next = 0;
    std::uint64_t held = 0;
    for (const Start& start : starts_) {
        sound = sound && start.index >= next && start.index < bound && start.count - 1 < bound - start.index;
        next = start.index + start.count;
        held += start.count;
    }
    if (!sound || summary.values.size() != held * width_)
        fail(ExitCode::input, "the checkpoint's values of 2F do not fit this search. Remove it and search again.");
}

const float* ValueTable::operator[](std::uint64_t index) const {
    const Start& start = *std::prev(std::ranges::upper_bound(starts_, index, {}, &Start::index));
    return values_ + start.place + (index - start.index) * width_;
}

}  // namespace cwsearch
