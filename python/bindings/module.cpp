#include "module.hpp"

namespace cwsearch::python {

namespace {

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
    try {
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
        const nb::object raised =
            nb::module_::import_("cwsearch.errors")
                .attr("error_of")(int(error.code()), to_python(std::string(error.what())), to_python(error.settings()));
        PyErr_SetObject(raised.type().ptr(), raised.ptr());
    }
}

}  // namespace

}  // namespace cwsearch::python

NB_MODULE(_core, module) {
    using namespace cwsearch;
    using namespace cwsearch::python;
    // The objects of daemon threads outlive the module.
    nb::set_leak_warnings(false);
    nb::register_exception_translator(translate_error);
    stop_calls_at_exit();
    module.attr("version") = CWSEARCH_VERSION;
    bind_sfts(module);
    bind_simulation(module);
    bind_context(module);
    bind_results(module);
    bind_limits(module);
    define(module, "defaults", [] {
        return nb::make_tuple(to_python(SearchSettings{}), to_python(RunSettings{}), to_python(Simulation{}),
                              to_python(SimulatedDetector{}), to_python(Injection{}), to_python(StarAge{}));
    });
}
