// What the twins share.
//
// A twin has the name, the algorithm and the launch shape of its kernel in ../src/kernels. It takes
// the kernel's parameters in order, with an `int` for a `usize` and a pointer for a buffer. After
// them come the sizes that the kernel reads from its slices and `Split`s.

#pragma once

#include <climits>

#include <cuda_fp16.h>

// C linkage keeps the name unmangled, so that the host can look it up.
#define KERNEL extern "C" __global__ void

constexpr float TAU = 6.2831853f;
constexpr unsigned ALL_LANES = 0xffffffff;

__device__ inline int global_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int global_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ inline int clamp(int v, int low, int high) { return min(max(v, low), high); }

__device__ inline float3 xyz(float4 v) { return {v.x, v.y, v.z}; }
__device__ inline float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ inline float3 operator*(float3 a, float s) { return {a.x * s, a.y * s, a.z * s}; }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float length(float3 v) { return sqrtf(dot(v, v)); }
__device__ inline float3 normalize(float3 v) { return v * (1.0f / length(v)); }

struct Add {
    template <class T> __device__ T operator()(T a, T b) const { return a + b; }
};

struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

// Combines the values of a warp, and gives the result to every lane.
template <class T, class Op> __device__ T warp_reduce(T v, Op op) {
    for (int d = 16; d > 0; d /= 2) v = op(v, __shfl_xor_sync(ALL_LANES, v, d));
    return v;
}

// Combines the values of a block of whole warps, and gives the result to every thread.
template <class Op> __device__ float block_reduce(float v, float identity, Op op) {
    __shared__ float parts[32];
    int lane = threadIdx.x % 32, warps = blockDim.x / 32;
    v = warp_reduce(v, op);
    if (lane == 0) parts[threadIdx.x / 32] = v;
    __syncthreads();
    v = warp_reduce(lane < warps ? parts[lane] : identity, op);
    __syncthreads();
    return v;
}
