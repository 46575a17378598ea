#include "platform/machine.hpp"

#include "platform/process.hpp"
#include "platform/process_id.hpp"
#include "support/text.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <thread>

namespace cwsearch {

namespace {

/// Empty if the system lacks the file or keeps it from us.
std::string first_line_of(const std::filesystem::path& path) {
    std::string line;
    std::getline(std::ifstream(path), line);
    return line;
}

std::string processor_field(std::string_view name) {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);)
        if (line.starts_with(name)) return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
    return "unknown";
}

std::uint64_t bytes_in_status(std::string_view field) {
    std::ifstream status("/proc/self/status");
    std::uint64_t kibibytes = 0;
    for (std::string word; status >> word;)
        if (word == field) status >> kibibytes;
    return kibibytes << 10;
}

}  // namespace

unsigned available_cores() {
    cpu_set_t mask;
    double cores =
        ::sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : int(std::thread::hardware_concurrency());
    std::ifstream groups("/proc/self/cgroup");
    for (std::string line; std::getline(groups, line);) {
        if (!line.starts_with("0::/")) continue;
        for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
            double quota = 0;
            double period = 0;
            if (std::ifstream("/sys/fs/cgroup" / group / "cpu.max") >> quota >> period)
                cores = std::min(cores, std::ceil(quota / period));
            if (group.empty()) break;
        }
    }
    return static_cast<unsigned>(std::max(cores, 1.0));
}

std::uint64_t physical_memory_bytes() { return ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE); }

MachineNames machine_names() {
    return {processor_field("model name"), processor_field("vendor_id"),
            first_line_of("/proc/sys/kernel/ostype") + " " + first_line_of("/proc/sys/kernel/osrelease")};
}

std::vector<EnergyCounter> package_energy_counters() {
    std::vector<EnergyCounter> counters;
    for (int index = 0;; ++index) {
        const std::filesystem::path zone = "/sys/class/powercap/intel-rapl:" + std::to_string(index);
        const std::optional<double> range = parse_real(first_line_of(zone / "max_energy_range_uj"));
        const std::optional<double> now = parse_real(first_line_of(zone / "energy_uj"));
        if (!range || !now) return counters;
        if (first_line_of(zone / "name").starts_with("package")) counters.push_back({*now, *range});
    }
}

std::int64_t process_id() { return ::getpid(); }

std::uint64_t resident_bytes() { return bytes_in_status("VmRSS:"); }
std::uint64_t peak_resident_bytes() { return bytes_in_status("VmHWM:"); }

bool errors_go_to_terminal() { return ::isatty(STDERR_FILENO) != 0; }

std::filesystem::path module_path() {
    Dl_info ignored;
    link_map* module = nullptr;
    ::dladdr1(reinterpret_cast<void*>(module_path), &ignored, reinterpret_cast<void**>(&module), RTLD_DL_LINKMAP);
    // The executable's own entry has no name.
    return module != nullptr && module->l_name[0] != 0 ? std::filesystem::weakly_canonical(module->l_name)
                                                       : executable_path();
}

std::filesystem::path executable_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace cwsearch
