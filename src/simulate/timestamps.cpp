#include "simulate/timestamps.hpp"

#include "support/fail.hpp"
#include "support/text.hpp"

#include <cmath>
#include <set>

namespace cwsearch {

std::vector<GpsTime> regular_starts(GpsTime start, double duration, double sft_seconds, double overlap) {
    constexpr double most_sfts = 1e7;
    const double step = sft_seconds - overlap;
    const double count = std::max(0.0, std::ceil((duration - sft_seconds) / step - 1e-9)) + 1;
    if (!(step > 0 && count <= most_sfts))
        fail(ExitCode::usage,
             "that would be over ten million SFTs for a detector. Shorten the duration or the overlap.");
    std::vector<GpsTime> starts(static_cast<std::size_t>(count));
    for (std::size_t index = 0; index < starts.size(); ++index)
        starts[index] = {start.nanoseconds + std::int64_t(index) * std::llround(step * 1e9)};
    return starts;
}

std::vector<GpsTime> read_timestamps(const std::filesystem::path& path) {
    const NumberTable table(path, "timestamps file", 1, 2, "seconds [nanoseconds]");
    std::set<GpsTime> starts;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        GpsTime start = table.time(row, 0);
        if (table.columns() == 2) {
            const std::int64_t nanoseconds = table.integer(row, 1);
            if (nanoseconds < 0 || nanoseconds >= 1'000'000'000)
                table.reject(row, "the second column holds nanoseconds, from 0 to 999999999. Is this a segment list?");
            // Read with a decimal comma, 7,5 is another time than 7 s and 5 ns; 7,0 and 7,500000000 are not.
            if (nanoseconds > 0 && nanoseconds < 100'000'000 && table.may_be_decimal_comma(row))
                table.reject(row, "the comma is ambiguous. Write a decimal point, or a blank before nanoseconds.");
            start.nanoseconds += nanoseconds;
        }
        if (!starts.insert(start).second)
            table.reject(row, fmt::format("{} is listed twice. Remove one.", to_string(start)));
    }
    return {starts.begin(), starts.end()};
}

}  // namespace cwsearch
