// The twins of ../src/kernels/integers.rs.

#include "common.cuh"

KERNEL bitonic(const unsigned *__restrict__ keys, unsigned *__restrict__ out) {
    __shared__ unsigned tile[1024];
    int t = threadIdx.x, base = (int)blockIdx.x * 1024;
    tile[t] = keys[base + t];
    tile[t + 512] = keys[base + t + 512];
    for (int size = 2; size <= 1024; size *= 2) {
        bool up = (t & (size / 2)) == 0;
        for (int stride = size / 2; stride > 0; stride /= 2) {
            __syncthreads();
            int p = 2 * t - (t & (stride - 1));
            unsigned a = tile[p], b = tile[p + stride];
            if ((a > b) == up) tile[p] = b, tile[p + stride] = a;
        }
    }
    __syncthreads();
    out[base + t] = tile[t];
    out[base + t + 512] = tile[t + 512];
}

KERNEL lower_bound(const unsigned *__restrict__ keys, const unsigned *__restrict__ queries,
                   unsigned *__restrict__ places, int count, int n) {
    int i = global_x();
    if (i >= n) return;
    int low = 0, high = count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (keys[middle] < queries[i]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    places[i] = low;
}

KERNEL count_bytes(const unsigned char *__restrict__ bytes, unsigned *__restrict__ counts, int n) {
    __shared__ unsigned bins[256];
    int t = threadIdx.x, threads = gridDim.x * blockDim.x;
    bins[t] = 0;
    __syncthreads();
    for (int i = global_x(); i < n; i += threads) atomicAdd(&bins[bytes[i]], 1u);
    __syncthreads();
    atomicAdd(&counts[t], bins[t]);
}

// The inclusive running sum over a block of 256. A barrier must come between two calls.
static __device__ unsigned block_scan(unsigned v) {
    __shared__ unsigned totals[8];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int d = 1; d < 32; d *= 2) {
        unsigned lower = __shfl_up_sync(ALL_LANES, v, d);
        if (lane >= d) v += lower;
    }
    if (lane == 31) totals[warp] = v;
    __syncthreads();
    for (int before = 0; before < 7; before++) v += before < warp ? totals[before] : 0;
    return v;
}

KERNEL row_prefix(int cols, const unsigned *__restrict__ x, unsigned *__restrict__ sums) {
    __shared__ unsigned total;
    int base = (int)blockIdx.x * cols, t = threadIdx.x;
    unsigned carry = 0;
    for (int start = 0; start < cols; start += 256) {
        int c = start + t;
        unsigned sum = carry + block_scan(c < cols ? x[base + c] : 0);
        if (c < cols) sums[base + c] = sum;
        if (t == 255) total = sum;
        __syncthreads();
        carry = total;
    }
}

KERNEL edit_distance(int len, const unsigned char *__restrict__ pattern,
                     const unsigned char *__restrict__ texts, unsigned *__restrict__ distances,
                     int pattern_len, int n) {
    int text = global_x();
    if (text >= n) return;
    unsigned row[65];
    for (int j = 0; j <= pattern_len; j++) row[j] = j;
    for (int i = 0; i < len; i++) {
        unsigned char letter = texts[text * len + i];
        unsigned diagonal = row[0];
        row[0] = i + 1;
        for (int j = 1; j <= pattern_len; j++) {
            unsigned replaced = diagonal + (pattern[j - 1] != letter);
            diagonal = row[j];
            row[j] = min(min(replaced, row[j] + 1), row[j - 1] + 1);
        }
    }
    distances[text] = row[pattern_len];
}
