// The example of version 0.1, which every later version must build and run.
#include <cwsearch/search.hpp>

#include <algorithm>
#include <cstdio>

struct Progress : cwsearch::Host {
    void progress(double fraction, double /*child_cpu_seconds*/) override {
        std::fprintf(stderr, "\r%3.0f%%", 100 * fraction);
    }
};

int main() try {
    using namespace cwsearch;
    const Sfts sfts("*.sft");
    const SearchPlan plan(sfts, {"search", "@search.cfg", "--Freq=150.03", "--FreqBand=0.003", "--nCand1=100"});
    Progress host;
    const Result toplist = plan.run(host).front();

    const auto value = [&](std::size_t row, const char* column) { return toplist.at(row, *toplist.column(column)); };
    std::size_t best = 0;
    for (std::size_t row = 0; row < toplist.rows(); ++row)
        if (value(row, "<2F>") > value(best, "<2F>")) best = row;
    std::printf("\nCandidate: %.4f Hz, with mean 2F = %.1f\n", value(best, "freq"), value(best, "<2F>"));

    // A month resolves frequency and spin-down far more finely than a segment does.
    std::vector<Template> templates;
    for (int df = -40; df <= 40; ++df)
        for (int df1 = -40; df1 <= 40; ++df1)
            templates.push_back({{value(best, "alpha"), value(best, "delta")},
                                 {value(best, "freq") + df * 1e-7, value(best, "f1dot") + df1 * 1e-13}});
    const std::vector<TwoF> found = two_f(sfts, templates, sfts.start());
    std::printf("Coherent 2F = %.1f\n", std::ranges::max(found, {}, &TwoF::network).network);
} catch (const cwsearch::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return static_cast<int>(error.code());
}
