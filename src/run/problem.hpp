#pragma once

#include "run/resources.hpp"
#include "run/settings.hpp"

namespace cwsearch {

/// The catalog, the plan and the loader of one search, checked against each other.
class Problem {
public:
    /// `reading` gives the threads, the resolver and the interruption point. The SFTs need cover only `share`.
    Problem(const SearchSettings& settings, const CatalogOptions& reading, Resources& resources, Share share = {});
    /// One that shares nothing with others.
    Problem(const SearchSettings& settings, const CatalogOptions& reading)
        : Problem(settings, reading, *std::make_unique<Resources>(0)) {}
    Problem(const Problem&) = delete;
    Problem& operator=(const Problem&) = delete;

    const SftCatalog& catalog() const { return *catalog_; }
    const Plan& plan() const { return plan_; }
    const Loader& loader() const { return loader_; }
    /// Of all that decides the result, but for the SFTs' bins. It does not depend on file names or the machine.
    std::uint64_t fingerprint() const { return fingerprint_; }

private:
    std::shared_ptr<const SftCatalog> catalog_;
    Ephemeris ephemeris_;
    Plan plan_;
    Loader loader_;
    std::uint64_t fingerprint_;
};

/// Gives a ranking the constants of BSGL. Fails if they do not suit the detectors.
void set_line_robust(Ranking& ranking, const StatisticSettings& settings, const Observation& observation);

/// A shard leaves the checksums until it knows its band.
std::shared_ptr<const SftCatalog> open_catalog(const SearchSettings& settings, CatalogOptions reading,
                                               Resources& resources, Share share = {});

}  // namespace cwsearch
