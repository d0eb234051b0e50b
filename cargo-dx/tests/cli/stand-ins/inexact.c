/* The system's OpenCL loader, but every device lacks f32 subnormals and has room for only 32
   threads in a block. It must be linked with that loader, where every other call is then found. */

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_WORK_GROUP_SIZE = 0x1004, SINGLE_FP_CONFIG = 0x101B, FP_DENORM = 1 };

int clGetDeviceInfo(void *device, unsigned name, size_t room, void *value, size_t *size) {
    __typeof__(clGetDeviceInfo) *real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clGetDeviceInfo");
    int status = real(device, name, room, value, size);
    if (status == 0 && name == SINGLE_FP_CONFIG && value) *(uint64_t *)value &= ~(uint64_t)FP_DENORM;
    if (status == 0 && name == MAX_WORK_GROUP_SIZE && value) *(size_t *)value = 32;
    return status;
}
