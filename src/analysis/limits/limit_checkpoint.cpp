#include "analysis/limits/limit_checkpoint.hpp"

#include "checkpoint/codec.hpp"
#include "support/fail.hpp"
#include "support/files.hpp"

#include <fmt/format.h>

#include <utility>

namespace cwsearch {

namespace {

constexpr FileFormat limit_checkpoint_format{"CWSLIMIT", 1, "checkpoint of upper limits"};

}  // namespace

LimitCheckpoint::LimitCheckpoint(const RunSettings& run, Host& host)
    : path_(run.checkpoint), interval_(run.checkpoint_interval), host_(host) {
    if (path_.empty()) return;
    require_writable(path_);
    require_setting(!is_stream(path_), "checkpoint", "Name an ordinary file.");
    lock_.emplace(path_.string() + ".lock");
    if (std::error_code ignored; !exists(path_, ignored)) return;
    const std::string bytes = read_own_file(path_, limit_checkpoint_format.name);
    try {
        Decoder in(limit_checkpoint_format, bytes);
        while (!in.finished()) in.get_all(amplitudes_[in.get<std::uint64_t>()]);
    } catch (const Error& error) {
        amplitudes_.clear();
        host.log(fmt::format("Set '{}' aside as '{}', because {}.", path_.string(),
                             set_aside(path_, path_.string() + ".damaged").string(), error.what()));
    }
}

std::vector<double>& LimitCheckpoint::amplitudes(std::uint64_t band) {
    if (amplitudes_.contains(band) && !std::exchange(has_resumed_, true))
        host_.log(fmt::format("Resuming from '{}'.", path_.string()));
    return amplitudes_[band];
}

void LimitCheckpoint::save() {
    if (path_.empty()) return;
    Encoder out(limit_checkpoint_format);
    for (const auto& [band, amplitudes] : amplitudes_) {
        out.put(band);
        out.put_all(amplitudes);
    }
    since_save_.lap();
    try {
        AtomicFile file = side_file(path_);
        file.write(out.finish());
        file.commit();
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
