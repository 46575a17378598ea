#include "analysis/transients/scan.hpp"

#include "analysis/transients/batches.hpp"
#include "backend/cpu/cpu_direct.hpp"
#include "checkpoint/codec.hpp"
#include "kernels/fstat.h"
#include "plan/job_builder.hpp"
#include "run/host_poll.hpp"
#include "support/files.hpp"

#include <cmath>
#include <numeric>

namespace cwsearch {

namespace {

constexpr FileFormat progress_format{"CWSTRANS", 1, "transient checkpoint"};

/// Scales atoms as LALPulsar does, so that the SFTs' mean noise weight is 1. No 2F changes.
void scale_to_unit_weight(std::span<Atom> atoms, const SftData& data) {
    double weights = 0;
    for (std::size_t sft = 0; sft < atoms.size(); ++sft)
        weights += data.weights[sft] * data.weights[sft] * atoms[sft].variance;
    if (weights == 0) return;
    const auto square = static_cast<float>(static_cast<double>(atoms.size()) / weights);
    const float scale = std::sqrt(square);
    for (Atom& atom : atoms) {
        atom.fa = cw_add_scaled({}, scale, atom.fa);
        atom.fb = cw_add_scaled({}, scale, atom.fb);
        atom.antenna = {square * atom.antenna.aa, square * atom.antenna.bb, square * atom.antenna.ab};
    }
}

}  // namespace

void for_each_template(const TemplateBank& bank, const std::function<void(std::uint64_t)>& visit) {
    for (std::uint64_t next = 0; next < bank.index_bound();) {
        const TemplateBox box = bank.box_from(next);
        if (box.first >= bank.index_bound()) break;
        for (next = box.first; next < box.end(); ++next) visit(next);
    }
}

TransientScan::TransientScan(TransientScanSettings settings, const Search& search)
    : settings_(std::move(settings)), bank_(search.plan().bank()),
      grid_(settings_.windows, sft_starts(search.problem().catalog(), search.plan().observation()),
            search.plan().observation().sft_seconds) {
    const auto [first, end] = search.chunks();
    const double rows = bank_.size() * static_cast<double>(end - first) / static_cast<double>(search.plan().chunks()) *
                        static_cast<double>(std::max<std::size_t>(map_size(), 1));
    if (rows > most_transient_values)
        fail(ExitCode::usage, "the transient statistics would have {:.3g} rows, and the limit is {:.0e}. {}", rows,
             most_transient_values,
             settings_.maps ? "Write the maps of fewer templates or windows." : "Split the search.");
}

std::filesystem::path TransientScan::checkpoint_beside(const std::filesystem::path& search_checkpoint) {
    return search_checkpoint.empty() ? "" : search_checkpoint.string() + ".transients";
}

std::uint64_t TransientScan::fingerprint() const {
    Fingerprint print;
    grid_.hash(print);
    print.add(settings_.regularised, settings_.summaries, settings_.maps, settings_.orbits_fastest);
    return print.value();
}

void TransientScan::list_templates(const Search& search, const CancelCheck& check_cancel) {
    const Plan& plan = search.plan();
    const std::pair<std::uint64_t, std::uint64_t> own = search.chunks();
    for_each_template(bank_, [&](std::uint64_t index) {
        if (index % 4096 == 0) check_cancel();
        if (const std::uint64_t chunk = plan.chunking().chunk_of(index); chunk >= own.first && chunk < own.second)
            templates_.emplace_back(plan.slice_of_template(index), bank_.place_of(index, settings_.orbits_fastest));
    });
    std::ranges::sort(templates_);
}

std::vector<Atom> TransientScan::atoms_of(std::size_t own, const Plan& plan, const std::shared_ptr<const SftData>& data,
                                          const AtomSink& take_atoms) const {
    const std::uint64_t index = bank_.index_at(templates_[own].second, settings_.orbits_fastest);
    const Template point = bank_.at(index);
    std::vector<Atom> atoms =
        direct_atoms(*data, JobBuilder(plan, data).direct_job({&point, 1}, plan.method().guard), 0);
    scale_to_unit_weight(atoms, *data);
    if (take_atoms) take_atoms(index, atoms);
    return atoms;
}

std::size_t TransientScan::end_of_batch(std::size_t size) const {
    const std::size_t most = std::min(templates_.size(), done_ + size);
    std::size_t end = done_;
    while (end < most && templates_[end].first == templates_[done_].first) ++end;
    return end;
}

void TransientScan::resume(const std::filesystem::path& path, std::uint64_t identity, Host& host) {
    if (std::error_code ignored; path.empty() || !exists(path, ignored)) return;
    const std::string bytes = read_own_file(path, progress_format.name);
    try {
        Decoder in(progress_format, bytes);
        if (in.get<std::uint64_t>() != identity) fail(ExitCode::input, "it is of another search, or of other windows");
        in.get_all(summaries_);
        in.get_all(maps_);
        Decoder::require(in.finished() && summaries_.size() <= templates_.size() &&
                         maps_.size() == summaries_.size() * map_size());
        done_ = summaries_.size();
        host.log(fmt::format("Resuming from '{}', with the transient statistics of {} of {} templates.", path.string(),
                             done_, templates_.size()));
    } catch (const Error& error) {
        host.log(fmt::format("Set '{}' aside as '{}', because {}.", path.string(),
                             set_aside(path, path.string() + ".unused").string(), error.what()));
    }
}

void TransientScan::save(const std::filesystem::path& path, std::uint64_t identity, Host& host) const {
    if (path.empty() || done_ == 0) return;
    Encoder out(progress_format);
    out.put(identity);
    out.put_all(std::span(summaries_).first(done_));
    out.put_all(std::span(maps_).first(done_ * map_size()));
    try {
        AtomicFile file = side_file(path);
        file.write(out.finish());
        file.commit();
    } catch (const Error& error) {
        host.log(fmt::format("The checkpoint was not updated: {}", error.what()));
    }
}

void TransientScan::run(Search& search, const RunSettings& run, const Snapshot& snapshot, const AtomSink& take_atoms) {
    Host& host = search.host();
    const std::filesystem::path checkpoint = checkpoint_beside(run.checkpoint);
    Fingerprint identity;
    identity.add(fingerprint(), settings_.atoms_prefix, snapshot.plan_fingerprint, snapshot.first_chunk,
                 snapshot.end_chunk);
    for (const auto& [slice, data] : snapshot.data_fingerprints) identity.add(slice, data);

    HostPoll poll(host, 1);
    const CancelCheck check_cancel = [&] { poll.check_cancel(); };
    list_templates(search, check_cancel);
    resume(checkpoint, identity.value(), host);
    summaries_.resize(templates_.size());
    maps_.resize(templates_.size() * map_size());
    host.log(fmt::format("Transients: {} templates, with {} starts and {} durations.", templates_.size(),
                         grid_.starts.count, grid_.taus.count));
    const Stopwatch since_start;
    Stopwatch since_save;
    std::shared_ptr<const SftData> data;
    const TransientBatches batches{grid_, settings_.regularised,
                                   [&](std::size_t own) { return atoms_of(own, search.plan(), data, take_atoms); },
                                   summaries_, maps_};
    std::size_t reported = 0;
    const auto go_on = [&](std::size_t batch, const TransientBatches::Compute& compute) {
        while (done_ < templates_.size()) {
            poll.advance(double(done_ - std::exchange(reported, done_)) / double(templates_.size()));
            data = nullptr;  // So that two slices are never held at once
            data = search.data_of(templates_[done_].first);
            const std::size_t end = end_of_batch(batch);
            compute(done_, end);
            done_ = end;
            if (checkpoint.empty() || !host.checkpoint_due(since_save.seconds() >= run.checkpoint_interval)) continue;
            save(checkpoint, identity.value(), host);
            host.checkpoint_finished();
            since_save.lap();
        }
    };
    RunSettings own_run = run;
    own_run.threads = std::max(search.report().threads, 1U);
    try {
        batches.run(templates_.size() - done_, own_run, search.resources(), host, poll, go_on);
    } catch (const Error& error) {
        save(checkpoint, identity.value(), host);
        if (error.code() != ExitCode::interrupted || checkpoint.empty()) throw;
        fail(ExitCode::interrupted, "the transient statistics {} The same command resumes from '{}'.", error.what(),
             checkpoint.string());
    }
    poll.finish();
    // The outputs may yet fail to be written.
    if (since_start.seconds() > 1) save(checkpoint, identity.value(), host);
    by_place_.resize(templates_.size());
    std::iota(by_place_.begin(), by_place_.end(), 0);
    std::ranges::sort(by_place_, {}, [&](std::size_t own) { return templates_[own].second; });
}

}  // namespace cwsearch
