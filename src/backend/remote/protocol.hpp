// Messages between a search and the process in which a driver runs. Each request gets any number of heartbeats and log
// lines, then an answer or a failure.
#pragma once

#include "backend/device_layout.hpp"
#include "backend/gpu/probe.hpp"
#include "platform/process.hpp"
#include "support/archive.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>

namespace cwsearch {

/// New kinds go last, so that another version can still answer the stamp.
enum class Message : std::uint8_t {
    devices,
    open,
    load,
    search,
    evaluate,
    measure,
    heartbeat,
    log,
    answer,
    failure,
    take_result,
    open_parcels,
    run_parcels
};

/// Both ends must come from one build. The middle number counts changes to the messages.
inline std::string protocol_stamp() {
    return CWSEARCH_VERSION "/5/" + std::to_string(sizeof(Shape) + sizeof(Job) + sizeof(JobResult) + sizeof(Ranking));
}

/// Smaller values are gathered, so that a message takes few system calls. For each larger one the stream holds its
/// place in the outbox, or `in_stream` and then the value.
inline constexpr std::size_t least_large_bytes = 4096;
inline constexpr std::size_t in_stream = ~std::size_t{0};

/// The outbox is free again once the other end has replied, so a log line, which gets no reply, stays out of it.
template <class... Values>
void send_message(const Channel& channel, const Channel::Waiting& waiting, Message kind, const Values&... values) {
    std::vector<std::byte> gathered;
    const auto gather = [&](std::span<const std::byte> bytes) {
        std::ranges::copy(bytes, std::back_inserter(gathered));
    };
    std::size_t used = kind == Message::log ? channel.outbox().size() : 0;
    auto archive = writing_archive([&](std::span<const std::byte> bytes) {
        if (bytes.size() < least_large_bytes) return gather(bytes);
        const std::size_t place = bytes.size() <= channel.outbox().size() - used ? used : in_stream;
        gather(std::as_bytes(std::span(&place, 1)));
        if (place == in_stream) {
            channel.send(std::exchange(gathered, {}), waiting);
            channel.send(bytes, waiting);
        } else {
            std::memcpy(&channel.outbox()[place], bytes.data(), bytes.size());
            used += bytes.size();
        }
    });
    archive(kind, values...);
    channel.send(gathered, waiting);
}

template <class... Values> void receive_values(Channel& channel, const Channel::Waiting& waiting, Values&... values) {
    auto archive = reading_archive([&](std::span<std::byte> bytes) {
        std::size_t place = in_stream;
        if (bytes.size() >= least_large_bytes) channel.receive(std::as_writable_bytes(std::span(&place, 1)), waiting);
        if (place == in_stream) return channel.receive(bytes, waiting);
        const std::span<const std::byte> inbox = channel.inbox();
        if (place > inbox.size() || bytes.size() > inbox.size() - place) throw ChannelBroken("garbled");
        std::memcpy(bytes.data(), &inbox[place], bytes.size());
    });
    archive(values...);
}

}  // namespace cwsearch
