#include "analysis/noise_facts.hpp"
#include "support/program.hpp"

#include <fmt/format.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_eigen.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numeric>
#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;

namespace {

using Runs = std::vector<std::pair<std::size_t, std::size_t>>;
using Patterns = std::vector<std::array<double, 2>>;

Patterns daily_patterns(std::size_t sfts) {
    Patterns patterns;
    for (std::size_t sft = 0; sft < sfts; ++sft)
        patterns.push_back({0.2 + 0.5 * std::cos(0.26 * double(sft)), 0.6 * std::sin(0.26 * double(sft))});
    return patterns;
}

Runs sliding_runs(std::size_t segments, std::size_t length, std::size_t step) {
    Runs runs;
    for (std::size_t segment = 0; segment < segments; ++segment)
        runs.emplace_back(segment * step, segment * step + length);
    return runs;
}

/// Two orthonormal vectors over all the SFTs for each segment, by Gram and Schmidt.
std::vector<std::vector<double>> bases_of(const Patterns& patterns, const Runs& runs) {
    std::vector<std::vector<double>> bases;
    for (const auto& [first, end] : runs)
        for (const int k : {0, 1}) {
            std::vector<double> vector(patterns.size());
            for (std::size_t sft = first; sft < end; ++sft) vector[sft] = patterns[sft][k];
            if (k == 1) {
                const double along = std::inner_product(vector.begin(), vector.end(), bases.back().begin(), 0.0);
                for (std::size_t sft = first; sft < end; ++sft) vector[sft] -= along * bases.back()[sft];
            }
            const double norm = std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
            for (double& value : vector) value /= norm;
            bases.push_back(vector);
        }
    return bases;
}

/// Bins of Gaussian noise, each divided by the median of bins of its own.
std::vector<std::complex<double>> whitened_bins(int median_bins, std::size_t count, std::mt19937_64& random) {
    std::exponential_distribution<double> power;
    std::uniform_real_distribution<double> phase(0, 2 * M_PI);
    std::vector<double> powers(median_bins);
    std::vector<std::complex<double>> bins;
    double median_sum = 0;
    while (bins.size() < count) {
        for (double& value : powers) value = power(random);
        std::ranges::sort(powers);
        const double median = (powers[(median_bins - 1) / 2] + powers[median_bins / 2]) / 2;
        median_sum += median * median_bins;
        for (const double value : powers) bins.push_back(std::polar(std::sqrt(value / median), phase(random)));
    }
    for (std::complex<double>& bin : bins) bin *= std::sqrt(median_sum / double(bins.size()));
    return bins;
}

}  // namespace

TEST_CASE("with a known level and no overlap, false alarms follow the chi-squared distribution") {
    for (const std::int64_t segments : {1, 2, 17, 500})
        for (const double two_f : {0.5, 3.9, 4.0, 4.6, 6.0, 7.5})
            CHECK_THAT(NoiseDistribution({segments}).log10_false_alarm(two_f, {}),
                       WithinAbs(std::log10(gsl_cdf_chisq_Q(two_f * double(segments), 4 * double(segments))), 1e-9));
    // One segment: p = (1 + F) exp(-F), far below the least double.
    const NoiseDistribution one({1}), ten({10});
    CHECK_THAT(one.log10_false_alarm(2e4, {1e12}), WithinRel(12 + std::log10(1 + 1e4) - 1e4 / std::log(10), 1e-13));
    CHECK_THAT(one.log10_false_alarm(20, {1000}),
               WithinRel(std::log10(1 - std::pow(1 - 11 * std::exp(-10), 1000)), 1e-10));
    CHECK(ten.log10_false_alarm(4, {1e12}) == 0);
    CHECK(ten.log10_false_alarm(-1, {}) == 0);
    CHECK_THAT(gsl_cdf_chisq_Q(17 * NoiseDistribution({17}).two_f_at_false_alarm(0.01, {1e11}), 68),
               WithinRel(-std::log(0.99) / 1e11, 1e-8));
}

TEST_CASE("a running median raises the mean power as simulated noise shows") {
    std::mt19937_64 random(3);
    for (const int median_bins : {1, 2, 10, 11, 50, 101}) {
        const auto bins = whitened_bins(median_bins, 400'000, random);
        double sum = 0;
        for (const std::complex<double> bin : bins) sum += std::norm(bin);
        CHECK_THAT(mean_whitened_power(median_bins), WithinRel(sum / double(bins.size()), 0.006));
    }
    CHECK_THAT(mean_whitened_power(2), WithinRel(1.0, 1e-8));
}

TEST_CASE("the weights of overlapping segments are those of a full eigenvalue problem") {
    const Patterns patterns = daily_patterns(200);
    for (const Runs& runs : {sliding_runs(20, 10, 10), sliding_runs(39, 10, 5), sliding_runs(30, 96, 3),
                             Runs{{0, 200}, {3, 9}, {5, 120}, {50, 60}, {50, 61}, {190, 200}}}) {
        const auto bases = bases_of(patterns, runs);
        std::vector<double> gram, values(bases.size());
        for (const auto& one : bases)
            for (const auto& other : bases)
                gram.push_back(std::inner_product(one.begin(), one.end(), other.begin(), 0.0));
        gsl_matrix_view matrix = gsl_matrix_view_array(gram.data(), bases.size(), bases.size());
        gsl_vector_view vector = gsl_vector_view_array(values.data(), values.size());
        gsl_eigen_symm_workspace* const workspace = gsl_eigen_symm_alloc(values.size());
        gsl_eigen_symm(&matrix.matrix, &vector.vector, workspace);
        gsl_eigen_symm_free(workspace);
        const SegmentSharing sharing = sharing_of(patterns, runs);
        CHECK_THAT(sharing.greatest_mode_weight, WithinRel(std::ranges::max(values), 0.01));
        CHECK_THAT(
            sharing.mean_mode_weight,
            WithinRel(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / double(values.size()),
                      1e-4));
    }
}

TEST_CASE("the tail holds, without much to spare, for any running median and overlap") {
    constexpr int draws = 60'000;
    constexpr int reaching = 60;
    std::mt19937_64 random(4);
    for (const int median_bins : {3, 6, 11, 101}) {
        const auto bins = whitened_bins(median_bins, 1 << 19, random);
        for (const Runs& runs : {sliding_runs(1, 2, 2), sliding_runs(1, 24, 24), sliding_runs(12, 3, 3),
                                 sliding_runs(9, 8, 4), Runs{{0, 30}, {2, 5}, {2, 20}, {15, 30}}}) {
            const Patterns patterns = daily_patterns(runs.back().second);
            const auto bases = bases_of(patterns, runs);
            std::vector<std::complex<double>> noise(patterns.size());
            std::vector<double> two_f(draws);
            for (double& mean : two_f) {
                for (std::complex<double>& bin : noise) bin = bins[random() % bins.size()];
                for (std::size_t index = 0; index < bases.size(); ++index) {
                    std::complex<double> sum;
                    for (std::size_t sft = runs[index / 2].first; sft < runs[index / 2].second; ++sft)
                        sum += bases[index][sft] * noise[sft];
                    mean += 2 * std::norm(sum) / double(runs.size());
                }
            }
            std::ranges::nth_element(two_f, two_f.end() - reaching);
            const NoiseDistribution distribution({std::ssize(runs), median_bins, sharing_of(patterns, runs)});
            const double ratio = std::exp(distribution.log_tail(two_f[draws - reaching])) * draws / reaching;
            INFO(median_bins << " bins, " << runs.size() << " segments, " << patterns.size() << " SFTs");
            CHECK((ratio > 0.65 && ratio < 6));
        }
    }
}

TEST_CASE("false alarms fall as 2F rises, over the whole range of searches") {
    for (const int median_bins : {0, 1, 3, 4, 21, 101, 10'000})
        for (const std::int64_t segments : {1, 7, 10'000})
            for (const double sfts : {2, 500}) {
                const NoiseDistribution distribution(
                    {segments, median_bins, sliding_sharing(sfts, segments > 1 ? 2.5 : 1)});
                double last = 0;
                for (int step = 0; step < 60; ++step) {
                    const double now =
                        distribution.log10_false_alarm(4 + 1e-3 * std::pow(1.5, step), {1e9, {{1e4, 0.01}}});
                    INFO(median_bins << " bins, " << segments << " segments of " << sfts << ", step " << step);
                    REQUIRE((std::isfinite(now) && now <= last + 1e-9));
                    last = now;
                }
            }
}

TEST_CASE("a result without weights gets an estimate from its SFTs and options") {
    Result result = read_result(stored("results/format1.dat"));
    const auto noise = [&](RunFacts given = {}) { return noise_facts_of(result, facts_of(result, given)); };
    CHECK(noise().model.median_bins == 101);
    CHECK(noise().model.sharing.greatest_mode_weight == 1);
    CHECK(noise({.overlap = 3}).model.sharing.greatest_mode_weight == 3);
    result.options.insert(result.options.end(), {{"segmentList", "half.txt"}, {"blocks", "51"}});
    result.fields.push_back({"SFTs", std::to_string(std::stoi(*result.field("SFTs")) * 7 / 4)});
    CHECK(noise().model.median_bins == 51);
    CHECK(noise().model.sharing.greatest_mode_weight == 2);
    result.options.push_back({"assumeSqrtSX", "1e-23"});
    CHECK(noise().model.median_bins == 0);
}

TEST_CASE("searches of noise stand out no more often than chance allows") {
    const ScratchFolder folder;
    std::string half;
    for (int segment = 0; segment < 39; ++segment)
        half += fmt::format("{} {}\n", 1238166018 + segment * 21600, 1238166018 + (segment + 2) * 21600);
    folder.write("half", half);
    const std::vector<std::vector<std::string>> layouts{{"--segmentList=half"},
                                                        {"--tStack=7200", "--nStacksMax=120", "--blocksRngMed=21"}};
    int notable = 0;
    double least = 0;
    for (int seed = 1; seed <= 5; ++seed) {
        REQUIRE(run_cwsearch({"simulate", "--IFOs=H1", "--sqrtSX=1e-23", "--startTime=1238166018", "--duration=864000",
                              "--fmin=99.9", "--Band=0.25", "--outSFTdir=.", fmt::format("--randSeed={}", seed)},
                             folder.path())
                    .exit_code == 0);
        for (std::vector<std::string> search : layouts) {
            search.insert(search.begin(), {"search", "--DataFiles1=*.sft", "--skyRegion=(1,0.5)", "--Freq=100",
                                           "--FreqBand=0.05", "--dFreq=2.5e-5", "--nCand1=1", "--fnameout=out"});
            REQUIRE(run_cwsearch(search, folder.path()).exit_code == 0);
            REQUIRE(run_cwsearch({"report", "out", "--clusters=clusters"}, folder.path()).exit_code == 0);
            const Result clusters = read_result(folder / "clusters");
            const double logarithm = clusters.at(0, *clusters.column("log10FAP"));
            notable += logarithm < -2 ? 1 : 0;
            least = std::min(least, logarithm);
        }
    }
    CHECK(notable <= 1);
    CHECK(least < std::log10(0.7));  // A model with much to spare would call all ten nearly certain
}

TEST_CASE("a grid far finer than the data resolve does not hide a signal") {
    const ScratchFolder folder;
    REQUIRE(run_cwsearch({"simulate", "--IFOs=H1", "--sqrtSX=1e-23", "--startTime=1238166018", "--duration=216000",
                          "--fmin=99.9", "--Band=0.25", "--outSFTdir=.", "--randSeed=1"},
                         folder.path())
                .exit_code == 0);
    const auto false_alarm = [&](std::vector<std::string> command, const std::vector<std::string>& grid, double two_f) {
        command.insert(command.end(), grid.begin(), grid.end());
        command.insert(command.end(), {"--Freq=100", "--FreqBand=2e-4", "--f1dot=-1e-9", "--f1dotBand=1e-9"});
        REQUIRE(run_cwsearch(command, folder.path()).exit_code == 0);
        const Result result = read_result(folder / "out");
        const NoiseFacts noise = noise_facts_of(result, facts_of(result, {}));
        return NoiseDistribution(noise.model).log10_false_alarm(two_f, noise.trials);
    };
    const std::vector<std::string> search{"search",         "--DataFiles1=*.sft", "--skyRegion=(1,0.5)",
                                          "--tStack=43200", "--nStacksMax=5",     "--dFreq=2e-5",
                                          "--df1dot=1e-9",  "--nCand1=1",         "--fnameout=out"};
    CHECK_THAT(false_alarm(search, {"--gammaRefine=2001"}, 14) - false_alarm(search, {"--gammaRefine=11"}, 14),
               WithinAbs(0.2, 0.2));
    const std::vector<std::string> coherent{"coherent",    "--DataFiles=*.sft",       "--Alpha=1",
                                            "--Delta=0.5", "--NumCandidatesToKeep=1", "--outputFstat=out"};
    CHECK_THAT(false_alarm(coherent, {"--dFreq=1e-7", "--df1dot=1e-12"}, 50),
               WithinAbs(false_alarm(coherent, {"--dFreq=3e-7", "--df1dot=2e-12"}, 50), 0.1));
}
