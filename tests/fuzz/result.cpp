// Any bytes are either refused as bad input, or read as whole rows of finite numbers.
#include "cwsearch/result.hpp"
#include "cwsearch/error.hpp"
#include "input_file.hpp"

#include <algorithm>
#include <cmath>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    try {
        const Result result = read_result(testing::input_file(data, size), EditedRows::accept);
        if (result.values.size() != result.rows() * result.columns.size() ||
            !std::ranges::all_of(result.values, [](double value) { return std::isfinite(value); }))
            std::abort();
    } catch (const Error& error) {
        if (error.code() != ExitCode::input) throw;
    }
    return 0;
}
