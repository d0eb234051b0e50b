// The twins of ../src/kernels/further.rs, which says what each one computes.

#include "common.cuh"

namespace further {

constexpr int MOST_BASES = 96;
constexpr int MOST_COLUMNS = 2048;
constexpr int MOST_PARTS = 16;
constexpr int CENTROIDS = 256;

__device__ inline float2 plus(float2 a, float2 b) { return {a.x + b.x, a.y + b.y}; }
__device__ inline float2 minus(float2 a, float2 b) { return {a.x - b.x, a.y - b.y}; }
__device__ inline float squared(float2 a) { return a.x * a.x + a.y * a.y; }

KERNEL stillinger_weber(float cutoff, const unsigned* __restrict__ starts,
                        const unsigned* __restrict__ neighbours, const float3* __restrict__ places,
                        float* __restrict__ energies, int atoms) {
    int i = global_x();
    if (i >= atoms) return;
    float3 here = places[i];
    int first = starts[i], end = starts[i + 1];
    float pairs = 0.0f, angles = 0.0f;
    for (int n = first; n < end; n++) {
        float3 a = places[neighbours[n]] - here;
        float ra = length(a);
        if (ra >= cutoff) continue;
        float fade = 1.0f / (ra - cutoff);
        float square = ra * ra;
        pairs += (0.6022246f / (square * square) - 1.0f) * expf(fade);
        for (int m = n + 1; m < end; m++) {
            float3 b = places[neighbours[m]] - here;
            float rb = length(b);
            if (rb < cutoff) {
                float bend = dot(a, b) / (ra * rb) + 1.0f / 3.0f;
                angles += bend * bend * expf(1.2f * (fade + 1.0f / (rb - cutoff)));
            }
        }
    }
    energies[i] = 0.5f * 7.049556f * pairs + 21.0f * angles;
}

__device__ inline float soft_ramp(float x) { return fabsf(x) < 1e-6f ? 1.0f : -x / expm1f(-x); }

KERNEL hodgkin_huxley(int steps, float dt, const float* __restrict__ currents,
                      float4* __restrict__ states, int neurons) {
    int i = global_x();
    if (i >= neurons) return;
    float4 state = states[i];
    float v = state.x, m = state.y, h = state.z, n = state.w;
    float current = currents[i];
    auto advance = [=](float gate, float opening, float closing) {
        return gate + dt * (opening * (1.0f - gate) - closing * gate);
    };
    for (int step = 0; step < steps; step++) {
        float sodium = 120.0f * m * m * m * h * (v - 50.0f);
        float potassium = 36.0f * n * n * n * n * (v + 77.0f);
        float leak = 0.3f * (v + 54.4f);
        float u = v + 65.0f;
        m = advance(m, soft_ramp(0.1f * u - 2.5f), 4.0f * expf(-u / 18.0f));
        h = advance(h, 0.07f * expf(-0.05f * u), 1.0f / (1.0f + expf(3.0f - 0.1f * u)));
        n = advance(n, 0.1f * soft_ramp(0.1f * u - 1.0f), 0.125f * expf(-0.0125f * u));
        v += dt * (current - sodium - potassium - leak);
    }
    states[i] = make_float4(v, m, h, n);
}

KERNEL maxwell_curl(int nx, int ny, int nz, const unsigned char* __restrict__ materials,
                    const float2* __restrict__ factors, const float* __restrict__ hx,
                    const float* __restrict__ hy, const float* __restrict__ hz,
                    float* __restrict__ ex, float* __restrict__ ey, float* __restrict__ ez) {
    int x = global_x(), y = global_y(), z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= nx || y >= ny || z >= nz) return;
    auto at = [=](int x, int y, int z) { return (z * ny + y) * nx + x; };
    auto before = [](int i, int len) { return i == 0 ? len - 1 : i - 1; };
    int i = at(x, y, z);
    int west = at(before(x, nx), y, z);
    int south = at(x, before(y, ny), z);
    int below = at(x, y, before(z, nz));
    float curl_x = (hz[i] - hz[south]) - (hy[i] - hy[below]);
    float curl_y = (hx[i] - hx[below]) - (hz[i] - hz[west]);
    float curl_z = (hy[i] - hy[west]) - (hx[i] - hx[south]);
    float2 factor = factors[materials[i]];
    ex[i] = factor.x * ex[i] + factor.y * curl_x;
    ey[i] = factor.x * ey[i] + factor.y * curl_y;
    ez[i] = factor.x * ez[i] + factor.y * curl_z;
}

KERNEL kuwahara(int radius, const unsigned char* __restrict__ image,
                unsigned char* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    unsigned count = (radius + 1) * (radius + 1);
    unsigned least = UINT_MAX, chosen = 0;
    for (int quadrant = 0; quadrant < 4; quadrant++) {
        int left = x - (quadrant % 2) * radius;
        int top = y - (quadrant / 2) * radius;
        unsigned sum = 0, squares = 0;
        for (int j = 0; j <= radius; j++) {
            int row = clamp(top + j, 0, h - 1);
            for (int i = 0; i <= radius; i++) {
                int column = clamp(left + i, 0, w - 1);
                unsigned value = image[row * w + column];
                sum += value;
                squares += value * value;
            }
        }
        unsigned spread = count * squares - sum * sum;
        if (spread < least) {
            least = spread;
            chosen = sum;
        }
    }
    out[y * w + x] = chosen / count;
}

KERNEL superpixels(int spacing, float compactness, const float3* __restrict__ image,
                   const float2* __restrict__ places, const float3* __restrict__ colours,
                   unsigned* __restrict__ labels, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int across = (w + spacing - 1) / spacing, down = (h + spacing - 1) / spacing;
    float2 place = make_float2(x, y);
    float3 colour = image[y * w + x];
    int cx = x / spacing, cy = y / spacing;
    float least = INFINITY;
    int closest = 0;
    for (int row = max(cy - 1, 0); row < min(cy + 2, down); row++) {
        for (int column = max(cx - 1, 0); column < min(cx + 2, across); column++) {
            int k = row * across + column;
            float3 tint = colour - colours[k];
            float distance = dot(tint, tint) + compactness * squared(minus(place, places[k]));
            if (distance < least) {
                least = distance;
                closest = k;
            }
        }
    }
    labels[y * w + x] = closest;
}

KERNEL bond_yield(int most_rounds, const unsigned* __restrict__ payments,
                  const double* __restrict__ coupons, const double* __restrict__ waits,
                  const double* __restrict__ prices, double* __restrict__ yields, int bonds) {
    int i = global_x();
    if (i >= bonds) return;
    int count = payments[i];
    double coupon = coupons[i], wait = waits[i], price = prices[i];
    double rate = coupon / price;
    for (int round = 0; round < most_rounds; round++) {
        double shrink = 1.0 / (1.0 + rate);
        double discount = pow(shrink, wait);
        double value = 0.0, weighted = 0.0;
        for (int k = 0; k < count; k++) {
            double cash = k + 1 == count ? coupon + 100.0 : coupon;
            double worth = cash * discount;
            value += worth;
            weighted += (wait + k) * worth;
            discount *= shrink;
        }
        double change = (value - price) / (weighted * shrink);
        rate += change;
        if (fabs(change) < 1e-10) break;
    }
    yields[i] = rate;
}

__device__ inline float2 times(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};
}

__device__ inline float2 inverse(float2 a) {
    float scale = 1.0f / squared(a);
    return {a.x * scale, -a.y * scale};
}

KERNEL aberth_roots(int count, int degree, int rounds, const float2* __restrict__ coefficients,
                    float2* __restrict__ roots) {
    int polynomial = global_x() / 32, lane = threadIdx.x % 32;
    unsigned mask = __ballot_sync(ALL_LANES, lane < degree);
    if (polynomial >= count || lane >= degree) return;
    const float2* own = coefficients + polynomial * degree;
    float sine, cosine;
    sincosf(TAU * lane / degree, &sine, &cosine);
    float2 z = {cosine, sine};
    for (int round = 0; round < rounds; round++) {
        float2 value = {1.0f, 0.0f}, slope = {0.0f, 0.0f};
        for (int k = degree - 1; k >= 0; k--) {
            slope = plus(times(slope, z), value);
            value = plus(times(value, z), own[k]);
        }
        float2 repulsion = {0.0f, 0.0f};
        for (int other = 0; other < degree; other++) {
            float2 root = {__shfl_sync(mask, z.x, other), __shfl_sync(mask, z.y, other)};
            if (other != lane) repulsion = plus(repulsion, inverse(minus(z, root)));
        }
        z = minus(z, times(value, inverse(minus(slope, times(value, repulsion)))));
    }
    roots[polynomial * degree + lane] = z;
}

KERNEL nussinov(const unsigned* __restrict__ starts, const unsigned char* __restrict__ bases,
                unsigned* __restrict__ pairs) {
    __shared__ unsigned table[MOST_BASES][MOST_BASES];
    int sequence = blockIdx.x, i = threadIdx.x;
    int start = starts[sequence], len = starts[sequence + 1] - start;
    const unsigned char* strand = bases + start;
    table[i][i] = 0;
    __syncthreads();
    for (int span = 1; span < len; span++) {
        int j = i + span;
        if (j < len) {
            unsigned best = 0;
            if (span > 3 && strand[i] + strand[j] == 3) best = table[i + 1][j - 1] + 1;
            for (int k = i; k < j; k++) best = max(best, table[i][k] + table[k + 1][j]);
            table[i][j] = best;
        }
        __syncthreads();
    }
    if (i < len) pairs[start + i] = table[0][i];
}

KERNEL incomplete_lu(const unsigned* __restrict__ starts, const unsigned* __restrict__ rows,
                     const unsigned* __restrict__ columns, const unsigned* __restrict__ mirrors,
                     const unsigned* __restrict__ diagonals, const float* __restrict__ matrix,
                     const float* __restrict__ old, float* __restrict__ next, int entries) {
    int entry = global_x();
    if (entry >= entries) return;
    int i = rows[entry], j = columns[entry];
    int end = min(i, j);
    int p = starts[i], q = starts[j];
    float rest = matrix[entry];
    while (true) {
        int a = columns[p], b = columns[q];
        if (a >= end || b >= end) break;
        if (a == b) rest -= old[p] * old[mirrors[q]];
        if (a <= b) p++;
        if (b <= a) q++;
    }
    next[entry] = i > j ? rest / old[diagonals[j]] : rest;
}

KERNEL sparse_product(int width, const unsigned* __restrict__ a_starts,
                      const unsigned* __restrict__ a_columns, const float* __restrict__ a_values,
                      const unsigned* __restrict__ b_starts, const unsigned* __restrict__ b_columns,
                      const float* __restrict__ b_values, float* __restrict__ out) {
    __shared__ float sums[MOST_COLUMNS];
    int row = blockIdx.x, t = threadIdx.x;
    for (int column = t; column < width; column += 256) sums[column] = 0.0f;
    __syncthreads();
    int a_end = a_starts[row + 1];
    for (int p = a_starts[row] + t / 32; p < a_end; p += 8) {
        int k = a_columns[p];
        float scale = a_values[p];
        int b_end = b_starts[k + 1];
        for (int q = b_starts[k] + t % 32; q < b_end; q += 32) {
            atomicAdd(&sums[b_columns[q]], scale * b_values[q]);
        }
    }
    __syncthreads();
    for (int column = t; column < width; column += 256) out[row * width + column] = sums[column];
}

KERNEL rotary_heads(int heads, int dim, const unsigned* __restrict__ positions,
                    const float* __restrict__ frequencies, const float* __restrict__ gains,
                    const __half* __restrict__ x, __half* __restrict__ out, int tokens) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    int token = row / heads;
    if (token >= tokens) return;
    int base = row * dim, half = dim / 2;
    float squares = 0.0f;
    for (int k = lane; k < dim; k += 32) {
        float v = __half2float(x[base + k]);
        squares += v * v;
    }
    squares = warp_reduce(squares, Add());
    float scale = 1.0f / sqrtf(squares / dim + 1e-6f);
    float position = positions[token];
    for (int k = lane; k < half; k += 32) {
        float a = __half2float(x[base + k]) * scale * gains[k];
        float b = __half2float(x[base + half + k]) * scale * gains[half + k];
        float sine, cosine;
        sincosf(position * frequencies[k], &sine, &cosine);
        out[base + k] = __float2half(a * cosine - b * sine);
        out[base + half + k] = __float2half(a * sine + b * cosine);
    }
}

KERNEL quantised_search(int parts, int part_len, int list_len, const float* __restrict__ queries,
                        const unsigned* __restrict__ probes, const float* __restrict__ centroids,
                        const unsigned char* __restrict__ codes, float* __restrict__ distances) {
    __shared__ float table[MOST_PARTS][CENTROIDS];
    int query = blockIdx.x, t = threadIdx.x;
    for (int part = 0; part < parts; part++) {
        const float* piece = queries + (query * parts + part) * part_len;
        const float* centroid = centroids + (part * CENTROIDS + t) * part_len;
        float sum = 0.0f;
        for (int k = 0; k < part_len; k++) {
            sum += (piece[k] - centroid[k]) * (piece[k] - centroid[k]);
        }
        table[part][t] = sum;
    }
    __syncthreads();
    int first = probes[query] * list_len;
    for (int member = t; member < list_len; member += CENTROIDS) {
        const unsigned char* code = codes + (first + member) * parts;
        float sum = 0.0f;
        for (int part = 0; part < parts; part++) sum += table[part][code[part]];
        distances[query * list_len + member] = sum;
    }
}

}  // namespace further
