#include "cwsearch/sfts.hpp"

#include "data/simulate/simulation.hpp"
#include "run/supervisor.hpp"
#include "support/fail.hpp"
#include "support/parallel.hpp"

#include <cmath>
#include <map>
#include <set>

namespace cwsearch {

namespace {

/// Whether an SFT's header can hold it.
bool is_sft_time(GpsTime time) { return time >= GpsTime{} && time < GpsTime::from_seconds(std::int64_t{1} << 31); }

/// Gives the number of bins in each SFT.
std::size_t checked_width(const SftArray& array, double sft_seconds) {
    require_valid_sft_length(array.sft_seconds);
    require_setting(array.sft_seconds == sft_seconds, "sft_seconds", "give every array the same length.");
    require_setting(!array.starts.empty() && std::ranges::all_of(array.starts, is_sft_time), "starts",
                    "give at least one GPS time, each from 0 to below 2^31 s.");
    const std::size_t width = array.bins.size() / array.starts.size();
    require_setting(width > 0 && width * array.starts.size() == array.bins.size(), "bins",
                    "give equally many for each of `starts`.");
    require_setting(array.first_bin >= 0 && array.first_bin < INT32_MAX - std::int64_t(width), "first_bin",
                    "the bins must lie from 0 to below 2^31.");
    require_setting(array.window.taper >= 0 && array.window.taper <= 1, "window.taper", "write a number from 0 to 1.");
    const auto bad = std::ranges::find_if(
        array.bins, [](auto bin) { return !std::isfinite(bin.real()) || !std::isfinite(bin.imag()); });
    if (bad != array.bins.end())
        fail(ExitCode::input, "`bins`: {}'s SFT {} holds NaN or infinity. Leave it out.", name_of(array.detector),
             (bad - array.bins.begin()) / width);
    return width;
}

}  // namespace

Sfts::Sfts(const std::string& patterns, GpsTime min_start, GpsTime max_start)
    : Sfts(SftFiles{patterns, min_start, max_start}, silent_host()) {}

Sfts::Sfts(const SftFiles& files, Host& host) : origin_(files.patterns) {
    Supervisor supervisor(host);
    const std::optional<Assignment> assigned = host.assignment();
    const CatalogOptions options{files.min_start,
                                 files.max_start,
                                 files.verify_crc,
                                 assigned ? std::max(assigned->threads, 1U) : available_cores(),
                                 [&](const std::filesystem::path& name) { return host.resolve(name); },
                                 [&] { supervisor.check_cancel(); }};
    try {
        supervisor.run([&] { catalog_ = std::make_shared<const SftCatalog>(files.patterns, options); });
    } catch (const Stopped&) {
        fail(ExitCode::interrupted, "stopped while the SFTs were opened.");
    }
}

Sfts::Sfts(std::vector<SftArray> arrays) : origin_("the arrays in memory") {
    const auto kept = std::make_shared<const std::vector<SftArray>>(std::move(arrays));
    std::vector<SftHeader> headers;
    std::map<std::pair<Detector, GpsTime>, const std::complex<float>*> rows;
    for (const SftArray& array : *kept) {
        const std::size_t width = checked_width(array, kept->front().sft_seconds);
        const BinRange band{array.first_bin, array.first_bin + std::int64_t(width)};
        for (std::size_t row = 0; row < array.starts.size(); ++row) {
            headers.push_back({array.detector, array.starts[row], array.sft_seconds, band, array.window});
            rows[{array.detector, array.starts[row]}] = &array.bins[row * width];
        }
    }
    catalog_ = std::make_shared<const SftCatalog>(
        std::move(headers), origin_,
        [kept, rows = std::move(rows)](const SftEntry& sft, std::int64_t first_bin,
                                       std::span<std::complex<float>> bins) {
            std::copy_n(rows.at({sft.detector, sft.start}) + (first_bin - sft.pieces[0].bins.first), bins.size(),
                        bins.begin());
        });
}

std::size_t Sfts::count() const { return catalog_->entries().size(); }
GpsTime Sfts::start() const { return catalog_->entries().front().start; }
GpsTime Sfts::end() const { return catalog_->entries().back().start + sft_seconds(); }
double Sfts::sft_seconds() const { return catalog_->sft_seconds(); }

std::vector<std::string> Sfts::detectors() const {
    std::set<std::string_view> names;
    for (const SftEntry& entry : catalog_->entries()) names.insert(name_of(entry.detector));
    return {names.begin(), names.end()};
}

BinRange Sfts::bins() const {
    BinRange common = std::ranges::max(catalog_->entries().front().runs(), {}, &BinRange::size);
    for (const SftEntry& entry : catalog_->entries())
        common = common.within(entry.run_around(common.first + common.size() / 2));
    return common;
}

std::vector<SftArray> Sfts::arrays(std::optional<BinRange> wanted) const {
    const BinRange band = wanted ? *wanted : bins();
    const std::vector<SftEntry>& entries = catalog_->entries();
    const auto holds_band = [&](const SftEntry& entry) { return entry.run_around(band.first).contains(band); };
    if (band.first < 0 || band.first >= band.end || !std::ranges::all_of(entries, holds_band))
        fail(ExitCode::input, "not all of the SFTs hold the bins from {} to {}. Choose bins that they share.",
             band.first, band.end);
    require_setting(band.size() <= (1 << 26), "bins", "give up to 2^26 bins.");
    std::vector<SftArray> arrays;
    SftCatalog::Reader reader(*catalog_);
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const SftEntry& entry = entries[index];
        auto array = std::ranges::find_if(arrays, [&](const SftArray& other) {
            return other.detector == entry.detector && other.window == entry.window;
        });
        if (array == arrays.end())
            array = arrays.insert(array, {entry.detector, sft_seconds(), band.first, {}, {}, entry.window});
        array->starts.push_back(entry.start);
        array->bins.resize(array->bins.size() + band.size());
        reader.read(index, band.first, std::span(array->bins).last(band.size()));
    }
    std::ranges::stable_sort(arrays, {}, [](const SftArray& array) { return name_of(array.detector); });
    return arrays;
}

Sfts simulate(const Simulation& simulation, Host& host) { return Sfts(simulated_arrays(simulation, host)); }

}  // namespace cwsearch
