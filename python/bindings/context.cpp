#include "cwsearch/context.hpp"

#include "module.hpp"

#include <nanobind/stl/unique_ptr.h>

namespace cwsearch::python {

namespace {

nb::object search_in(Context& context, Any settings, Any progress) {
    const auto own = from_python<SearchSettings>(settings);
    if (own.templates.empty() && !settings.attr("templates").is_none())
        Place{"templates"}.reject("Give at least one, or None to search the grid.");
    return to_python(unlocked(progress, [&](Host& host) { return context.search(own, host); }));
}

std::vector<Template> required_templates(Any templates) {
    if (templates.is_none()) Place{"templates"}.reject_type("a structured array or a dict", templates);
    return from_python<std::vector<Template>>(templates, "templates");
}

nb::object evaluate_in(Context& context, Any settings, Any templates, Any reference_time, Any per_detector,
                       Any per_segment, Any progress) {
    const auto own = from_python<SearchSettings>(settings);
    const auto points = required_templates(templates);
    const auto time = from_python<GpsTime>(reference_time, "reference_time");
    const Breakdown asked{from_python<bool>(per_detector, "per_detector"),
                          from_python<bool>(per_segment, "per_segment")};
    Evaluation found = unlocked(progress, [&](Host& host) { return context.evaluate(own, points, time, asked, host); });

    const auto array_if = [](bool wanted, auto& values, std::initializer_list<std::size_t> shape) {
        return wanted ? array_of(std::move(values), shape) : nb::none();
    };
    const std::size_t count = points.size(), detectors = found.detectors.size(), segments = found.segments.size();
    return exported("Evaluation")(
        to_python(found.detectors), to_python(found.segments), array_of(std::move(found.two_f), {count}),
        array_if(own.statistics.line_robust, found.log10_bsgl, {count}),
        array_if(asked.per_detector, found.detector_two_f, {count, detectors}),
        array_if(asked.per_segment, found.segment_two_f, {count, segments}),
        array_if(asked.per_detector && asked.per_segment, found.segment_detector_two_f, {count, segments, detectors}));
}

nb::object transients_in(Context& context, Any settings, Any templates, Any reference_time, Any windows, Any maps,
                         Any progress) {
    const auto own = from_python<SearchSettings>(settings);
    const auto points = required_templates(templates);
    const auto time = from_python<GpsTime>(reference_time, "reference_time");
    const auto grid = from_python<TransientWindows>(windows, "windows");
    const bool mapped = from_python<bool>(maps, "maps");
    TransientStatistics found =
        unlocked(progress, [&](Host& host) { return context.transients(own, points, time, grid, mapped, host); });

    using Summary = TransientSummary;
    const auto column = [&](double Summary::*member) {
        std::vector<double> values;
        values.reserve(points.size());
        for (const Summary& summary : found.summaries) values.push_back(summary.*member);
        return array_of(std::move(values), {points.size()});
    };
    const std::size_t starts = found.starts.size(), taus = found.taus.size();
    return exported("TransientStatistics")(
        to_python(found.epoch), array_of(std::move(found.starts), {starts}), array_of(std::move(found.taus), {taus}),
        mapped ? array_of(std::move(found.two_f), {points.size(), starts, taus}) : nb::none(), column(&Summary::two_f),
        column(&Summary::start), column(&Summary::tau), column(&Summary::log_bayes_factor),
        column(&Summary::probable_start), column(&Summary::probable_tau));
}

nb::object follow_up_in(Context& context, Any search, Any results, Any settings, Any progress) {
    const auto own_search = from_python<SearchSettings>(search);
    const auto own_results = from_python<std::vector<Result>>(results, "results");
    const auto own = from_python<FollowUpSettings>(settings);
    return to_python(
        unlocked(progress, [&](Host& host) { return context.follow_up(own_search, own_results, own, host); }));
}

}  // namespace

void bind_context(nb::module_& module) {
    const nb::class_<Context> context(module, "Context");
    module.attr("default_kept_bytes") = Context::default_kept_bytes;
    define(module, "new_context", [](Any run, Any kept_bytes) {
        return std::make_unique<Context>(from_python<RunSettings>(run),
                                         from_python<std::uint64_t>(kept_bytes, "kept_bytes"));
    });
    define(module, "search", &search_in);
    define(module, "evaluate", &evaluate_in);
    define(module, "transients", &transients_in);
    define(module, "follow_up", &follow_up_in);
}

}  // namespace cwsearch::python
