// Any bytes, in a file or in braces, are either refused as bad input or read as rows of one length.
#include "cwsearch/error.hpp"
#include "input_file.hpp"
#include "support/text.hpp"

#include <cmath>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    for (const std::string& name : {testing::input_file(data, size), "{" + std::string(data, data + size) + "}"})
        for (const Surplus surplus : {Surplus::numbers, Surplus::numbers_then_words, Surplus::anything}) try {
                const NumberTable table(name, "table", surplus == Surplus::numbers ? 1 : 2, 64, "x y", surplus);
                if (!table.titles().empty() && table.titles().size() != table.columns()) std::abort();
                for (std::size_t row = 0; row < table.rows(); ++row)
                    if (!std::isfinite(table.real(row, table.columns() - 1))) std::abort();
            } catch (const Error& error) {
                if (error.code() != ExitCode::input) throw;
            }
    return 0;
}
