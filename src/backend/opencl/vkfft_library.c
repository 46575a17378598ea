#include "backend/opencl/vkfft_library.h"

#include <stdbool.h>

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

/// CPU devices claim megabytes of local memory. A work-group that used it all would overflow a thread's stack.
static cl_int modest_info(cl_device_id device, cl_device_info name, size_t bytes, void* value, size_t* needed) {
    const cl_ulong most_local_bytes = 128 << 10;
    const cl_int status = clGetDeviceInfo(device, name, bytes, value, needed);
    if (status == CL_SUCCESS && name == CL_DEVICE_LOCAL_MEM_SIZE && *(cl_ulong*)value > most_local_bytes)
        *(cl_ulong*)value = most_local_bytes;
    return status;
}

/// Working out its launches costs VkFFT nearly as much as the driver takes for them, so they are noted and repeated.
enum { most_launches = 4 };
typedef struct {
    /// False if they are too many, or if one kernel runs twice and so has lost its first arguments.
    bool repeatable;
    int count;
    struct {
        cl_kernel kernel;
        size_t global[3], local[3];
    } all[most_launches];
} Launches;

static _Thread_local Launches* active_launches;

static cl_int noted_launch(cl_command_queue queue, cl_kernel kernel, const size_t* global, const size_t* local) {
    Launches* launches = active_launches;
    for (int index = 0; index < launches->count; ++index) launches->repeatable &= launches->all[index].kernel != kernel;
    launches->repeatable &= launches->count < most_launches;
    if (launches->repeatable) {
        launches->all[launches->count].kernel = kernel;
        for (int axis = 0; axis < 3; ++axis) {
            launches->all[launches->count].global[axis] = global[axis];
            launches->all[launches->count].local[axis] = local[axis];
        }
        ++launches->count;
    }
    return clEnqueueNDRangeKernel(queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
}

static cl_int repeat(const Launches* launches, cl_command_queue queue) {
    cl_int status = CL_SUCCESS;
    for (int index = 0; index < launches->count && status == CL_SUCCESS; ++index)
        status = clEnqueueNDRangeKernel(queue, launches->all[index].kernel, 3, NULL, launches->all[index].global,
                                        launches->all[index].local, 0, NULL, NULL);
    return status;
}

#define clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, ...) noted_launch(queue, kernel, global, local)
#define clCreateProgramWithSource(context, count, sources, lengths, status) built_program(*(sources), status)
#define clGetDeviceInfo modest_info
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
    Launches launches;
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
    active_launches = &plan->launches;
    const VkFFTResult status = initializeVkFFT(&plan->application, configuration);
    if (status == VKFFT_SUCCESS)
        *result = plan;
    else
        free(plan);
    return status;
}

int cw_vkfft_run(CwVkfft* plan, cl_command_queue queue, cl_mem data, cl_mem scratch) {
    if (plan->launches.repeatable)
        return repeat(&plan->launches, queue) == CL_SUCCESS ? VKFFT_SUCCESS : VKFFT_ERROR_FAILED_TO_LAUNCH_KERNEL;
    plan->launches = (Launches){.repeatable = true};
    active_launches = &plan->launches;
    plan->queue = queue;
    plan->data = data;
    plan->scratch = scratch;
    VkFFTLaunchParams launch = {.commandQueue = &plan->queue};
    const int forward = -1;
    return VkFFTAppend(&plan->application, forward, &launch);
}

void cw_vkfft_forget_buffers(CwVkfft* plan) { plan->launches.repeatable = false; }

size_t cw_vkfft_scratch_bytes(const CwVkfft* plan) {
    return plan->application.localFFTPlan->numAxisUploads[0] > 1 ? plan->bytes : 0;
}

void cw_vkfft_free(CwVkfft* plan) {
    deleteVkFFT(&plan->application);
    free(plan);
}
