#pragma once

#include <filesystem>

namespace cwsearch::posix {

/// Gives an open file the owner, group, mode and access list of `model`. Where the system forbids one of them, the file
/// is left less open than the model, never more. Create the file with mode 0600.
void copy_permissions(const std::filesystem::path& model, int descriptor);

}  // namespace cwsearch::posix
