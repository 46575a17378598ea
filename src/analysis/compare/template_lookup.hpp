#pragma once

#include "bank/template_bank.hpp"

#include <optional>
#include <unordered_set>

namespace cwsearch {

/// Finds the indices of templates from their printed parameters.
class TemplateLookup {
public:
    explicit TemplateLookup(const TemplateBank& bank) : bank_(bank), find_(bank.finder()) {}

    /// The template at `point`, whose spins are at the reference time. Each is given out once, so a point is found
    /// twice only if the bank has it twice.
    std::optional<std::uint64_t> claim(const Template& point);

private:
    bool is_at(std::uint64_t index, const Template& point) const;

    const TemplateBank& bank_;
    TemplateBank::Finder find_;
    std::unordered_set<std::uint64_t> claimed_;
};

}  // namespace cwsearch
