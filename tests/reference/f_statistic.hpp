// The F-statistic from its definition (Jaranowski, Krolak and Schutz, PRD 58, 063001), slowly and in double precision.
// It shares only `receive` and the SFT reader with the search.
#pragma once

#include "data/sft/catalog.hpp"
#include "physics/barycentre.hpp"

#include <complex>
#include <limits>
#include <map>
#include <vector>

namespace cwsearch::reference {

struct NoiseModel {
    int median_bins = 101;
    /// Assumed amplitude spectral densities [1/sqrt(Hz)]. A detector listed here needs no running median.
    std::map<Detector, double> sqrt_sx;
};

/// Selects the SFTs that start in [start, end).
struct TimeRange {
    GpsTime start{0};
    GpsTime end{std::numeric_limits<std::int64_t>::max()};
};

struct TwoF {
    double all = 0;
    std::map<Detector, double> single;  ///< Of each detector with SFTs in the time range
};

struct Amplitude {
    double h0 = 0;
    double cosi = 0;
    double psi = 0;
};

class FStatistic {
public:
    /// Starts without data.
    FStatistic(double sft_seconds, NoiseModel noise, TimingPrecision precision = TimingPrecision::relativistic);
    /// Adds `bins` of every SFT in the catalog. Noise weights are averages over those bins, as in LALPulsar.
    FStatistic(const SftCatalog& catalog, BinRange bins, NoiseModel noise = {},
               TimingPrecision precision = TimingPrecision::relativistic);

    void add(Detector detector, GpsTime start, std::int64_t first_bin, std::span<const std::complex<float>> bins);

    /// Sums the Dirichlet kernel over `bins_a_side` bins below and above the signal (LALPulsar's Dterms).
    /// Throws std::out_of_range if the data lack one of them.
    TwoF two_f(const Template& source, GpsTime reference_time, int bins_a_side, TimeRange range = {}) const;

    /// The expected 2F of a perfectly matched signal in noise: 4 + SNR^2. Without noise, expect 4 less.
    TwoF predicted_two_f(SkyPosition sky, Amplitude amplitude, TimeRange range = {}) const;

private:
    struct WhiteSft {
        Detector detector;
        GpsTime start;
        DetectorState midpoint;
        std::int64_t first_bin;
        std::vector<std::complex<double>> bins;  ///< Of unit variance in noise
        double weight;                           ///< T / S, for the one-sided noise density S
    };

    double sft_seconds_;
    NoiseModel noise_;
    TimingPrecision precision_;
    Ephemeris ephemeris_;
    std::vector<WhiteSft> sfts_;
};

}  // namespace cwsearch::reference
