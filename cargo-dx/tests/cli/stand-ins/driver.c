/* NVIDIA's driver with a GPU of compute capability 8.9 and, if TWO is set, one of 6.1.
   VERSION, INIT and LOAD set what those calls give, and WRONG is added to the results of
   `squares`. Any other kernel does nothing, and loading the one that CRASH names ends the
   process. */

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int set(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }
static void *current;

int cuDriverGetVersion(int *version) { *version = set("VERSION", 12040); return 0; }
int cuInit(unsigned flags) { return set("INIT", 0); }
int cuDeviceGetCount(int *count) { *count = 1 + set("TWO", 0); return 0; }
int cuDeviceGet(int *device, int index) { *device = 100 + index; return 0; }
int cuDeviceGetName(char *name, int room, int device) { snprintf(name, room, "Card %d", device); return 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int device) { *bytes = (size_t)24 << 30; return 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device) {
    switch (attribute) {
    case 16: *value = 128; return 0;
    case 75: *value = device == 100 ? 8 : 6; return 0;
    case 76: *value = device == 100 ? 9 : 1; return 0;
    default: return 1;
    }
}

int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &current; return 0; }
int cuDevicePrimaryCtxRelease_v2(int device) { return 0; }
int cuCtxSetCurrent(void *context) { current = context; return 0; }
int cuMemAlloc_v2(void **address, size_t bytes) { *address = calloc(bytes, 1); return 0; }
int cuMemcpyHtoD_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }
int cuMemcpyDtoH_v2(void *to, void *from, size_t bytes) { memcpy(to, from, bytes); return 0; }

int cuModuleLoadData(const char **module, const char *ptx) {
    if (getenv("CRASH") && strstr(ptx, getenv("CRASH"))) raise(SIGKILL);
    *module = strdup(ptx);
    return current ? set("LOAD", 0) : 201;
}

int cuModuleGetFunction(const char **function, const char *module, const char *name) {
    char entry[256];
    snprintf(entry, sizeof entry, ".entry %s(", name);
    return (*function = strstr(module, entry)) ? 0 : 500;
}

/* The one parameter of `squares` has a header of nine words, then an address and a length. */
int cuLaunchKernel(void *function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                   unsigned bz, unsigned shared, void *stream, uint64_t **parameters, void *extra) {
    if (function && !strncmp(function, ".entry probes", 13)) return 0;
    if (!function || !gx || !bx || gy * gz * by * bz != 1 || shared || stream || extra) return 1;
    uint32_t *out = (uint32_t *)parameters[0][9];
    for (uint32_t i = 0; i < parameters[0][10]; i++) out[i] = i * i + set("WRONG", 0);
    return 0;
}
