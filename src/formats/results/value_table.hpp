#pragma once

#include "checkpoint/snapshot.hpp"
#include "plan/plan.hpp"

namespace cwsearch {

/// Finds any template's 2F in a summary of every value. It refers to the summary.
class ValueTable {
public:
    /// Fails unless the summary holds templates of the plan, none twice.
    ValueTable(const Plan& plan, const TwoFSummary& summary);

    /// By segment and channel. The summary must hold the template.
    const float* operator[](std::uint64_t index) const;

private:
    struct Start {
        std::uint64_t index;
        std::uint64_t count;
        std::size_t place;
    };

    const float* values_;
    std::size_t width_;
    std::vector<Start> starts_;
};

}  // namespace cwsearch
