#include "backend/result_builder.hpp"

namespace cwsearch {

BandToplists& ResultBuilder::toplists_for(const Job& job) {
    BandToplists& toplists = toplists_ ? *toplists_ : toplists_.emplace(job.ranking);
    toplists.raise(job.bands.first, job.thresholds);
    return toplists;
}

void ResultBuilder::add_rows(const Job& job, const CwGeometry& geometry, int first_cell, std::span<const float> rows) {
    if (job.wants_rows) result_.rows.insert(result_.rows.end(), rows.begin(), rows.end());
    const std::size_t segments = job.segments.size();
    const std::size_t cell_values = segments * geometry.channels * geometry.row_stride;
    TwoFSummary& summary = result_.summary;
    const auto add_line = [&](std::uint64_t first_index, std::size_t bins, std::span<const float> line) {
        for (std::size_t segment = 0; segment < segments; ++segment)
            summary.add(job.summary, segment,
                        line.subspan(segment * geometry.row_stride,
                                     job.has_lattice() ? bins : std::size_t(job.segments[segment].row_length)));
        if (!job.summary.every_value) return;
        auto value = summary.append({first_index, bins}, segments * job.ranking.channels).begin();
        for (std::size_t bin = 0; bin < bins; ++bin)
            for (std::size_t segment = 0; segment < segments; ++segment)
                for (int channel = 0; channel < job.ranking.channels; ++channel)
                    *value++ = line[(channel * segments + segment) * geometry.row_stride + bin];
    };
    for (int cell = first_cell; job.summary.wanted() && !rows.empty(); ++cell, rows = rows.subspan(cell_values)) {
        if (!job.has_lattice()) {
            add_line(job.first_indices[cell], job.fine.bins, rows);
            continue;
        }
        // Only a lattice of one segment has a summary. It has one sky point, and a row for each line of templates.
        const CwLattice& sizes = job.lattice.sizes;
        const CwGroup& group = job.lattice.groups.front();
        for (int first = 0; first < sizes.counts[0]; ++first)
            for (int second = 0; second < sizes.counts[1]; ++second)
                for (int third = 0; third < sizes.counts[2]; ++third)
                    add_line(
                        job.first_indices[cell] + first * sizes.strides[0] + second * sizes.strides[1] +
                            third * sizes.strides[2],
                        job.bins_of(cell),
                        rows.subspan(job.lattice.links[(first * group.counts[1] + second) * group.counts[2] + third]));
    }
}

JobResult ResultBuilder::take() {
    if (toplists_) result_.lists = toplists_->take_members();
    toplists_.reset();
    return std::exchange(result_, {});
}

}  // namespace cwsearch
