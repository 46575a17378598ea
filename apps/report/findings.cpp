#include "report/findings.hpp"

#include "report/html.hpp"
#include "support/fail.hpp"
#include "support/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace cwsearch {

namespace {

/// As in "--start, --end and --refTime", for those that are not known.
std::string missing_options(std::initializer_list<std::pair<bool, std::string_view>> options) {
    std::vector<std::string> missing;
    for (const auto& [known, name] : options)
        if (!known) missing.push_back(fmt::format("--{}", name));
    std::string text = fmt::to_string(fmt::join(missing, ", "));
    if (const std::size_t comma = text.rfind(','); comma != std::string::npos) text.replace(comma, 1, " and");
    return text;
}

std::string missing_times(const RunFacts& facts) {
    return missing_options({{facts.start.has_value(), "start"},
                            {facts.end.has_value(), "end"},
                            {facts.reference_time.has_value(), "refTime"}});
}

}  // namespace

Findings::Findings(const ReportSettings& settings)
    : name(settings.result.filename().string()),
      table(read_result(settings.result, EditedRows::accept), settings.result.string()),
      facts(facts_of(table.result(), settings.given)), lines(settings.lines),
      cluster_width(settings.cluster_width.value_or(natural_cluster_width(facts))) {
    const Ephemeris ephemeris(settings.earth_ephemeris);
    if (!lines.all().empty()) {
        if (!facts.has_times())
            fail(ExitCode::usage, "--lines needs the times of the run, which '{}' does not give. Add {}.",
                 settings.result.string(), missing_times(facts));
        constexpr double sample_seconds = 7 * 86400;
        TrackSampler sampler(facts, ephemeris, 33 + std::size_t((*facts.end - *facts.start) / sample_seconds));
        crossed_.resize(table.rows());
        for (std::size_t row = 0; row < table.rows(); ++row)
            crossed_[row] = lines.overlapping(sampler.range(table.point(row)));
    }
    if (facts.segments && facts.templates) {
        noise = noise_facts_of(table.result(), facts);
        threshold = distribution_.emplace(noise->model).two_f_at_false_alarm(notable_false_alarm, noise->trials);
    }
    clusters = find_clusters(table, facts, ephemeris, cluster_width, threshold);
}

std::optional<double> Findings::log10_false_alarm(std::size_t row) const {
    if (!threshold) return std::nullopt;
    return distribution_->log10_false_alarm(table.at(row, table.two_f_column()), noise->trials);
}

std::pair<std::size_t, std::size_t> Findings::notable_clusters() const {
    std::size_t notable = 0, clean = 0;
    for (const Cluster& cluster : clusters) {
        if (!stands_out(cluster.row)) continue;
        ++notable;
        if (!resembles_line(cluster.row)) ++clean;
    }
    return {notable, clean};
}

bool Findings::is_crowded() const {
    const std::optional<double> capacity = parse_real(table.result().field("toplist size").value_or(""));
    return threshold && capacity && *capacity > 0 && double(table.rows()) >= *capacity &&
           table.range(table.two_f_column()).first > *threshold;
}

std::string Findings::verdict() const {
    if (clusters.empty()) return "The result holds no candidate.";
    if (!threshold) return "Whether any candidate stands out from the noise is not known.";
    const auto [notable, clean] = notable_clusters();
    const std::string level = fmt::format("a false-alarm probability below {:g}%", 100 * notable_false_alarm);
    if (notable == 0) return fmt::format("Nothing stands out from Gaussian noise: no cluster has {}.", level);
    const std::string count = fmt::format("{} {} out from Gaussian noise, with {}. ", with_thousands(notable),
                                          notable == 1 ? "cluster stands" : "clusters stand", level);
    if (table.detectors().empty() && lines.all().empty())
        return count + "Instrumental lines were not ruled out: that needs each detector's 2F or --lines.";
    if (notable == 1) return count + (clean == 1 ? "It shows no sign" : "It shows signs") + " of an instrumental line.";
    if (clean == 0 || clean == notable)
        return count + (clean == 0 ? "All show" : "None shows") + " signs of an instrumental line.";
    return count + fmt::format("{} of them {} no sign of an instrumental line.", with_thousands(clean),
                               clean == 1 ? "shows" : "show");
}

std::vector<std::string> Findings::cautions() const {
    std::vector<std::string> cautions;
    if (table.result().integrity == Integrity::edited)
        cautions.emplace_back(
            "The rows are not those that the search wrote: the file was filtered, edited or damaged.");
    if (clusters.empty()) return cautions;
    if (!threshold)
        cautions.push_back(fmt::format(
            "False-alarm probabilities need the size of the search, which the file does not give. Add {}.",
            missing_options({{facts.segments.has_value(), "segments"}, {facts.templates.has_value(), "templates"}})));
    if (noise && noise->guessed_overlap && notable_clusters().first > 0)
        cautions.push_back(fmt::format("The file does not say how its segments overlap, so each SFT is taken to lie in "
                                       "{:.3g} of them. If it is more, give --overlap.",
                                       *noise->guessed_overlap));
    if (!facts.has_times())
        cautions.push_back(
            fmt::format("The file does not give the times of the run, so clusters go by frequency alone. Add {}.",
                        missing_times(facts)));
    return cautions;
}

std::string cluster_file(const Findings& findings) {
    const CandidateTable& table = findings.table;
    const bool has_lines = !findings.lines.all().empty();
    std::string text = fmt::format("%% program: cwsearch {} report\n%% clusters of: {}\n%% cluster width: {:.6g}\n",
                                   CWSEARCH_VERSION, printable(findings.name), findings.cluster_width);
    if (findings.facts.reference_time)
        text += fmt::format("%% reference time: {}\n", to_string(*findings.facts.reference_time));
    // A search of one orbit has it among its options, and a search of these clusters needs it.
    for (std::size_t index = 0; const auto& [name, value] : table.result().options)
        if (name.starts_with("orbit"))
            text += fmt::format("%% argv[{}]: '--{}={}'\n", ++index, printable(name), printable(value));
    text += "%% columns:\n%%";
    for (const std::string& column : table.result().columns) text += ' ' + printable(column);
    text += fmt::format(" members minfreq maxfreq{}{}{}\n", findings.threshold ? " log10FAP" : "",
                        table.detectors().empty() ? "" : " onedetector", has_lines ? " line" : "");
    const auto out = std::back_inserter(text);
    for (const auto& [row, members, frequencies] : findings.clusters) {
        for (std::size_t column = 0; column < table.result().columns.size(); ++column)
            fmt::format_to(out, "{} ", table.at(row, column));
        fmt::format_to(out, "{} {} {}", members, frequencies.low, frequencies.high);
        if (findings.threshold) fmt::format_to(out, " {:.4f}", *findings.log10_false_alarm(row));
        if (!table.detectors().empty()) text += table.louder_in_one_detector(row) ? " 1" : " 0";
        const KnownLines::Line* const line = findings.crossed_line(row);
        if (has_lines) fmt::format_to(out, " {:.12g}", line != nullptr ? line->frequency : 0);
        text += '\n';
    }
    return text + "%DONE\n";
}

}  // namespace cwsearch
