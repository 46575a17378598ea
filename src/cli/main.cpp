#include "cli/program.hpp"

#include <cstdio>
#include <vector>

namespace {

class LoggingHost : public cwsearch::Host {
public:
    void log(std::string_view line) override { std::fprintf(stderr, "%.*s\n", int(line.size()), line.data()); }
};

}  // namespace

int main(int argc, char** argv) {
    LoggingHost host;
    try {
        return int(cwsearch::run_program(std::vector<std::string>(argv + 1, argv + argc), host));
    } catch (...) {
        return int(cwsearch::report_exception(host));
    }
}
