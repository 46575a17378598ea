#include "backend/opencl/queue.hpp"

#include "platform/process.hpp"

#include <algorithm>
#include <cstring>

namespace cwsearch::opencl {

namespace {

/// NVIDIA mirrors a buffer of CL_MEM_ALLOC_HOST_PTR on the card, outside the budget. Its cl_nv_create_buffer does not.
Owned<cl_mem> create_on_host(const Session& session, std::size_t size, std::string_view action) {
    using CreateBuffer = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
    constexpr cl_bitfield location_host = 1;
    const auto create_buffer = reinterpret_cast<CreateBuffer>(clGetExtensionFunctionAddressForPlatform(
        device_value<cl_platform_id>(session.device, CL_DEVICE_PLATFORM), "clCreateBufferNV"));
    if (create_buffer == nullptr)
        return create(action, clCreateBuffer, session.context.get(), CL_MEM_ALLOC_HOST_PTR, size, nullptr);
    return create(action, create_buffer, session.context.get(), CL_MEM_READ_WRITE, location_host, size, nullptr);
}

}  // namespace

template <class Command> void Queue::enqueue(std::string_view action, bool wait, Command command) {
    const bool stamped = !stamps_.empty() && !stamps_.back();
    cl_event event = nullptr;
    check(command(wait || stamped ? &event : nullptr), action);
    const Owned<cl_event> owned(event);
    for (auto stamp = stamps_.rbegin(); stamp != stamps_.rend() && !*stamp; ++stamp) {
        check(clRetainEvent(event), action);
        stamp->reset(event);
    }
    if (wait) sleep_until(event, action);
}

void Queue::sleep_until(cl_event event, std::string_view action) {
    check(clFlush(queue_), action);
    if (stamps_.empty()) since_idle_.lap();
    for (;;) {
        const auto status = query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
        if (status < 0) check(status, action);
        note_passed_markers();
        if (status == CL_COMPLETE) break;
        // The system adds about 50 us to each sleep. A long stretch of work may be overslept by a twentieth.
        sleep_briefly(std::clamp(since_idle_.seconds() / 20, 60e-6, 2e-3));
    }
    // This returns at once. Unlike a query, it is sure to make the command's results visible.
    check(clWaitForEvents(1, &event), action);
    staged_ = 0;
    since_idle_.lap();
}

void Queue::stamp() {
    if (stamps_.empty()) since_idle_.lap();
    stamps_.emplace_back();
    if (session_.profiles) return;
    constexpr std::string_view action = "timing the device";
    enqueue(action, false, [&](cl_event* event) { return clEnqueueMarkerWithWaitList(queue_, 0, nullptr, event); });
    check(clFlush(queue_), action);
    note_passed_markers();
}

void Queue::note_passed_markers() {
    while (!session_.profiles && marker_seconds_.size() < stamps_.size() &&
           query<cl_int>(clGetEventInfo, stamps_[marker_seconds_.size()].get(), CL_EVENT_COMMAND_EXECUTION_STATUS) ==
               CL_COMPLETE)
        marker_seconds_.push_back(clock_.seconds());
}

/// Pinned memory, mapped for the host.
class Queue::HostBuffer final : public PinnedBytes {
public:
    HostBuffer(Queue& owner, std::size_t size) : owner_(owner) {
        constexpr std::string_view action = "allocating pinned memory";
        buffer_ = create_on_host(owner.session_, size, action);
        owner.enqueue(action, true, [&](cl_event* event) {
            cl_int status = CL_SUCCESS;
            void* mapped = clEnqueueMapBuffer(owner.queue_, buffer_.get(), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                              size, 0, nullptr, event, &status);
            bytes_ = {static_cast<std::byte*>(mapped), size};
            return status;
        });
    }
    ~HostBuffer() override {
        clEnqueueUnmapMemObject(owner_.queue_, buffer_.get(), bytes_.data(), 0, nullptr, nullptr);
    }

    std::span<std::byte> bytes() const { return bytes_; }
    void send(std::size_t first, std::size_t count, DeviceMemory& to) override {
        owner_.enqueue("a transfer", false, [&](cl_event* event) {
            return clEnqueueWriteBuffer(owner_.queue_, handle_of(to), CL_FALSE, 0, count, &bytes_[first], 0, nullptr,
                                        event);
        });
    }

private:
    Queue& owner_;
    Owned<cl_mem> buffer_;
    std::span<std::byte> bytes_;
};

Queue::Queue(const Session& session) : session_(session), queue_(session.queue.get()) {
    pinned_ = std::make_unique<HostBuffer>(
        *this, std::min<cl_ulong>(4 << 20, device_value<cl_ulong>(session.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)));
    staging_ = pinned_->bytes();
}

Queue::~Queue() = default;

std::unique_ptr<PinnedBytes> Queue::pin(std::span<const std::byte> bytes) {
    try {
        auto copy = std::make_unique<HostBuffer>(*this, bytes.size());
        std::ranges::copy(bytes, copy->bytes().begin());
        return copy;
    } catch (const DeviceFailure&) {
        return nullptr;
    }
}

std::unique_ptr<DeviceMemory> Queue::allocate(std::size_t bytes) {
    constexpr std::string_view action = "allocating memory";
    const cl_uint zero = 0;
    bytes = (bytes + sizeof zero - 1) / sizeof zero * sizeof zero;
    auto memory = std::make_unique<Memory>();
    memory->buffer = create(action, clCreateBuffer, session_.context.get(), CL_MEM_READ_WRITE, bytes, nullptr);
    enqueue(action, true, [&](cl_event* event) {
        return clEnqueueFillBuffer(queue_, memory->buffer.get(), &zero, sizeof zero, 0, bytes, 0, nullptr, event);
    });
    return memory;
}

void Queue::write(DeviceMemory& to, std::size_t offset, std::span<const std::byte> from) {
    while (!from.empty()) {
        const std::size_t count = std::min(from.size(), staging_.size() - staged_);
        std::byte* staged = &staging_[staged_];
        std::memcpy(staged, from.data(), count);
        staged_ += count;
        enqueue("a transfer", staged_ == staging_.size(), [&](cl_event* event) {
            return clEnqueueWriteBuffer(queue_, handle_of(to), CL_FALSE, offset, count, staged, 0, nullptr, event);
        });
        offset += count;
        from = from.subspan(count);
    }
}

void Queue::read(DeviceMemory& from, std::size_t offset, std::span<std::byte> to) {
    while (!to.empty()) {
        const std::size_t count = std::min(to.size(), staging_.size());
        enqueue("the device's work", true, [&](cl_event* event) {
            return clEnqueueReadBuffer(queue_, handle_of(from), CL_FALSE, offset, count, staging_.data(), 0, nullptr,
                                       event);
        });
        std::memcpy(to.data(), staging_.data(), count);
        offset += count;
        to = to.subspan(count);
    }
}

void Queue::copy(DeviceMemory& from, DeviceMemory& to, std::size_t bytes) {
    enqueue("a copy", false, [&](cl_event* event) {
        return clEnqueueCopyBuffer(queue_, handle_of(from), handle_of(to), 0, 0, bytes, 0, nullptr, event);
    });
}

void Queue::run(cl_kernel kernel, std::size_t groups, std::size_t group_size) {
    const std::size_t lanes = groups * group_size;
    enqueue("a kernel launch", false, [&](cl_event* event) {
        return clEnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &lanes, &group_size, 0, nullptr, event);
    });
}

std::vector<double> Queue::take_intervals() {
    note_passed_markers();
    marker_seconds_.resize(stamps_.size(), clock_.seconds());
    const auto nanoseconds_at = [&](std::size_t stamp) {
        return session_.profiles
                   ? query<cl_ulong>(clGetEventProfilingInfo, stamps_[stamp].get(), CL_PROFILING_COMMAND_START)
                   : static_cast<cl_ulong>(1e9 * marker_seconds_[stamp]);
    };
    std::vector<double> intervals;
    cl_ulong previous = 0;
    for (std::size_t stamp = 0; stamp < stamps_.size(); ++stamp) {
        const cl_ulong nanoseconds = std::max(previous, nanoseconds_at(stamp));
        if (stamp > 0) intervals.push_back(static_cast<double>(nanoseconds - previous) / 1e9);
        previous = nanoseconds;
    }
    marker_seconds_.clear();
    stamps_.clear();
    return intervals;
}

}  // namespace cwsearch::opencl
