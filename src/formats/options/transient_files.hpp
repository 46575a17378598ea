// ComputeFstatistic_v2's files of transient statistics and of atoms.
#pragma once

#include "analysis/transients/scan.hpp"
#include "formats/results/result_file.hpp"

#include <map>

namespace cwsearch {

/// What --outputTransientStats holds, or with `maps` --outputTransientStatsAll. It refers to the scan and the bank.
/// Every row's key has the statistic `loudest`, by which a merge finds the shard with the highest template.
ResultTable transient_table(const TransientScan& scan, const TemplateBank& bank, bool maps, float loudest,
                            unsigned threads);

/// By index, what each template's file of atoms adds to the prefix. No two are the same.
std::map<std::uint64_t, std::string> atom_file_suffixes(const TemplateBank& bank, bool orbits_fastest);
/// What such a file holds after its header.
std::string atoms_text(const Template& point, std::span<const GpsTime> starts, std::span<const Atom> atoms);

}  // namespace cwsearch
