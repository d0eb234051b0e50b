// The twin of src/repeat.rs, with CUDA's own functions: nvcc -O3 -arch=native math.cu
//
// Its arguments are the function's number, the terms, the threads and the rounds. It prints the
// median milliseconds to launch and wait, and the last thread's sum.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

__global__ void points(float* x) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    x[i] = ((i * 2654435761u >> 8) + 1) / 1048576.0f;
}

template <int FUNCTION>
__global__ void __launch_bounds__(256)
    sums(unsigned terms, const float* __restrict__ in, float* __restrict__ out) {
    unsigned i = blockIdx.x * 256 + threadIdx.x;
    float x = in[i], sum = 0;
    for (unsigned term = 0; term < terms; term++) {
        sum += FUNCTION == 0 ? expf(x) : FUNCTION == 1 ? logf(x) : FUNCTION == 2 ? sinf(x) : cosf(x);
        x += 0.015625f;
    }
    out[i] = sum;
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

int main(int count, char** words) {
    if (count != 5) return 2;
    int function = std::atoi(words[1]), terms = std::atoi(words[2]), rounds = std::atoi(words[4]);
    size_t len = std::atoll(words[3]);
    float *x, *out, last;
    check(cudaMalloc(&x, len * sizeof(float)));
    check(cudaMalloc(&out, len * sizeof(float)));
    points<<<len / 256, 256>>>(x);
    check(cudaDeviceSynchronize());

    void (*kernels[])(unsigned, const float*, float*) = {sums<0>, sums<1>, sums<2>, sums<3>};
    std::vector<double> times;
    for (int round = 0; round < rounds; round++) {
        auto start = std::chrono::steady_clock::now();
        kernels[function & 3]<<<len / 256, 256>>>(terms, x, out);
        check(cudaDeviceSynchronize());
        std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
        times.push_back(time.count());
    }
    std::sort(times.begin(), times.end());
    check(cudaMemcpy(&last, out + len - 1, sizeof last, cudaMemcpyDeviceToHost));
    std::printf("%f %.9g\n", times[rounds / 2], last);
}
