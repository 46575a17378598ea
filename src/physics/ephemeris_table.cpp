#include "physics/ephemeris_table.hpp"

#include "support/fail.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <vector>

namespace cwsearch {
namespace {

/// Six times the largest table that LALPulsar ships.
constexpr std::size_t most_table_bytes = std::size_t{256} << 20;
constexpr std::size_t numbers_in_entry = 10;
constexpr std::string_view table_remedy = "use an intact table from LALPulsar, or leave the option out for DE405";

/// The numbers of a table in order, however they are spread over lines.
class TableScanner {
public:
    TableScanner(std::string_view text, const std::string& name) : text_(text), name_(name) {
        if (text_.starts_with("\xEF\xBB\xBF")) at_ = 3;
    }

    bool finished() {
        for (; at_ < text_.size(); ++at_) {
            if (text_[at_] == '#' || text_[at_] == '%') at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
            if (at_ == text_.size() || !separates(text_[at_])) break;
        }
        return at_ == text_.size();
    }

    double number() {
        if (finished()) reject("the table ends before its last entry");
        const char* const end = text_.data() + text_.size();
        double value = 0;
        const auto [next, error] = std::from_chars(text_.data() + at_ + (text_[at_] == '+'), end, value);
        if (error != std::errc{} || !std::isfinite(value) || (next != end && !separates(*next))) {
            reject("expected a finite number");
        }
        at_ = next - text_.data();
        return value;
    }

    Vector3 vector() { return {number(), number(), number()}; }

    [[noreturn]] void reject(std::string_view problem, std::string_view remedy = table_remedy) const {
        const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
        fail(ExitCode::input, "{}, line {}: {}; {}", name_, line, problem, remedy);
    }

private:
    static bool separates(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == ','; }

    std::string_view text_;
    const std::string& name_;
    std::size_t at_ = 0;
};

void require_body(const TableScanner& scanner, const Vector3& position, Body body) {
    const double distance = std::sqrt(dot(position, position));
    const bool is_earth = distance > 470 && distance < 530, is_sun = distance < 10;
    if (body == Body::earth ? is_earth : is_sun) return;
    if (is_earth || is_sun) {
        scanner.reject(fmt::format("this is the path of the {}", is_earth ? "Earth" : "Sun"),
                       "check that `earth_file` and `sun_file` are not swapped");
    }
    scanner.reject(fmt::format("the body cannot be {:g} light seconds from the barycentre", distance));
}

std::string read_plain_or_gzipped(const std::filesystem::path& path, const std::string& name) {
    const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.string().c_str(), "rb"), gzclose);
    if (std::error_code ignored; !file) {
        const int error = errno;
        fail(ExitCode::input, "cannot read {}: {}; {}", name,
             std::strerror(is_directory(path, ignored) ? EISDIR : error), table_remedy);
    }
    constexpr unsigned block = 1 << 20;
    std::string text;
    for (int count = block; count == block;) {
        if (text.size() >= most_table_bytes) {
            fail(ExitCode::input, "{} holds over {} MiB of text; {}", name, most_table_bytes >> 20, table_remedy);
        }
        text.resize(text.size() + block);
        count = gzread(file.get(), text.data() + text.size() - block, block);
        text.resize(text.size() - block + std::max(count, 0));
    }
    int status = Z_OK;
    gzerror(file.get(), &status);
    if (status != Z_OK) {
        fail(ExitCode::input, "cannot read {}: {}; {}", name,
             status == Z_ERRNO ? std::strerror(errno) : "the compressed data are damaged or cut short", table_remedy);
    }
    return text;
}

}  // namespace

std::shared_ptr<const Ephemeris::Path> parse_ephemeris_table(std::string_view text, Body body,
                                                             const std::string& name) {
    TableScanner scanner(text, name);
    scanner.number();  // Older tables start before the time that they state here.
    const double step = scanner.number(), entries = scanner.number();
    if (step < 1 || step > 1e6) scanner.reject(fmt::format("the step is {:g} s, not from 1 to 1e6", step));
    if (entries < 1 || entries != std::floor(entries) ||
        entries * 2 * numbers_in_entry > static_cast<double>(text.size())) {
        scanner.reject(fmt::format("the table cannot hold the {:g} entries that it claims", entries));
    }

    // Each entry is the Taylor series r + v t + a t^2 / 2 for |t| <= step / 2, as in LALPulsar.
    // Neighbours meet within j step^3 / 24, and the Earth's jerk j stays below 5e-18 light seconds / s^3.
    const double half = step / 2, tolerance = 2e-6 + 1e-17 * step * step * step / 24;
    PathLayout layout{.piece_seconds = step, .pieces = static_cast<std::size_t>(entries), .terms = 3};
    std::vector<double> coefficients;
    Vector3 previous_end{};
    for (std::size_t entry = 0; entry < layout.pieces; ++entry) {
        const double start = scanner.number() - half;
        if (entry == 0) layout.start = start;
        if (std::abs(start - layout.start - step * static_cast<double>(entry)) > 1e-3) {
            scanner.reject(fmt::format("the entry does not follow the one before by {:g} s", step));
        }
        const Vector3 position = scanner.vector(), velocity = scanner.vector(), acceleration = scanner.vector();
        require_body(scanner, position, body);
        if (dot(velocity, velocity) > 1e-6 || dot(acceleration, acceleration) > 1e-20) {
            scanner.reject("the velocity or acceleration is too large for units of light seconds and seconds");
        }
        std::array<double, 9> piece;
        for (int axis = 0; axis < 3; ++axis) {
            const double linear = velocity[axis] * half, quadratic = acceleration[axis] * half * half / 4;
            piece[axis] = position[axis] + quadratic;
            piece[3 + axis] = linear;
            piece[6 + axis] = quadratic;
            if (entry > 0 && std::abs(piece[axis] - linear + quadratic - previous_end[axis]) > tolerance) {
                scanner.reject("the path jumps between this entry and the one before");
            }
            previous_end[axis] = piece[axis] + linear + quadratic;
        }
        coefficients.insert(coefficients.end(), piece.begin(), piece.end());
    }
    if (!scanner.finished()) scanner.reject(fmt::format("more follows the {} entries that it claims", layout.pieces));
    return std::make_shared<const Ephemeris::Path>(name, encode_path(layout, coefficients));
}

std::shared_ptr<const Ephemeris::Path> read_ephemeris_table(const std::filesystem::path& file, Body body) {
    const std::string name = fmt::format("the {} ephemeris '{}'", body == Body::earth ? "Earth" : "Sun", file.string());
    return parse_ephemeris_table(read_plain_or_gzipped(file, name), body, name);
}

}  // namespace cwsearch
