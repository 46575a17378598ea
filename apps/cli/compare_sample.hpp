#pragma once

#include "analysis/compare/checked_result.hpp"
#include "analysis/compare/recomputer.hpp"
#include "formats/options/search_command.hpp"

#include <random>

namespace cwsearch {

/// Checks results against the search that they claim to come from. It trusts that search's options and SFTs, and
/// nothing in a result.
class SampleCheck {
public:
    /// `options` are those that `command` was read from.
    SampleCheck(SearchCommand command, const Options& options, Host& host, std::uint64_t seed);

    std::size_t toplists() const { return command_.settings.coherent ? 1 : command_.settings.statistics.lists.size(); }
    /// Fails unless `file` has the header, columns and length of this toplist, all its rows are templates of the grid,
    /// and its highest rows and random others have the right numbers. Returns how many it recomputed, at most `sample`.
    std::size_t check(std::size_t toplist, const CheckedResult& file, std::size_t sample);

private:
    /// A toplist that holds just this candidate, as the search would print it.
    ShardPart table_of(std::size_t toplist, const Recomputer::Values& values);
    void check_frame(std::size_t toplist, const CheckedResult& file);
    std::vector<std::size_t> choose_rows(const CheckedResult& file, std::size_t sample);

    SearchCommand command_;
    Search search_;
    Recomputer recompute_;
    Result expected_;  ///< Its header alone
    std::mt19937_64 random_;
};

}  // namespace cwsearch
