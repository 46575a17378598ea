#include "run/evaluator.hpp"

#include "backend/cpu/cpu_direct.hpp"
#include "plan/direct_job.hpp"
#include "plan/template_bands.hpp"
#include "plan/tiling.hpp"
#include "run/device_chain.hpp"
#include "run/direct_check.hpp"
#include "run/host_poll.hpp"
#include "support/parallel.hpp"

#include <random>
#include <utility>

namespace cwsearch {

namespace {

/// Less work than this [s] is not worth a thread's start.
constexpr double least_seconds_per_thread = 1e-3;
/// So long [s] a device's job should take, which makes its check a small part.
constexpr double seconds_per_device_job = 0.2;

NoiseSettings with_levels_for(const Observation& observation, NoiseSettings noise) {
    assume_for_each_detector(noise, observation);
    return noise;
}

/// It does not depend on the call, so that a device keeps its buffers.
Shape evaluation_shape(const Observation& observation) {
    Shape shape = direct_method(observation, true, 0, 0).shape;
    shape.direct_templates = std::min(1 << 15, (1 << 20) / shape.segments);
    return shape;
}

}  // namespace

class Evaluator::Work {
public:
    Work(EvaluationSettings settings, Resources& resources, unsigned threads)
        : settings_(std::move(settings)), resources_(resources),
          ephemeris_(resources.ephemeris(settings_.earth_file, settings_.sun_file)),
          observation_(resources.observation(*settings_.sfts, settings_.segments, ephemeris_, settings_.precision,
                                             threads_of(threads))),
          loader_(*settings_.sfts, *observation_, with_levels_for(*observation_, settings_.noise),
                  signal_adder(settings_.injections, ephemeris_, observation_->sft_seconds)),
          bands_(loader_, settings_.half_width, settings_.sft_mismatch), shape_(evaluation_shape(*observation_)) {
        constexpr int widest = 1 << 14;
        if (settings_.half_width < 8 || settings_.half_width % 8 != 0 || settings_.half_width > widest)
            fail(ExitCode::usage, "the kernel's half-width is {}. Give a multiple of 8, up to {}.",
                 settings_.half_width, widest);
    }

    const Observation& observation() const { return *observation_; }

    std::vector<float> two_f(std::span<const Template> templates, GpsTime time, const RunSettings& run, Host& host) {
        if (templates.empty()) return {};
        const std::optional<Assignment> assignment = host.assignment();
        Call call(*this, templates, time, assignment ? std::max(assignment->threads, 1U) : run.threads, host);
        call.two_f.resize(templates.size() * row());
        const DeviceChain chain(run, assignment, cpu_seconds_for(templates.size()) / call.threads);
        chain.run_on_first(resources_.drivers(), host, call.poll,
                           [&](const DeviceChain::Attempt& attempt) { run_on_device(call, attempt); });
        while (!call.rest.empty()) run_on_cpu(call);
        call.poll.finish();
        return std::move(call.two_f);
    }

    std::vector<Atom> atoms(const Template& point, GpsTime time, const RunSettings& run, Host& host) {
        Call call(*this, {&point, 1}, time, run.threads, host);
        const DirectJob job = next_job(call, 1);
        return direct_atoms(*data_, job, 0);
    }

    MatchedFilters filters(const Template& point, GpsTime time, const RunSettings& run, Host& host) {
        Call call(*this, {&point, 1}, time, run.threads, host);
        const DirectJob job = next_job(call, 1);
        return cwsearch::matched_filters(*data_, job);
    }

private:
    /// A template's band and number.
    using Place = std::pair<BandId, std::size_t>;

    struct Call {
        Call(Work& work, std::span<const Template> points, GpsTime reference_time, unsigned thread_limit, Host& host)
            : templates(points), time(reference_time), threads(work.threads_of(thread_limit)),
              poll(host, static_cast<double>(points.size())), places(work.place(points, time, poll)), rest(places) {
            work.require_unchanged_files();
        }

        std::span<const Template> templates;
        GpsTime time;
        unsigned threads;
        HostPoll poll;
        CancelCheck check_cancel = [this] { poll.check_cancel(); };
        std::vector<Place> places;    ///< In order of band
        std::span<const Place> rest;  ///< Those that have no result yet
        std::vector<float> two_f;
    };

    std::size_t row() const { return std::size_t(shape_.segments) * (1 + shape_.geometry.detectors); }

    unsigned threads_of(unsigned setting) {
        if (setting == 0 && cores_ == 0) cores_ = available_cores();
        return setting == 0 ? cores_ : setting;
    }

    double cpu_seconds_for(std::size_t templates) const {
        return direct_seconds(static_cast<double>(templates), shape_.sfts, settings_.half_width);
    }

    std::vector<Place> place(std::span<const Template> templates, GpsTime time, HostPoll& poll) {
        std::vector<Place> places;
        places.reserve(templates.size());
        for (std::size_t index = 0; index < templates.size(); ++index) {
            poll.check_cancel();
            try {
                places.emplace_back(bands_.find(templates[index], time), index);
            } catch (const Error& error) {
                fail(error.code(), "template {}: {}", index, error.what());
            }
        }
        std::sort(places.begin(), places.end());
        return places;
    }

    /// With thousands of files that takes longer than an evaluation, and so is done only now and then. Until it is,
    /// the values are those of the files as they were opened.
    void require_unchanged_files() {
        constexpr std::size_t few_files = 16;
        constexpr double most_share = 0.05;
        if (settings_.sfts->files().size() > few_files &&
            since_file_check_.seconds() * most_share < file_check_seconds_)
            return;
        const Stopwatch clock;
        settings_.sfts->require_unchanged();
        file_check_seconds_ = clock.seconds();
        since_file_check_.lap();
    }

    void load(const TemplateBand& band, Call& call) {
        if (!data_ || band.key != data_key_) {
            data_ = resources_.loaded(data_key_ = band.key);
            if (!data_) {
                loader_.require_known_windows(band.bins.crossed[0].within(band.held[0]).first);
                data_ = resources_.load(loader_, band.bins, call.threads, call.check_cancel);
            }
        }
        if (call.places.front().first == call.places.back().first) loader_.require_noise(*data_, band.bins);
    }

    /// For up to `most` of the next templates, which share a band. It loads that band.
    DirectJob next_job(Call& call, std::size_t most) {
        const BandId& id = call.rest.front().first;
        const TemplateBand& band = bands_.at(id);
        load(band, call);
        std::vector<Template> points;
        for (const auto& [own_id, index] : call.rest.first(std::min(most, call.rest.size()))) {
            if (own_id != id) break;
            points.push_back(call.templates[index]);
        }
        return make_direct_job(*observation_, points, call.time, settings_.half_width, band.time_unit);
    }

    void enter(Call& call, std::span<const float> two_f) const {
        for (; !two_f.empty(); two_f = two_f.subspan(row()), call.rest = call.rest.subspan(1))
            std::ranges::copy(two_f.first(row()), &call.two_f[call.rest.front().second * row()]);
    }

    void run_on_cpu(Call& call) {
        const DirectJob job = next_job(call, shape_.direct_templates);
        std::vector<float> two_f(job.templates.size() * row());
        const std::size_t tasks = direct_tasks(shape_, job);
        const auto run_task = [&](std::size_t task) {
            run_direct_task(shape_, *data_, job, task, two_f, call.check_cancel);
            call.poll.advance(static_cast<double>(job.templates.size()) / static_cast<double>(tasks));
        };
        const double useful_threads = cpu_seconds_for(job.templates.size()) / least_seconds_per_thread;
        parallel_for(tasks, static_cast<unsigned>(std::clamp<double>(useful_threads, 1, call.threads)), run_task);
        enter(call, two_f);
    }

    void run_on_device(Call& call, const DeviceChain::Attempt& attempt) {
        constexpr double first_job_terms = 5e7;
        constexpr int width_step = 64;
        double job_size = first_job_terms / shape_.sfts;
        Shape shape = shape_;
        while (!call.rest.empty()) {
            const DirectJob job =
                next_job(call, static_cast<std::size_t>(std::clamp<double>(job_size, 1, shape.direct_templates)));
            const auto width = static_cast<int>(parts_of(data_->bins_per_sft, width_step) * width_step);
            if (std::exchange(shape.bins_per_sft, width) != width) attempt.open(shape);
            attempt.engine.load(data_);
            const Stopwatch clock;
            const std::vector<float> two_f = attempt.engine.evaluate(job);
            const auto count = static_cast<double>(job.templates.size());
            job_size = std::max(job_size, count * seconds_per_device_job / clock.seconds());
            DirectCheck(shape, data_, random_()).check(job, two_f);
            enter(call, two_f);
            call.poll.advance(count);
            call.poll.check_cancel();
        }
    }

    EvaluationSettings settings_;
    Resources& resources_;
    unsigned cores_ = 0;  ///< Found on first use
    Ephemeris ephemeris_;
    std::shared_ptr<const Observation> observation_;
    BandLoader loader_;
    TemplateBands bands_;
    Shape shape_;
    /// The band used last, which stays even if the resources have no room for it.
    std::shared_ptr<const SftData> data_;
    std::string data_key_;
    Stopwatch since_file_check_;
    double file_check_seconds_ = 0;
    std::mt19937_64 random_{std::random_device()()};
};

Evaluator::Evaluator(EvaluationSettings settings, Resources& resources, unsigned threads)
    : work_(std::make_unique<Work>(std::move(settings), resources, threads)) {}

Evaluator::~Evaluator() = default;

const Observation& Evaluator::observation() const { return work_->observation(); }

std::vector<float> Evaluator::two_f(std::span<const Template> templates, GpsTime reference_time, const RunSettings& run,
                                    Host& host) {
    return work_->two_f(templates, reference_time, run, host);
}

std::vector<Atom> Evaluator::atoms(const Template& point, GpsTime reference_time, const RunSettings& run, Host& host) {
    return work_->atoms(point, reference_time, run, host);
}

MatchedFilters Evaluator::matched_filters(const Template& point, GpsTime reference_time, const RunSettings& run,
                                          Host& host) {
    return work_->filters(point, reference_time, run, host);
}

}  // namespace cwsearch
