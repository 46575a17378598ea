#include "run/worker.hpp"

#include "backend/cpu/cpu_engine.hpp"
#include "run/phase_work.hpp"

#include <utility>

namespace cwsearch {

namespace {

/// One worker's part in one phase. It takes items from the queue, and settles them or gives them back.
class Turn {
public:
    explicit Turn(const WorkSite& site) : site_(site), work_(work_for(site)) {}
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { site_.place.queue.give_back(held_); }

    void run(const std::function<void()>& on_entry) {
        Workplace& place = site_.place;
        // The host prepares a device's next batch while the device works on this one.
        const bool prepares_ahead = site_.checker != nullptr;
        for (Batch batch = take_batch(); !batch.items.empty();) {
            Batch next;
            if (prepares_ahead) site_.engine.overlap([&] { next = take_batch(); });
            findings_.items.insert(findings_.items.end(), batch.items.begin(), batch.items.end());
            batch.run(findings_);
            std::call_once(place.first_chunk, [&] { place.since_first_chunk.emplace(); });
            const bool has_nothing_ahead = next.items.empty();
            if (has_nothing_ahead || work_->entry_is_due()) {
                enter_findings();
                on_entry();
            }
            batch = prepares_ahead ? std::move(next) : take_batch();
        }
    }

private:
    struct Batch {
        std::vector<std::uint64_t> items;
        PhaseWork::Task run;
    };

    Batch take_batch() {
        Batch batch;
        while (batch.items.size() < work_->batch_size()) {
            const std::optional<std::uint64_t> item = site_.place.queue.take(site_.phase);
            if (!item) break;
            held_.push_back(*item);
            batch.items.push_back(*item);
        }
        if (!batch.items.empty()) batch.run = work_->prepare(batch.items);
        return batch;
    }

    void enter_findings() {
        work_->enter(findings_);
        const std::size_t count = findings_.items.size();
        held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(count));
        findings_ = {};
        site_.place.queue.settle(count);
    }

    static std::unique_ptr<PhaseWork> work_for(const WorkSite& site) {
        if (site.phase.recalculates()) return recalculation_work(site);
        return site.place.plan.method().direct ? direct_work(site) : resampling_work(site);
    }

    WorkSite site_;
    std::unique_ptr<PhaseWork> work_;
    WorkerFindings findings_;
    std::vector<std::uint64_t> held_;  ///< Taken and not entered, oldest first
};

}  // namespace

void work(Workplace& workplace, Engine& engine, bool trusted, const std::function<void()>& start,
          const std::function<void()>& on_entry) {
    const std::unique_ptr<Engine> checker =
        trusted ? nullptr : make_cpu_engine(workplace.plan.shape(), workplace.check_cancel);
    Engine& on_host = trusted ? engine : *checker;
    std::shared_ptr<const Phase> phase;
    std::optional<Turn> turn;
    const auto await_turn = [&] {
        phase = workplace.queue.wait();
        if (!phase) return;
        on_host.load(phase->data);
        turn.emplace(WorkSite{workplace, *phase, engine, checker.get()});
    };
    // So the first sample is drawn while a driver starts.
    engine.overlap(await_turn);
    start();
    for (const Slice* on_device = nullptr; turn; await_turn()) {
        if (!trusted && std::exchange(on_device, phase->slice) != phase->slice) engine.load(phase->data);
        turn->run(on_entry);
        turn.reset();
        on_host.load(nullptr);
        phase.reset();
    }
}

}  // namespace cwsearch
