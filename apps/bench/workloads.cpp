#include "bench/workloads.hpp"

#include "support/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <set>

namespace cwsearch::bench {

namespace {

constexpr std::int64_t sft_seconds = 1800;
constexpr std::int64_t day = 86400;

/// The standard fixes this generator's numbers, but not those of its distributions.
using Draw = std::mt19937_64;

double uniform(Draw& draw) { return std::ldexp(static_cast<double>(draw() >> 11), -53); }

/// `count` different numbers below `limit`, with the lowest and highest among them.
std::set<std::int64_t> spread_numbers(std::int64_t count, std::int64_t limit, Draw& draw) {
    std::set<std::int64_t> numbers{0, limit - 1};
    while (std::ssize(numbers) < count) numbers.insert(static_cast<std::int64_t>(draw() % limit));
    return numbers;
}

std::vector<std::int64_t> segment_starts(const Workload::Schedule& schedule, Draw& draw) {
    std::vector<std::int64_t> starts;
    for (const std::int64_t slot : spread_numbers(schedule.segments, schedule.slots, draw))
        starts.push_back(schedule.start +
                         (schedule.span - schedule.segment_seconds) * slot / std::max(schedule.slots - 1, 1));
    return starts;
}

/// A detector observes for stretches of about half a day, from each segment's start to its end.
std::string timestamp_list(const std::vector<std::int64_t>& starts, std::int64_t segment_seconds, int sfts,
                           Draw& draw) {
    constexpr std::int64_t sfts_in_a_stretch = 24;
    std::string text;
    for (std::int64_t segment = 0, segments = std::ssize(starts); segment < segments; ++segment) {
        const std::int64_t count = sfts * (segment + 1) / segments - sfts * segment / segments;
        const std::int64_t stretches = count / sfts_in_a_stretch;
        const std::set<std::int64_t> firsts = spread_numbers(stretches, count, draw);
        const std::set<std::int64_t> idle_before =
            spread_numbers(stretches, segment_seconds - count * sft_seconds + 1, draw);
        auto idle = idle_before.begin();
        for (std::int64_t index = 0; index < count; ++index) {
            if (index > 0 && firsts.contains(index)) ++idle;
            text += fmt::format("{} 0\n", starts[segment] + *idle + index * sft_seconds);
        }
    }
    return text;
}

/// What Einstein@Home's searches keep: three line-robust toplists, recalculated.
constexpr std::string_view semicoherent_options = R"(DataFiles1=*.sft
segmentList=segments.txt
computeBSGL=true
oLGX=0.001,0.001
getMaxFperSeg=true
SortToplist=6
recalcToplistStats=true
loudestSegOutput=true
FstatMethod=ResampBest
)";

constexpr std::string_view ranges_options = R"(DataFiles1=*.sft
segmentList=segments.txt
mean-mismatch=0.25
FreqBand=0.05
)";

/// A square of the sky [rad].
Workload patch(double side, int candidates) {
    return {.name = "patch",
            .verb = "search",
            .output_option = "fnameout",
            .suffixes = {""},
            .schedule = {1167983370, 350 * day, 2 * day, 30, 30},
            .hanford_sfts = 2500,
            .livingston_sfts = 2500,
            .sky_points = 0,
            .data = "sqrtSX=1e-23,1e-23\nfmin=99.8\nBand=0.45\n",
            .search = fmt::format(R"({0}skyRegion=(2,-0.3),({1:g},-0.3),({1:g},{2:g}),(2,{2:g})
refTime=1183103370
Freq=100
f1dot=-1e-9
f1dotBand=1e-9
nCand1={3}
)",
                                  ranges_options, 2 + side, side - 0.3, candidates)};
}

}  // namespace

std::vector<Workload> workloads(Size size) {
    const auto sized = [size](auto quick, auto medium, auto full) {
        return size == Size::quick ? quick : size == Size::medium ? medium : full;
    };
    const std::vector<std::string> three_lists{"", "-BSGLtL", "-BtSGLtL"};
    Workload follow_up = patch(0.02, sized(50, 500, 4000));
    follow_up.name = follow_up.verb = "follow-up";
    follow_up.output_option = "output";
    follow_up.suffixes = {".dropped"};
    return {{.name = "vela",
             .verb = "search",
             .output_option = "fnameout",
             .suffixes = three_lists,
             .schedule = {1167983370, 19750204, 10 * day, 17, 17},
             .hanford_sfts = 5100,
             .livingston_sfts = 4991,
             .sky_points = 0,
             .data = "sqrtSX=2e-23,2e-23\nfmin=1591\nBand=2.3\n",
             .search = fmt::format(R"({}gridType1=0
skyRegion=(2.3213891,-0.8080543)
refTime=1177858472
Freq=1592.1
FreqBand=0.05
dFreq=4.035776e-7
f1dot=-6.690032e-8
f1dotBand={}
df1dot=2.558432e-12
f2dot=0
f2dotBand=2.28e-17
df2dot=1.356969e-18
gammaRefine=31
gamma2Refine=51
Fstar0sc=65.826
nCand1={}
)",
                                   semicoherent_options, sized(7e-12, 1.22e-10, 2.44e-9), sized(500, 7500, 7500))},
            {.name = "allsky",
             .verb = "search",
             .output_option = "fnameout",
             .suffixes = three_lists,
             .schedule = {1240758018, 330 * day, 5 * day, 37, 66},
             .hanford_sfts = 6796,
             .livingston_sfts = 7126,
             .sky_points = sized(3, 100, 400),
             .data = "sqrtSX=7e-24,7e-24\nfmin=799.7\nBand=0.7\n",
             .search = fmt::format(R"({}gridType1=3
skyGridFile=sky.txt
Freq=800
FreqBand=0.05
dFreq=2e-6
f1dot=-2.7e-9
f1dotBand=2.99e-9
df1dot=6e-11
gammaRefine=1500
Fstar0sc=105
nCand1={}
)",
                                   semicoherent_options, sized(500, 10000, 10000))},
            {.name = "coherent",
             .verb = "coherent",
             .output_option = "outputFstat",
             .suffixes = {""},
             .schedule = {1259766018, 10 * day, 10 * day, 1, 1},
             .hanford_sfts = 392,
             .livingston_sfts = 362,
             .sky_points = 0,
             .data = "sqrtSX=4e-24,4e-24\nfmin=149.8\nBand=1.4\n",
             .search = fmt::format(R"(DataFiles=*.sft
Alpha=6.1237704
Delta=1.0264578
refTime=1260198018
Freq=150
FreqBand=1
dFreq=5.787e-7
f1dot={}
f1dotBand={}
df1dot=1e-12
NumCandidatesToKeep=1000
FstatMethod=ResampBest
)",
                                   sized(-4e-9, -4e-9, -4e-8), sized(4.95e-11, 3.9995e-9, 7.99995e-8))},
            {.name = "directed",
             .verb = "search",
             .output_option = "fnameout",
             .suffixes = {""},
             .schedule = {1167983370, 19756800, 10 * day, 17, 17},
             .hanford_sfts = 7000,
             .livingston_sfts = 7000,
             .sky_points = 0,
             .data = "sqrtSX=1e-23,1e-23\nfmin=199.7\nBand=0.65\n",
             .search = fmt::format(R"({0}skyRegion=(2.3213891,-0.8080543)
refTime=1177861770
Freq=200
f1dot=-{1}
f1dotBand={1}
f2dotBand=2.28e-17
nCand1=10000
)",
                                   ranges_options, sized(1.23e-10, 1.23e-9, 1.23e-8))},
            patch(sized(0.02, 0.1, 0.3), 10000),
            follow_up};
}

void write_workload(const Workload& workload, const std::filesystem::path& folder) {
    Draw draw(1);
    const std::int64_t length = workload.schedule.segment_seconds;
    const std::vector<std::int64_t> starts = segment_starts(workload.schedule, draw);
    write_file(folder / "H1.timestamps", timestamp_list(starts, length, workload.hanford_sfts, draw));
    write_file(folder / "L1.timestamps", timestamp_list(starts, length, workload.livingston_sfts, draw));
    std::string segments, sky;
    for (const std::int64_t start : starts) segments += fmt::format("{} {}\n", start, start + length);
    write_file(folder / "segments.txt", segments);
    for (int point = 0; point < workload.sky_points; ++point) {
        const double alpha = 2 * std::numbers::pi * uniform(draw);
        sky += fmt::format("{:.7f} {:.7f}\n", alpha, std::asin(2 * uniform(draw) - 1));
    }
    if (!sky.empty()) write_file(folder / "sky.txt", sky);
    write_file(folder / "data.cfg",
               fmt::format("IFOs=H1,L1\ntimestampsFiles=H1.timestamps,L1.timestamps\nTsft={}\n{}"
                           "randSeed=1\noutSFTdir=.\noutLabel={}\n",
                           sft_seconds, workload.data, workload.is_follow_up() ? "patch" : workload.name));
    write_file(folder / "search.cfg", workload.search);
}

}  // namespace cwsearch::bench
