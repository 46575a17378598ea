// All of a plan that depends on the kind of bank.
#pragma once

#include "cwsearch/settings.hpp"
#include "plan/tiling.hpp"

#include <random>

namespace cwsearch {

class JobBuilder;

struct PlanSettings : MethodSettings {
    Ranking ranking;
};

/// A run of frequencies whose SFT bins are loaded together, which keeps host memory bounded in a wide search.
struct Slice {
    /// Whatever the chunking counts by, such as frequencies of a grid or places in a list.
    std::int64_t first = 0;
    std::int64_t count = 0;
    /// Holds its templates' spins, at the bank's time.
    SpinBox spins;
    std::shared_ptr<const DopplerRange> doppler;
    /// How far the frequency of a 2F that a template takes may lie from the template's own [Hz].
    double slack_hertz = 0;
    std::uint64_t chunks = 0;
    /// In proportion to what each of its chunks costs.
    std::uint64_t chunk_weight = 1;
    /// Set by `Outline::add`: the chunks of the slices before it, and their weight.
    std::uint64_t first_chunk = 0;
    __uint128_t first_weight = 0;

    __uint128_t end_weight() const { return first_weight + __uint128_t{chunks} * chunk_weight; }
};

/// The width that a slice should not exceed [Hz].
double slice_hertz(const Observation& observation);

/// Bands of frequencies at the bank's time, each with toplists of its own.
struct ToplistBands {
    std::size_t count = 1;
    double first = 0;  ///< The lower edge of the first [Hz]
    double width = 0;  ///< [Hz]

    /// Bands of this width, or one for a width of 0, that cover the frequencies from `lowest` to `highest`.
    static ToplistBands covering(double lowest, double highest, double width);
    /// Frequencies beyond the ends go to the nearest band.
    std::size_t of(double frequency) const {
        if (count == 1) return 0;
        return static_cast<std::size_t>(std::clamp((frequency - first) / width, 0.0, static_cast<double>(count - 1)));
    }
};

/// What a chunking decides once. A chunk is the unit of scheduling, progress, checkpoints, fallback and sharding.
struct Outline {
    /// The plan fills in the shape's `bins_per_sft`, and lowers its limits on direct jobs to what the search needs.
    Method method;
    MotionLimits motion;
    std::vector<Slice> slices;
    ToplistBands bands;
    /// The most pairs of a sky position and an orbit that the templates have.
    double locations = infinity;
    /// For figures only: the rows of 2F that the search computes in each segment, and the frequencies in each.
    std::uint64_t cells = 1;
    std::int64_t cell_frequencies = 1;

    /// Numbers the slice's chunks after those so far. Fails if there are too many slices.
    void add(Slice slice);
    /// Templates in a chunk of the direct method, for a bank of this size.
    std::int64_t direct_chunk_size(double templates) const;
};

/// Pairs of a name and a value.
using Facts = std::vector<std::pair<std::string, std::string>>;

/// A job that has the rows of one template.
struct TemplateJob {
    Job job;
    /// For each segment, where the template's 2F lies in the job's rows. Channels follow at the usual stride.
    std::vector<int> offsets;
};

/// How a bank is cut into slices and chunks, and those into jobs. Any thread may use it. Each kind of bank has one, and
/// an overload `chunking_of(bank, observation, settings)` that makes it. It keeps no reference to those.
class Chunking {
public:
    virtual ~Chunking() = default;

    virtual const TemplateBank& bank() const = 0;
    const Outline& outline() const { return outline_; }

    /// The number of the chunk that holds a template.
    virtual std::uint64_t chunk_of(std::uint64_t index) const = 0;
    virtual std::size_t band_of(std::uint64_t index) const { return outline_.bands.of(bank().at(index).spins[0]); }
    /// If it is known exactly.
    virtual std::optional<std::uint64_t> templates_in_band(std::size_t /*band*/) const { return std::nullopt; }

    /// The direct method's work in a chunk. Only a direct plan calls it.
    virtual std::vector<std::uint64_t> templates_of(const Slice& slice, std::uint64_t chunk) const;

    /// The work of a chunk, with its toplist bands and their open thresholds. Only a plan that resamples calls this and
    /// the next two.
    virtual Job job_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk) const;
    /// A small, random part of a chunk's job, over just these segments or over neighbours that it puts in their place.
    virtual Job sample_of(JobBuilder& builder, const Slice& slice, std::uint64_t chunk,
                          std::vector<std::size_t>& segments, std::mt19937_64& random) const;
    /// As little of its chunk's job as gives a template the same 2F, bit for bit.
    virtual TemplateJob template_job(JobBuilder& builder, const Slice& slice, std::uint64_t index) const;
    /// For each segment, the template whose 2F this one takes there, with its spins at the bank's time.
    virtual std::vector<Template> taken_by(std::uint64_t index, const Observation& observation) const;

    /// The mean share of a signal's 2F that the ranking statistic is expected to lose, if the bank covers ranges.
    virtual std::optional<double> mean_mismatch(const Observation& /*observation*/) const { return std::nullopt; }
    /// Rows for a dry run, and lines for a result's header.
    virtual Facts description() const { return {}; }
    virtual Facts header(const Observation& /*observation*/) const { return {}; }
    /// Adds what decides its jobs, beyond the bank and the outline.
    virtual void hash(Fingerprint& /*print*/) const {}

protected:
    Outline outline_;
};

/// For a bank that is already cut.
inline std::unique_ptr<Chunking> chunking_of(std::unique_ptr<Chunking> chunking, const Observation& /*observation*/,
                                             const PlanSettings& /*settings*/) {
    return chunking;
}

/// A random number from 0 to below `end`.
inline std::int64_t random_below(std::mt19937_64& random, std::int64_t end) {
    return std::uniform_int_distribution<std::int64_t>(0, end - 1)(random);
}

}  // namespace cwsearch
