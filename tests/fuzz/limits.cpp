// Any bytes are either refused as bad input, or read as upper limits that can be plotted.
#include "analysis/limits/limit_tables.hpp"
#include "cwsearch/error.hpp"
#include "input_file.hpp"
#include "report/limit_section.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    try {
        const std::string section = limit_section(read_limits(testing::input_file(data, size)));
        if (section.find("nan") != std::string::npos) std::abort();
    } catch (const Error& error) {
        if (error.code() != ExitCode::input) throw;
    }
    return 0;
}
