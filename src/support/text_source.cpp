#include "support/text_source.hpp"

#include "platform/file_system.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

#include <isa-l/igzip_lib.h>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace cwsearch {

namespace {

constexpr std::size_t most_expanded_bytes = std::size_t{1} << 30;

std::string gunzipped(std::string bytes, std::string_view name) {
    const auto state = std::make_unique<inflate_state>();
    std::vector<std::uint8_t> block(65536);
    std::string text;
    // Files that were joined with cat hold several members.
    for (std::size_t used = 0; used < bytes.size();) {
        isal_inflate_init(state.get());
        state->crc_flag = ISAL_GZIP;
        state->next_in = reinterpret_cast<std::uint8_t*>(&bytes[used]);
        const auto offered = static_cast<std::uint32_t>(std::min(bytes.size() - used, most_expanded_bytes));
        state->avail_in = offered;
        while (state->block_state != ISAL_BLOCK_FINISH) {
            state->next_out = block.data();
            state->avail_out = static_cast<std::uint32_t>(block.size());
            if (isal_inflate(state.get()) != ISAL_DECOMP_OK ||
                (state->avail_out == block.size() && state->block_state != ISAL_BLOCK_FINISH))
                fail(ExitCode::input, "{} is a damaged or unfinished gzip file. Copy it again.", name);
            text.append(block.data(), state->next_out);
            if (text.size() > most_expanded_bytes)
                fail(ExitCode::input, "{} expands to over 1 GiB. Expand it with gunzip first.", name);
        }
        used += offered - state->avail_in;
    }
    return text;
}

}  // namespace

bool is_inline_text(const std::filesystem::path& name) {
    const std::string whole = name.string();
    const std::string_view text = trim(whole);
    return text.starts_with('{') && text.ends_with('}');
}

std::string read_input(const std::filesystem::path& path, std::string_view what) {
    // A named pipe may have a new writer each time. Those that a shell makes have only one.
    if (std::error_code ignored; is_regular_file(path, ignored) || !names_open_file(path)) return read_file(path, what);
    static std::mutex mutex;
    static std::map<std::filesystem::path, std::string> drained;
    const std::scoped_lock lock(mutex);
    if (!drained.contains(path)) drained.emplace(path, read_file(path, what));
    return drained.at(path);
}

std::string read_text(const std::filesystem::path& name, std::string_view what) {
    if (is_inline_text(name)) {
        const std::string text(trim(name.string()));
        return text.substr(1, text.size() - 2);
    }
    std::string bytes = read_input(name, what);
    if (!bytes.starts_with("\x1f\x8b")) return bytes;
    return gunzipped(std::move(bytes), fmt::format("the {} '{}'", what, name.string()));
}

}  // namespace cwsearch
