#include "backend/cpu/cpu_engine.hpp"

#include "backend/cpu/cpu_selector.hpp"
#include "backend/cpu/lattice_selector.hpp"
#include "backend/cpu/loops.hpp"
#include "backend/cpu/resampler.hpp"
#include "backend/cpu/schedule.hpp"
#include "backend/result_builder.hpp"
#include "support/parallel.hpp"
#include "support/stopwatch.hpp"

#include <algorithm>
#include <optional>

namespace cwsearch {

namespace cpu {
namespace {

/// The threads of a team share one job's series and rows.
class CpuEngine final : public Engine {
public:
    CpuEngine(const Shape& shape, CancelCheck check_cancel, unsigned threads)
        : shape_(shape), geometry_(shape_.geometry), check_cancel_(std::move(check_cancel)), threads_(threads),
          team_(threads) {
        for (unsigned thread = 0; thread < threads; ++thread) members_.push_back({Selector(geometry_.row_stride)});
    }

    void load(std::shared_ptr<const SftData> data) override {
        data_ = std::move(data);
        series_ = AlignedVector<CwComplex>();
        rows_ = AlignedVector<float>();
    }

    void search_all(std::span<const Job> jobs) override {
        for (const Job& job : jobs) run(job);
    }

    JobResult take_result() override { return result_.take(); }

    std::vector<float> evaluate(const DirectJob& job) override {
        const std::size_t channels = 1 + geometry_.detectors;
        std::vector<float> two_f(job.templates.size() * shape_.segments * channels);
        share(direct_tasks(shape_, job), [&](std::size_t task, Member&) {
            run_direct_task(shape_, *data_, job, task, two_f, check_cancel_);
            return EngineUsage::direct;
        });
        return two_f;
    }

    EngineUsage usage() override {
        EngineUsage total;
        for (const Member& member : members_)
            std::ranges::transform(total.seconds, member.usage.seconds, total.seconds.begin(), std::plus());
        return total;
    }

private:
    struct Member {
        Selector selector;
        std::optional<Resampler> resampler;
        bool has_begun_job = false;
        EngineUsage usage;
    };

    /// `task(item, member)` returns the stage that its time counts towards.
    template <class Task>
    void share(std::size_t count, const Task& task, const Team::Prerequisites& prerequisites = {}) {
        const auto timed = [&](std::size_t item, unsigned thread) {
            check_cancel_();
            const Stopwatch clock;
            const EngineUsage::Stage stage = task(item, members_[thread]);
            members_[thread].usage.seconds[stage] += clock.seconds();
        };
        team_.run(count, timed, prerequisites);
    }

    Resampler& resampler_of(Member& member) {
        return member.resampler ? *member.resampler : member.resampler.emplace(geometry_);
    }

    void make_room(const Job& job, std::size_t row_values) {
        const CwSegment& last = job.segments.back();
        const std::size_t values = series_values(geometry_, last.first_block + last.blocks);
        if (values > series_.size()) {
            series_ = AlignedVector<CwComplex>();
            series_.resize(values);
        }
        responses_.resize(std::size_t(job.knots()) * geometry_.channels);
        rows_.resize(row_values);
        tuners_.resize(std::max<std::size_t>(tuners_.size(), Selector::tiles(job)));
    }

    void select(const Job& job, const Step& step, const float* rows, Member& member, BandToplists& toplists) {
        if (!std::exchange(member.has_begun_job, true)) member.selector.begin(job);
        if (members_.size() == 1)
            return member.selector.select(step.cell, step.part, rows, tuners_[step.part], toplists);
        const BandRun bands = Selector::bands_of(job, step.part);
        BandToplists own(job.ranking);
        std::unique_lock lock(toplists_mutex_);
        own.raise(bands.first, toplists.thresholds(bands));
        lock.unlock();
        member.selector.select(step.cell, step.part, rows, tuners_[step.part], own);
        for (auto& [band, lists] : own) lists.settle();
        lock.lock();
        toplists.take_from(own);
    }

    /// A tile's steps are many and long, so the team simply waits for each kind to end.
    template <class Take> void run_lattice(const Job& job, const Take& take, BandToplists& toplists) {
        const int channel_stride = job.segment_count() * geometry_.row_stride;
        share(job.segment_count() * geometry_.streams, [&](std::size_t part, Member& member) {
            return take({Step::Kind::series, 0, static_cast<int>(part)}, member);
        });
        for (int cell = 0; cell < job.cells(); ++cell) {
            const std::span<const CwSpectrum> spectra(
                std::ranges::lower_bound(job.spectra, cell, {}, &CwSpectrum::cell),
                std::ranges::upper_bound(job.spectra, cell, {}, &CwSpectrum::cell));
            constexpr std::size_t rows_per_task = 8;
            share((spectra.size() + rows_per_task - 1) / rows_per_task, [&](std::size_t task, Member& member) {
                for (std::size_t row = task * rows_per_task; row < std::min((task + 1) * rows_per_task, spectra.size());
                     ++row)
                    resampler_of(member).fill_row(
                        job.segments[spectra[row].segment], spectra.subspan(row, 1), series_.data(), responses_.data(),
                        &rows_[std::size_t(spectra[row].segment) * geometry_.row_stride], channel_stride);
                return EngineUsage::transform;
            });
            lattice_selector_.select(job, cell, rows_.data(), channel_stride, toplists);
            result_.add_rows(job, geometry_, cell,
                             std::span(rows_).first(std::size_t(geometry_.channels) * channel_stride));
        }
    }

    void run(const Job& job) {
        const int channel_stride = job.segment_count() * geometry_.row_stride;
        const std::size_t cell_values = std::size_t(geometry_.channels) * channel_stride;
        const int threads = static_cast<int>(members_.size());
        const std::size_t cell_stride = cell_values + overread;
        make_room(job, (job.has_lattice() ? 1 : held_cells(threads)) * cell_stride);
        for (Member& member : members_) member.has_begun_job = false;
        BandToplists& toplists = result_.toplists_for(job);

        const auto take = [&](const Step& step, Member& member) {
            float* rows = &rows_[step.cell % held_cells(threads) * cell_stride];
            switch (step.kind) {
            case Step::Kind::series:
                resampler_of(member).make_series(job, job.segments[step.part / geometry_.streams],
                                                 step.part % geometry_.streams, *data_, series_.data());
                if (step.part % geometry_.streams == 0)
                    resampler_of(member).find_responses(job, job.segments[step.part / geometry_.streams], *data_,
                                                        responses_.data());
                return EngineUsage::resample;
            case Step::Kind::row:
                resampler_of(member).fill_row(job.segments[step.part], job.spectra_of(step.cell, step.part),
                                              series_.data(), responses_.data(),
                                              rows + std::size_t(step.part) * geometry_.row_stride, channel_stride);
                return EngineUsage::transform;
            case Step::Kind::tile:
                select(job, step, rows, member, toplists);
                if (step.part == 0) result_.add_rows(job, geometry_, step.cell, {rows, cell_values});
            }
            return EngineUsage::select;
        };
        if (job.has_lattice()) return run_lattice(job, take, toplists);
        const std::vector<Step> steps =
            schedule(job, geometry_.streams, threads, job.bands.size() == 1 && toplists.open_bands(job.bands) > 0);
        share(
            steps.size(), [&](std::size_t item, Member& member) { return take(steps[item], member); },
            [&](std::size_t item) { return steps[item].prerequisites; });
    }

    Shape shape_;
    const CwGeometry& geometry_;
    CancelCheck check_cancel_;
    std::shared_ptr<const SftData> data_;
    AlignedVector<CwComplex> series_;
    std::vector<CwResponse> responses_;
    AlignedVector<float> rows_;
    /// By tile. Threads share them, since tiles of two cells never run at once.
    std::vector<Selector::Tuners> tuners_;
    std::vector<Member> members_;
    ResultBuilder result_;
    std::mutex toplists_mutex_;
    unsigned threads_;
    Team team_;
    LatticeSelector lattice_selector_{threads_, [this](std::size_t count, const auto& task) {
                                          share(count, [&](std::size_t item, Member& member) {
                                              task(item, static_cast<unsigned>(&member - members_.data()));
                                              return EngineUsage::select;
                                          });
                                      }};
};

}  // namespace
}  // namespace cpu

std::unique_ptr<Engine> make_cpu_engine(const Shape& shape, CancelCheck check_cancel, unsigned threads) {
    return std::make_unique<cpu::CpuEngine>(shape, std::move(check_cancel), threads);
}

std::uint64_t cpu_engine_bytes(const Shape& shape, unsigned threads) {
    const CwGeometry& geometry = shape.geometry;
    const std::uint64_t complex_values =
        cpu::series_values(geometry, shape.blocks) + 3ULL * geometry.long_length * threads;
    const std::uint64_t rows = std::uint64_t(geometry.channels) * shape.segments * geometry.row_stride;
    return complex_values * sizeof(CwComplex) +
           (shape.has_lattice() ? 1 : cpu::held_cells(static_cast<int>(threads))) * rows * sizeof(float) +
           (shape.has_lattice() ? cpu::LatticeSelector::bytes(shape) : threads * cpu::Selector::bytes(shape)) +
           2 * sizeof(CwArrival) * shape.sfts + sizeof(CwResponse) * shape.knots * geometry.channels;
}

std::vector<unsigned> cpu_teams(const Shape& shape, unsigned threads, std::uint64_t chunks) {
    constexpr std::uint64_t modest_bytes = 300 << 20;
    // Each thread needs several segments of a cell, or it would spend its time waiting for the others.
    const auto largest = static_cast<unsigned>(std::clamp(shape.segments / 3, 1, 8));
    const unsigned fewest = (threads + largest - 1) / largest;
    // A team is slow in its first chunk, whose thresholds are low, and may idle while others end their last.
    constexpr std::uint64_t least_chunks = 24;
    for (auto count = static_cast<unsigned>(std::clamp<std::uint64_t>(chunks / least_chunks, fewest, threads));;
         --count) {
        std::vector<unsigned> teams;
        std::uint64_t bytes = shape.data_bytes();
        for (unsigned team = 0; team < count; ++team)
            bytes += cpu_engine_bytes(shape, teams.emplace_back((threads + team) / count));
        if (bytes <= modest_bytes || count <= fewest) return teams;
    }
}

}  // namespace cwsearch
