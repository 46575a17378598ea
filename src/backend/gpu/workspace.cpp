#include "backend/gpu/workspace.hpp"

#include <numeric>

namespace cwsearch {

namespace {

/// NVIDIA's driver spins once it holds about 1,000 commands, and FFTs and transfers come on top of these.
constexpr int most_queued_launches = 550;

double mebibytes(std::uint64_t bytes) { return std::ceil(static_cast<double>(bytes) / (1 << 20)); }

}  // namespace

Workspace::Workspace(Device& device, const Shape& shape, MemoryRequest memory, CancelCheck check_cancel)
    : device_(&device), shape_(shape), check_cancel_(std::move(check_cancel)) {
    const CwGeometry& geometry = shape.geometry;
    const std::uint64_t budget = memory.budget;
    DeviceLimits limits{budget, device_->largest_allocation()};
    if (geometry.long_length > 0) {
        plan_ffts();
        limits.fft_scratch = short_fft_->scratch_bytes();
        limits.long_fft_scratch = long_fft_->scratch_bytes();
        limits.fft_tables = long_fft_->own_bytes() + short_fft_->own_bytes();
    }
    // Leave some of the free memory to the driver, which rounds allocations up.
    const std::uint64_t free = device_->free_bytes() / 10 * 9;
    limits.budget = std::min(budget == 0 ? default_memory_budget : budget, free);
    const std::uint64_t most = budget == 0 ? free : limits.budget;
    layout_ = device_layout(shape, limits);
    limits.budget = layout_.peak() >> (2 * memory.shrinks);
    if (memory.shrinks > 0) layout_ = device_layout(shape, limits);
    if (layout_.peak() > most)
        throw DeviceFailure(fmt::format("the search needs {} MiB of device memory, and {} MiB {}",
                                        mebibytes(layout_.peak()), most >> 20,
                                        most == budget ? "is the budget" : "can be had"));
    if (std::ranges::max(layout_.bytes) > limits.largest_allocation)
        throw DeviceFailure(fmt::format("the search needs a buffer of {} MiB, and the device's limit is {} MiB",
                                        mebibytes(std::ranges::max(layout_.bytes)), limits.largest_allocation >> 20));
    budget_.emplace(layout_.peak());
    fft_tables_.emplace(*budget_, limits.fft_tables);
    for (const Buffer buffer : {Buffer::sfts, Buffer::variances, Buffer::first_bins, Buffer::outcome})
        buffers_[buffer].emplace(*device_, *budget_, layout_.bytes[buffer]);
    if (geometry.long_length > 0) use_resampling();
}

void Workspace::plan_ffts() {
    const CwGeometry& geometry = shape_.geometry;
    long_fft_ = device_->plan_fft(geometry.long_length, 2 * geometry.streams * shape_.segments_per_transform);
    short_fft_ = device_->plan_fft(geometry.block_length, 2 * geometry.streams * shape_.blocks_per_transform);
}

void Workspace::hold(Buffer first, Buffer end) {
    if (buffers_[first]) return;
    // FFT plans are tied to their buffers.
    if (buffers_[Buffer::long_batch]) {
        long_fft_.reset();
        short_fft_.reset();
    }
    for (int buffer = Buffer::segments; buffer < Buffer::buffers; ++buffer) buffers_[buffer].reset();
    for (int buffer = first; buffer < end; ++buffer)
        buffers_[buffer].emplace(*device_, *budget_, layout_.bytes[buffer]);
    if (buffers_[Buffer::long_batch] && !long_fft_) plan_ffts();
}

void Workspace::set_data(std::shared_ptr<const SftData> data) {
    pinned_bins_.reset();
    pinned_variances_.reset();
    data_ = std::move(data);
    resident_ = {0, 0};
    if (!data_) return;
    (*this)[Buffer::first_bins].write(data_->first_bins);
    if (std::span(data_->bins).size_bytes() <= layout_.bytes[Buffer::sfts]) return;
    pinned_bins_ = device_->pin(std::as_bytes(std::span(data_->bins)));
    pinned_variances_ = device_->pin(std::as_bytes(std::span(data_->variances)));
}

std::pair<int, int> Workspace::make_resident(int first, int end) {
    if (first < resident_.first || end > resident_.second) {
        // A slice with fewer bins than the widest leaves room for more SFTs.
        const std::size_t width = data_->bins_per_sft;
        const auto room = static_cast<int>(
            std::min<std::size_t>(layout_.bytes[Buffer::sfts] / sizeof(CwComplex) / width, shape_.sfts));
        first = std::min(first, shape_.sfts - room);
        resident_ = {first, first + room};
        const auto send = [&](Buffer buffer, const auto& values, PinnedBytes* pinned) {
            const std::size_t row = sizeof(values[0]) * width;
            if (pinned != nullptr)
                pinned->send(first * row, room * row, memory_of(buffer));
            else
                (*this)[buffer].write(std::span(values).subspan(first * width, room * width));
        };
        send(Buffer::sfts, data_->bins, pinned_bins_.get());
        send(Buffer::variances, data_->variances, pinned_variances_.get());
    }
    return resident_;
}

double Workspace::finish() {
    clock_.stop();
    (*this)[Buffer::outcome].read(std::span(&outcome_, 1));
    const StageClock::Reading reading = clock_.read();
    queued_launches_ = 0;
    if (queued_points_ > 0) queue_size_.observe(std::exchange(queued_points_, 0), reading.without_selection);
    if (outcome_.broken_blocks != 0) throw BrokenBlocks();
    check_cancel_();
    return reading.last_stage;
}

CwOutcome Workspace::take_outcome() {
    (*this)[Buffer::outcome].write(std::array<CwOutcome, 1>{});
    return outcome_;
}

void Workspace::pace(double points) {
    queued_points_ += points;
    if (queued_points_ < queue_size_.work() && queued_launches_ < most_queued_launches) return;
    finish();
    begin(clock_.stage());
}

}  // namespace cwsearch
