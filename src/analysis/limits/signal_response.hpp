// How the SFTs of an observation respond to a signal.
#pragma once

#include "plan/band_loader.hpp"

namespace cwsearch {

/// Calls `visit(segment, detector, first_sft, count)` for runs of SFTs that fit a Receptions.
template <class Visit> void for_each_sft_run(const Observation& observation, const Visit& visit) {
    for (std::size_t segment = 0; segment < observation.segments.size(); ++segment)
        for (std::size_t detector = 0; detector < observation.detectors.size(); ++detector) {
            const int end = observation.first_sft(segment, detector + 1);
            for (int first = observation.first_sft(segment, detector); first < end; first += Receptions::most)
                visit(segment, detector, first, std::min(Receptions::most, end - first));
        }
}

/// With the antenna patterns a and b, the strain is the real part of  (a by_a + b by_b) exp(i phase).
struct Polarisation {
    Polarisation(double a_plus, double a_cross, double psi);
    /// For h0 = 1.
    Polarisation(double cosi, double psi) : Polarisation((1 + cosi * cosi) / 2, cosi, psi) {}

    std::complex<double> by_a, by_b;
};

/// The noise along one track in frequency. Each segment has its own scale.
struct TrackNoise {
    std::vector<double> gains;      ///< Of each SFT: its weighted filter for a strain of 1
    std::vector<double> variances;  ///< Of that filter
    double inverse_density = 0;     ///< The mean of 1 / S over the live SFTs [Hz]
};

/// The squared signal-to-noise ratio of all segments, as a form in the polarisation.
struct SnrForm {
    SnrForm(const Observation& observation, const TrackNoise& noise, SkyPosition sky);

    double of(const Polarisation& wave) const {
        return aa * norm(wave.by_a) + bb * norm(wave.by_b) + 2 * ab * real(wave.by_a * conj(wave.by_b));
    }

    double aa = 0, bb = 0, ab = 0;
};

/// Whitens narrow bands as a search would. It refers to the catalog and the observation.
class NoiseSampler {
public:
    NoiseSampler(const SftCatalog& catalog, const Observation& observation, const NoiseSettings& noise,
                 unsigned threads, std::function<void()> check_cancel);

    /// The mean over so many bins around a source's track, where the SFTs have them. Its spins hold at `time`.
    TrackNoise along(const Template& source, GpsTime time, int bins) const;

private:
    SliceBins bins_along(const Template& source, GpsTime time, int bins) const;

    const Observation& observation_;
    BandLoader loader_;
    BandLoader unit_loader_;  ///< For noise of density 1, which shows what windows and overlaps do
    unsigned threads_;
    std::function<void()> check_cancel_;
};

}  // namespace cwsearch
