#include "cwsearch/error.hpp"

#include "support/text.hpp"

namespace cwsearch {

std::vector<std::string> Error::settings() const {
    const std::vector<std::string> parts = split(what(), "`");
    std::vector<std::string> names;
    for (std::size_t index = 1; index + 1 < parts.size(); ++index)
        if (!parts[index].empty() &&
            parts[index].find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.[]") == std::string::npos)
            names.push_back(parts[index++]);
    return names;
}

}  // namespace cwsearch
