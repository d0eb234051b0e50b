// nvcc -arch=sm_75 -ptx kernels.cu
//
// Ordinary CUDA C++, for the cases that load another compiler's PTX.

#include <cstdio>

#define KERNEL extern "C" __global__ void

__device__ int place() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL saxpy(float a, const float* x, float* y, int n) {
    if (place() < n) y[place()] = a * x[place()] + y[place()];
}

struct Mixed {
    signed char tag;
    double weight;
    short steps[4];
};

// Writes back each argument: 10 values from one thread.
KERNEL echo(signed char a, unsigned short b, Mixed mixed, bool c, float4 v, long long d, int step,
            double* out) {
    double all[] = {(double)a, (double)b, (double)mixed.tag, mixed.weight, (double)mixed.steps[step],
                    (double)c, v.x + v.y,  v.z * v.w,        (double)d,    (double)step};
    for (int i = 0; i < 10; i++) out[i] = all[i];
}

// Reverses each block, and adds its first x and w. It needs 16 shared bytes for each thread.
KERNEL reverse(const float4* __restrict__ from, float4* __restrict__ to) {
    extern __shared__ float4 tile[];
    __shared__ float first[4];
    tile[threadIdx.x] = from[place()];
    if (threadIdx.x == 0) first[0] = tile[0].x, first[3] = tile[0].w;
    __syncthreads();
    float4 v = tile[blockDim.x - 1 - threadIdx.x];
    to[place()] = make_float4(v.x + first[0], v.y, v.z, v.w + first[3]);
}

// Writes 10 values for each thread. Blocks are whole warps.
KERNEL together(const unsigned* from, unsigned* to) {
    unsigned x = from[place()], sum = x, *out = to + 10 * place();
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    out[0] = sum;
    out[1] = __shfl_up_sync(~0u, x, 3, 8);
    out[2] = __shfl_down_sync(~0u, x, 5);
    out[3] = __shfl_sync(~0u, x, x, 16);
    __syncwarp();
    out[4] = __ballot_sync(~0u, x % 2);
    out[5] = __any_sync(~0u, x % 37 == 0) + 2 * __all_sync(~0u, x % 37 != 0);
    out[6] = __syncthreads_count(x % 2);
    out[7] = __syncthreads_and(x % 67 != 0);
    out[8] = __syncthreads_or(x % 67 == 0);
    out[9] = __match_any_sync(~0u, x % 4);
}

// Updates 6 words, of which the last is a float.
KERNEL tally(const unsigned* from, unsigned* totals) {
    __shared__ unsigned sum;
    if (threadIdx.x == 0) sum = 0;
    __syncthreads();
    atomicAdd(&sum, from[place()]);
    __threadfence_block();
    __syncthreads();
    if (threadIdx.x == 0) atomicAdd(&totals[0], sum);
    __threadfence();
    atomicMax(&totals[1], from[place()]);
    atomicXor(&totals[2], from[place()]);
    atomicInc(&totals[3], 100);
    atomicDec(&totals[4], 100);
    atomicAdd((float*)&totals[5], 0.5f);
}

__constant__ unsigned powers[4] = {1, 10, 100, 1000};
__device__ unsigned primes[4] = {2, 3, 5, 7};

__device__ __noinline__ unsigned pick(const unsigned* table, unsigned at) { return table[at % 4]; }

// Reads element x / 3 of table x % 3, through a pointer that may lead to any of three spaces.
KERNEL tables(const unsigned* from, unsigned* to) {
    unsigned x = from[place()], own[4] = {x, x + 1, x + 2, x + 3};
    const unsigned* all[3] = {powers, primes, own};
    to[place()] = pick(all[x % 3], x / 3);
}

// Writes 8 values for each thread.
KERNEL bits(const unsigned* from, unsigned* to) {
    unsigned x = from[place()], y = from[place() ^ 1], *out = to + 8 * place();
    out[0] = __ffs(x);
    out[1] = __clz(x) + __popc(y);
    out[2] = __brev(x);
    out[3] = __mul24(x, y);
    out[4] = __umulhi(x, y);
    out[5] = __usad(x, y, 7);
    out[6] = __dp4a(x, y, 7u);
    out[7] = __byte_perm(x, y, 0x5140);
}

// Writes 12 values for each thread. The first six are exact.
KERNEL maths(const float* from, float* to) {
    float x = from[place()], y = from[place() ^ 1], *out = to + 12 * place();
    out[0] = fminf(x, y);
    out[1] = __saturatef(x);
    out[2] = sqrtf(fabsf(x));
    out[3] = roundf(x);
    out[4] = __fmul_rd(x, y);
    out[5] = __fmul_ru(x, y);
    out[6] = sinf(x);
    out[7] = expf(x);
    out[8] = logf(fabsf(x));
    out[9] = powf(fabsf(x), y);
    out[10] = rsqrtf(fabsf(x));
    out[11] = exp((double)x) / sqrt(2.0 + y * y);
}

// The thread at this place traps, and every other writes 1.
KERNEL trap_at(int at, unsigned* to) {
    if (place() == at) __trap();
    to[place()] = 1;
}

// OpenCL refuses this one.
KERNEL greet(int number) { printf("hello %d\n", number); }

// Its name is _Z5scaleIsLi3EEvPT_.
template <class T, int FACTOR> __global__ void __launch_bounds__(128) scale(T* values) {
    values[place()] *= FACTOR;
}
template __global__ void scale<short, 3>(short*);
