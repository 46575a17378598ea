#include "module.hpp"

namespace cwsearch::python {

void bind_results(nb::module_& module) {
    define(module, "read_result", [](Any path, Any accept_edited) {
        const auto file = from_python<std::filesystem::path>(path, "path");
        const auto edited = from_python<bool>(accept_edited, "accept_edited") ? EditedRows::accept : EditedRows::refuse;
        return to_python(unlocked(nb::none(), [&](Host&) { return read_result(file, edited); }));
    });
    define(module, "templates_of",
           [](Any result) { return to_python(templates_of(from_python<Result>(result, "result"))); });
    define(module, "read_options", [](Any arguments) {
        const auto words = from_python<std::vector<std::string>>(arguments, "arguments");
        return to_python(unlocked(nb::none(), [&](Host& host) { return read_options(words, host); }));
    });
    define(module, "recorded_settings", [](Any result, Any overrides) {
        const auto own = from_python<Result>(result, "result");
        const auto words = from_python<std::vector<std::string>>(overrides, "overrides");
        return to_python(unlocked(nb::none(), [&](Host& host) { return recorded_settings(own, words, host); }));
    });
}

}  // namespace cwsearch::python
