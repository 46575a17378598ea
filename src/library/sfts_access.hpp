#pragma once

#include "cwsearch/search.hpp"

namespace cwsearch {

struct SftsAccess {
    static const std::string& patterns(const Sfts& sfts) { return sfts.patterns_; }
    static const std::shared_ptr<const SftCatalog>& catalog(const Sfts& sfts) { return sfts.catalog_; }
};

}  // namespace cwsearch
