// The parts of the module cwsearch._core. python/cwsearch/_core.pyi declares what they define.
#pragma once

#include "convert.hpp"
#include "host.hpp"

namespace cwsearch::python {

/// An argument that may be any Python object, None included.
using Any = nb::handle;

void bind_sfts(nb::module_& module);
void bind_simulation(nb::module_& module);
void bind_context(nb::module_& module);
void bind_results(nb::module_& module);
void bind_limits(nb::module_& module);

/// Defines a function that checks its own arguments, so that None reaches it too.
template <class Scope, class Function> void define(Scope& scope, const char* name, Function function) {
    [&]<class Value, class... Arguments>(Value (*)(Arguments...)) {
        scope.def(name, function, (static_cast<void>(sizeof(Arguments)), nb::arg().none())...);
    }(+function);
}

}  // namespace cwsearch::python
