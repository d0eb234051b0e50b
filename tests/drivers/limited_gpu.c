// An OpenCL loader that makes every device of the real one look like a modest GPU, and holds
// programs to those limits: 256 work-items, 32 KiB of local memory, no f64, no 64-bit atomics, no
// exact division, no sub-groups, and fewer than 2^32 work-items along an axis.
//
// It is linked with the real loader, which supplies every call that it does not define. A program
// gets it through OPENCL_DYLIB_PATH.
//
//   LIMITED_GPU_KEEPS       The names of extensions that stay.
//   LIMITED_GPU_FLUSHES=1   The device also says that it has no f32 subnormals.

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 256, LOCAL_BYTES = 32 << 10 };
enum {
    DEVICE_TYPE = 0x1000, MAX_WORK_GROUP_SIZE = 0x1004, SINGLE_FP_CONFIG = 0x101B,
    LOCAL_MEM_SIZE = 0x1023, EXTENSIONS = 0x1030, KERNEL_LOCAL_MEM_SIZE = 0x11B2,
};
enum { TYPE_GPU = 4, FP_DENORM = 1, FP_CORRECTLY_ROUNDED = 128 };
enum { OUT_OF_RESOURCES = -5, INVALID_WORK_GROUP_SIZE = -54, INVALID_GLOBAL_WORK_SIZE = -63 };

#define REAL(function) ((__typeof__(function) *)dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))

int clGetKernelWorkGroupInfo(void *kernel, void *device, unsigned what, size_t room, void *value, size_t *size);

// Overwrites with spaces each extension that holds `part`, unless it is to be kept.
static void hide(char *extensions, const char *part) {
    const char *kept = getenv("LIMITED_GPU_KEEPS");
    for (char *name = extensions; *name;) {
        size_t len = strcspn(name, " ");
        char own[256];
        snprintf(own, sizeof own, "%.*s", (int)len, name);
        if (strstr(own, part) && !(kept && strstr(kept, own))) memset(name, ' ', len);
        name += len + (name[len] == ' ');
    }
}

int clGetDeviceInfo(void *device, unsigned what, size_t room, void *value, size_t *size) {
    int status = REAL(clGetDeviceInfo)(device, what, room, value, size);
    if (status || !value) return status;
    uint64_t *number = value;
    if (what == DEVICE_TYPE) *number = TYPE_GPU;
    if (what == MAX_WORK_GROUP_SIZE) *number = THREADS;
    if (what == LOCAL_MEM_SIZE) *number = LOCAL_BYTES;
    if (what == SINGLE_FP_CONFIG) *number &= ~FP_CORRECTLY_ROUNDED;
    if (what == SINGLE_FP_CONFIG && getenv("LIMITED_GPU_FLUSHES")) *number &= ~FP_DENORM;
    if (what == EXTENSIONS) {
        hide(value, "fp64");
        hide(value, "int64");
        hide(value, "subgroup");
    }
    return 0;
}

// The real device is a CPU, so its driver still needs the macro that dx defines for CPU devices.
int clBuildProgram(void *program, unsigned count, void **devices, const char *options, void *notify, void *data) {
    char all[1024];
    snprintf(all, sizeof all, "%s -DDX_ON_CPU", options);
    return REAL(clBuildProgram)(program, count, devices, all, notify, data);
}

int clEnqueueNDRangeKernel(void *queue, void *kernel, unsigned axes, const size_t *offset, const size_t *all,
                           const size_t *group, unsigned waits, const void *events, void *event) {
    size_t threads = 1;
    for (unsigned axis = 0; axis < axes; axis++) {
        if (all[axis] > UINT32_MAX) return INVALID_GLOBAL_WORK_SIZE;
        threads *= group[axis];
    }
    if (threads > THREADS) return INVALID_WORK_GROUP_SIZE;
    uint64_t bytes = 0;
    REAL(clGetKernelWorkGroupInfo)(kernel, 0, KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes, 0);
    if (bytes > LOCAL_BYTES) return OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, all, group, waits, events, event);
}
