// The kinds of file that `cwsearch inspect` knows. To add one, write inspect_KIND.cpp and list it in inspect_verb.cpp.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <span>
#include <string_view>

namespace cwsearch {

struct FileKind {
    std::string_view key;   ///< Of its description in the output, as in "sfts"
    std::string_view name;  ///< In a message, as in "SFTs"
    /// `head` is the start of a file, up to 4 KiB.
    bool (*recognises)(std::string_view head);
    /// Validates all the files of this kind, failing on any fault, and describes them. The text output is made from
    /// the same description.
    nlohmann::ordered_json (*describe)(std::span<const std::filesystem::path> files, unsigned threads);
};

FileKind sft_file_kind();
FileKind result_file_kind();
FileKind checkpoint_file_kind();
FileKind shard_file_kind();

}  // namespace cwsearch
