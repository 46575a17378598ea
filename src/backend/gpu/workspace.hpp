#pragma once

#include "backend/device_layout.hpp"
#include "backend/gpu/budget.hpp"
#include "backend/gpu/launch_size.hpp"
#include "backend/gpu/stage_clock.hpp"
#include "kernels/arguments.h"

#include <optional>

namespace cwsearch {

/// Blocks of 2F have failed the check of their power.
struct BrokenBlocks : DeviceFailure {
    BrokenBlocks() : DeviceFailure("wrong results: spectra of 2F do not keep the power of their time series") {}
};

/// A device with the buffers and FFT plans of one Shape.
class Workspace {
public:
    using Buffer = DeviceLayout::Buffer;

    Workspace(Device& device, const Shape& shape, MemoryRequest memory, CancelCheck check_cancel);

    const Shape& shape() const { return shape_; }
    const DeviceLayout& layout() const { return layout_; }
    int group_size() const { return device_->group_size(); }
    DeviceBuffer& operator[](Buffer buffer) { return *buffers_[buffer]; }

    /// Each frees the other method's buffers, and allocates its own.
    void use_resampling() { hold(Buffer::segments, Buffer::templates); }
    void use_direct_method() { hold(Buffer::templates, Buffer::buffers); }

    void set_data(std::shared_ptr<const SftData> data);
    const std::shared_ptr<const SftData>& shared_data() const { return data_; }
    const SftData& data() const { return *data_; }
    /// Puts the SFTs [first, end), of at most one segment, on the device with as many others as fit.
    /// Returns the range that is there.
    std::pair<int, int> make_resident(int first, int end);

    /// Calls `action(first, end, first resident SFT)` for runs of segments whose SFTs are on the device together.
    template <class Sfts, class Action> void for_resident_segments(int first, int end, Sfts sfts_of, Action action) {
        while (first < end) {
            const auto [lowest, limit] = make_resident(sfts_of(first).first, sfts_of(first).second);
            int next = first + 1;
            while (next < end && sfts_of(next).first >= lowest && sfts_of(next).second <= limit) ++next;
            action(std::exchange(first, next), next, lowest);
        }
    }

    template <class Arguments, class... Buffers>
    void launch(Kernel kernel, std::size_t groups, const Arguments& arguments, Buffers... buffers) {
        const std::array memory{&(*this)[buffers].memory()...};
        ++queued_launches_;
        if (groups > 0) device_->launch(kernel, groups, std::as_bytes(std::span(&arguments, 1)), memory);
    }
    void transform_long() { long_fft_->run(memory_of(Buffer::long_batch), memory_of(Buffer::short_batch)); }
    void transform_short() { short_fft_->run(memory_of(Buffer::short_batch), memory_of(Buffer::fft_scratch)); }

    /// The work that follows counts towards this stage.
    void begin(EngineUsage::Stage stage) { clock_.begin(stage); }

    /// Waits for the device. Returns the seconds of the last stage.
    double finish();
    /// The outcome as of the last `finish`. The device counts afresh.
    CwOutcome take_outcome();
    /// The most points of FFTs for a launch.
    double points_at_once() const { return queue_size_.work(); }
    /// Follows a launch for so many points. Calls `finish` once the queue holds as many as one launch may.
    void pace(double points);
    /// Its seconds count from the last `restart_clock`.
    EngineUsage usage() const { return {clock_.seconds(), budget_->peak()}; }
    void restart_clock() { clock_.restart(); }

private:
    void plan_ffts();
    void hold(Buffer first, Buffer end);
    DeviceMemory& memory_of(Buffer buffer) { return (*this)[buffer].memory(); }

    Device* device_;
    Shape shape_;
    CancelCheck check_cancel_;
    DeviceLayout layout_;
    std::optional<MemoryBudget> budget_;
    std::optional<MemoryBudget::Lease> fft_tables_;
    std::array<std::optional<DeviceBuffer>, Buffer::buffers> buffers_;
    std::unique_ptr<DeviceFft> long_fft_;
    std::unique_ptr<DeviceFft> short_fft_;
    std::shared_ptr<const SftData> data_;
    /// If the SFTs do not all fit, and so are sent for each job.
    std::unique_ptr<PinnedBytes> pinned_bins_, pinned_variances_;
    std::pair<int, int> resident_{0, 0};
    StageClock clock_{*device_};
    CwOutcome outcome_{};
    int queued_launches_ = 0;
    double queued_points_ = 0;
    LaunchSize queue_size_{1 << 23};
};

}  // namespace cwsearch
