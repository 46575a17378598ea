// Catch2 in either major version, and what most tests need beside it.
#pragma once

#if __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#define CATCH_CONFIG_FAST_COMPILE
#include <catch2/catch.hpp>
#endif

#include "cwsearch/error.hpp"

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace cwsearch::testing {

using Catch::Matchers::WithinAbs;
using Catch::Matchers::WithinRel;

#if CATCH_VERSION_MAJOR >= 3
inline auto Mentions(const std::string& words) { return Catch::Matchers::ContainsSubstring(words); }
#else
inline auto Mentions(const std::string& words) { return Catch::Matchers::Contains(words); }
#endif

/// A new folder that is removed with this object.
class ScratchFolder {
public:
    ScratchFolder();
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const std::filesystem::path& path() const { return path_; }
    std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
    std::filesystem::path write(const std::filesystem::path& name, std::string_view bytes) const;
    std::string read(const std::filesystem::path& name) const;

private:
    std::filesystem::path path_;
};

/// The message of the Error that `action` throws. Fails the test unless it throws one with this exit code.
std::string error_message(ExitCode code, const std::function<void()>& action);

/// A file under tests/data.
std::filesystem::path stored(const std::filesystem::path& name);

}  // namespace cwsearch::testing
