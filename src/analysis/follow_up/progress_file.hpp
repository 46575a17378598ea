// The outcomes of the candidates that have been followed so far: a follow-up's checkpoint, or one of its shards.
// It is a result file, with that format's checksum.
#pragma once

#include "analysis/follow_up/ladder.hpp"

#include <map>

namespace cwsearch::following {

/// What tells one follow-up from another.
struct Identity {
    std::uint64_t fingerprint = 0;  ///< Of the candidates, the settings and the SFTs' times
    double probe = 0;  ///< One candidate's 2F, which stands for the data. Machines may round it differently.
};

/// By candidate.
using Progress = std::map<std::size_t, Outcome>;

void write_progress(const std::filesystem::path& path, std::string_view header, const Identity& identity,
                    const Progress& progress);
/// Fails with ExitCode::input if the file is damaged or another follow-up's.
Progress read_progress(const std::filesystem::path& path, const Identity& identity);

}  // namespace cwsearch::following
