#include "run/resources.hpp"

#include "run/driver_pool.hpp"
#include "support/fail.hpp"

#include <chrono>
#include <list>
#include <map>
#include <mutex>

namespace cwsearch {

enum class KeptKind : std::uint8_t { catalog, ephemeris, observation, raw_band, slice, template_band };

namespace {

/// By kind. Many small searches would otherwise fill all of the memory that is allowed with data used once.
constexpr std::array<int, 6> most_kept{4, 2, 4, 8, 4, 32};

struct KeptObservation {
    Ephemeris ephemeris;
    Observation observation;
};

/// Changes when the file does, or its gzipped twin, which may be read in its place.
std::string ephemeris_stamp(const std::filesystem::path& file) {
    std::string stamp = file.string() + '\0';
    if (file.empty()) return stamp;
    for (const char* ending : {"", ".gz"}) {
        std::error_code absent;
        const std::filesystem::path path = canonical(std::filesystem::path(file).concat(ending), absent);
        stamp += fmt::format("{} {} {}\n", path.string(), file_size(path, absent),
                             last_write_time(path, absent).time_since_epoch().count());
    }
    return stamp;
}

std::uint64_t bytes_held_by(const SftData& data) {
    return std::span(data.bins).size_bytes() + std::span(data.variances).size_bytes() +
           std::span(data.gains).size_bytes();
}

}  // namespace

struct Resources::Kept {
    struct Entry {
        KeptKind kind;
        std::string key;
        std::shared_ptr<const void> value;
        std::uint64_t bytes = 0;
        /// If set, nobody can ask for the value once this has expired.
        std::optional<std::weak_ptr<const void>> owner;
    };

    template <class Value>
    std::shared_ptr<const Value> find(KeptKind kind, const std::string& key,
                                      const std::function<bool(const Value&)>& suits = {}) {
        const std::lock_guard lock(mutex);
        const auto found = std::ranges::find_if(entries, [&](const Entry& entry) {
            return entry.kind == kind && entry.key == key &&
                   (!suits || suits(*static_cast<const Value*>(entry.value.get())));
        });
        if (found == entries.end()) return nullptr;
        entries.splice(entries.begin(), entries, found);
        return std::static_pointer_cast<const Value>(found->value);
    }

    void keep(Entry added) {
        const std::lock_guard lock(mutex);
        if (most_bytes == 0 || added.bytes > most_bytes) return;
        entries.push_front(std::move(added));
        std::array<int, most_kept.size()> counts{};
        bytes = 0;
        // Raw bins get the room that is left, since they spare only the reading.
        for (const bool raw : {false, true})
            entries.remove_if([&](const Entry& entry) {
                if ((entry.kind == KeptKind::raw_band) != raw) return false;
                const auto kind = static_cast<std::size_t>(entry.kind);
                if ((entry.owner && entry.owner->expired()) || bytes + entry.bytes > most_bytes ||
                    ++counts[kind] > most_kept[kind])
                    return true;
                bytes += entry.bytes;
                return false;
            });
    }

    /// Null if they are too many to keep.
    std::shared_ptr<const RawBand> raw_band(const BandLoader& loader, const SliceBins& bins, unsigned threads,
                                            const std::function<void()>& check_cancel) {
        if (most_bytes == 0 || loader.catalog().files().empty()) return nullptr;
        const std::vector<BinRange> ranges = loader.read_ranges(bins);
        const std::string& key = loader.sfts_key();
        auto raw = find<RawBand>(KeptKind::raw_band, key, [&](const RawBand& kept) { return kept.contains(ranges); });
        if (raw) {
            loader.catalog().require_unchanged();
            return raw;
        }
        std::uint64_t raw_bytes = 0;
        for (const BinRange range : ranges) raw_bytes += range.size() * sizeof(std::complex<float>);
        if (raw_bytes > most_bytes / 2) return nullptr;
        raw = std::make_shared<const RawBand>(loader.read(ranges, threads, check_cancel));
        keep({KeptKind::raw_band, key, raw, raw_bytes});
        return raw;
    }

    /// Threads that ask for a band at once share this, so that one loads it and the others wait.
    struct Claim {
        std::timed_mutex mutex;
        std::shared_ptr<const SftData> data;
    };

    /// Also gives the number of bands that are asked for.
    std::pair<std::shared_ptr<Claim>, unsigned> claim_for(const std::string& key) {
        const std::lock_guard lock(mutex);
        std::erase_if(open_claims, [](const auto& open) { return open.second.expired(); });
        std::shared_ptr<Claim> claim = open_claims[key].lock();
        if (!claim) open_claims[key] = claim = std::make_shared<Claim>();
        return {claim, static_cast<unsigned>(open_claims.size())};
    }

    std::shared_ptr<const SftData> band(KeptKind kind, const BandLoader& loader, const SliceBins& bins,
                                        unsigned threads, const std::function<void()>& check_cancel) {
        const std::string key = loader.band_key(bins);
        const auto [claim, claims] = claim_for(key);
        std::unique_lock own_turn(claim->mutex, std::defer_lock);
        // ThreadSanitizer does not see a lock that is timed by the steady clock.
        while (!own_turn.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(50)))
            check_cancel();
        std::shared_ptr<const SftData>& data = claim->data;
        if (!data) data = find<SftData>(kind, key);
        if (data) {
            loader.catalog().require_unchanged();
            return data;
        }
        threads = std::max(threads / claims, 1U);
        data = loader.load(bins, raw_band(loader, bins, threads, check_cancel).get(), threads, check_cancel);
        Entry entry{kind, key, data, bytes_held_by(*data)};
        if (loader.injection_serial()) entry.owner = loader.injection_serial();
        keep(std::move(entry));
        return data;
    }

    const std::uint64_t most_bytes;
    std::mutex mutex;
    std::list<Entry> entries;  ///< The one used last comes first
    std::uint64_t bytes = 0;
    std::map<std::string, std::weak_ptr<Claim>> open_claims;
    DriverPool drivers;
};

Resources::Resources(std::uint64_t most_bytes) : kept_(new Kept{most_bytes}) {}

Resources::~Resources() = default;

std::shared_ptr<const SftCatalog> Resources::catalog(const std::string& patterns, const CatalogOptions& options) {
    const std::vector<std::filesystem::path> files = find_files(patterns, "SFT file", options.resolve);
    const std::string key =
        fmt::format("{} {} {}", options.min_start.nanoseconds, options.max_start.nanoseconds, options.verify_crc);
    auto catalog = kept_->find<SftCatalog>(
        KeptKind::catalog, key, [&](const SftCatalog& kept) { return kept.files() == files && kept.is_untouched(); });
    if (catalog) return catalog;
    catalog = std::make_shared<const SftCatalog>(files, options);
    kept_->keep({KeptKind::catalog, key, catalog, catalog->entries().size() * (sizeof(SftEntry) + sizeof(SftPiece))});
    return catalog;
}

Ephemeris Resources::ephemeris(const std::filesystem::path& earth_file, const std::filesystem::path& sun_file) {
    const std::string key = ephemeris_stamp(earth_file) + ephemeris_stamp(sun_file);
    if (const auto kept = kept_->find<Ephemeris>(KeptKind::ephemeris, key)) return *kept;
    const auto read = std::make_shared<const Ephemeris>(earth_file, sun_file);
    kept_->keep({KeptKind::ephemeris, key, read});
    return *read;
}

std::shared_ptr<const Observation> Resources::observation(const SftCatalog& catalog, const SegmentSettings& segments,
                                                          const Ephemeris& ephemeris, TimingPrecision precision,
                                                          unsigned threads) {
    // By what the settings come to, since a list of segments may have changed.
    const auto [runs, nominal_seconds] = divide_into_segments(catalog, segments);
    std::string key = fmt::format("{} {} {}", catalog.identity(), static_cast<int>(precision), nominal_seconds);
    for (const auto& [first, end] : runs) key += fmt::format(" {}-{}", first, end);
    auto kept = kept_->find<KeptObservation>(KeptKind::observation, key,
                                             [&](const KeptObservation& old) { return old.ephemeris == ephemeris; });
    if (!kept) {
        kept = std::make_shared<const KeptObservation>(
            KeptObservation{ephemeris, observe(catalog, segments, ephemeris, precision, threads)});
        const std::uint64_t bytes = kept->observation.sfts() * (sizeof(DetectorState) + sizeof(CwDetectorState));
        kept_->keep({KeptKind::observation, key, kept, bytes});
    }
    return {kept, &kept->observation};
}

std::shared_ptr<const SftData> Resources::load(const Loader& loader, const Slice& slice, unsigned threads,
                                               const std::function<void()>& check_cancel) {
    return loader.load(slice, [&](const BandLoader& bands, const SliceBins& bins) {
        return kept_->band(KeptKind::slice, bands, bins, threads, check_cancel);
    });
}

std::shared_ptr<const SftData> Resources::load(const BandLoader& loader, const SliceBins& bins, unsigned threads,
                                               const std::function<void()>& check_cancel) {
    return kept_->band(KeptKind::template_band, loader, bins, threads, check_cancel);
}

std::shared_ptr<const SftData> Resources::loaded(const std::string& band_key) {
    return kept_->find<SftData>(KeptKind::template_band, band_key);
}

DriverPool& Resources::drivers() { return kept_->drivers; }

std::uint64_t Resources::bytes() const {
    const std::lock_guard lock(kept_->mutex);
    return kept_->bytes;
}

}  // namespace cwsearch
