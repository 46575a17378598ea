// LALPulsar's ephemeris tables: "start step entries", then a time, position, velocity and acceleration for each entry.
#pragma once

#include "physics/path.hpp"

namespace cwsearch {

enum class Body { earth, sun };

/// `name` says in an error where the text came from.
std::shared_ptr<const Ephemeris::Path> parse_ephemeris_table(std::string_view text, Body body, const std::string& name);

/// The file may be gzipped.
std::shared_ptr<const Ephemeris::Path> read_ephemeris_table(const std::filesystem::path& file, Body body);

}  // namespace cwsearch
