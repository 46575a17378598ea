// Searches the demo's data, and follows up the loudest candidate with the coherent 2F of the whole month.
#include <cwsearch/context.hpp>
#include <cwsearch/options.hpp>

#include <algorithm>
#include <cstdio>

struct Progress : cwsearch::Host {
    void progress(double fraction, double /*child_cpu_seconds*/) override {
        std::fprintf(stderr, "\r%3.0f%%", 100 * fraction);
    }
};

std::size_t place_of_greatest(const std::vector<double>& values) {
    return std::ranges::max_element(values) - values.begin();
}

int main() try {
    using namespace cwsearch;
    SearchSettings settings = read_options({"search", "@search.cfg"}).settings;
    settings.sfts = Sfts("*.sft");
    settings.sky.region = SkyRegion("(4.2757,0.7270)");
    settings.grid.spins[0].first = 150.03;
    settings.grid.spins[0].band = 0.003;
    settings.statistics.candidates = 100;

    Context context;
    Progress host;
    const Result toplist = context.search(settings, host).front();
    const std::vector<double> mean_two_f = toplist.column_values("<2F>");
    const std::size_t best = place_of_greatest(mean_two_f);
    const auto [candidates, reference_time] = templates_of(toplist);
    std::printf("\nCandidate: %.4f Hz, with mean 2F = %.1f\n", candidates[best].spins[0], mean_two_f[best]);

    // A month resolves frequency and spin-down far more finely than a segment does.
    std::vector<Template> nearby;
    for (int df = -40; df <= 40; ++df)
        for (int df1 = -40; df1 <= 40; ++df1) {
            Template& point = nearby.emplace_back(candidates[best]);
            point.spins[0] += df * 1e-7;
            point.spins[1] += df1 * 1e-13;
        }
    settings.segments = {};
    const Evaluation coherent = context.evaluate(settings, nearby, *reference_time);
    std::printf("Coherent 2F = %.1f\n", coherent.two_f[place_of_greatest(coherent.two_f)]);
} catch (const cwsearch::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.code());
}
