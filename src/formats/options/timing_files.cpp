#include "formats/options/timing_files.hpp"

#include "support/files.hpp"

#include <fmt/format.h>

namespace cwsearch {

namespace {

/// The wall time of a run's stages, and the share of the grid that it did.
struct RunTiming {
    explicit RunTiming(const Search& search) {
        const RunReport& report = search.report();
        const Plan& plan = search.plan();
        double all = 1e-9;
        for (const DeviceReport& device : report.devices) {
            const auto& seconds = device.usage.seconds;
            resampling += seconds[EngineUsage::resample];
            summing += seconds[EngineUsage::select];
            all += seconds[EngineUsage::resample] + seconds[EngineUsage::transform] + seconds[EngineUsage::select];
        }
        resampling *= report.search_seconds / all;
        summing *= report.search_seconds / all;
        two_f = report.search_seconds - summing;
        const auto [first, end] = search.chunks();
        share = std::max(1.0, static_cast<double>(end - first - report.resumed_chunks)) /
                static_cast<double>(plan.chunks());
        frequencies = plan.outline().cell_frequencies;
        coarse_points = static_cast<double>(plan.outline().cells) * static_cast<double>(frequencies) * share;
        const Observation& observation = plan.observation();
        values = coarse_points * static_cast<double>(observation.segments.size() * observation.detectors.size());
    }

    double resampling = 0;  ///< A part of `two_f`
    double two_f = 0;
    double summing = 0;
    double share = 1;
    std::int64_t frequencies = 0;
    double coarse_points = 0;
    double values = 0;  ///< Coarse points, times segments and detectors
};

}  // namespace

void append_timing(const std::filesystem::path& path, const Search& search, double total_seconds) {
    const RunTiming timing(search);
    const Plan& plan = search.plan();
    const Observation& observation = plan.observation();
    const double templates = plan.bank().size() * timing.share;
    const double recalc = search.report().recalc_seconds;
    append_to_file(path,
                   "%% runtime = Nseg * Ndet * Ncoh * tau_Fstat + Nseg * Ninc * tau_SumF + Ninc * tau_Bayes + Ncand * "
                   "tau_Recalc + time_Other\n"
                   "%% tau_Fstat   tau_SumF  tau_Bayes tau_Recalc time_Other |   Nseg   Ndet    Tcoh[s]   Nsft    "
                   "NFreqCo       Ncoh       Ninc      Ncand %    FstatMethod    RecalcMethod\n",
                   fmt::format("{:12.1e} {:10.1e} {:10.1e} {:10.1e} {:10.1e}   {:6} {:6} {:10.0f} {:6} {:10} {:10.1e} "
                               "{:10.1e} {:10} %{:>15} {:>15}\n",
                               timing.two_f / timing.values,
                               timing.summing / templates / static_cast<double>(observation.segments.size()), 0.0,
                               recalc / static_cast<double>(plan.ranking().capacity),
                               total_seconds - timing.two_f - timing.summing - recalc, observation.segments.size(),
                               observation.detectors.size(), observation.nominal_seconds, observation.sfts(),
                               timing.frequencies, timing.coarse_points, templates, plan.ranking().capacity,
                               plan.method().name(), plan.settings().least_recalc_terms > 0 ? "direct" : "NONE"));
}

void append_coherent_timing(const std::filesystem::path& path, const Search& search, double /*total_seconds*/) {
    const RunTiming timing(search);
    const Plan& plan = search.plan();
    const double templates = plan.bank().size() * timing.share;
    const std::size_t sfts = plan.observation().sfts();
    const double two_f = timing.two_f / templates;
    append_to_file(
        path,
        "%% NSFTs      NFreq    tauF[s] tauFEff[s]   tauF0[s] FstatMethod    tauMin     tauMax     NStart       NTau "
        "tauTransFstatMap tauTransMarg\n",
        fmt::format("{:8} {:10} {:10.1e} {:10.1e} {:10.1e} {:>10} {:10} {:10} {:10} {:10} {:16.1e} {:12.1e}\n", sfts,
                    timing.frequencies, two_f, (timing.two_f + timing.summing) / templates,
                    two_f / static_cast<double>(sfts), plan.method().name(), 0, 0, 0, 0, 0.0, 0.0));
}

void append_timing_details(const std::filesystem::path& path, const Search& search, double /*total_seconds*/) {
    const RunTiming timing(search);
    const Observation& observation = search.plan().observation();
    const std::string row =
        fmt::format("{:10.0f} {:10} {:4} {:10.2e} {:10.2e} {:11.2e} {:10.2e}\n",
                    timing.coarse_points / static_cast<double>(timing.frequencies), timing.frequencies,
                    observation.detectors.size(), timing.two_f / timing.values,
                    (timing.two_f - timing.resampling) / timing.values, timing.resampling / timing.values, 1.0);
    std::string rows = "%% Seconds for each frequency and detector, as means over all segments: tauF_eff = tauF_core + "
                       "b * tauF_buffer\n"
                       "%%  NCalls      NFbin Ndet   tauF_eff  tauF_core tauF_buffer          b\n";
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment) rows += row;
    append_to_file(path, {}, rows);
}

}  // namespace cwsearch
