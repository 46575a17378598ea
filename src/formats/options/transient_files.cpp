#include "formats/options/transient_files.hpp"

#include "formats/results/row_writer.hpp"

namespace cwsearch {

namespace {

void write_template_cells(RowWriter& row, const Template& point) {
    row.parameter("Freq[Hz]", point.spins[0], 16);
    row.parameter("Alpha[rad]", point.sky.alpha, 16);
    row.parameter("Delta[rad]", point.sky.delta, 16);
    row.parameter("fkdot[1]", point.spins[1], 16);
    row.parameter("fkdot[2]", point.spins[2], 16);
    row.parameter("fkdot[3]", point.spins[3], 16);
}

void write_orbit_cells(RowWriter& row, const Orbit& orbit) {
    row.parameter("asini", orbit.asini, 16);
    row.parameter("period", orbit.period, 16);
    row.parameter("tp", orbit.periapsis_time.seconds(), 16);
    row.parameter("argp", orbit.periapsis_argument, 16);
    row.parameter("ecc", orbit.eccentricity, 16);
}

void write_summary_cells(RowWriter& row, GpsTime epoch, const TransientSummary& summary) {
    row.time("t0_ML[s]", epoch + summary.start);
    row.parameter("tau_ML[s]", summary.tau);
    row.parameter("maxTwoF", summary.two_f, 8);
    row.parameter("logBstat", summary.log_bayes_factor, 8);
    row.parameter("t0_MP[s]", epoch.seconds() + summary.probable_start, 14);
    row.parameter("tau_MP[s]", summary.probable_tau, 10);
}

void write_window_cells(RowWriter& row, const TransientGrid& grid, std::size_t window, float two_f) {
    const std::size_t start = window / grid.taus.count, tau = window % grid.taus.count;
    row.time("t0[s]", grid.epoch + grid.starts.at(static_cast<double>(start)));
    row.parameter("tau[s]", grid.taus.at(static_cast<double>(tau)));
    row.parameter("twoF", two_f, 8);
}

}  // namespace

ResultTable transient_table(const TransientScan& scan, const TemplateBank& bank, bool maps, float loudest,
                            unsigned threads) {
    const std::size_t each = maps ? scan.grid().windows() : 1;
    const auto write = [&scan, &bank, maps](RowWriter& row, const Template& point, std::string& kept,
                                            const TransientSummary& summary, std::size_t window, float two_f) {
        row.shared(kept, [&](RowWriter& cells) { write_template_cells(cells, point); });
        if (maps)
            write_window_cells(row, scan.grid(), window, two_f);
        else
            write_summary_cells(row, scan.grid().epoch, summary);
        if (bank.has_own_orbits()) write_orbit_cells(row, point.orbit);
        row.end_row();
    };
    ResultTable table{"", {}, scan.rows() * each, threads};
    RowWriter headings(table.columns);
    std::string unused;
    write(headings, {}, unused, {}, 0, 0);
    set_rows(table, [&scan, &bank, maps, each, write](std::size_t first, std::size_t end, RowWriter& row) {
        for (std::size_t line = first; line < end;) {
            const std::size_t own = line / each;
            const Template point = bank.reported(scan.index(own));
            for (std::string kept; line < std::min(end, (own + 1) * each); ++line)
                write(row, point, kept, scan.summary(own), line % each, maps ? scan.map(own)[line % each] : 0);
        }
    });
    table.key = [&scan, each, loudest](std::size_t line) {
        return RowKey{{scan.place(line / each) * each + line % each, loudest}};
    };
    return table;
}

std::map<std::uint64_t, std::string> atom_file_suffixes(const TemplateBank& bank, bool orbits_fastest) {
    std::map<std::uint64_t, std::uint64_t> by_place;
    for_each_template(bank, [&](std::uint64_t index) { by_place[bank.place_of(index, orbits_fastest)] = index; });
    std::map<std::string, int> uses;
    std::map<std::uint64_t, std::string> suffixes;
    for (const auto& [place, index] : by_place) {
        const Template point = bank.reported(index);
        std::string name =
            fmt::format("_tRef{:09}_RA{:.9g}_DEC{:.9g}_Freq{:.15g}", bank.reference_time.nanoseconds / 1'000'000'000,
                        point.sky.alpha, point.sky.delta, point.spins[0]);
        for (std::size_t order = 1; order < point.spins.size(); ++order)
            if (point.spins[order] != 0) name += fmt::format("_f{}dot{:.7g}", order, point.spins[order]);
        if (const int use = ++uses[name]; use > 1) name += fmt::format("_{}", use);
        suffixes[index] = name + ".dat";
    }
    return suffixes;
}

std::string atoms_text(const Template& point, std::span<const GpsTime> starts, std::span<const Atom> atoms) {
    std::string text = "%% template: ";
    RowWriter cells(text);
    write_template_cells(cells, point);
    if (point.orbit.asini > 0) write_orbit_cells(cells, point.orbit);
    text += "\n%% tGPS a2 b2 ab Fa_re Fa_im Fb_re Fb_im\n";
    for (std::size_t sft = 0; sft < atoms.size(); ++sft) {
        const Atom& atom = atoms[sft];
        fmt::format_to(std::back_inserter(text), "{} {} {} {} {} {} {} {}\n", to_string(starts[sft]), atom.antenna.aa,
                       atom.antenna.bb, atom.antenna.ab, atom.fa.x, atom.fa.y, atom.fb.x, atom.fb.y);
    }
    return text;
}

}  // namespace cwsearch
