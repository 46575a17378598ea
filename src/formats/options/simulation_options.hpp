// The options with which `simulate` and `coherent` make noise.
#pragma once

#include "cwsearch/host.hpp"
#include "data/simulate/simulation.hpp"
#include "formats/options/options.hpp"

namespace cwsearch {

double real_between(const Options& options, std::string_view name, double least, double most);

/// --SFTWindowType and --SFTWindowParam.
Window chosen_window(const Options& options);

/// --IFOs, in the order given.
std::vector<SimulatedDetector> read_detectors(const Options& options);
void read_timestamps_files(const Options& options, Host& host, std::vector<SimulatedDetector>& detectors);
/// Sets the noise levels from the option `levels_name`. Returns --randSeed, or for 0 a seed that it draws and logs.
std::int64_t read_noise(const Options& options, std::string_view levels_name, Host& host,
                        std::vector<SimulatedDetector>& detectors);

}  // namespace cwsearch
