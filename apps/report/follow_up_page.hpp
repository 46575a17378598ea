// The page for the survivors of a follow-up.
#pragma once

#include "report/findings.hpp"

namespace cwsearch {

bool is_follow_up(const Result& result);
/// One sentence.
std::string follow_up_verdict(const Result& result);
/// The whole page, with plots of at most `most_survivors`.
std::string follow_up_page(const Findings& findings, std::size_t most_survivors);

}  // namespace cwsearch
