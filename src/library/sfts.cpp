#include "cwsearch/search.hpp"
#include "data/sft/catalog.hpp"
#include "support/parallel.hpp"

#include <set>

namespace cwsearch {

Sfts::Sfts(const std::string& patterns, GpsTime min_start, GpsTime max_start)
    : origin_(patterns),
      catalog_(std::make_shared<SftCatalog>(
          patterns, CatalogOptions{.min_start = min_start, .max_start = max_start, .threads = available_cores()})) {}

std::size_t Sfts::count() const { return catalog_->entries().size(); }
GpsTime Sfts::start() const { return catalog_->entries().front().start; }
GpsTime Sfts::end() const { return catalog_->entries().back().start + catalog_->sft_seconds(); }

std::vector<std::string> Sfts::detectors() const {
    std::set<std::string_view> names;
    for (const SftEntry& entry : catalog_->entries()) names.insert(name_of(entry.detector));
    return {names.begin(), names.end()};
}

}  // namespace cwsearch
