#include "backend/opencl/fft_libraries.hpp"

#include "backend/opencl/program.hpp"
#include "backend/opencl/vkfft_library.h"
#include "platform/process.hpp"

#include <clFFT.h>
#include <fmt/format.h>

namespace cwsearch::opencl {

namespace {

class Vkfft final : public DeviceFft {
public:
    Vkfft(const Session& session, int length, int batch) : session_(session) {
        CwVkfft* plan = nullptr;
        const int status =
            cw_vkfft_plan(&plan, session.device, session.context.get(), length, batch, {this, build, make_table});
        plan_.reset(plan);
        if (failure_) std::rethrow_exception(failure_);
        require_success(status, "planning an FFT");
    }

    std::size_t scratch_bytes() const override { return cw_vkfft_scratch_bytes(plan_.get()); }
    std::size_t own_bytes() const override { return table_bytes_; }
    void run(DeviceMemory& data, DeviceMemory& scratch) override {
        require_success(cw_vkfft_run(plan_.get(), session_.queue.get(), handle_of(data), handle_of(scratch)), "an FFT");
    }
    void forget_buffers() override { cw_vkfft_forget_buffers(plan_.get()); }

private:
    static void require_success(int status, std::string_view action) {
        if (status != 0) throw DeviceFailure(fmt::format("{} failed: VkFFT error {}", action, status));
    }

    /// An exception must not pass through VkFFT, so it waits in `failure_`.
    template <class Make> static auto guarded(void* owner, Make make) {
        Vkfft& self = *static_cast<Vkfft*>(owner);
        decltype(make(self)) made;
        try {
            made = make(self);
        } catch (...) {
            self.failure_ = std::current_exception();
        }
        return made.release();
    }

    static cl_program build(void* owner, const char* source) {
        return guarded(owner, [&](Vkfft& self) { return build_program(self.session_, source, ""); });
    }

    static cl_mem make_table(void* owner, cl_mem_flags flags, std::size_t bytes, void* values) {
        return guarded(owner, [&](Vkfft& self) {
            self.table_bytes_ += bytes;
            return create("allocating memory", clCreateBuffer, self.session_.context.get(), flags, bytes, values);
        });
    }

    const Session& session_;
    std::size_t table_bytes_ = 0;
    std::exception_ptr failure_;
    std::unique_ptr<CwVkfft, void (*)(CwVkfft*)> plan_{nullptr, cw_vkfft_free};
};

class Clfft final : public DeviceFft {
public:
    Clfft(const Session& session, int length) : queue_(session.queue.get()), length_(length) {
        static const clfftStatus set_up = clfftSetup(nullptr);
        check(set_up, "starting clFFT");
        check(clfftCreateDefaultPlan(&plan_, session.context.get(), CLFFT_1D, &length_), "planning an FFT");
    }
    ~Clfft() override { clfftDestroyPlan(&plan_); }

    /// The default plan is single-precision, interleaved, in place and unscaled.
    void make(int batch) {
        check(clfftSetPlanBatchSize(plan_, batch), "planning an FFT");
        check(clfftSetPlanDistance(plan_, length_, length_), "planning an FFT");
        // clFFT only prints its compiler's log, and may even report success after a build has failed.
        cl_int status = CL_SUCCESS;
        const std::string log = printed_during([&] { status = clfftBakePlan(plan_, 1, &queue_, nullptr, nullptr); });
        if (log.find("BUILD LOG") != std::string::npos)
            throw DeviceFailure("building clFFT's kernels failed: " + first_error(log));
        check(status, "planning an FFT");
        check(clfftGetTmpBufSize(plan_, &scratch_bytes_), "planning an FFT");
    }

    std::size_t scratch_bytes() const override { return scratch_bytes_; }
    /// clFFT's twiddle factors are constants in its kernels, of which a plan has a few.
    std::size_t own_bytes() const override { return 3 * sizeof(cl_float2) * std::min<std::size_t>(length_, 4096); }
    void run(DeviceMemory& data, DeviceMemory& scratch) override {
        cl_mem buffer = handle_of(data);
        check(clfftEnqueueTransform(plan_, CLFFT_FORWARD, 1, &queue_, 0, nullptr, nullptr, &buffer, nullptr,
                                    scratch_bytes_ > 0 ? handle_of(scratch) : nullptr),
              "an FFT");
    }

private:
    cl_command_queue queue_;
    std::size_t length_;
    clfftPlanHandle plan_ = 0;
    std::size_t scratch_bytes_ = 0;
};

}  // namespace

std::unique_ptr<DeviceFft> plan_vkfft(const Session& session, int length, int batch) {
    return std::make_unique<Vkfft>(session, length, batch);
}

std::unique_ptr<DeviceFft> plan_clfft(const Session& session, int length, int batch) {
    auto fft = std::make_unique<Clfft>(session, length);
    fft->make(batch);
    return fft;
}

}  // namespace cwsearch::opencl
