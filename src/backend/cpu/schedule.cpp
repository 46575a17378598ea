#include "backend/cpu/schedule.hpp"

#include "backend/cpu/cpu_selector.hpp"

namespace cwsearch::cpu {

std::vector<Step> schedule(const Job& job, int streams, int threads, bool open) {
    std::vector<Step> steps;
    const auto add = [&](Step::Kind kind, int cell, int first, int end, std::size_t prerequisites) {
        for (int part = first; part < end; ++part) steps.push_back({kind, cell, part, prerequisites});
        return steps.size();
    };
    const int spectra = static_cast<int>(job.spectra.size()) / job.cells();
    // While a cell's last rows are made, the other threads start on the next cell's.
    const int early = std::min(threads - 1, spectra);
    std::size_t room_is_free = add(Step::Kind::series, 0, 0, job.segment_count() * streams, 0);
    std::size_t rows_are_made = add(Step::Kind::row, 0, 0, spectra, room_is_free);
    for (int cell = 0; cell < job.cells(); ++cell) {
        const int first = (cell + 1) * spectra;
        const int end = std::min(first + spectra, static_cast<int>(job.spectra.size()));
        add(Step::Kind::row, cell + 1, first, std::min(first + early, end), room_is_free);
        const std::size_t first_tile = add(Step::Kind::tile, cell, 0, 1, rows_are_made);
        // Were the first tiles shared while a list is empty, each thread would fill a list of its own.
        const std::size_t tiles =
            add(Step::Kind::tile, cell, 1, Selector::tiles(job), open && cell == 0 ? first_tile : rows_are_made);
        rows_are_made = add(Step::Kind::row, cell + 1, first + early, end, room_is_free);
        room_is_free = tiles;
    }
    return steps;
}

}  // namespace cwsearch::cpu
