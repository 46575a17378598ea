#pragma once

#include "backend/opencl/api.hpp"
#include "support/stopwatch.hpp"

namespace cwsearch::opencl {

/// Commands in order, with a host that sleeps while it waits. Drivers spin in blocking calls, and in any transfer of
/// unpinned memory, so transfers pass through a pinned buffer and waits poll an event.
class Queue {
public:
    explicit Queue(const Session& session);
    Queue(const Queue&) = delete;
    Queue& operator=(const Queue&) = delete;
    ~Queue();

    /// These six are as in Device.
    std::unique_ptr<DeviceMemory> allocate(std::size_t bytes);
    void write(DeviceMemory& to, std::size_t offset, std::span<const std::byte> from);
    std::unique_ptr<PinnedBytes> pin(std::span<const std::byte> bytes);
    void read(DeviceMemory& from, std::size_t offset, std::span<std::byte> to);
    void copy(DeviceMemory& from, DeviceMemory& to, std::size_t bytes);
    std::vector<double> take_intervals();

    void run(cl_kernel kernel, std::size_t groups, std::size_t group_size);
    /// Notes when the next command starts. Some drivers give no times for markers. A queue that does not profile is
    /// timed by the host, which notes when it sees a marker pass.
    void stamp();

private:
    class HostBuffer;

    /// `command` takes the address for its event, which is null if none is needed.
    template <class Command> void enqueue(std::string_view action, bool wait, Command command);
    void sleep_until(cl_event event, std::string_view action);
    void note_passed_markers();

    const Session& session_;
    cl_command_queue queue_;
    std::unique_ptr<HostBuffer> pinned_;
    std::span<std::byte> staging_;
    std::size_t staged_ = 0;               ///< Bytes that queued writes still need
    std::vector<Owned<cl_event>> stamps_;  ///< Null until the next command
    std::vector<double> marker_seconds_;   ///< When each was seen to have passed
    Stopwatch clock_;
    Stopwatch since_idle_;
};

}  // namespace cwsearch::opencl
