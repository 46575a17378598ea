#include "cli/program.hpp"
#include "cwsearch/standalone_host.hpp"
#include "platform/environment.hpp"
#include "platform/process.hpp"

int main(int argc, char** argv) {
    cwsearch::enforce_stop_signals();
    cwsearch::StandaloneHost host;
    try {
        return int(cwsearch::run_program(cwsearch::start_program(argc, argv), host));
    } catch (...) {
        return int(cwsearch::report_exception(host));
    }
}
