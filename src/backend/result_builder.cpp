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
    for (int cell = first_cell; job.summary.wanted() && !rows.empty(); ++cell, rows = rows.subspan(cell_values)) {
        for (std::size_t segment = 0; segment < segments; ++segment)
            summary.add(job.summary, segment,
                        rows.subspan(segment * geometry.row_stride, job.segments[segment].row_length));
        if (!job.summary.every_value) continue;
        const std::size_t bins = job.fine.bins;
        auto value = summary.append({job.first_indices[cell], bins}, segments * job.ranking.channels).begin();
        for (std::size_t bin = 0; bin < bins; ++bin)
            for (std::size_t segment = 0; segment < segments; ++segment)
                for (int channel = 0; channel < job.ranking.channels; ++channel)
                    *value++ = rows[(channel * segments + segment) * geometry.row_stride + bin];
    }
}

JobResult ResultBuilder::take() {
    if (toplists_) result_.lists = toplists_->take_members();
    toplists_.reset();
    return std::exchange(result_, {});
}

}  // namespace cwsearch
