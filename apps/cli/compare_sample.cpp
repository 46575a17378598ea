#include "cli/compare_sample.hpp"

#include "analysis/compare/agreement.hpp"
#include "analysis/compare/template_lookup.hpp"
#include "formats/options/search_options.hpp"
#include "formats/results/coherent_table.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <numeric>

namespace cwsearch {

namespace {

/// The rows of a toplist that no threshold shortens, if the bank can tell.
std::optional<std::uint64_t> full_rows(const Plan& plan, std::uint64_t capacity) {
    std::uint64_t rows = 0;
    for (std::size_t band = 0; band < plan.toplist_bands(); ++band) {
        const std::optional<std::uint64_t> templates = plan.chunking().templates_in_band(band);
        if (!templates) return std::nullopt;
        rows += std::min(*templates, capacity);
    }
    return rows;
}

}  // namespace

SampleCheck::SampleCheck(SearchCommand command, const Options& options, Host& host, std::uint64_t seed)
    : command_(std::move(command)), search_(command_.settings, read_device_options(options), host), recompute_(search_),
      random_(seed) {
    DataFingerprints data;
    for (std::size_t slice = 0; slice < search_.plan().slices().size(); ++slice)
        data[slice] = search_.data_of(slice)->fingerprint;
    const std::string header =
        plan_header({command_.verb}, search_.plan(), search_.problem().fingerprint()) + run_header(data, {});
    for (const std::string& line : split(header, "\n"))
        if (const std::size_t colon = line.find(": "); colon != std::string::npos)
            expected_.fields.push_back({line.substr(3, colon - 3), line.substr(colon + 2)});
    for (const auto& [name, value] : options.given_values()) expected_.options.push_back({name, value});
}

ShardPart SampleCheck::table_of(std::size_t toplist, const Recomputer::Values& values) {
    if (command_.settings.coherent) return table_part("", coherent_row(search_.plan(), values.candidate), 1);
    Snapshot snapshot;
    snapshot.bands[0].assign(search_.plan().ranking().lists, {values.candidate});
    snapshot.recalculations = {values.recalculation};
    return command_.outputs[toplist].part(search_, snapshot);
}

void SampleCheck::check_frame(std::size_t toplist, const CheckedResult& file) {
    const ShardPart::Layout layout = table_of(toplist, {}).layout;
    expected_.columns = split(layout.columns, " ");
    require_same_search(file.result(), file.name(), expected_, "the given options and SFTs");
    if (file.result().statistic != layout.statistic)
        fail(ExitCode::rejected, "{} ranks by {:.40}, but toplist {} of the search by {}.", file.name(),
             file.result().statistic, toplist + 1, layout.statistic);
    if (const auto rows = full_rows(search_.plan(), file.capacity()); rows && file.is_full() && file.rows() != *rows)
        fail(ExitCode::rejected, "{} has {} rows, but the search gives {}.", file.name(), file.rows(), *rows);
}

std::vector<std::size_t> SampleCheck::choose_rows(const CheckedResult& file, std::size_t sample) {
    std::vector<std::size_t> rows(file.rows());
    std::iota(rows.begin(), rows.end(), 0);
    sample = std::min(sample, rows.size());
    // A quarter are the highest rows, which people will follow up.
    const auto highest_end = rows.begin() + static_cast<std::ptrdiff_t>((sample + 3) / 4);
    std::ranges::partial_sort(rows, highest_end, std::greater(),
                              [&](std::size_t row) { return file.values(row)[file.statistic_column()]; });
    std::shuffle(highest_end, rows.end(), random_);
    rows.resize(sample);
    return rows;
}

std::size_t SampleCheck::check(std::size_t toplist, const CheckedResult& file, std::size_t sample) {
    check_frame(toplist, file);
    const Plan& plan = search_.plan();
    TemplateLookup lookup(plan.bank());
    std::vector<std::uint64_t> indices(file.rows());
    for (std::size_t row = 0; row < file.rows(); ++row) {
        const std::optional<std::uint64_t> index = lookup.claim(file.point(row));
        if (!index)
            fail(ExitCode::rejected, "{} is no template of the search, or repeats another row.", file.describe(row));
        indices[row] = *index;
    }

    std::vector<std::size_t> rows = choose_rows(file, sample);
    std::ranges::sort(rows, {}, [&](std::size_t row) { return plan.slice_of_template(indices[row]); });
    for (const std::size_t row : rows) {
        const Recomputer::Values values = recompute_(indices[row]);
        std::vector<double> expected;
        for (const std::string& word : split(trim(table_of(toplist, values).row(0)), " "))
            expected.push_back(parse_real(word).value());
        require_rows_agree(file, row, expected, "its recomputation", values.root_error);
    }
    return rows.size();
}

}  // namespace cwsearch
