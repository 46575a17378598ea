#pragma once

#include "bank/grid.hpp"

#include <span>

namespace cwsearch {

/// Templates that are given one by one. Their indices are their places in the list.
class ListedBank final : public TemplateBank {
public:
    /// Each template with every orbit of the grid, if that has any. The grid also gives the times.
    ListedBank(std::span<const Template> templates, const Grid& grid);

    const std::vector<Template>& list() const { return list_; }

    double size() const override { return static_cast<double>(list_.size()); }
    Template at(std::uint64_t index) const override { return list_[index]; }
    bool has_own_orbits() const override { return has_own_orbits_; }
    Finder finder() const override;
    void hash(Fingerprint& print) const override { print.add(time, reference_time, list_); }

private:
    std::vector<Template> list_;
    bool has_own_orbits_;
};

}  // namespace cwsearch
