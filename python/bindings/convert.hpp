// Copies values between Python and C++. The library works only on copies, so Python may change or free the originals.
#pragma once

#include "records.hpp"

#include <fmt/ranges.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <concepts>

namespace cwsearch::python {

namespace nb = nanobind;

/// The name of a setting, such as `grid.spins[0].step`. It is spelled out only for a message.
struct Place {
    const char* name;  ///< Null for an element of a sequence, and "" for the settings as a whole
    const Place* parent = nullptr;
    std::size_t index = 0;

    std::string text() const;
    [[noreturn]] void reject(std::string_view remedy) const;
    [[noreturn]] void reject_type(std::string_view wanted, nb::handle given) const;
};

/// Something that the package exports.
nb::object exported(const char* name);
/// The elements of a list, tuple or array, which later changes to it leave alone.
nb::tuple elements(nb::handle from, const Place& place);
std::int64_t whole_number(nb::handle from, const Place& place, std::int64_t least, std::int64_t most);

/// A NumPy array that owns `values`.
template <class T> nb::object array_of(std::vector<T> values, std::initializer_list<std::size_t> shape) {
    auto kept = std::make_unique<std::vector<T>>(std::move(values));
    const nb::capsule owner(kept.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
    return nb::ndarray<nb::numpy, T>(kept.release()->data(), shape, owner).cast();
}

void load(nb::handle from, bool& to, const Place& place);
void load(nb::handle from, double& to, const Place& place);
void load(nb::handle from, std::uint64_t& to, const Place& place);
void load(nb::handle from, std::string& to, const Place& place);
void load(nb::handle from, std::filesystem::path& to, const Place& place);
void load(nb::handle from, GpsTime& to, const Place& place);
void load(nb::handle from, SkyRegion& to, const Place& place);
void load(nb::handle from, Window& to, const Place& place);
void load(nb::handle from, std::optional<Window>& to, const Place& place);
void load(nb::handle from, std::optional<Sfts>& to, const Place& place);
void load(nb::handle from, std::vector<Template>& to, const Place& place);
void load(nb::handle from, std::vector<std::complex<float>>& to, const Place& place);
void load(nb::handle from, Result& to, const Place& place);

nb::object to_python(const std::string& text);
nb::object to_python(const std::filesystem::path& path);
nb::object to_python(GpsTime time);
nb::object to_python(const SkyRegion& region);
nb::object to_python(const Window& window);
nb::object to_python(const Sfts& sfts);
nb::object to_python(const std::vector<Template>& templates);
nb::object to_python(const Result& result);

template <class T>
concept IsRecord = requires {
    Record<T>::name;
};
template <class T>
concept IsTuple = requires {
    Tuple<T>::name;
};
template <class T>
concept IsChoice = requires {
    Choice<T>::names;
};
template <class T>
concept IsOptional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept IsVector = std::same_as<T, std::vector<typename T::value_type>>;

/// The types that have no overload above. A std::array takes fewer elements too, and keeps the defaults of the rest.
template <class T> void load(nb::handle from, T& to, const Place& place) {
    if constexpr (std::integral<T>) {
        to = T(whole_number(from, place, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    } else if constexpr (IsChoice<T>) {
        std::string name;
        load(from, name, place);
        const auto& names = Choice<T>::names;
        const auto found = std::find(names.begin(), names.end(), name);
        if (found == names.end()) place.reject(fmt::format("Give one of {}.", fmt::join(names, ", ")));
        to = T(found - names.begin());
    } else if constexpr (IsRecord<T>) {
        if (!nb::isinstance(from, exported(Record<T>::name)))
            place.reject_type(fmt::format("a cwsearch.{}", Record<T>::name), from);
        Record<T>::each(to, [&](const char* name, auto& field) {
            load(nb::getattr(from, name), field, Place{name, &place});
        });
    } else if constexpr (IsTuple<T>) {
        const nb::tuple items = elements(from, place);
        std::vector<const char*> names;
        Tuple<T>::each(to, [&](const char* name, auto&) { names.push_back(name); });
        if (items.size() != names.size()) place.reject(fmt::format("Give ({}).", fmt::join(names, ", ")));
        std::size_t index = 0;
        Tuple<T>::each(to, [&](const char* name, auto& field) { load(items[index++], field, Place{name, &place}); });
    } else if constexpr (IsOptional<T>) {
        if (!from.is_none()) load(from, to.emplace(), place);
    } else {
        const nb::tuple items = elements(from, place);
        if constexpr (IsVector<T>) to.resize(items.size());
        if (items.size() > to.size()) place.reject(fmt::format("Give at most {} values.", to.size()));
        for (std::size_t index = 0; index < items.size(); ++index)
            load(items[index], to[index], Place{nullptr, &place, index});
    }
}

template <class T> T from_python(nb::handle from, const char* name = "") {
    T value{};
    load(from, value, Place{name});
    return value;
}

template <class T> nb::object to_python(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
        return nb::cast(value);
    } else if constexpr (IsChoice<T>) {
        return to_python(std::string(Choice<T>::names.at(std::size_t(value))));
    } else if constexpr (IsRecord<T>) {
        const nb::dict fields;
        Record<T>::each(value, [&](const char* name, const auto& field) { fields[name] = to_python(field); });
        return exported(Record<T>::name)(**fields);
    } else if constexpr (IsTuple<T>) {
        nb::list items;
        Tuple<T>::each(value, [&](const char*, const auto& field) { items.append(to_python(field)); });
        return nb::tuple(items);
    } else if constexpr (IsOptional<T>) {
        return value ? to_python(*value) : nb::none();
    } else {
        nb::list items;
        for (const auto& element : value) items.append(to_python(element));
        return items;
    }
}

}  // namespace cwsearch::python
