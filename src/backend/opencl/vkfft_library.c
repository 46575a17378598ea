#include "backend/opencl/vkfft_library.h"

// VkFFT's own way of saving programs stops at a binary's first zero byte, and it does not report the size of its
// tables. So its calls that make them are redirected.
static _Thread_local CwVkfftHooks active_hooks;

static cl_program built_program(const char* source, cl_int* status) {
    cl_program program = active_hooks.build(active_hooks.owner, source);
    *status = program ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
    return program;
}

static cl_mem counted_table(cl_mem_flags flags, size_t bytes, void* values, cl_int* status) {
    cl_mem table = active_hooks.make_table(active_hooks.owner, flags, bytes, values);
    *status = table ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return table;
}

#define clCreateProgramWithSource(context, count, sources, lengths, status) built_program(*(sources), status)
#define clBuildProgram(...) CL_SUCCESS
#define clCreateBuffer(context, flags, bytes, values, status) counted_table(flags, bytes, values, status)
#define VKFFT_BACKEND 3
#include <vkFFT.h>

/// VkFFT keeps pointers to all of these.
struct CwVkfft {
    VkFFTApplication application;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem data, scratch;
    uint64_t bytes;
};

int cw_vkfft_plan(CwVkfft** result, cl_device_id device, cl_context context, int length, int batch,
                  CwVkfftHooks hooks) {
    CwVkfft* plan = calloc(1, sizeof(CwVkfft));
    if (!plan) return VKFFT_ERROR_MALLOC_FAILED;
    plan->device = device;
    plan->context = context;
    plan->bytes = sizeof(cl_float2) * length * batch;
    const VkFFTConfiguration configuration = {.FFTdim = 1,
                                              .size = {length},
                                              .numberBatches = batch,
                                              .makeForwardPlanOnly = 1,
                                              .device = &plan->device,
                                              .context = &plan->context,
                                              .buffer = &plan->data,
                                              .bufferSize = &plan->bytes,
                                              .userTempBuffer = 1,
                                              .tempBuffer = &plan->scratch,
                                              .tempBufferSize = &plan->bytes};
    active_hooks = hooks;
    const VkFFTResult status = initializeVkFFT(&plan->application, configuration);
    if (status == VKFFT_SUCCESS)
        *result = plan;
    else
        free(plan);
    return status;
}

int cw_vkfft_run(CwVkfft* plan, cl_command_queue queue, cl_mem data, cl_mem scratch) {
    plan->queue = queue;
    plan->data = data;
    plan->scratch = scratch;
    VkFFTLaunchParams launch = {.commandQueue = &plan->queue};
    const int forward = -1;
    return VkFFTAppend(&plan->application, forward, &launch);
}

size_t cw_vkfft_scratch_bytes(const CwVkfft* plan) {
    return plan->application.localFFTPlan->numAxisUploads[0] > 1 ? plan->bytes : 0;
}

void cw_vkfft_free(CwVkfft* plan) {
    deleteVkFFT(&plan->application);
    free(plan);
}
