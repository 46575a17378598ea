#include "analysis/clusters.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

namespace cwsearch {

namespace {

constexpr std::size_t track_intervals = 32;
/// A candidate is compared with this many of the loudest clusters, and with as many that are nearest in frequency.
constexpr std::size_t clusters_compared = 32;

/// A candidate's track, in units of the cluster width.
struct ClusterTrack {
    double middle;
    std::array<float, track_intervals + 1> offsets;  ///< From `middle`
    double reach;                                    ///< The greatest offset
    double excess;                                   ///< Of 2F over its mean in noise
};

ClusterTrack cluster_track(std::span<const double> frequencies, double width, double two_f) {
    ClusterTrack track{frequencies[track_intervals / 2] / width, {}, 0, std::max(two_f - 4, 1e-3)};
    for (std::size_t index = 0; index <= track_intervals; ++index) {
        const double offset = std::clamp((frequencies[index] - frequencies[track_intervals / 2]) / width, -1e15, 1e15);
        track.offsets[index] = static_cast<float>(offset);
        track.reach = std::max(track.reach, std::abs(offset));
    }
    return track;
}

/// The share of a signal on one track that reaches the other: the mean of 1 / (1 + d^2) over the run, for a distance d.
/// Where d goes evenly from a to b, that mean is close to 1 / (1 + a b), or to 1 / (1 + |a - b| / pi) if they cross.
float shared_power(const ClusterTrack& one, const ClusterTrack& other) {
    const auto gap = static_cast<float>(std::clamp(one.middle - other.middle, -1e15, 1e15));
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t index = 0; index < track_intervals; ++index) {
        const float a = gap + one.offsets[index] - other.offsets[index];
        const float b = gap + one.offsets[index + 1] - other.offsets[index + 1];
        sum += 1 / (1 + std::max(a * b, std::abs(a - b) * std::numbers::inv_pi_v<float>));
    }
    return sum / track_intervals;
}

/// The fraction of `member`'s excess that a signal at `head` would cause, or 0 if that is surely below a half.
double explained_fraction(const ClusterTrack& head, const ClusterTrack& member) {
    const double apart = std::max(0.0, std::abs(head.middle - member.middle) - head.reach - member.reach);
    if (2 * head.excess < member.excess * (1 + apart * apart)) return 0;
    return shared_power(head, member) * head.excess / member.excess;
}

}  // namespace

double natural_cluster_width(const RunFacts& facts) {
    // Antenna patterns spread both signal and template over two sidereal harmonics on each side.
    constexpr double sidereal_day = 86164.09;
    return 4 / sidereal_day + (facts.segment_seconds ? 1 / *facts.segment_seconds : 0);
}

std::vector<Cluster> find_clusters(const CandidateTable& table, const RunFacts& facts, const Ephemeris& ephemeris,
                                   double width, std::optional<double> threshold) {
    const auto stands_out = [&](std::size_t row) {
        return threshold && table.at(row, table.two_f_column()) > *threshold;
    };
    TrackSampler sampler(facts, ephemeris, track_intervals + 1);
    std::vector<Cluster> clusters;
    std::vector<ClusterTrack> heads;
    std::multimap<double, std::size_t> by_frequency;
    for (const std::size_t row : table.loudest_first()) {
        const Template point = table.point(row);
        const ClusterTrack track = cluster_track(sampler.sample(point), width, table.at(row, table.two_f_column()));
        std::optional<std::size_t> best;
        double most_explained = 0.5;
        const auto compare = [&](std::size_t cluster) {
            if (const double explained = explained_fraction(heads[cluster], track);
                explained > most_explained && (!stands_out(row) || stands_out(clusters[cluster].row))) {
                most_explained = explained;
                best = cluster;
            }
        };
        for (std::size_t cluster = 0; cluster < std::min(heads.size(), clusters_compared); ++cluster) compare(cluster);
        const auto place = by_frequency.lower_bound(track.middle);
        auto above = place, below = place;
        for (std::size_t step = 0; step < clusters_compared / 2; ++step) {
            if (above != by_frequency.end()) compare((above++)->second);
            if (below != by_frequency.begin()) compare((--below)->second);
        }

        const double frequency = point.spins[0];
        if (best) {
            Cluster& cluster = clusters[*best];
            ++cluster.members;
            cluster.frequencies = {std::min(cluster.frequencies.low, frequency),
                                   std::max(cluster.frequencies.high, frequency)};
        } else {
            by_frequency.emplace_hint(place, track.middle, clusters.size());
            clusters.push_back({row, 1, {frequency, frequency}});
            heads.push_back(track);
        }
    }
    return clusters;
}

}  // namespace cwsearch
