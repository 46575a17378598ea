#include "run/ledger.hpp"

#include "support/fail.hpp"

#include <algorithm>
#include <utility>

namespace cwsearch {

Ledger::Ledger(const Plan& plan, Snapshot start) : plan_(plan), state_(std::move(start)), bands_(plan.ranking()) {
    for (const auto& [band, lists] : std::exchange(state_.bands, {})) {
        Toplists& toplists = bands_[band];
        toplists.offer(lists);
        toplists.settle();
    }
    if (!state_.recalculations.empty()) templates_to_recalculate();
}

std::vector<Thresholds> Ledger::thresholds(BandRun bands) const {
    const std::lock_guard lock(mutex_);
    return bands_.thresholds(bands);
}

CandidateLists Ledger::new_leaders(const CandidateLists& lists, std::size_t count) {
    Ranking ranking = plan_.ranking();
    ranking.capacity = count;
    BandToplists by_band(ranking);
    by_band.offer(lists, [&](std::uint64_t index) { return plan_.chunking().band_of(index); });
    Toplists leaders(ranking);
    const std::lock_guard lock(mutex_);
    for (auto& [band, found] : by_band) {
        Thresholds thresholds = ranking.open_thresholds();
        for (int list = 0; list < ranking.lists; ++list)
            if (const std::optional<Candidate> last = bands_[band].nth_highest(list, count))
                thresholds[list] = ranking.rank(ranking.kinds[list], *last);
        found.raise(thresholds);
        leaders.offer(found.take_members());
    }
    return leaders.take_members();
}

std::uint64_t Ledger::next_missing_chunk(std::uint64_t chunk) const {
    const std::lock_guard lock(mutex_);
    return state_.done.next_missing(chunk);
}

std::vector<std::uint64_t> Ledger::templates_to_recalculate() {
    const std::lock_guard lock(mutex_);
    std::vector<std::uint64_t> wanted;
    for (auto& [band, toplists] : bands_)
        for (const std::vector<Candidate>& list : toplists.members())
            for (const Candidate& candidate : list) wanted.push_back(candidate.index);
    std::ranges::sort(wanted);
    wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
    recalculations_wanted_ = wanted.size();
    const auto index_of = [](const Recalculation& done) { return done.sums.index; };
    std::ranges::sort(state_.recalculations, {}, index_of);
    std::erase_if(wanted, [&](std::uint64_t index) {
        return std::ranges::binary_search(state_.recalculations, index, {}, index_of);
    });
    return wanted;
}

double Ledger::fraction_done() const {
    const std::lock_guard lock(mutex_);
    const auto ratio = [](std::uint64_t done, std::uint64_t all) {
        return all == 0 ? 0 : static_cast<double>(done) / static_cast<double>(all);
    };
    const std::uint64_t chunks = state_.end_chunk - state_.first_chunk;
    const double search = plan_.method().seconds * ratio(chunks, plan_.chunks());
    const double share = search / (search + plan_.recalc_seconds() + 1e-9);
    return share * ratio(state_.done.size(), chunks) +
           (1 - share) * ratio(state_.recalculations.size(), recalculations_wanted_);
}

void Ledger::enter_chunks(const WorkerFindings& findings) {
    const std::lock_guard lock(mutex_);
    bands_.offer(findings.lists, [&](std::uint64_t index) { return plan_.chunking().band_of(index); });
    state_.summary.add(findings.summary);
    for (const std::uint64_t chunk : findings.items) state_.done.insert(chunk, chunk + 1);
    ++revision_;
}

void Ledger::enter_recalculations(const WorkerFindings& findings) {
    const std::lock_guard lock(mutex_);
    state_.recalculations.insert(state_.recalculations.end(), findings.recalculations.begin(),
                                 findings.recalculations.end());
    ++revision_;
}

void Ledger::enter_data(std::size_t slice, std::uint64_t fingerprint) {
    const std::lock_guard lock(mutex_);
    if (state_.data_fingerprints.try_emplace(slice, fingerprint).first->second != fingerprint)
        fail(ExitCode::input, "the SFT files changed while the search ran. Restore them and run it again.");
}

bool Ledger::note(const std::string& line) {
    const std::lock_guard lock(mutex_);
    if (std::ranges::count(state_.notes, line) > 0) return false;
    if (state_.notes.size() < most_header_notes) state_.notes.push_back(line);
    return true;
}

std::uint64_t Ledger::revision() const {
    const std::lock_guard lock(mutex_);
    return revision_;
}

Snapshot Ledger::snapshot() {
    const std::lock_guard lock(mutex_);
    Snapshot snapshot = state_;
    for (auto& [band, toplists] : bands_) snapshot.bands[band] = toplists.members();
    return snapshot;
}

}  // namespace cwsearch
