#include "module.hpp"

namespace cwsearch::python {

namespace {

nb::list arrays_of(const Sfts& sfts, Any bins) {
    const auto wanted = from_python<std::optional<BinRange>>(bins, "bins");
    nb::list arrays;
    for (SftArray& array : unlocked(nb::none(), [&](Host&) { return sfts.arrays(wanted); })) {
        const std::size_t rows = array.starts.size(), width = array.bins.size() / rows;
        arrays.append(exported("SftArray")(to_python(array.detector), to_python(array.starts),
                                           array_of(std::move(array.bins), {rows, width}), array.first_bin,
                                           array.sft_seconds, to_python(array.window)));
    }
    return arrays;
}

}  // namespace

void bind_sfts(nb::module_& module) {
    const nb::class_<Window> window(module, "Window");
    nb::class_<Sfts>(module, "Catalog")
        .def("count", &Sfts::count)
        .def("sft_seconds", &Sfts::sft_seconds)
        .def("detectors", [](const Sfts& sfts) { return to_python(sfts.detectors()); })
        .def("start", [](const Sfts& sfts) { return to_python(sfts.start()); })
        .def("end", [](const Sfts& sfts) { return to_python(sfts.end()); })
        .def("bins", [](const Sfts& sfts) { return to_python(sfts.bins()); })
        .def("arrays", arrays_of, nb::arg().none());
    define(module, "open_sfts", [](Any files) {
        return unlocked(nb::none(), [own = from_python<SftFiles>(files)](Host& host) { return Sfts(own, host); });
    });
    define(module, "keep_sfts", [](Any arrays) {
        auto own = from_python<std::vector<SftArray>>(arrays, "arrays");
        if (own.empty()) Place{"arrays"}.reject("Give at least one.");
        return unlocked(nb::none(), [&](Host&) { return Sfts(std::move(own)); });
    });
}

}  // namespace cwsearch::python
