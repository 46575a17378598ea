#include "cli/program.hpp"
#include "cwsearch/standalone_host.hpp"
#include "platform/process.hpp"

#include <vector>

int main(int argc, char** argv) {
    cwsearch::enforce_stop_signals();
    cwsearch::StandaloneHost host;
    try {
        return int(cwsearch::run_program(std::vector<std::string>(argv + 1, argv + argc), host));
    } catch (...) {
        return int(cwsearch::report_exception(host));
    }
}
