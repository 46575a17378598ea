// GCC 12 turns a path into UTF-8, but reads text as Latin-1 when it makes a path of it. That reading goes through
// mbrtowc, so the linker sends those calls here, and all text in the program is UTF-8 both ways.
#include <bit>
#include <cstddef>
#include <cwchar>

/// A letter above U+FFFF is two units. The first takes three of its bytes, and `state` keeps the start of the second.
extern "C" std::size_t __wrap_mbrtowc(wchar_t* unit, const char* text, std::size_t bytes, std::mbstate_t* state) {
    const auto byte = [&](std::size_t place) { return static_cast<unsigned char>(text[place]); };
    const auto give = [&](unsigned value, std::size_t used) {
        if (unit != nullptr) *unit = static_cast<wchar_t>(value);
        return value == 0 ? 0 : used;
    };
    if (text == nullptr) return 0;
    if (bytes == 0) return static_cast<std::size_t>(-2);
    if (state != nullptr && *state != 0) {
        const auto start = static_cast<unsigned>(*state);
        *state = 0;
        return give(start | (byte(0) & 0x3F), 1);
    }
    const std::size_t length = std::countl_one(byte(0));
    if (length == 0) return give(byte(0), 1);
    constexpr unsigned replacement = 0xFFFD;
    if (length == 1 || length > 4 || length > bytes || (length == 4 && state == nullptr)) return give(replacement, 1);
    unsigned letter = byte(0) & (0x7F >> length);
    for (std::size_t place = 1; place < length; ++place) {
        if ((byte(place) & 0xC0) != 0x80) return give(replacement, 1);
        letter = letter << 6 | (byte(place) & 0x3F);
    }
    constexpr unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (letter < least[length] || letter > 0x10FFFF || letter >> 11 == 0xD800 >> 11) return give(replacement, 1);
    if (length < 4) return give(letter, length);
    *state = static_cast<std::mbstate_t>(0xDC00 | (letter & 0x3C0));
    return give(0xD800 | (letter - 0x10000) >> 10, 3);
}
