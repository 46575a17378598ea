#include "convert.hpp"

#include <cstdlib>

namespace cwsearch::python {

namespace {

constexpr std::int64_t billion = 1'000'000'000;
/// As in python/cwsearch/_arrays.py.
constexpr std::size_t template_columns = 11;

template <class T> using Table = nb::ndarray<const T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

nb::object imported(const char* module, const char* name) { return nb::module_::import_(module).attr(name); }

/// Python's own complaints about a value become one that names the setting.
template <class Convert> auto or_reject(nb::handle from, const Place& place, std::string_view wanted, Convert convert) {
    try {
        return convert();
    } catch (const nb::python_error& error) {
        if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
    }
    place.reject_type(wanted, from);
}

nb::object checked(PyObject* result) {
    if (result == nullptr) throw nb::python_error();
    return nb::steal(result);
}

nb::int_ as_int(nb::handle from, const Place& place) {
    return or_reject(from, place, "an int", [&] { return nb::int_(checked(PyNumber_Index(from.ptr()))); });
}

GpsTime time_of(double seconds, const Place& place) {
    if (!(std::abs(seconds) < 4e9)) place.reject("Give a GPS time in seconds.");
    const double whole = std::floor(seconds);
    return GpsTime::from_seconds(std::int64_t(whole)) + (seconds - whole);
}

/// The nearest double, which dividing all of the nanoseconds may miss.
double seconds_of(GpsTime time) {
    const auto [seconds, nanoseconds] = std::lldiv(time.nanoseconds, billion);
    return double(seconds) + double(nanoseconds) / 1e9;
}

}  // namespace

std::string Place::text() const {
    const std::string outer = parent ? parent->text() : "";
    return name ? fmt::format("{}{}{}", outer, outer.empty() ? "" : ".", name) : fmt::format("{}[{}]", outer, index);
}

void Place::reject(std::string_view remedy) const {
    throw Error(ExitCode::usage, fmt::format("`{}`: {}", text(), remedy));
}

void Place::reject_type(std::string_view wanted, nb::handle given) const {
    const std::string setting = text();
    throw nb::type_error(fmt::format("{}Give {}, not {}.", setting.empty() ? "" : "`" + setting + "`: ", wanted,
                                     nb::inst_name(given).c_str())
                             .c_str());
}

nb::object exported(const char* name) { return imported("cwsearch", name); }

nb::tuple elements(nb::handle from, const Place& place) {
    if (nb::isinstance<nb::str>(from) || nb::isinstance<nb::bytes>(from) || !PySequence_Check(from.ptr()))
        place.reject_type("a sequence", from);
    return or_reject(from, place, "a sequence", [&] { return nb::tuple(from); });
}

std::int64_t whole_number(nb::handle from, const Place& place, std::int64_t least, std::int64_t most) {
    std::int64_t value = 0;
    if (!nb::try_cast(as_int(from, place), value) || value < least || value > most)
        place.reject(fmt::format("Give a whole number from {} to {}.", least, most));
    return value;
}

void load(nb::handle from, std::uint64_t& to, const Place& place) {
    if (!nb::try_cast(as_int(from, place), to)) place.reject("Give a whole number from 0 to below 2^64.");
}

void load(nb::handle from, bool& to, const Place& place) {
    if (!PyBool_Check(from.ptr()) && !nb::isinstance(from, imported("numpy", "bool_")))
        place.reject_type("True or False", from);
    to = bool(nb::bool_(from));
}

void load(nb::handle from, double& to, const Place& place) {
    if (!nb::try_cast(from, to)) place.reject_type("a number", from);
    if (std::isnan(to)) place.reject("Give a number, not NaN.");
}

void load(nb::handle from, std::string& to, const Place& place) {
    const nb::object encoded =
        or_reject(from, place, "a str", [&] { return checked(PyUnicode_EncodeFSDefault(from.ptr())); });
    const auto bytes = nb::borrow<nb::bytes>(encoded);
    to.assign(bytes.c_str(), bytes.size());
    if (to.find('\0') != std::string::npos) place.reject("Give text without a zero byte.");
}

nb::object to_python(const std::string& text) {
    return checked(PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

void load(nb::handle from, std::filesystem::path& to, const Place& place) {
    std::string name;
    if (!from.is_none())
        load(or_reject(from, place, "a path", [&] { return imported("os", "fsdecode")(from); }), name, place);
    to = name;
}

nb::object to_python(const std::filesystem::path& path) { return path.empty() ? nb::none() : to_python(path.string()); }

void load(nb::handle from, GpsTime& to, const Place& place) {
    if (PyFloat_Check(from.ptr()) || PyIndex_Check(from.ptr())) {
        double seconds = 0;
        load(from, seconds, place);
        const bool unbounded = seconds == HUGE_VAL && place.text().ends_with("max_start");
        to = unbounded ? end_of_time : time_of(seconds, place);
        return;
    }
    const nb::object nanoseconds = or_reject(from, place, "a GPS time in seconds", [&] {
        return (imported("fractions", "Fraction")(from) * nb::int_(billion)).attr("__round__")();
    });
    if (!nb::try_cast(nanoseconds, to.nanoseconds) || std::abs(to.seconds()) >= 4e9)
        place.reject("Give a GPS time in seconds.");
}

/// The plainest type that keeps every nanosecond.
nb::object to_python(GpsTime time) {
    if (time == end_of_time) return nb::float_(HUGE_VAL);
    if (time.nanoseconds % billion == 0) return nb::int_(time.nanoseconds / billion);
    if (time_of(seconds_of(time), {"time"}) == time) return nb::float_(seconds_of(time));
    return imported("fractions", "Fraction")(time.nanoseconds, billion);
}

void load(nb::handle from, SkyRegion& to, const Place& place) {
    std::string text;
    if (nb::isinstance<nb::str>(from)) {
        load(from, text, place);
    } else {
        std::vector<SkyPosition> vertices;
        load(from, vertices, place);
        if (vertices.empty()) place.reject("Give at least one (alpha, delta).");
        for (const auto& [alpha, delta] : vertices)
            text += fmt::format("{}({},{})", text.empty() ? "" : ",", alpha, delta);
    }
    try {
        to = SkyRegion(text);
    } catch (const Error& error) {
        place.reject(error.what());
    }
}

nb::object to_python(const SkyRegion& region) {
    return region.vertices() == SkyRegion().vertices() ? nb::str("allsky") : to_python(region.vertices());
}

void load(nb::handle from, Window& to, const Place& place) {
    if (nb::try_cast(from, to)) return;
    std::string name;
    double parameter = 0;
    if (nb::isinstance<nb::str>(from)) {
        load(from, name, place);
        if (Window::uses_parameter(name)) place.reject("That window needs a parameter. Give (name, parameter).");
    } else {
        const nb::tuple items = elements(from, place);
        if (items.size() != 2) place.reject("Give a name, or (name, parameter).");
        load(items[0], name, place);
        load(items[1], parameter, place);
    }
    try {
        to = Window(name, parameter);
    } catch (const Error& error) {
        place.reject(error.what());
    }
}

void load(nb::handle from, std::optional<Window>& to, const Place& place) {
    if (!from.is_none()) load(from, to.emplace(SftWindow{}), place);
}

nb::object to_python(const Window& window) {
    for (const std::string& name : Window::names())
        if (!Window::uses_parameter(name) && window == Window(name, 0)) return to_python(name);
    if (const double taper = 2 * window.ramp(); window == Window("tukey", taper)) return nb::make_tuple("tukey", taper);
    return nb::cast(window, nb::rv_policy::copy);  // A Window does not tell any other parameter
}

void load(nb::handle from, std::optional<Sfts>& to, const Place& place) {
    if (from.is_none()) return;
    if (!nb::isinstance(from, exported("Sfts"))) place.reject_type("a cwsearch.Sfts", from);
    to = nb::cast<const Sfts&>(from.attr("_catalog"));
}

nb::object to_python(const Sfts& sfts) { return exported("Sfts")(nb::cast(sfts, nb::rv_policy::copy)); }

void load(nb::handle from, std::vector<Template>& to, const Place& place) {
    if (from.is_none()) return;
    const auto table = nb::cast<Table<double>>(imported("cwsearch._arrays", "template_table")(from));
    to.resize(table.size() / template_columns);
    for (const double* row = table.data(); Template & point : to) {
        point = {{row[1], row[2]},
                 {row[0], row[3], row[4], row[5]},
                 {row[6], row[7], time_of(row[8], {"tp", &place}), row[9], row[10]}};
        row += template_columns;
    }
}

nb::object to_python(const std::vector<Template>& templates) {
    if (templates.empty()) return nb::none();
    std::vector<double> table;
    for (const auto& [sky, spins, orbit] : templates)
        table.insert(table.end(),
                     {spins[0], sky.alpha, sky.delta, spins[1], spins[2], spins[3], orbit.asini, orbit.period,
                      seconds_of(orbit.periapsis_time), orbit.periapsis_argument, orbit.eccentricity});
    return imported("cwsearch._arrays",
                    "named_templates")(array_of(std::move(table), {templates.size(), template_columns}));
}

void load(nb::handle from, std::vector<std::complex<float>>& to, const Place& place) {
    Table<std::complex<float>> table;
    if (!nb::try_cast(from, table, false)) place.reject_type("a matrix of complex64", from);
    to.assign(table.data(), table.data() + table.size());
}

void load(nb::handle from, Result& to, const Place& place) {
    if (!nb::isinstance(from, exported("Result"))) place.reject_type("a cwsearch.Result", from);
    const auto take = [&](const char* name, auto& field) { load(nb::getattr(from, name), field, {name, &place}); };
    take("program", to.program);
    take("options", to.options);
    take("fields", to.fields);
    take("columns", to.columns);
    Table<double> table;
    if (!nb::try_cast(from.attr("values"), table) || table.shape(1) != to.columns.size())
        place.reject("Give `values` a column for each of `columns`.");
    to.values.assign(table.data(), table.data() + table.size());
    if (!std::ranges::all_of(to.values, [](double value) { return std::isfinite(value); }))
        place.reject("Give finite `values`.");
}

nb::object to_python(const Result& result) {
    return exported("Result")(to_python(result.program), to_python(result.statistic), to_python(result.options),
                              to_python(result.fields), to_python(result.columns),
                              array_of(result.values, {result.rows(), result.columns.size()}),
                              to_python(result.integrity));
}

}  // namespace cwsearch::python
