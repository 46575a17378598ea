// Whether two results are the same but for rounding. Each function treats its two results alike.
#pragma once

#include "analysis/compare/checked_result.hpp"
#include "bank/template_bank.hpp"

#include <algorithm>

namespace cwsearch {

/// Fails unless the statistics of two rows agree. `root_error` is what rounding may add to the root of any 2F, beyond
/// the usual. Returns whether their number counts and loudest segments are the same, which rounding may change.
bool require_rows_agree(const CheckedResult& file, std::size_t row, std::span<const double> other,
                        std::string_view other_name, double root_error = 0);

struct Agreement {
    std::size_t shared_rows = 0;
    std::size_t near_ties = 0;  ///< Rows that only one has
    double greatest_two_f_difference = 0;

    void add(const Agreement& other) {
        shared_rows += other.shared_rows;
        near_ties += other.near_ties;
        greatest_two_f_difference = std::max(greatest_two_f_difference, other.greatest_two_f_difference);
    }
};

/// Fails unless they are the same toplist of the same search, their shared rows agree, and each other row lies within
/// rounding of the end of the list that lacks it.
Agreement require_agreement(const CheckedResult& one, const CheckedResult& other);

}  // namespace cwsearch
