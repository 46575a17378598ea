#include "cwsearch/limits.hpp"

#include "module.hpp"

namespace cwsearch::python {

CW_RECORD(SensitivitySettings, CW_FIELD(confidence), CW_FIELD(band), CW_FIELD(false_alarm), CW_FIELD(per_template),
          CW_FIELD(threshold));
CW_RECORD(BandSensitivity, CW_FIELD(freq), CW_FIELD(band), CW_FIELD(sqrt_s), CW_FIELD(threshold), CW_FIELD(mismatch),
          CW_FIELD(h0), CW_FIELD(depth));
CW_RECORD(PredictedTwoF, CW_FIELD(two_f), CW_FIELD(sigma), CW_FIELD(snr));
CW_RECORD(Budget, CW_FIELD(seconds), CW_FIELD(speed));
CW_RECORD(Setup, CW_FIELD(segments), CW_FIELD(mean_mismatch), CW_FIELD(seconds), CW_FIELD(speed), CW_FIELD(depth));
CW_RECORD(UpperLimitSettings, CW_FIELD(confidence), CW_FIELD(band), CW_FIELD(threshold), CW_FIELD(precision),
          CW_FIELD(seed), CW_FIELD(keep_signals));
CW_MIRROR(Record, AddedSignal, "AddedSignal", visit("sky", value.point.sky), visit("spins", value.point.spins),
          visit("orbit", value.point.orbit), CW_FIELD(cosi), CW_FIELD(psi), CW_FIELD(phi0), CW_FIELD(h0));
CW_RECORD(UpperLimit, CW_FIELD(freq), CW_FIELD(band), CW_FIELD(time), CW_FIELD(h0), CW_FIELD(h0_error), CW_FIELD(depth),
          CW_FIELD(disturbed), CW_FIELD(injections), CW_FIELD(threshold), CW_FIELD(stand_in), CW_FIELD(sqrt_s),
          CW_FIELD(predicted_h0), CW_FIELD(signals));

void bind_limits(nb::module_& module) {
    define(module, "sensitivity", [](Any search, Any settings, Any run, Any progress) {
        const auto own = from_python<SearchSettings>(search);
        const auto asked = from_python<SensitivitySettings>(settings);
        const auto how = from_python<RunSettings>(run);
        return to_python(unlocked(progress, [&](Host& host) { return sensitivity(own, asked, how, host); }));
    });
    define(module, "predict_two_f", [](Any search, Any sources, Any run, Any progress) {
        const auto own = from_python<SearchSettings>(search);
        const auto signals = from_python<std::vector<Injection>>(sources, "sources");
        const auto how = from_python<RunSettings>(run);
        return to_python(unlocked(progress, [&](Host& host) { return predict_two_f(own, signals, how, host); }));
    });
    define(module, "planned_sfts",
           [](Any simulation) { return to_python(planned_sfts(from_python<Simulation>(simulation))); });
    define(module, "choose_setup", [](Any search, Any budget, Any settings, Any run, Any progress) {
        const auto own = from_python<SearchSettings>(search);
        const auto time = from_python<Budget>(budget);
        const auto asked = from_python<SensitivitySettings>(settings);
        const auto how = from_python<RunSettings>(run);
        return to_python(unlocked(progress, [&](Host& host) { return choose_setup(own, time, asked, how, host); }));
    });
    define(module, "upper_limits", [](Any search, Any result, Any settings, Any run, Any progress) {
        const auto own = from_python<SearchSettings>(search);
        const auto toplist = from_python<Result>(result);
        const auto asked = from_python<UpperLimitSettings>(settings);
        const auto how = from_python<RunSettings>(run);
        return to_python(unlocked(progress, [&](Host& host) { return upper_limits(own, toplist, asked, how, host); }));
    });
    define(module, "ellipticity", [](Any h0, Any frequency, Any kiloparsecs) {
        return ellipticity(from_python<double>(h0, "h0"), from_python<double>(frequency, "frequency"),
                           from_python<double>(kiloparsecs, "kiloparsecs"));
    });
}

}  // namespace cwsearch::python
