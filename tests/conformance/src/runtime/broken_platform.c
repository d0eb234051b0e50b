// An OpenCL driver whose one platform fails when it is asked for its devices.

#include <string.h>

enum { NAME = 0x0902, VERSION = 0x0901, EXTENSIONS = 0x0904, OUT_OF_RESOURCES = -5 };

static int platform_info(void *platform, unsigned what, size_t room, void *value, size_t *size) {
    const char *text = what == NAME         ? "Broken on purpose"
                       : what == VERSION    ? "OpenCL 1.2"
                       : what == EXTENSIONS ? "cl_khr_icd"
                                            : "BROKEN";
    if (size) *size = strlen(text) + 1;
    if (value) strncpy(value, text, room);
    return 0;
}

static int devices(void *platform, unsigned long type, unsigned room, void **list, unsigned *count) {
    if (count) *count = 0;
    return OUT_OF_RESOURCES;
}

// A platform starts with a pointer to its calls, in the order that cl_icd.h gives.
static void *calls[256] = {0, platform_info, devices};
static void **platform = calls;

static int platforms(unsigned room, void **list, unsigned *count) {
    if (count) *count = 1;
    if (list && room) list[0] = &platform;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return platforms;
    return strcmp(name, "clGetPlatformInfo") == 0 ? platform_info : 0;
}
