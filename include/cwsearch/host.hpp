// The wrapper API: all that a search asks of the program around it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace cwsearch {

/// The resources that a scheduler gave the search. They override the options.
struct Assignment {
    unsigned threads = 1;
    /// Empty for no GPU, else "NVIDIA", "ATI", "intel_gpu" or an OpenCL vendor string.
    std::string gpu_vendor;
    int cuda_device = -1;    ///< The CUDA driver's ordinal
    int opencl_device = -1;  ///< Position among the vendor's GPUs in its OpenCL platform
};

enum class Request {
    proceed,
    suspend,  ///< Rest, and keep asking
    stop,     ///< Write a checkpoint and return
};

/// The defaults run a search silently to its end. Every call but `resolve` comes from the thread that started the
/// search. docs/wrapper-api.md has an example.
class Host {
public:
    virtual ~Host() = default;

    /// The file to open for a name in the options. Any thread may ask.
    virtual std::filesystem::path resolve(const std::filesystem::path& name) { return name; }
    /// One line for the user, without its line end.
    virtual void log(std::string_view /*line*/) {}
    /// Called about ten times a second. `fraction` covers the whole task, work before a restart included.
    virtual void progress(double /*fraction*/, double /*child_cpu_seconds*/) {}
    /// Asked as often as `progress` is called.
    virtual Request request() { return Request::proceed; }
    /// Whether to write a checkpoint now. `interval_elapsed` is what the search's own timer says.
    virtual bool checkpoint_due(bool interval_elapsed) { return interval_elapsed; }
    /// Follows each true answer of `checkpoint_due`, even if the write failed.
    virtual void checkpoint_finished() {}
    virtual std::optional<Assignment> assignment() { return std::nullopt; }
    /// Asked when no GPU is left, before the CPU takes over. True stops the search, as Request::stop does.
    virtual bool postpone(std::string_view /*reason*/) { return false; }
};

/// A host with all of the defaults.
inline Host& silent_host() {
    static Host host;
    return host;
}

}  // namespace cwsearch
