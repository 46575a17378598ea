// The C++ types that Python mirrors. Each field here has a line of the same name in python/cwsearch.
#pragma once

#include "cwsearch/follow_up.hpp"
#include "cwsearch/options.hpp"
#include "cwsearch/simulation.hpp"
#include "cwsearch/transients.hpp"

namespace cwsearch::python {

/// A struct that is a dataclass in Python. `each` calls `visit` with the name and value of every field.
template <class T> struct Record;
/// A struct that is a tuple in Python.
template <class T> struct Tuple;
/// An enumeration that is a string in Python. `names` are in the order of its values.
template <class T> struct Choice;

#define CW_FIELD(name) visit(#name, value.name)
#define CW_MIRROR(Kind, Type, python_name, ...)                                                                        \
    template <> struct Kind<Type> {                                                                                    \
        static constexpr const char* name = python_name;                                                               \
        static void each(auto& value, auto visit) { (__VA_ARGS__); }                                                   \
    }
#define CW_RECORD(Type, ...) CW_MIRROR(Record, Type, #Type, __VA_ARGS__)
#define CW_TUPLE(Type, ...) CW_MIRROR(Tuple, Type, #Type, __VA_ARGS__)
#define CW_CHOICE(Type, ...)                                                                                           \
    template <> struct Choice<Type> { static constexpr auto names = __VA_ARGS__; }

CW_CHOICE(Backend, backend_names);
CW_CHOICE(Detector, std::to_array(detector_names));
CW_CHOICE(Integrity, std::array{"verified", "unrecorded", "edited"});
CW_CHOICE(SftWindow::Shape, std::array{"unknown", "rectangular", "hann", "tukey"});
CW_CHOICE(SkyGridType, std::array{"flat", "isotropic", "metric", "file"});
CW_CHOICE(Statistic, std::array{"two_f", "count", "bsgl", "bsgltl", "btsgltl"});
CW_CHOICE(TimingPrecision, std::array{"newtonian", "relativistic", "none"});
CW_CHOICE(Transient::Shape, std::array{"none", "rectangular", "exponential"});

CW_TUPLE(BinRange, CW_FIELD(first), CW_FIELD(end));
CW_TUPLE(Share, CW_FIELD(index), CW_FIELD(count));
CW_TUPLE(SkyPosition, CW_FIELD(alpha), CW_FIELD(delta));
CW_TUPLE(TimeSpan, CW_FIELD(start), CW_FIELD(end));
CW_TUPLE(Result::Entry, CW_FIELD(name), CW_FIELD(value));
CW_TUPLE(SearchOptions, CW_FIELD(settings), CW_FIELD(run));
CW_TUPLE(TimedTemplates, CW_FIELD(templates), CW_FIELD(reference_time));

CW_RECORD(Orbit, CW_FIELD(asini), CW_FIELD(period), CW_FIELD(periapsis_time), CW_FIELD(periapsis_argument),
          CW_FIELD(eccentricity));
CW_RECORD(Transient, CW_FIELD(shape), CW_FIELD(start), CW_FIELD(tau));
CW_RECORD(Injection, CW_FIELD(name), CW_FIELD(sky), CW_FIELD(reference_time), CW_FIELD(spins), CW_FIELD(orbit),
          CW_FIELD(a_plus), CW_FIELD(a_cross), CW_FIELD(psi), CW_FIELD(phi0), CW_FIELD(transient));

CW_RECORD(SftWindow, CW_FIELD(shape), CW_FIELD(taper));
CW_RECORD(SftFiles, CW_FIELD(patterns), CW_FIELD(min_start), CW_FIELD(max_start), CW_FIELD(verify_crc));
CW_RECORD(SftArray, CW_FIELD(detector), CW_FIELD(sft_seconds), CW_FIELD(first_bin), CW_FIELD(starts), CW_FIELD(bins),
          CW_FIELD(window));

CW_RECORD(SimulatedDetector, CW_FIELD(detector), CW_FIELD(sqrt_sx), CW_FIELD(starts));
CW_RECORD(Simulation, CW_FIELD(detectors), CW_FIELD(sft_seconds), CW_FIELD(bins), CW_FIELD(window), CW_FIELD(seed),
          CW_FIELD(injections), CW_FIELD(earth_file), CW_FIELD(sun_file), CW_FIELD(longest_step), CW_FIELD(background),
          CW_FIELD(threads), CW_FIELD(folder), CW_FIELD(label), CW_FIELD(merged), CW_FIELD(public_run),
          CW_FIELD(public_revision), CW_FIELD(comment));

CW_RECORD(Range, CW_FIELD(first), CW_FIELD(band), CW_FIELD(step));
CW_RECORD(TransientWindows, CW_FIELD(shape), CW_FIELD(epoch), CW_FIELD(start), CW_FIELD(tau));
CW_MIRROR(Record, OrbitBox<Range>, "OrbitBox", CW_FIELD(epoch), CW_FIELD(of), CW_FIELD(by_ascending_node));
CW_RECORD(StarAge, CW_FIELD(seconds), CW_FIELD(least_braking), CW_FIELD(most_braking));
CW_RECORD(GridSettings, CW_FIELD(reference_time), CW_FIELD(spins), CW_FIELD(refinement), CW_FIELD(orbit),
          CW_FIELD(frequency_by_steps), CW_FIELD(step_mismatch), CW_FIELD(project_metric), CW_FIELD(mean_mismatch),
          CW_FIELD(age));
CW_RECORD(SkyGridSettings, CW_FIELD(type), CW_FIELD(region), CW_FIELD(file), CW_FIELD(alpha_step), CW_FIELD(delta_step),
          CW_FIELD(mismatch), CW_FIELD(partitions), CW_FIELD(partition_index), CW_FIELD(point_index));
CW_RECORD(SegmentSettings, CW_FIELD(list), CW_FIELD(seconds), CW_FIELD(most), CW_FIELD(spans));
CW_RECORD(NoiseSettings, CW_FIELD(median_bins), CW_FIELD(assumed), CW_FIELD(weighted), CW_FIELD(window),
          CW_FIELD(keep_gains));
CW_RECORD(SummarySettings, CW_FIELD(loudest), CW_FIELD(histogram_step), CW_FIELD(every_value));
CW_RECORD(MethodSettings, CW_FIELD(noise), CW_FIELD(summary), CW_FIELD(least_terms), CW_FIELD(least_recalc_terms),
          CW_FIELD(toplist_band), CW_FIELD(sft_mismatch));
CW_RECORD(StatisticSettings, CW_FIELD(lists), CW_FIELD(candidates), CW_FIELD(candidate_share), CW_FIELD(all_above),
          CW_FIELD(loudest_list), CW_FIELD(least_two_f), CW_FIELD(least_log10_bsgl), CW_FIELD(count_threshold),
          CW_FIELD(per_detector), CW_FIELD(line_robust), CW_FIELD(transition_scale), CW_FIELD(line_odds),
          CW_FIELD(log_correction), CW_FIELD(thresholds));
CW_RECORD(SearchSettings, CW_FIELD(sfts), CW_FIELD(files), CW_FIELD(earth_file), CW_FIELD(sun_file),
          CW_FIELD(precision), CW_FIELD(injections), CW_FIELD(segments), CW_FIELD(coherent), CW_FIELD(coarse),
          CW_FIELD(grid), CW_FIELD(sky), CW_FIELD(templates), CW_FIELD(statistics), CW_FIELD(method));

CW_RECORD(FollowUpSettings, CW_FIELD(false_alarm), CW_FIELD(false_dismissal), CW_FIELD(lines), CW_FIELD(confirmation),
          CW_FIELD(samples), CW_FIELD(seed), CW_FIELD(shards));
CW_RECORD(FollowUp, CW_FIELD(survivors), CW_FIELD(dropped), CW_FIELD(samples));

CW_RECORD(DeviceOptions, CW_FIELD(fft_library));
CW_RECORD(RunSettings, CW_FIELD(backend), CW_FIELD(devices), CW_FIELD(all_devices), CW_FIELD(device_options),
          CW_FIELD(memory_budget), CW_FIELD(device_timeout), CW_FIELD(fallback), CW_FIELD(threads),
          CW_FIELD(exhaustive), CW_FIELD(checkpoint), CW_FIELD(checkpoint_interval), CW_FIELD(share),
          CW_FIELD(local_rank));

}  // namespace cwsearch::python
