#include "formats/options/coherent_reader.hpp"
#include "formats/options/search_options.hpp"
#include "formats/options/transient_options.hpp"

namespace cwsearch {

namespace {

OptionGroup options_without_effect() {
    return {"Accepted for LALPulsar's scripts",
            {
                {"strictSpindownBounds", "", "Has no effect: a lattice may reach a little beyond its ranges", "false"},
                {"resampFFTPowerOf2", "", "Has no effect: the plan picks the FFT lengths", "true"},
                {"timerCount", "SECONDS", "Has no effect", "10"},
            }};
}

}  // namespace

Usage coherent_usage() {
    OptionGroup data = data_options();
    std::ranges::find(data.options, "Dterms", &OptionSpec::name)->letter = 't';
    return {
        .verb = "coherent",
        .summary = "Computes the F-statistic of all the data as one segment. It takes the options of "
                   "lalpulsar_ComputeFstatistic_v2.",
        .example = "cwsearch coherent --DataFiles='*.sft' --Alpha=1 --Delta=0.5 --Freq=99.99 --FreqBand=0.02 \\\n"
                   "--NumCandidatesToKeep=100 --outputFstat=toplist.dat --outputLoudest=loudest.txt",
        .groups =
            {
                {"Data",
                 {
                     {"DataFiles", "PATTERNS", "The SFTs, as 'a*.sft;b*.sft' or list:FILE", "", 'D'},
                     {"minStartTime", "GPS", "Use only SFTs that start at this time or later"},
                     {"maxStartTime", "GPS", "Use only SFTs that start before this time"},
                     {"RngMedWindow", "BINS", "Width of the running median that estimates the noise", "101", 'k'},
                     {"UseNoiseWeights", "", "Weigh each SFT by its inverse noise level", "true", 'W'},
                     {"allowedMismatchFromSFTLength", "FRACTION", "The loss of 2F that long SFTs may cause", "0.05"},
                 }},
                {"Simulated noise, in place of --DataFiles",
                 {
                     {"injectSqrtSX", "1/SQRT(HZ),...", "Noise level of each detector, or one for all"},
                     {"IFOs", "NAME,...", "The detectors, as in H1,L1"},
                     {"timestampsFiles", "FILE,...",
                      "The start of each SFT: one file for each detector, or one for all"},
                     {"Tsft", "SECONDS", "Length of an SFT", "1800"},
                     {"randSeed", "N", "Seed of the noise. 0 draws one and logs it", "0"},
                 }},
                {"Frequency and spin-downs",
                 {
                     {"refTime", "GPS", "The time at which they hold. By default, the start of the data"},
                     {"Freq", "HZ", "First frequency", "", 'f'},
                     {"FreqBand", "HZ", "Its band", "0", 'b'},
                     {"dFreq", "HZ", "Its step. By default 1 / (2 T), for data that span T", "", 'r'},
                     {"f1dot", "HZ/S", "First spin-down", "0", 's'},
                     {"f1dotBand", "HZ/S", "Its band", "0", 'm'},
                     {"df1dot", "HZ/S", "Its step. By default 1 / (2 T^2)", "", 'e'},
                     {"f2dot", "HZ/S^2", "Second spin-down", "0"},
                     {"f2dotBand", "HZ/S^2", "Its band", "0"},
                     {"df2dot", "HZ/S^2", "Its step. By default 1 / (2 T^3)"},
                     {"f3dot", "HZ/S^3", "Third spin-down", "0"},
                     {"f3dotBand", "HZ/S^3", "Its band", "0"},
                     {"df3dot", "HZ/S^3", "Its step. By default 1 / (2 T^4)"},
                 }},
                {"Sky and template lists",
                 {
                     {"Alpha", "RAD", "Right ascension, also as hours:minutes:seconds", "", 'a'},
                     {"AlphaBand", "RAD", "Its band", "0", 'z'},
                     {"dAlpha", "RAD", "Its step", "0.001", 'l'},
                     {"Delta", "RAD", "Declination, also as degrees:minutes:seconds", "", 'd'},
                     {"DeltaBand", "RAD", "Its band", "0", 'c'},
                     {"dDelta", "RAD", "Its step", "0.001", 'g'},
                     {"skyRegion", "REGION", "Or allsky, a point '(alpha,delta)', or a polygon of points", "", 'R'},
                     {"gridType", "N",
                      "0 flat, 1 isotropic, 2 metric, 3 sky grid file, 6 template list, 8 lattice, 9 lattice by age",
                      "0"},
                     {"gridFile", "FILE",
                      "Rows of alpha delta, or for type 6 a result or rows of freq alpha delta f1dot f2dot f3dot"},
                     {"metricMismatch", "FRACTION", "The greatest loss of signal power in a metric grid", "0.02", 'X'},
                     {"metricType", "N", "1 to 3, as in LALPulsar. All give the exact metric of the data", "0", 'M'},
                     {"projectMetric", "", "A metric grid's step in f1dot lets frequency make up for it", "true"},
                 }},
                orbit_options(),
                metric_bank_options(),
                {"Statistics and selection",
                 {
                     {"TwoFthreshold", "2F", "Write only templates with at least this 2F", "0", 'F'},
                     {"NumCandidatesToKeep", "N", "Write only this many, highest first. 0 for all", "0"},
                     {"FracCandidatesToKeep", "FRACTION", "Or this share of the templates"},
                     {"RankingStatistic", "NAME", "What they rank by: F or BSGL", "F"},
                     {"clusterOnScanline", "N", "Write only templates that none of N on each side exceeds", "0"},
                     {"outputSingleFstats", "", "Add each detector's 2F", "false"},
                     {"computeBSGL", "", "Add that and the line-robust statistic BSGL", "false"},
                     {"Fstar0", "F", "BSGL's transition scale", "0"},
                     {"oLGX", "ODDS,...", "Each detector's prior odds of a line. By default 1 / detectors"},
                     {"BSGLlogcorr", "", "BSGL sums the rival odds, in place of taking their greatest", "true"},
                     {"BSGLthreshold", "LOG10", "Write only templates with at least this log10 BSGL"},
                 }},
                {"Output",
                 {
                     {"outputFstat", "FILE", "The templates and their 2F"},
                     {"outputLoudest", "FILE", "The highest template, with its amplitudes and their errors"},
                     {"outputFstatHist", "FILE", "A histogram of every 2F"},
                     {"FstatHistBin", "2F", "The width of its bins", "0.1"},
                     {"outputLogfile", "FILE", "The header alone"},
                     {"countTemplates", "", "Print the number of templates, and do not search", "false"},
                     {"outputGrid", "FILE", "Write the templates, and do not search"},
                     {"outputTiming", "FILE", "Add a row with the seconds for each template"},
                     {"outputFstatTiming", "FILE", "Add a row with the seconds for each 2F, by stage"},
                     {"workingDir", "FOLDER", "Change to this folder after the options are read", "", 'w'},
                 }},
                transient_options(),
                data,
                device_options(),
                run_options(),
                options_without_effect(),
            },
        .replaces_lalpulsar = true};
}

}  // namespace cwsearch
