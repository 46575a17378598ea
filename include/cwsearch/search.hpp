// Single searches and 2F, from the program's options. It includes the typed API too. Every failure is an Error.
#pragma once

#include "cwsearch/context.hpp"
#include "cwsearch/options.hpp"

namespace cwsearch {

/// One search, planned and ready to run.
class SearchPlan {
public:
    /// `arguments` are those of the program: "search" or "coherent", then its options and option files. `sfts` stands
    /// for the options that name the SFTs and their range of times. `host` resolves the names of inputs.
    SearchPlan(const Sfts& sfts, const std::vector<std::string>& arguments, Host& host = silent_host());

    std::uint64_t templates() const;
    /// The most shards that can have work.
    std::uint64_t chunks() const;

    /// Gives each toplist, as `read_result` would from its file. Files and a checkpoint are written only if the options
    /// name them. If `host` asks to stop, it throws an Error with ExitCode::interrupted, and may be called again.
    std::vector<Result> run(Host& host = silent_host()) const;

private:
    struct Parts;
    std::shared_ptr<const Parts> parts_;
};

struct TwoF {
    double network = 0;  ///< Of all detectors together
    std::vector<double> detectors;
};

/// The coherent 2F over all of `sfts` for each template, whose spins hold at `reference_time`. `options` are the
/// program's for noise, timing and devices, such as "--assumeSqrtSX=1e-23" or "--backend=cpu".
std::vector<TwoF> two_f(const Sfts& sfts, std::span<const Template> templates, GpsTime reference_time,
                        const std::vector<std::string>& options = {}, Host& host = silent_host());

}  // namespace cwsearch
