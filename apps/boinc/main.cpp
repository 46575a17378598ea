#include "boinc/boinc_host.hpp"
#include "boinc/gpu_files.hpp"
#include "cli/program.hpp"
#include "cwsearch/standalone_host.hpp"
#include "platform/environment.hpp"

#include <vector>

namespace cwsearch {

namespace {

[[noreturn]] void run_task(std::span<const std::string> arguments) {
    BoincHost host;
    ExitCode code = ExitCode::success;
    try {
        if (!BoincHost::has_finished()) {
            link_gpu_files(host);
            code = run_program(arguments, host);
        }
    } catch (const Error& error) {
        // A stop is no error here, and the summary tells of it.
        code = error.code() == ExitCode::interrupted ? error.code() : report_exception(host);
    } catch (...) {
        code = report_exception(host);
    }
    host.conclude(code);
}

}  // namespace

}  // namespace cwsearch

int main(int argc, char** argv) {
    using namespace cwsearch;
    StandaloneHost standalone;
    try {
        const std::vector<std::string> arguments = start_program(argc, argv);
        // Outside a slot BOINC's library stays off, for it would take over standard error and leave files behind.
        if (BoincHost::is_in_slot()) run_task(arguments);
        return int(run_program(arguments, standalone));
    } catch (...) {
        return int(report_exception(standalone));
    }
}
