#include "module.hpp"

namespace cwsearch::python {

void bind_simulation(nb::module_& module) {
    define(module, "amplitudes", [](Any h0, Any cosi) {
        Injection injection;
        const auto cosine = from_python<double>(cosi, "cosi"), strain = from_python<double>(h0, "h0");
        if (std::abs(cosine) > 1) Place{"cosi"}.reject("Give a cosine, from -1 to 1.");
        if (strain < 0) Place{"h0"}.reject("Give a strain of 0 or more.");
        injection.set_amplitude(strain, cosine);
        return nb::make_tuple(injection.a_plus, injection.a_cross);
    });
    define(module, "covering_bins", [](Any lowest, Any band, Any sft_seconds) {
        return to_python(covering_bins(from_python<double>(lowest, "lowest"), from_python<double>(band, "band"),
                                       from_python<double>(sft_seconds, "sft_seconds")));
    });
    define(module, "regular_starts", [](Any start, Any duration, Any sft_seconds, Any overlap) {
        return to_python(regular_starts(from_python<GpsTime>(start, "start"), from_python<double>(duration, "duration"),
                                        from_python<double>(sft_seconds, "sft_seconds"),
                                        from_python<double>(overlap, "overlap")));
    });
    define(module, "simulation_onto", [](Any background) {
        const auto sfts = from_python<std::optional<Sfts>>(background, "background");
        if (!sfts) Place{"background"}.reject_type("a cwsearch.Sfts", background);
        return to_python(simulation_onto(*sfts));
    });
    define(module, "simulate", [](Any simulation, Any progress) {
        const auto own = from_python<Simulation>(simulation);
        return to_python(unlocked(progress, [&](Host& host) { return simulate(own, host); }));
    });
    define(module, "write_simulation", [](Any simulation, Any progress) {
        const auto own = from_python<Simulation>(simulation);
        return to_python(unlocked(progress, [&](Host& host) { return write_simulation(own, host); }));
    });
}

}  // namespace cwsearch::python
