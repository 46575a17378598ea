#include "analysis/follow_up/scrutiny.hpp"

#include "physics/spins.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace cwsearch::following {

namespace {

constexpr double day_seconds = 86400;

/// Whether two signals' frequencies may come within some bins of each other in a detector.
bool may_overlap(const Template& one, const Template& other, const Observation& observation) {
    constexpr double fastest_detector = 1.04e-4, near_bins = 2;
    const double cosine = dot(direction_of(one.sky), direction_of(other.sky));
    double speed = fastest_detector * std::sqrt(std::max(2 - 2 * cosine, 0.0));
    for (const Orbit& orbit : {one.orbit, other.orbit})
        if (orbit.asini > 0) speed += 2 * std::numbers::pi * orbit.asini / orbit.period / (1 - orbit.eccentricity);
    Spins apart{};
    for (std::size_t order = 1; order < apart.size(); ++order)
        apart[order] = std::abs(one.spins[order] - other.spins[order]);
    return std::abs(one.spins[0] - other.spins[0]) < speed * one.spins[0] +
                                                         extrapolated(apart, observation.span.seconds() / 2)[0] +
                                                         near_bins / observation.sft_seconds;
}

EvaluationSettings without_motion(EvaluationSettings settings, double sft_seconds) {
    settings.precision = TimingPrecision::none;
    settings.segments = {.seconds = std::max(day_seconds, sft_seconds)};
    return settings;
}

}  // namespace

FittedSignal::FittedSignal(const Neighbourhood& near) : point(near.centre()) {
    const auto [fa, fb, aa, bb, ab] = sum_of(near.atoms());
    const double determinant = std::max(aa * bb - ab * ab, 1e-300);
    along_a = (bb * fa - ab * fb) / determinant;
    along_b = (aa * fb - ab * fa) / determinant;
}

double two_f_without(const Neighbourhood& near, std::span<const FittedSignal> signals) {
    using std::numbers::pi;
    const Observation& observation = near.data().observation();
    const Template& centre = near.centre();
    std::vector<Reception> own;
    AtomSum sum = sum_of(near.atoms());
    for (const FittedSignal& signal : signals) {
        if (!may_overlap(signal.point, centre, observation)) continue;
        if (own.empty()) own = near.data().receptions(centre);
        const std::vector<Reception> other = near.data().receptions(signal.point);
        for (std::size_t place = 0; place < own.size(); ++place) {
            const Atom& atom = near.atoms()[place];
            const auto [time, rate, a, b] = other[place];
            const double bin = extrapolated(signal.point.spins, time)[0] * (1 + rate) * observation.sft_seconds;
            const double angle = pi * (bin - atom.bin) + 1e-30;
            const double cycles = cycles_in(signal.point.spins, time) - cycles_in(centre.spins, atom.time);
            const double gain = weight_of(atom) / (own[place].a * own[place].a + own[place].b * own[place].b + 1e-30);
            const std::complex<double> filter = gain * std::sin(angle) / angle *
                                                std::polar(1.0, 2 * pi * (cycles - std::round(cycles))) *
                                                (double{a} * signal.along_a + double{b} * signal.along_b);
            sum.fa -= double{own[place].a} * filter;
            sum.fb -= double{own[place].b} * filter;
        }
    }
    return sum.two_f();
}

std::vector<double> detector_two_f(const Neighbourhood& near) {
    std::vector<AtomSum> sums(near.data().observation().detectors.size());
    for (std::size_t place = 0; place < near.atoms().size(); ++place)
        sums[near.data().detector_at(place)].add(near.atoms()[place]);
    std::vector<double> two_f(sums.size());
    std::ranges::transform(sums, two_f.begin(), &AtomSum::two_f);
    return two_f;
}

Stage equal_parts(const Neighbourhood& near, std::size_t parts) {
    const AtomSum whole = sum_of(near.atoms());
    Stage stage{0};
    double weight = 0;
    for (std::size_t place = 0; place < near.atoms().size(); weight += weight_of(near.atoms()[place++]))
        if (stage.size() < parts && weight * double(parts) > (whole.aa + whole.bb) * double(stage.size()))
            stage.push_back(place);
    stage.push_back(near.atoms().size());
    return stage;
}

LineTests::LineTests(const DataSet& data, const KnownLines& lines, double dismissal, Resources& resources,
                     unsigned threads)
    : lines_(lines), dismissal_(dismissal), run_{.backend = Backend::cpu, .threads = threads},
      at_rest_(without_motion(data.settings(), data.observation().sft_seconds), resources, threads) {}

std::optional<Objection> LineTests::operator()(const Neighbourhood& near) {
    const double two_f = sum_of(near.atoms()).two_f();
    if (const double clean = two_f_off_known_lines(near); clean < two_f / 2)
        return Objection{Verdict::known_line, clean, two_f / 2};

    // Parts of the data agree on a signal's amplitudes, so fitting each by itself adds only noise.
    const auto most_for = [&](std::size_t parts) {
        return (1 + model_error) * two_f + chi_squared_above(4 * static_cast<double>(parts - 1), dismissal_);
    };
    const std::vector<double> detectors = detector_two_f(near);
    if (const double sum = std::accumulate(detectors.begin(), detectors.end(), 0.0); sum > most_for(detectors.size()))
        return Objection{Verdict::one_detector, sum, most_for(detectors.size())};
    const Stage parts = equal_parts(near, 4);
    if (const double sum = summed_two_f(near.atoms(), parts); sum > most_for(segments_in(parts)))
        return Objection{Verdict::unsteady, sum, most_for(segments_in(parts))};

    if (const double excess = stationary_excess(near); excess > two_f)
        return Objection{Verdict::stationary, excess, two_f};
    return std::nullopt;
}

double LineTests::two_f_off_known_lines(const Neighbourhood& near) const {
    constexpr double leaking_bins = 2;
    const double seconds = near.data().observation().sft_seconds;
    AtomSum sum;
    for (const Atom& atom : near.atoms())
        if (lines_.overlapping({(atom.bin - leaking_bins) / seconds, (atom.bin + leaking_bins) / seconds}) == nullptr)
            sum.add(atom);
    return sum.two_f();
}

double LineTests::stationary_excess(const Neighbourhood& near) {
    constexpr std::int64_t most_steps = 128;
    const std::span<const Atom> atoms = near.atoms();
    const Stage days = near.data().stage_of(day_seconds);
    std::span<const Atom> loudest;
    double most = -1;
    for (std::size_t day = 0; day < segments_in(days); ++day) {
        const std::span<const Atom> own = atoms.subspan(days[day], days[day + 1] - days[day]);
        if (const double two_f = sum_of(own).two_f(); two_f > most) std::tie(most, loudest) = std::pair(two_f, own);
    }
    const auto power = [](const Atom& atom) {
        return (std::pow(atom.fa.x, 2) + std::pow(atom.fa.y, 2) + std::pow(atom.fb.x, 2) + std::pow(atom.fb.y, 2)) /
               (weight_of(atom) + 1e-30);
    };
    const double seconds = near.data().observation().sft_seconds, step = 1 / (2 * day_seconds);
    const double middle = std::ranges::max(loudest, {}, power).bin / seconds;
    const auto [lowest, highest] = std::ranges::minmax(loudest, {}, &Atom::bin);
    std::vector<Template> constants;
    for (std::int64_t index = -most_steps; index <= most_steps; ++index) {
        const double bin = (middle + static_cast<double>(index) * step) * seconds;
        if (bin > lowest.bin - 0.5 && bin < highest.bin + 0.5)
            constants.push_back({near.centre().sky, {bin / seconds}});
    }
    const std::vector<float> values = at_rest_.two_f(constants, near.space().epoch(), run_, silent_host());
    const std::size_t channels = at_rest_.channels(), segments = at_rest_.segments();
    std::vector<double> sums(constants.size() * channels);
    for (std::size_t index = 0; index < values.size(); ++index)
        sums[index / (segments * channels) * channels + index % channels] += values[index];
    return std::ranges::max(sums) -
           chi_squared_above(4 * static_cast<double>(segments), dismissal_ / static_cast<double>(sums.size()));
}

}  // namespace cwsearch::following
