// Which SFTs a search uses, and how they form segments.
#pragma once

#include "data/segments.hpp"
#include "physics/state_table.hpp"

namespace cwsearch {

/// Its SFTs are numbered in order of segment, detector and time. One in two overlapping segments has two numbers.
struct Observation {
    double sft_seconds = 0;
    /// The length that the user gave the segments, or the longest in the list.
    double nominal_seconds = 0;
    TimeSpan span;
    std::vector<TimeSpan> segments;
    std::vector<Detector> detectors;
    std::vector<int> first_sfts;        ///< Of each segment's detectors, then the end
    std::vector<std::size_t> entries;   ///< Of each SFT, in the catalog
    std::vector<DetectorState> states;  ///< At each SFT's midpoint
    std::vector<Motion> earth;          ///< At each segment's midpoint
    /// `states` again, with times from the middle of the data.
    std::shared_ptr<const StateTable> table;

    int sfts() const { return first_sfts.back(); }
    int first_sft(std::size_t segment, std::size_t detector = 0) const {
        return first_sfts[segment * detectors.size() + detector];
    }
    /// In how many segments a detector has data.
    int segments_with(std::size_t detector) const;
    /// As "H1,L1".
    std::string detector_list() const;
};

Observation observe(const SftCatalog& catalog, const SegmentSettings& settings, const Ephemeris& ephemeris,
                    TimingPrecision precision, unsigned threads);

}  // namespace cwsearch
