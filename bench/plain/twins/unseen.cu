// The twins of ../src/kernels/unseen.rs.

#include <cfloat>

#include "common.cuh"

constexpr float BASIN_GRAVITY = 9.81f;

__device__ inline float3 basin_xzy(float3 q) { return {q.x, q.z, q.y}; }

// The flux along x of a state of depth and two discharges, and the speed of its fastest wave.
__device__ inline float3 basin_flux(float3 q, float &speed) {
    float u = q.y / q.x;
    speed = fabsf(u) + sqrtf(BASIN_GRAVITY * q.x);
    return {q.y, q.y * u + 0.5f * BASIN_GRAVITY * q.x * q.x, q.z * u};
}

// Rusanov's flux through the face between two cells that are neighbours along x.
__device__ inline float3 basin_face(float3 left, float3 right) {
    float left_speed, right_speed;
    float3 left_flux = basin_flux(left, left_speed), right_flux = basin_flux(right, right_speed);
    return (left_flux + right_flux - (right - left) * fmaxf(left_speed, right_speed)) * 0.5f;
}

KERNEL shallow_water(float dt, float spacing, float roughness, const float *__restrict__ bed,
                     const float3 *__restrict__ old, float3 *__restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int i = y * w + x;
    float ratio = dt / spacing;
    float3 q = old[i];
    // A wall mirrors the cell beside it.
    float3 wall_x = {q.x, -q.y, q.z}, wall_y = {q.x, q.y, -q.z};
    float3 west = wall_x, east = wall_x, down = wall_y, up = wall_y;
    if (x > 0) west = old[i - 1];
    if (x + 1 < w) east = old[i + 1];
    if (y > 0) down = old[i - w];
    if (y + 1 < h) up = old[i + w];
    float west_bed = bed[x > 0 ? i - 1 : i], east_bed = bed[x + 1 < w ? i + 1 : i];
    float down_bed = bed[y > 0 ? i - w : i], up_bed = bed[y + 1 < h ? i + w : i];

    float3 along_x = basin_face(q, east) - basin_face(west, q);
    float3 along_y =
        basin_face(basin_xzy(q), basin_xzy(up)) - basin_face(basin_xzy(down), basin_xzy(q));
    float3 slope = {0.0f, east_bed - west_bed, up_bed - down_bed};
    float3 next = q - (along_x + basin_xzy(along_y) + slope * (0.5f * BASIN_GRAVITY * q.x)) * ratio;

    // Manning's friction is applied implicitly.
    float speed = sqrtf(next.y * next.y + next.z * next.z) / next.x;
    float drag =
        1.0f + dt * BASIN_GRAVITY * roughness * roughness * speed / (next.x * cbrtf(next.x));
    out[i] = {next.x, next.y / drag, next.z / drag};
}

constexpr int NEUTRON_REACTIONS = 5;

struct NeutronPoint {
    double energy;
    double sections[NEUTRON_REACTIONS];
};

KERNEL neutron_lookup(int points, const int *__restrict__ starts, const int *__restrict__ nuclides,
                      const double *__restrict__ densities, const NeutronPoint *__restrict__ tables,
                      const unsigned char *__restrict__ materials,
                      const double *__restrict__ energies, double *__restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int material = materials[i];
    double energy = energies[i];
    double totals[NEUTRON_REACTIONS] = {};
    for (int j = starts[material], end = starts[material + 1]; j < end; j++) {
        const NeutronPoint *table = tables + nuclides[j] * points;
        int low = 0, high = points - 1;
        while (high - low > 1) {
            int middle = (low + high) >> 1;
            if (table[middle].energy > energy) high = middle;
            else low = middle;
        }
        const NeutronPoint &below = table[low], &above = table[high];
        double share = (energy - below.energy) / (above.energy - below.energy);
        for (int r = 0; r < NEUTRON_REACTIONS; r++) {
            double section = below.sections[r] + share * (above.sections[r] - below.sections[r]);
            totals[r] += densities[j] * section;
        }
    }
    for (int r = 0; r < NEUTRON_REACTIONS; r++) out[i * NEUTRON_REACTIONS + r] = totals[r];
}

KERNEL spectral_element(const double *__restrict__ derivative, const double *__restrict__ metrics,
                        const double *__restrict__ u, double *__restrict__ out) {
    constexpr int EDGE = 8, NODES = EDGE * EDGE * EDGE;
    __shared__ double d[EDGE][EDGE], layer[EDGE][EDGE], flux_r[EDGE][EDGE], flux_s[EDGE][EDGE];
    int i = threadIdx.x, j = threadIdx.y, element = blockIdx.x;

    d[j][i] = derivative[j * EDGE + i];
    double column[EDGE], result[EDGE] = {};
    for (int k = 0; k < EDGE; k++) column[k] = u[element * NODES + (k * EDGE + j) * EDGE + i];
#pragma unroll
    for (int k = 0; k < EDGE; k++) {
        layer[j][i] = column[k];
        __syncthreads();
        double ur = 0.0, us = 0.0, ut = 0.0;
        for (int l = 0; l < EDGE; l++) {
            ur += d[i][l] * layer[j][l];
            us += d[j][l] * layer[l][i];
            ut += d[k][l] * column[l];
        }
        // An element has six planes of metrics, which are the entries of a symmetric matrix.
        const double *g = metrics + 6 * element * NODES + (k * EDGE + j) * EDGE + i;
        double rr = g[0], rs = g[NODES], rt = g[2 * NODES];
        double ss = g[3 * NODES], st = g[4 * NODES], tt = g[5 * NODES];
        flux_r[j][i] = rr * ur + rs * us + rt * ut;
        flux_s[j][i] = rs * ur + ss * us + st * ut;
        double flux_t = rt * ur + st * us + tt * ut;
        __syncthreads();
        for (int l = 0; l < EDGE; l++) {
            result[k] += d[l][i] * flux_r[j][l] + d[l][j] * flux_s[l][i];
            result[l] += d[k][l] * flux_t;
        }
    }
    for (int k = 0; k < EDGE; k++) out[element * NODES + (k * EDGE + j) * EDGE + i] = result[k];
}

__device__ inline float voxel_mix(float a, float b, float t) { return a + (b - a) * t; }

// The trilinear interpolation of a cube of bytes at a point of the unit cube, from 0 to 1.
__device__ inline float voxel_density(const unsigned char *__restrict__ volume, int side,
                                      float3 point) {
    float3 inside = {__saturatef(point.x), __saturatef(point.y), __saturatef(point.z)};
    float3 p = inside * float(side - 1);
    int x = min(int(p.x), side - 2), y = min(int(p.y), side - 2), z = min(int(p.z), side - 2);
    float3 f = p - make_float3(x, y, z);
    int corner = (z * side + y) * side + x;
    auto line = [&](int at) { return voxel_mix(volume[at], volume[at + 1], f.x); };
    auto plane = [&](int at) { return voxel_mix(line(at), line(at + side), f.y); };
    return voxel_mix(plane(corner), plane(corner + side * side), f.z) * (1.0f / 255.0f);
}

KERNEL volume_render(int side, float step, float3 eye, const float4 *__restrict__ palette,
                     const unsigned char *__restrict__ volume, float3 *__restrict__ image,
                     int entries, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float3 forward = normalize(make_float3(0.5f, 0.5f, 0.5f) - eye);
    float3 right = normalize(make_float3(forward.z, 0.0f, -forward.x));
    float3 up = {forward.y * right.z - forward.z * right.y,
                 forward.z * right.x - forward.x * right.z,
                 forward.x * right.y - forward.y * right.x};
    float u = (x - 0.5f * w) / h, v = (y - 0.5f * h) / h;
    float3 direction = normalize(forward * 1.4f + right * u + up * v);
    float3 a = {-eye.x / direction.x, -eye.y / direction.y, -eye.z / direction.z};
    float3 b = {(1.0f - eye.x) / direction.x, (1.0f - eye.y) / direction.y,
                (1.0f - eye.z) / direction.z};
    float t = fmaxf(fmaxf(fmaxf(fminf(a.x, b.x), fminf(a.y, b.y)), fminf(a.z, b.z)), 0.0f);
    float far = fminf(fminf(fmaxf(a.x, b.x), fmaxf(a.y, b.y)), fmaxf(a.z, b.z));

    float3 colour = {0.0f, 0.0f, 0.0f};
    float clear = 1.0f;
    while (t < far && clear > 0.01f) {
        float place = voxel_density(volume, side, eye + direction * t) * (entries - 1);
        int entry = min(int(place), entries - 2);
        float4 low = palette[entry], high = palette[entry + 1];
        // An entry holds a colour, and its extinction for each unit of length.
        float share = place - entry;
        float3 sample = xyz(low) + (xyz(high) - xyz(low)) * share;
        float opacity = 1.0f - expf(-voxel_mix(low.w, high.w, share) * fminf(step, far - t));
        colour = colour + sample * (clear * opacity);
        clear *= 1.0f - opacity;
        t += step;
    }
    image[y * w + x] = colour + make_float3(0.2f, 0.2f, 0.3f) * clear;
}

KERNEL deriche_columns(int w, int h, float alpha, const float *__restrict__ frames,
                       float *__restrict__ out) {
    int x = global_x(), frame = blockIdx.y;
    if (x >= w) return;
    float decay = expf(-alpha);
    float b1 = 2.0f * decay, b2 = -decay * decay;
    float gain = (1.0f - decay) * (1.0f - decay) / (1.0f + alpha * b1 + b2);
    float a1 = gain * decay * (alpha - 1.0f), a2 = gain * decay * (alpha + 1.0f), a3 = gain * b2;
    int top = frame * w * h + x;

    float in1 = 0.0f, in2 = 0.0f, out1 = 0.0f, out2 = 0.0f;
    for (int y = 0; y < h; y++) {
        float value = frames[top + y * w];
        float causal = gain * value + a1 * in1 + b1 * out1 + b2 * out2;
        out[top + y * w] = causal;
        in1 = value;
        out2 = out1;
        out1 = causal;
    }

    in1 = out1 = out2 = 0.0f;
    for (int y = h - 1; y >= 0; y--) {
        float anticausal = a2 * in1 + a3 * in2 + b1 * out1 + b2 * out2;
        out[top + y * w] += anticausal;
        in2 = in1;
        in1 = frames[top + y * w];
        out2 = out1;
        out1 = anticausal;
    }
}

KERNEL template_match(int side, const float *__restrict__ pattern, const float *__restrict__ image,
                      float *__restrict__ scores, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int width = w + side - 1;
    float sum = 0.0f, squares = 0.0f, product = 0.0f;
    for (int dy = 0; dy < side; dy++) {
        const float *weights = pattern + dy * side, *pixels = image + (y + dy) * width + x;
        for (int dx = 0; dx < side; dx++) {
            float pixel = pixels[dx];
            sum += pixel;
            squares += pixel * pixel;
            product += weights[dx] * pixel;
        }
    }
    float spread = squares - sum * sum / (side * side);
    scores[y * w + x] = spread > 1e-6f ? product / sqrtf(spread) : 0.0f;
}

// Counts the eigenvalues of a symmetric tridiagonal matrix that lie below `shift`.
__device__ inline int sturm_count(const float *__restrict__ diagonal, const float *__restrict__ off,
                                  int n, float shift) {
    float pivot = 1.0f;
    int count = 0;
    for (int k = 0; k < n; k++) {
        pivot = diagonal[k] - shift - off[k] * off[k] / pivot;
        if (fabsf(pivot) < 1e-20f) pivot = -1e-20f;
        if (pivot < 0.0f) count++;
    }
    return count;
}

KERNEL sturm_bisection(int n, float precision, const float *__restrict__ diagonals,
                       const float *__restrict__ offs, float *__restrict__ out, int len) {
    int i = global_x();
    if (i >= len) return;
    int first = i / n * n, rank = i % n;
    const float *diagonal = diagonals + first, *off = offs + first;
    // Gershgorin's discs hold every eigenvalue.
    float low = FLT_MAX, high = -FLT_MAX;
    for (int k = 0; k < n; k++) {
        float radius = fabsf(off[k]) + (k + 1 < n ? fabsf(off[k + 1]) : 0.0f);
        low = fminf(low, diagonal[k] - radius);
        high = fmaxf(high, diagonal[k] + radius);
    }
    while (high - low > precision) {
        float middle = 0.5f * (low + high);
        if (sturm_count(diagonal, off, n, middle) > rank) high = middle;
        else low = middle;
    }
    out[i] = 0.5f * (low + high);
}

KERNEL householder_qr(int rows, int cols, float *__restrict__ matrices, float *__restrict__ taus) {
    __shared__ float a[128][33], v[128];
    int t = threadIdx.x, number = blockIdx.x, lane = t % 32, warp = t / 32;
    float *matrix = matrices + number * rows * cols;
    for (int i = t; i < rows * cols; i += 256) a[i / cols][i % cols] = matrix[i];
    __syncthreads();

    for (int k = 0; k < cols; k++) {
        float head = a[k][k];
        float own = t >= k && t < rows ? a[t][k] : 0.0f;
        float norm = sqrtf(block_reduce(own * own, 0.0f, Add()));
        float beta = -copysignf(norm, head);
        float tau = (beta - head) / beta;
        if (t == k) {
            v[t] = 1.0f;
            a[t][k] = beta;
            taus[number * cols + k] = tau;
        } else if (t > k && t < rows) {
            a[t][k] = v[t] = own / (head - beta);
        }
        __syncthreads();

        // Each warp reflects its share of the columns to the right.
        for (int c = k + 1 + warp; c < cols; c += 8) {
            float part = 0.0f;
            for (int r = k + lane; r < rows; r += 32) part += v[r] * a[r][c];
            float scale = tau * warp_reduce(part, Add());
            for (int r = k + lane; r < rows; r += 32) a[r][c] -= scale * v[r];
        }
        __syncthreads();
    }

    for (int i = t; i < rows * cols; i += 256) matrix[i] = a[i / cols][i % cols];
}

KERNEL sparse_mttkrp(int rank, const int2 *__restrict__ fibres, const int *__restrict__ starts,
                     const int *__restrict__ depths, const float *__restrict__ values,
                     const float *__restrict__ b, const float *__restrict__ c,
                     float *__restrict__ out, int count) {
    int fibre = global_x() / 32, lane = threadIdx.x % 32;
    if (fibre >= count) return;
    int2 place = fibres[fibre];
    int start = starts[fibre], end = starts[fibre + 1];
    for (int r = lane; r < rank; r += 32) {
        float sum = 0.0f;
        for (int entry = start; entry < end; entry++) {
            sum += values[entry] * c[depths[entry] * rank + r];
        }
        atomicAdd(&out[place.x * rank + r], sum * b[place.y * rank + r]);
    }
}

// The random number generator PCG32.
struct WalkerPcg {
    unsigned long long state, stream;

    __device__ WalkerPcg(unsigned seed, int number) {
        stream = 2ull * number + 1;
        state = stream + seed;
        bits();
    }

    __device__ unsigned bits() {
        unsigned long long old = state;
        state = old * 6364136223846793005ull + stream;
        unsigned mixed = ((old >> 18) ^ old) >> 27;
        return __funnelshift_r(mixed, mixed, unsigned(old >> 59));
    }

    __device__ float uniform() { return (bits() >> 8) * (1.0f / 16777216.0f); }
    __device__ int below(int end) { return __umulhi(bits(), end); }
};

// Whether a sorted list, which is not empty, holds a vertex.
__device__ inline bool walker_finds(const int *__restrict__ list, int len, int vertex) {
    int base = 0;
    while (len > 1) {
        int step = len / 2;
        if (list[base + step] <= vertex) base += step;
        len -= step;
    }
    return list[base] == vertex;
}

KERNEL node2vec_walks(int steps, unsigned seed, float back, float away,
                      const int *__restrict__ starts, const int *__restrict__ edges,
                      const int *__restrict__ sources, int *__restrict__ walks, int count) {
    int walker = global_x();
    if (walker >= count) return;
    WalkerPcg rng(seed, walker);
    int previous = sources[walker];
    int behind = starts[previous], behind_len = starts[previous + 1] - behind;
    int current = edges[behind + rng.below(behind_len)];
    walks[walker] = current;
    for (int step = 1; step < steps; step++) {
        int ahead = starts[current], ahead_len = starts[current + 1] - ahead;
        int candidate;
        float chance;
        do {
            candidate = edges[ahead + rng.below(ahead_len)];
            if (candidate == previous) chance = back;
            else chance = walker_finds(edges + behind, behind_len, candidate) ? 1.0f : away;
        } while (rng.uniform() >= chance);
        previous = current;
        behind = ahead;
        behind_len = ahead_len;
        current = candidate;
        walks[step * count + walker] = current;
    }
}

// Adds up the pairs of a block of 256 threads, and gives the result to every thread.
__device__ inline float2 group_norm_sums(float a, float b) {
    __shared__ float2 parts[8];
    a = warp_reduce(a, Add());
    b = warp_reduce(b, Add());
    if (threadIdx.x % 32 == 0) parts[threadIdx.x / 32] = {a, b};
    __syncthreads();
    float2 sums = parts[0];
    for (int warp = 1; warp < 8; warp++) sums = {sums.x + parts[warp].x, sums.y + parts[warp].y};
    __syncthreads();
    return sums;
}

KERNEL group_norm_backward(int groups, int channels, int area, const float *__restrict__ gamma,
                           const float2 *__restrict__ moments, const __half *__restrict__ x,
                           const __half *__restrict__ grad_y, float2 *__restrict__ grad_affine,
                           __half *__restrict__ grad_x) {
    int t = threadIdx.x, group = blockIdx.x;
    gamma += group % groups * channels;
    float2 moment = moments[group];
    float mean = moment.x, scale = 1.0f / sqrtf(moment.y + 1e-5f);

    float2 totals = {0.0f, 0.0f};
    for (int c = 0; c < channels; c++) {
        int plane = (group * channels + c) * area;
        float weight = gamma[c], grad_gamma = 0.0f, grad_beta = 0.0f;
        for (int i = plane + t; i < plane + area; i += 256) {
            float grad = __half2float(grad_y[i]);
            grad_gamma += grad * ((__half2float(x[i]) - mean) * scale);
            grad_beta += grad;
        }
        float2 sums = group_norm_sums(grad_gamma, grad_beta);
        if (t == 0) grad_affine[group * channels + c] = sums;
        totals.x += sums.x * weight;
        totals.y += sums.y * weight;
    }

    float2 means = {totals.x / (channels * area), totals.y / (channels * area)};
    for (int c = 0; c < channels; c++) {
        int plane = (group * channels + c) * area;
        float weight = gamma[c];
        for (int i = plane + t; i < plane + area; i += 256) {
            float normal = (__half2float(x[i]) - mean) * scale;
            float grad = __half2float(grad_y[i]) * weight - normal * means.x - means.y;
            grad_x[i] = __float2half(grad * scale);
        }
    }
}

KERNEL int4_linear(int rows, int cols, int group, const unsigned *__restrict__ weights,
                   const __half *__restrict__ scales, const unsigned char *__restrict__ zeros,
                   const __half *__restrict__ x, __half *__restrict__ out) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    int token = blockIdx.y, words = cols / 8, groups = cols / group;
    float sum = 0.0f;
    for (int word = lane; word < words; word += 32) {
        unsigned packed = weights[row * words + word];
        int g = row * groups + 8 * word / group;
        int zero = zeros[g];
        const __half *inputs = x + token * cols + 8 * word;
        float part = 0.0f;
        for (int k = 0; k < 8; k++) {
            int level = int((packed >> (4 * k)) & 15) - zero;
            part += level * __half2float(inputs[k]);
        }
        sum += __half2float(scales[g]) * part;
    }
    sum = warp_reduce(sum, Add());
    if (lane == 0) out[token * rows + row] = __float2half(sum);
}
