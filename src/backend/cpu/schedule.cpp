#include "backend/cpu/schedule.hpp"

#include "backend/cpu/cpu_selector.hpp"

namespace cwsearch::cpu {

std::vector<Step> schedule(const Job& job, int streams, int threads, bool open) {
    std::vector<Step> steps;
    const auto add = [&](Step::Kind kind, int cell, int first, int end, std::size_t prerequisites) {
        for (int part = first; part < end; ++part) steps.push_back({kind, cell, part, prerequisites});
        return steps.size();
    };
    const int segments = job.segment_count();
    // While a cell's last rows are made, the other threads start on the next cell's.
    const int early = threads - 1;
    std::size_t room_is_free = add(Step::Kind::series, 0, 0, segments * streams, 0);
    std::size_t rows_are_made = add(Step::Kind::row, 0, 0, segments, room_is_free);
    for (int cell = 0; cell < job.cells(); ++cell) {
        const int next_rows = cell + 1 < job.cells() ? segments : 0;
        add(Step::Kind::row, cell + 1, 0, std::min(early, next_rows), room_is_free);
        const std::size_t first_tile = add(Step::Kind::tile, cell, 0, 1, rows_are_made);
        // Were the first tiles shared while a list is empty, each thread would fill a list of its own.
        const std::size_t tiles =
            add(Step::Kind::tile, cell, 1, Selector::tiles(job), open && cell == 0 ? first_tile : rows_are_made);
        rows_are_made = add(Step::Kind::row, cell + 1, early, next_rows, room_is_free);
        room_is_free = tiles;
    }
    return steps;
}

}  // namespace cwsearch::cpu
