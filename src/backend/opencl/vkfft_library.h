// The little of VkFFT that is used. Its header takes long to compile, so only vkfft_library.c includes it.
#pragma once

#include <CL/cl.h>

#ifdef __cplusplus
extern "C" {
#endif

/// What VkFFT calls while it plans. Both return null on failure.
typedef struct {
    void* owner;
    cl_program (*build)(void* owner, const char* source);
    cl_mem (*make_table)(void* owner, cl_mem_flags flags, size_t bytes, void* values);
} CwVkfftHooks;

typedef struct CwVkfft CwVkfft;

/// These two return 0, or VkFFT's error number.
int cw_vkfft_plan(CwVkfft** plan, cl_device_id device, cl_context context, int length, int batch, CwVkfftHooks hooks);
int cw_vkfft_run(CwVkfft* plan, cl_command_queue queue, cl_mem data, cl_mem scratch);
/// Until this is called, every run must be given the same buffers.
void cw_vkfft_forget_buffers(CwVkfft* plan);
size_t cw_vkfft_scratch_bytes(const CwVkfft* plan);
void cw_vkfft_free(CwVkfft* plan);

#ifdef __cplusplus
}
#endif
