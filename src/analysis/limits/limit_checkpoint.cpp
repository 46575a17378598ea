// The file is a row of 64-bit words in this machine's byte order: the mark, then for each band its fingerprint, its
// count and that many amplitudes, then the CRC-64 of all before.
#include "analysis/limits/limit_checkpoint.hpp"

#include "cwsearch/error.hpp"
#include "support/crc64.hpp"
#include "support/files.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <utility>

namespace cwsearch {

namespace {

constexpr auto limit_checkpoint_mark = std::bit_cast<std::uint64_t>(std::array{'c', 'w', 'l', 'i', 'm', 'i', 't', '1'});

}  // namespace

LimitCheckpoint::LimitCheckpoint(const RunSettings& run, Host& host)
    : path_(run.checkpoint), interval_(run.checkpoint_interval), host_(host) {
    if (path_.empty()) return;
    require_writable(path_);
    if (std::error_code ignored; !is_regular_file(path_, ignored)) return;
    if (decode(read_own_file(path_, "checkpoint"))) return;
    amplitudes_.clear();
    host.log(fmt::format("Set '{}' aside as '{}', because it is not a whole checkpoint of upper limits.",
                         path_.string(), set_aside(path_, path_.string() + ".damaged").string()));
}

bool LimitCheckpoint::decode(std::string_view bytes) {
    std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
    if (words.size() < 2) return false;
    std::memcpy(words.data(), bytes.data(), std::span(words).size_bytes());
    std::span<const std::uint64_t> rest(words.data(), words.size() - 1);
    if (rest.front() != limit_checkpoint_mark || words.back() != crc64(std::as_bytes(rest))) return false;
    for (rest = rest.subspan(1); !rest.empty(); rest = rest.subspan(2 + rest[1])) {
        if (rest.size() < 2 || rest[1] > rest.size() - 2) return false;
        for (const std::uint64_t word : rest.subspan(2, rest[1]))
            amplitudes_[rest[0]].push_back(std::bit_cast<double>(word));
    }
    return true;
}

std::vector<double>& LimitCheckpoint::amplitudes(std::uint64_t band) {
    if (amplitudes_.contains(band) && !std::exchange(has_resumed_, true))
        host_.log(fmt::format("Resuming from '{}'.", path_.string()));
    return amplitudes_[band];
}

void LimitCheckpoint::save() {
    if (path_.empty()) return;
    std::vector<std::uint64_t> words{limit_checkpoint_mark};
    for (const auto& [band, amplitudes] : amplitudes_) {
        words.insert(words.end(), {band, amplitudes.size()});
        for (const double amplitude : amplitudes) words.push_back(std::bit_cast<std::uint64_t>(amplitude));
    }
    words.push_back(crc64(std::as_bytes(std::span(words))));
    since_save_.lap();
    try {
        write_file(path_, {reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes()});
    } catch (const Error& error) {
        host_.log(fmt::format("No checkpoint was written: {}", error.what()));
    }
}

void LimitCheckpoint::save_if_due() {
    if (path_.empty() || !host_.checkpoint_due(since_save_.seconds() >= interval_)) return;
    save();
    host_.checkpoint_finished();
}

}  // namespace cwsearch
