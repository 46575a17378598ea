#pragma once

#include "formats/options/search_command.hpp"

namespace cwsearch {

/// A further file with an option of its own. Without that option, a merge adds the suffix to the first file's name.
struct NamedOutput {
    const char* option;
    const char* suffix;
};
inline constexpr NamedOutput loudest_output{"outputLoudest", "-loudest"};
inline constexpr NamedOutput histogram_output{"outputFstatHist", "-histogram"};
inline constexpr NamedOutput log_output{"outputLogfile", ".log"};
inline constexpr NamedOutput transient_summary_output{"outputTransientStats", "-transients"};
inline constexpr NamedOutput transient_map_output{"outputTransientStatsAll", "-transient-maps"};
inline constexpr std::array named_outputs{loudest_output, histogram_output, log_output, transient_summary_output,
                                          transient_map_output};

Usage coherent_usage();
SearchSettings read_coherent_settings(const Options& options, Host& host);
SearchCommand coherent_command(const Options& options, Host& host, Toplist toplist = Toplist::in_file);
/// The same, for a search that is repeated or run elsewhere, which can neither draw a seed nor change the working
/// folder.
SearchCommand read_coherent_command(const Options& options, Host& host, Toplist toplist = Toplist::in_file);

}  // namespace cwsearch
