// The files of `sensitivity` and `upper-limits`, in the frame of a result file.
#pragma once

#include "cwsearch/limits.hpp"
#include "formats/results/result_file.hpp"

namespace cwsearch {

/// A table of these lines, which have their line ends. For a shard, `frequencies` give each row its key.
ResultTable table_of_lines(std::vector<std::string> columns, std::vector<std::string> lines,
                           std::vector<double> frequencies = {});

ResultTable sensitivity_table(std::span<const BandSensitivity> bands);
ResultTable two_f_table(std::span<const PredictedTwoF> sources);
/// With a distance [kpc], it has a column of ellipticities.
ResultTable limit_table(std::span<const UpperLimit> limits, std::optional<double> distance);
ResultTable added_signal_table(std::span<const UpperLimit> limits);

/// What a file of `upper-limits` holds of each band. Fails with ExitCode::input if it is no such file.
std::vector<UpperLimit> read_limits(const std::filesystem::path& path);

}  // namespace cwsearch
