// The twin of src/hologram/kernel.rs in CUDA C++: the same algorithm, data and launch shape.
//
//     nvcc -O3 -arch=native hologram.cu -o hologram-twin
//     hologram-bench --twin hologram-twin
//
// It reads a job from standard input, as text, and answers with the GPU's name. After that,
// `render` gives the nanoseconds of one launch and wait, `field` gives the pixels' bytes, and
// `quit` ends it.

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

constexpr unsigned BLOCK_X = 32, BLOCK_Y = 8;

struct Plane {
    double left, top, pitch, max_sine;
};

struct __align__(16) Window {
    unsigned left, right, top, bottom;
};

struct __align__(16) Source {
    Window window;
    double x, y, depth_squared, gain, depth, curvature;
};

// The fused operations are spelled out where the order matters: a phase that rounded otherwise
// than in Rust would hide real faults behind a wide tolerance. nvcc is free to fuse the rest.
template <bool FRESNEL>
__global__ void __launch_bounds__(BLOCK_X * BLOCK_Y)
    hologram(Plane plane, const Source *__restrict__ sources, int count,
             double2 *__restrict__ field, unsigned width, unsigned height) {
    const unsigned u = blockIdx.x * BLOCK_X + threadIdx.x, v = blockIdx.y * BLOCK_Y + threadIdx.y;
    if (u >= width || v >= height) return;
    const double x = fma(double(u), plane.pitch, plane.left);
    const double y = fma(double(v), -plane.pitch, plane.top);
    double re = 0.0, im = 0.0;
    for (int i = 0; i < count; ++i) {
        const Source &source = sources[i];
        const Window w = source.window;
        if (!((w.left <= u) & (u < w.right) & (w.top <= v) & (v < w.bottom))) continue;
        const double s = x - source.x, t = y - source.y;
        double size, phase;
        if (FRESNEL) {
            size = source.gain;
            phase = fma(fma(s, s, t * t), source.curvature, source.depth);
        } else {
            const double r_squared = fma(s, s, fma(t, t, source.depth_squared));
            const double r = sqrt(r_squared);
            const double reach = plane.max_sine * r;
            const bool shallow = (fabs(s) < reach) & (fabs(t) < reach);
            size = source.gain * (1.0 / r_squared);
            size = shallow ? size : 0.0;
            phase = r;
        }
        double sin, cos;
        sincospi(phase, &sin, &cos);
        re += size * sin;
        im -= size * cos;
    }
    field[u + v * width] = make_double2(re, im);
}

[[noreturn]] static void fail(const std::string &why) {
    std::cerr << "hologram-twin: " << why << std::endl;
    std::exit(EXIT_FAILURE);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) fail(cudaGetErrorString(status));
}

int main() {
    bool fresnel;
    unsigned width, height;
    int count;
    Plane plane;
    std::cin >> fresnel >> width >> height >> count;
    std::cin >> plane.left >> plane.top >> plane.pitch >> plane.max_sine;
    if (!std::cin) fail("expected a job from hologram-bench");
    std::vector<Source> sources(count);
    for (Source &s : sources) {
        std::cin >> s.window.left >> s.window.right >> s.window.top >> s.window.bottom;
        std::cin >> s.x >> s.y >> s.depth_squared >> s.gain >> s.depth >> s.curvature;
    }
    if (!std::cin) fail("the job is cut short");

    const size_t source_bytes = sizeof(Source) * count;
    const size_t field_bytes = sizeof(double2) * width * height;
    Source *device_sources;
    double2 *device_field;
    check(cudaMalloc(&device_sources, source_bytes));
    check(cudaMalloc(&device_field, field_bytes));
    check(cudaMemcpy(device_sources, sources.data(), source_bytes, cudaMemcpyHostToDevice));
    // All ones is a NaN, so a pixel that is never written fails the comparison.
    check(cudaMemset(device_field, 0xff, field_bytes));
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, 0));
    std::cout << device.name << std::endl;

    const auto kernel = fresnel ? hologram<true> : hologram<false>;
    const dim3 block(BLOCK_X, BLOCK_Y);
    const dim3 grid((width + BLOCK_X - 1) / BLOCK_X, (height + BLOCK_Y - 1) / BLOCK_Y);
    for (std::string request; std::cin >> request && request != "quit";) {
        if (request == "render") {
            const auto start = std::chrono::steady_clock::now();
            kernel<<<grid, block>>>(plane, device_sources, count, device_field, width, height);
            check(cudaGetLastError());
            check(cudaDeviceSynchronize());
            const std::chrono::nanoseconds time = std::chrono::steady_clock::now() - start;
            std::cout << time.count() << std::endl;
        } else if (request == "field") {
            std::vector<char> bytes(field_bytes);
            check(cudaMemcpy(bytes.data(), device_field, field_bytes, cudaMemcpyDeviceToHost));
            std::cout.write(bytes.data(), bytes.size()).flush();
        } else {
            fail("unknown request: " + request);
        }
    }
}
