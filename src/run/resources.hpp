// What outlives a search or an evaluation.
#pragma once

#include "data/observation.hpp"
#include "plan/loader.hpp"

#include <memory>

namespace cwsearch {

class DriverPool;

/// Keeps driver processes, open SFT files, barycentring and loaded bands for any number of searches and evaluations.
/// What it returns never depends on what it kept. Any thread may call it, but a forked child must neither use nor
/// destroy it.
class Resources {
public:
    static constexpr std::uint64_t default_bytes = std::uint64_t{1} << 30;

    /// Beyond `most_bytes`, the data that were used longest ago are dropped. With 0, no data are kept.
    explicit Resources(std::uint64_t most_bytes = default_bytes);
    Resources(const Resources&) = delete;
    Resources& operator=(const Resources&) = delete;
    ~Resources();

    /// As SftCatalog's constructor. The files are listed again only if one of them has changed.
    std::shared_ptr<const SftCatalog> catalog(const std::string& patterns, const CatalogOptions& options);
    /// As Ephemeris's constructor. The tables are read again only if one of them has changed.
    Ephemeris ephemeris(const std::filesystem::path& earth_file, const std::filesystem::path& sun_file);
    /// As `observe`.
    std::shared_ptr<const Observation> observation(const SftCatalog& catalog, const SegmentSettings& segments,
                                                   const Ephemeris& ephemeris, TimingPrecision precision,
                                                   unsigned threads);
    /// As Loader::load. Other injections or noise settings, or a narrower band, read no file again. It fails if a file
    /// no longer holds what the loader's catalog lists.
    std::shared_ptr<const SftData> load(const Loader& loader, const Slice& slice, unsigned threads,
                                        const std::function<void()>& check_cancel);
    /// The same for an Evaluator's band, and that band again by its key, if it is still kept.
    std::shared_ptr<const SftData> load(const BandLoader& loader, const SliceBins& bins, unsigned threads,
                                        const std::function<void()>& check_cancel);
    std::shared_ptr<const SftData> loaded(const std::string& band_key);

    /// For DevicePool's constructor.
    DriverPool& drivers();
    /// Of the data that are kept now.
    std::uint64_t bytes() const;

private:
    struct Kept;
    std::unique_ptr<Kept> kept_;
};

}  // namespace cwsearch
