#include "formats/results/segment_rows.hpp"

#include "formats/results/row_writer.hpp"
#include "formats/results/value_table.hpp"

namespace cwsearch {

void write_segment_rows(AtomicFile& file, const Plan& plan, const TwoFSummary& summary, unsigned threads) {
    constexpr std::int64_t giga = 1'000'000'000;
    const TemplateBank& grid = plan.bank();
    const Axis frequency = grid.box_from(0).frequency;
    const ValueTable values(plan, summary);
    const std::size_t segments = plan.observation().segments.size();
    const std::size_t bins = frequency.count;
    const std::int64_t reference = grid.reference_time.nanoseconds;
    const auto format = [&](std::size_t first, std::size_t end, std::string& text) {
        std::string shared;
        Template point;
        for (std::size_t place = first; place < end; ++place) {
            const std::size_t bin = place % bins;
            const std::size_t segment = place / bins % segments;
            const std::uint64_t cell_start = place / bins / segments * bins;
            if (bin == 0 || place == first) {
                point = grid.reported(cell_start);
                shared.clear();
            }
            if (bin == 0)
                text += fmt::format("% Fstat values from stack {} (reftime -- {} {})\n", segment + 1, reference / giga,
                                    reference % giga);
            RowWriter row(text);
            row.count({}, static_cast<int>(segment + 1));
            row.parameter({}, point.spins[0] + static_cast<double>(bin) * frequency.step);
            row.shared(shared, [&](RowWriter& cells) {
                for (const double angle : {point.sky.alpha, point.sky.delta}) cells.parameter({}, angle, 12);
                for (const double spin_down : {point.spins[1], point.spins[2]}) cells.parameter({}, spin_down);
            });
            row.parameter({}, values[cell_start + bin][segment], 6);
            text += bin + 1 == bins ? "\n\n" : "\n";
        }
    };
    format_rows(grid.templates() * segments, threads, format, [&](std::string_view text) { file.write(text); });
}

}  // namespace cwsearch
