// Any bytes are either refused as bad input, or shown in a harmless page.
// The same bytes are tried as a list of lines.
#include "cwsearch/error.hpp"
#include "input_file.hpp"
#include "report/report_page.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    const std::filesystem::path file = testing::input_file(data, size);
    try {
        KnownLines(std::span(&file, 1));
    } catch (const Error& error) {
        if (error.code() != ExitCode::input) throw;
    }
    try {
        const Findings findings({.result = file});
        if (report_page(findings, 20).find("<script") != std::string::npos ||
            !cluster_file(findings).ends_with("%DONE\n"))
            std::abort();
    } catch (const Error& error) {
        if (error.code() != ExitCode::input) throw;
    }
    return 0;
}
