// A stand-in for NVIDIA's driver with one device. It runs nothing, prints the shape of each launch,
// and refuses a call unless the device's primary context is current. The case adds a function
// that only makes that check, for each call that dx declares and this file leaves out.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_CONTEXT = 201, MAJOR = 75, MAX_THREADS = 0 };

static char primary;
static __thread void *current;

int in_context(void) { return current == &primary ? 0 : INVALID_CONTEXT; }

int cuDriverGetVersion(int *version) { *version = 12000; return 0; }
int cuInit(unsigned flags) { return 0; }
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return 0; }
int cuDeviceGetName(char *name, int room, int device) { strcpy(name, "Mock"); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = 1 << 30; return 0; }
int cuDeviceGetAttribute(int *value, int attribute, int device) {
    *value = attribute == MAJOR ? 9 : 100 << 10;
    return 0;
}
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &primary; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxGetCurrent(void **context) { *context = current; return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }

int cuMemHostAlloc(void **address, size_t bytes, unsigned flags) {
    *address = calloc(bytes, 1);
    return in_context();
}

int cuFuncGetAttribute(int *value, int attribute, void *function) {
    *value = attribute == MAX_THREADS ? 1024 : 0;
    return in_context();
}

// A multiprocessor holds 384 threads, so blocks of 128 fill it and blocks of 256 do not.
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *function, int threads, size_t shared) {
    *blocks = 384 / threads;
    return in_context();
}

// The configuration starts with the sizes of the grid and of the block.
int cuLaunchKernelEx(const unsigned *sizes, void *function, void **params, void **extra) {
    if (in_context() == 0) {
        printf("%ux%u of %ux%u\n", sizes[0], sizes[1], sizes[3], sizes[4]);
        fflush(stdout);
    }
    return in_context();
}
