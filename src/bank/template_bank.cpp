#include "bank/template_bank.hpp"

namespace cwsearch {

Template TemplateBank::reported(std::uint64_t index) const {
    Template point = at(index);
    point.spins = extrapolated(point.spins, reference_time - time);
    return point;
}

TemplateBox TemplateBank::box_from(std::uint64_t index) const {
    const std::uint64_t bound = index_bound();
    while (index < bound && !holds(index)) ++index;
    if (index >= bound) return {bound};
    const Template point = at(index);
    return {index, point, {point.spins[0]}};
}

}  // namespace cwsearch
