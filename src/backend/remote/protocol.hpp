// Messages between a search and the process in which a driver runs. Each request gets any number of pulses and log
// lines, then an answer or a failure.
#pragma once

#include "backend/device_layout.hpp"
#include "backend/gpu/probe.hpp"
#include "process/process.hpp"
#include "support/archive.hpp"

#include <algorithm>

namespace cwsearch {

enum class Message : std::uint8_t { devices, open, load, search, evaluate, measure, pulse, log, answer, failure };

/// Both ends must come from one build.
inline std::string protocol_stamp() {
    return CWSEARCH_VERSION "/" + std::to_string(sizeof(Shape) + sizeof(Job) + sizeof(JobResult) + sizeof(Ranking));
}

/// Small values are gathered, so that a message takes few system calls.
template <class... Values>
void send_message(const Channel& channel, const Channel::Waiting& waiting, Message kind, const Values&... values) {
    std::string gathered;
    const auto flush = [&] {
        channel.send(std::as_bytes(std::span(gathered)), waiting);
        gathered.clear();
    };
    auto archive = writing_archive([&](std::span<const std::byte> bytes) {
        if (bytes.size() < 4096)
            return void(gathered.append(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
        flush();
        channel.send(bytes, waiting);
    });
    archive(kind, values...);
    flush();
}

template <class... Values>
void receive_values(const Channel& channel, const Channel::Waiting& waiting, Values&... values) {
    auto archive = reading_archive([&](std::span<std::byte> bytes) { channel.receive(bytes, waiting); });
    archive(values...);
}

}  // namespace cwsearch
