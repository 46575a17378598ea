#include "boinc/gpu_files.hpp"

#include "platform/environment.hpp"
#include "platform/file_system.hpp"
#include "support/fail.hpp"

namespace cwsearch {

void link_gpu_files(Host& host) {
    constexpr std::string_view prefix = "gpu.";
    // Relative, since the loader would split a full path at any colon in it.
    const std::filesystem::path folder = "gpu";
    bool linked = false;
    for (const auto& entry : std::filesystem::directory_iterator(".")) {
        const std::string name = entry.path().filename().string();
        if (!name.starts_with(prefix)) continue;
        const std::filesystem::path link = folder / name.substr(prefix.size());
        try {
            create_directory(folder);
            std::filesystem::remove(link);
            link_file(host.resolve(name), link);
        } catch (const std::system_error& error) {
            fail(ExitCode::output, "cannot make the link '{}': {}.", link.string(), error.code().message());
        }
        linked = true;
    }
    if (!linked) return;
    prefer_libraries_in(folder);
    set_environment_variable("CWSEARCH_BACKEND_DIR", folder.string());
}

}  // namespace cwsearch
