// Any bytes are either read as SFTs, or refused as bad input.
#include "cwsearch/error.hpp"
#include "data/sft/summary.hpp"
#include "input_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace cwsearch;
    const std::string file = testing::input_file(data, size);
    // A changed file seldom passes its CRC, so the code behind that check is reached without it.
    for (const bool verify_crc : {true, false}) {
        try {
            summarise(SftCatalog(file, {.verify_crc = verify_crc}), 1);
        } catch (const Error& error) {
            if (error.code() != ExitCode::input) throw;
        }
    }
    return 0;
}
