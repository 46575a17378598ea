// Dead data, bumps in the noise, windows and overlaps.
#include "real_data/data.hpp"

#include <random>

using namespace cwsearch;
using namespace cwsearch::testing;
using namespace cwsearch::testing::spoilt;

namespace {

double frequency_of(const SftEntry& sft, std::size_t bin) {
    return static_cast<double>(sft.pieces[0].bins.first + bin) / 1800;
}

/// Multiplies the bins of one detector by a function of frequency.
void shape_noise(const Data& data, Detector detector, const std::function<double(double)>& factor) {
    data.edit([&](const SftEntry& sft, int, Bins& bins) {
        for (std::size_t bin = 0; bin < bins.size() && sft.detector == detector; ++bin)
            bins[bin] *= static_cast<float>(factor(frequency_of(sft, bin)));
    });
}

/// The value of a line `name = value;` of --outputLoudest.
double loudest_value(const Data& data, const std::string& name) {
    const std::string text = data.read("loudest");
    return std::stod(text.substr(text.find('=', text.find("\n" + name + " ")) + 1));
}

/// A bump that is narrower than the running median counts as a line, so these are wider.
/// One random way to make and spoil two days of SFTs.
class Roughness {
public:
    explicit Roughness(unsigned seed) : random_(seed) {
        // A window w keeps <w>^2 / <w^2> of a signal's power. SFTs that overlap by half use all of the time once.
        const std::vector<std::pair<std::string, double>> ways{{"--SFTWindowType=rectangular", 1},
                                                               {"--SFTWindowType=hann", 2.0 / 3},
                                                               {"--SFTWindowType=hann --SFToverlap=900", 0.5},
                                                               {"--SFTWindowType=rectangular --SFToverlap=900", 0.5}};
        std::tie(making, share_of_signal) = ways[seed % ways.size()];
        for (Detector detector : {Detector::H1, Detector::L1}) {
            notches_[detector] = {between(99.92, 100.08), std::pow(10, between(-3.3, -1.7))};
            bumps_[detector] = {between(99.92, 100.08), between(0.3, 0.4)};
            heights_[detector] = std::pow(10, between(0.2, 1));
        }
        // In every third case the signal lies in H1's notch.
        if (seed % 3 == 0) notches_[Detector::H1] = {100.005, 0.025};
        while (std::abs(notches_[Detector::L1].centre - 100) < 0.04)
            notches_[Detector::L1].centre = between(99.92, 100.08);
        if (seed % 3 != 0 && std::abs(notches_[Detector::H1].centre - 100) < 0.04)
            notches_[Detector::H1].centre += 0.08;
        notch_depth_ = seed % 2 == 0 ? 0 : 1e-4;
        gate_period_ = static_cast<int>(between(8, 20));
    }

    /// Of the noise's amplitude.
    double bump(Detector detector, double frequency) const {
        const double distance = (frequency - bumps_.at(detector).centre) / bumps_.at(detector).half_width;
        return std::pow(heights_.at(detector), std::exp(-distance * distance));
    }
    bool is_notched(Detector detector, double frequency, double margin = 0) const {
        return std::abs(frequency - notches_.at(detector).centre) < notches_.at(detector).half_width + margin;
    }
    /// Gates come in runs of three SFTs.
    bool is_gated(int number) const { return number / 3 % gate_period_ == 1; }

    void spoil(const Data& data) const {
        data.edit([&](const SftEntry& sft, int number, Bins& bins) {
            for (std::size_t bin = 0; bin < bins.size(); ++bin) {
                const double frequency = frequency_of(sft, bin);
                bins[bin] *= static_cast<float>(bump(sft.detector, frequency) *
                                                (is_notched(sft.detector, frequency) ? notch_depth_ : 1));
            }
            if (is_gated(number)) scale(bins, std::array{0.0F, 1e-4F, 1e-2F}[number / 3 / gate_period_ % 3]);
        });
    }

    std::string making;
    double share_of_signal = 1;

private:
    struct Feature {
        double centre, half_width;  ///< [Hz]
    };
    double between(double least, double most) { return least + (most - least) * (double(random_()) * 0x1p-32); }

    std::mt19937 random_;
    std::map<Detector, Feature> notches_, bumps_;
    std::map<Detector, double> heights_;
    double notch_depth_ = 0;
    int gate_period_ = 0;
};

/// The source's frequency at the detectors, less its own, over the first two days [Hz].
double doppler_shift() {
    const GpsTime time = GpsTime::from_seconds(start + day);
    Reception reception{};
    receive(detector_states(Ephemeris(), Detector::H1, {&time, 1}), source.sky, {}, {&reception, 1});
    return 100 * reception.rate;
}

}  // namespace

TEST_CASE("in rough data, 2F of noise keeps its distribution in live data and is nowhere inflated") {
    const unsigned seed = GENERATE(range(0, 12));
    CAPTURE(seed);
    const Roughness roughness(seed);
    Data data;
    data.simulate(roughness.making + fmt::format(" --randSeed={}", seed + 1), 2 * day);
    roughness.spoil(data);
    const bool by_list = seed / 4 == 1;
    std::string list;
    for (int row = 0; row < 20'000 && by_list; ++row)
        list += fmt::format("{:.5f} 1 0.5 -1e-9 0 0\n", 99.9 + 1e-5 * row);
    data.write("list", list);
    const Result result = data.coherent("--outputSingleFstats " +
                                        (by_list ? "--DataFiles=*.sft --refTime=1238166018 --gridType=6 --gridFile=list"
                                                 : at_source + "--Freq=99.9 --FreqBand=0.199995 --dFreq=1e-5"));
    REQUIRE(result.rows() == 20'000);
    const double shift = doppler_shift();
    const std::map<std::string, std::vector<Detector>> channels{
        {"2F", {Detector::H1, Detector::L1}}, {"2F_H1", {Detector::H1}}, {"2F_L1", {Detector::L1}}};
    for (const auto& [name, detectors] : channels) {
        CAPTURE(name);
        const Column values = column_of(result, name);
        Column live;
        for (std::size_t row = 0; row < values.size(); ++row)
            if (std::ranges::none_of(detectors, [&](Detector detector) {
                    return roughness.is_notched(detector, result.at(row, 0) + shift, 0.004);
                }))
                live.push_back(values[row]);
        CHECK_THAT(mean_of(live), WithinAbs(4, 0.15));
        // Chi-square with 4 degrees of freedom exceeds 13.28 once in 100.
        const auto above = static_cast<double>(std::ranges::count_if(live, [](double value) { return value > 13.28; }));
        CHECK_THAT(above / static_cast<double>(live.size()), WithinAbs(0.01, 0.005));
        // It exceeds 40 once in 2e7, and a mean of 400 has a standard deviation of up to 0.2.
        CHECK(std::ranges::max(values) < 40);
        Column means;
        for (auto first = values.begin(); first != values.end(); first += 400)
            means.push_back(mean_of({first, first + 400}));
        CHECK(std::ranges::max(means) < 5.3);
    }
}

TEST_CASE("in rough data, a signal keeps the 2F and h0 that its live data predict") {
    const unsigned seed = GENERATE(range(20, 32));
    CAPTURE(seed);
    const Roughness roughness(seed);
    Data data;
    data.simulate(roughness.making + fmt::format(" --randSeed={}", seed), 2 * day);
    const SftCatalog sfts = data.catalog();
    const double frequency = 100 + doppler_shift();
    std::map<Detector, int> numbers;
    reference::NoiseModel noise;
    for (Detector detector : {Detector::H1, Detector::L1})
        noise.sqrt_sx[detector] = 1e-23 * roughness.bump(detector, frequency);
    reference::FStatistic live(1800, noise);
    for (const SftEntry& sft : sfts.entries())
        if (!roughness.is_gated(numbers[sft.detector]++) && !roughness.is_notched(sft.detector, frequency))
            live.add(sft.detector, sft.start, 0, Bins(1));
    roughness.spoil(data);

    constexpr double wanted = 1500;
    const double unit = roughness.share_of_signal * (live.predicted_two_f(source.sky, {1e-24, 0.4, 0.3}).all - 4);
    const double h0 = 1e-24 * std::sqrt(wanted / unit);
    for (const std::string band : {"--Freq=100", "--Freq=99.99 --FreqBand=0.04 --dFreq=1e-6"}) {
        CAPTURE(band);
        data.run(fmt::format("coherent --outputLoudest=loudest {}{}{}", at_source, band, signal_of(h0)));
        // The noise moves 2F by 5% and h0 by about as much, and the signal raises the running median a little.
        CHECK_THAT(loudest_value(data, "twoF"), WithinRel(wanted, 0.18));
        CHECK_THAT(loudest_value(data, "h0"), WithinAbs(h0, 3 * loudest_value(data, "dh0")));
    }
}

TEST_CASE("noise from quiet bins does not leak into a loud plateau") {
    Data data;
    data.simulate("", 2 * day);
    const double alone = two_f_at_source(data, signal_of(1e-24) + "--DataFiles=L*.sft");
    const double height = GENERATE(5, 30, 1000);
    CAPTURE(height);
    shape_noise(data, Detector::H1, [&](double frequency) { return std::abs(frequency - 100) < 0.08 ? height : 1; });
    const Result result = data.coherent(at_source + "--Freq=99.85 --FreqBand=0.3 --dFreq=5e-6 --outputSingleFstats");
    for (const char* name : {"2F", "2F_H1"}) {
        const Column values = column_of(result, name);
        CHECK_THAT(mean_of({values.begin() + 22'000, values.begin() + 36'000}), WithinAbs(4, 0.15));
    }
    CHECK(two_f_at_source(data, signal_of(1e-24)) > 0.96 * alone);
}

TEST_CASE("a signal that is added to dead SFTs adds nothing, unless the noise is assumed") {
    Data data;
    data.simulate("", 2 * day);
    const std::string assumed = signal_of(1e-23) + "--assumeSqrtSX=1e-23";
    const double in_all = two_f_at_source(data, assumed);
    const double without = two_f_at_source(data, signal_of(1e-24) + fmt::format("--minStartTime={}", start + 3600));
    const float depth = GENERATE(0.0F, 1e-4F, 1e-2F);
    data.edit([&](const SftEntry&, int number, Bins& bins) { scale(bins, number < 2 ? depth : 1); });
    CHECK_THAT(two_f_at_source(data, signal_of(1e-24)), WithinRel(without, 1e-3));
    CHECK_THAT(two_f_at_source(data, assumed), WithinRel(in_all, 0.003));
}

TEST_CASE("a long stretch of better data is no gate") {
    Data data;
    data.simulate("", 4 * day);
    data.edit([&](const SftEntry&, int number, Bins& bins) { scale(bins, number >= 152 ? 0.1F : 1); });
    const double predicted = data.truth().predicted_two_f(source.sky, {5e-25, 0.4, 0.3}).all;
    CHECK_THAT(two_f_at_source(data, signal_of(5e-25)), WithinRel(predicted, 0.15));
}

TEST_CASE("a template's 2F does not depend on the search around it") {
    Data data;
    data.simulate(signal_of(1e-24), 2 * day);
    const double clean = two_f_at_source(data);
    shape_noise(data, Detector::H1, [](double frequency) { return std::abs(frequency - 99.87) < 0.02 ? 30 : 1; });
    const double alone = two_f_at_source(data);
    CHECK_THAT(alone, WithinRel(clean, 0.02));

    for (const int rows : {1, 5000}) {
        std::string list;
        for (int row = 0; row < rows; ++row) list += fmt::format("{:.5f} 1 0.5 -1e-9 0 0\n", 100 - 4e-5 * row);
        data.write("list", list);
        const Result listed = data.coherent("--DataFiles=*.sft --refTime=1238166018 --gridType=6 --gridFile=list");
        CHECK_THAT(column_of(listed, "2F").at(0), WithinAbs(alone, 1e-3));
    }
    for (const std::string band : {"--Freq=99.99 --FreqBand=0.02", "--Freq=99.8 --FreqBand=0.4",
                                   "--Freq=99.8 --FreqBand=0.25 --toplist-band=0.21"}) {
        const Result found = data.coherent(at_source + band + " --dFreq=5e-6 --NumCandidatesToKeep=100000");
        const Column frequencies = column_of(found, "freq");
        const auto row = std::ranges::find_if(frequencies, [](double value) { return std::abs(value - 100) < 1e-7; });
        CHECK_THAT(column_of(found, "2F").at(row - frequencies.begin()), WithinRel(alone, 0.01));
    }
}

TEST_CASE("the direct method follows a fast spin-down within an SFT") {
    const double f1dot = GENERATE(-3e-8, -1e-6, 1.2e-5);
    CAPTURE(f1dot);
    Data data;
    data.run(fmt::format("simulate --IFOs=H1 --outSFTdir=. --fmin=99.6 --Band=1.2 --startTime={0} --duration=43200 "
                         "--injectionSources={{Alpha=1;Delta=0.5;Freq=100;f1dot={1};refTime={0};h0=1e-23;cosi=0.4}}",
                         start, f1dot));
    const SftCatalog sfts = data.catalog();
    const reference::FStatistic truth(sfts, sfts.entries()[0].pieces[0].bins, {.sqrt_sx = {{Detector::H1, 1e-23}}});
    const double found = two_f_at_source(data, fmt::format("--assumeSqrtSX=1e-23 --f1dot={}", f1dot));
    CHECK_THAT(found, WithinRel(truth.predicted_two_f(source.sky, {1e-23, 0.4, 0}).all - 4, 0.012));
}

TEST_CASE("an eccentric orbit needs shorter SFTs than a circular one") {
    Data data;
    data.simulate("");
    const std::string orbit = "coherent --Freq=100 --orbitasini=0.05 --orbitPeriod=40000 " + at_source;
    data.run(orbit);
    CHECK_THAT(data.refusal(ExitCode::input, orbit + "--orbitEcc=0.8"), Mentions("too long"));
}

TEST_CASE("a window that matters and that no header names is asked for") {
    Data data;
    data.simulate("--SFTWindowType=hann --SFToverlap=900" + signal_of(2e-24));
    const double named = two_f_at_source(data);
    data.edit([](const SftEntry&, int, Bins&) {}, SftWindow{});
    CHECK_THAT(data.refusal(ExitCode::usage, "coherent --Freq=100" + at_source), Mentions("--SFTWindowType"));
    CHECK(two_f_at_source(data, "--SFTWindowType=hann") == named);

    Data plain;
    plain.simulate("--SFTWindowType=rectangular --SFToverlap=100");
    const double rectangular = two_f_at_source(plain);
    CHECK_THAT(plain.refusal(ExitCode::usage, "coherent --Freq=100 --SFTWindowType=hann" + at_source),
               Mentions("rectangular"));
    plain.edit([](const SftEntry&, int, Bins&) {}, SftWindow{});
    CHECK(two_f_at_source(plain) == rectangular);
}

TEST_CASE("the header and inspect say how much was dead") {
    Data data;
    data.simulate("");
    const std::string band = "--Freq=99.95 --FreqBand=0.1 --NumCandidatesToKeep=1";
    CHECK(!data.coherent(at_source + band).field("dead data"));
    shape_noise(data, Detector::H1, [](double frequency) { return std::abs(frequency - 100) < 0.02 ? 0 : 1; });
    data.edit([](const SftEntry& sft, int number, Bins& bins) {
        scale(bins, sft.detector == Detector::L1 && number < 12 ? 1e-4F : 1);
    });
    // H1 has lost 72 of 182 bins, and L1 a quarter of its SFTs.
    CHECK_THAT(data.coherent(at_source + band).field("dead data").value_or(""), Mentions("32.") && Mentions("12 SFTs"));
    const std::string shown = data.run("inspect --json " + (data.path() / "*.sft").string()).output;
    CHECK_THAT(shown, Mentions("\"dead_sfts\": 12") && Mentions("\"dead_bin_share\": 0.050"));
}
