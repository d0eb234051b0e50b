// Reproduces in plain OpenCL C the bugs of Mesa's llvmpipe that dx works around or refuses. It runs
// on the first device, and prints each result beside the right one.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static const char *const SOURCE =
    "kernel void long_loop(global uint *x) {\n"
    "    uint rounds = 0;\n"
    "    while (rounds * x[1] < x[0]) rounds++;\n"
    "    x[0] = rounds;\n"
    "}\n"
    "kernel void after_loop(global uint *x) {\n"
    "    uint i = 0, len = 3 + 5 * get_local_id(0);\n"
    "    bool has_ended;\n"
    "    while (!(has_ended = i >= len) && ++i != 3 * x[1] + 100 * get_local_id(0)) {}\n"
    "    if (get_local_id(0) == 0) x[0] = has_ended ? 0 : i;\n"
    "}\n"
    "#define STEP if (++steps == stop) goto end; x[1] += steps;\n"
    "#define TEN(s) s s s s s s s s s s\n"
    "kernel void deep_nest(global uint *x) {\n"
    "    uint steps = 0, stop = x[0];\n"
    "    TEN(TEN(STEP))\n"
    "end:\n"
    "    x[0] = steps;\n"
    "}\n";

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, 0) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0)) return 1;
    cl_context context = clCreateContext(0, 1, &device, 0, 0, 0);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, 0);
    cl_program program = clCreateProgramWithSource(context, 1, (const char **)&SOURCE, 0, 0);
    if (clBuildProgram(program, 1, &device, "", 0, 0)) return 1;

    const struct { const char *name; cl_uint count; size_t threads; } cases[] = {
        {"long_loop", 100000, 1}, {"deep_nest", 90, 1}, {"after_loop", 3, 2}};
    for (int i = 0; i < 3; i++) {
        cl_uint x[2] = {cases[i].count, 1};
        cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, x, 0);
        cl_kernel kernel = clCreateKernel(program, cases[i].name, 0);
        if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) ||
            clEnqueueNDRangeKernel(queue, kernel, 1, 0, &cases[i].threads, &cases[i].threads, 0, 0, 0) ||
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof x, x, 0, 0, 0)) return 1;
        printf("%s counts to %u, and should count to %u\n", cases[i].name, x[0], cases[i].count);
    }
    return 0;
}
