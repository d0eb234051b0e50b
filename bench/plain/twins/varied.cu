// The twins of ../src/kernels/varied.rs.

#include "common.cuh"

// The namespace keeps these helpers apart from those of the other files.
namespace varied {

constexpr float HEAT_RATIO = 1.4f;
constexpr unsigned UNCOLOURED = UINT_MAX;
constexpr int STATES = 16;

struct Gas {
    float density;
    float3 momentum;
    float energy;
    float3 velocity;
    float pressure, wave;
};

struct Orbit {
    double period, epoch, eccentricity, periastron, amplitude;
};

struct TreeNode {
    int children, feature;
    float value;
};

__device__ inline Gas gas(float density, float3 momentum, float energy) {
    float3 velocity = momentum * (1.0f / density);
    float pressure = (HEAT_RATIO - 1.0f) * (energy - 0.5f * dot(momentum, velocity));
    float wave = length(velocity) + sqrtf(HEAT_RATIO * pressure / density);
    return {density, momentum, energy, velocity, pressure, wave};
}

__device__ inline float lanczos(float x) {
    if (fabsf(x) < 1e-3f) return 1.0f;
    if (fabsf(x) >= 3.0f) return 0.0f;
    float angle = 0.5f * TAU * x;
    return 3.0f * sinf(angle) * sinf(angle / 3.0f) / (angle * angle);
}

__device__ inline float bilinear(const float* __restrict__ plane, int width, int height, float x,
                                 float y) {
    x = fminf(fmaxf(x, 0.0f), width - 1);
    y = fminf(fmaxf(y, 0.0f), height - 1);
    int x0 = x, y0 = y;
    int x1 = min(x0 + 1, width - 1), y1 = min(y0 + 1, height - 1);
    float fx = x - x0, fy = y - y0;
    float top = plane[y0 * width + x0] * (1.0f - fx) + plane[y0 * width + x1] * fx;
    float bottom = plane[y1 * width + x0] * (1.0f - fx) + plane[y1 * width + x1] * fx;
    return top * (1.0f - fy) + bottom * fy;
}

} // namespace varied

KERNEL euler_fluxes(const int* __restrict__ neighbours, const float3* __restrict__ normals,
                    const float* __restrict__ density, const float3* __restrict__ momentum,
                    const float* __restrict__ energy, float* __restrict__ fluxes, int n) {
    int i = global_x();
    if (i >= n) return;
    varied::Gas own = varied::gas(density[i], momentum[i], energy[i]);
    float mass = 0.0f, power = 0.0f;
    float3 force = {0.0f, 0.0f, 0.0f};
    for (int face = 0; face < 4; face++) {
        int j = neighbours[face * n + i];
        float3 normal = normals[face * n + i];
        if (j < 0) {
            force = force + normal * own.pressure;
            continue;
        }
        varied::Gas other = varied::gas(density[j], momentum[j], energy[j]);
        float u = dot(own.velocity, normal), v = dot(other.velocity, normal);
        float damping = fmaxf(own.wave, other.wave) * length(normal);
        mass += 0.5f * (own.density * u + other.density * v);
        mass += 0.5f * damping * (own.density - other.density);
        force = force + (own.momentum * u + other.momentum * v) * 0.5f;
        force = force + normal * (0.5f * (own.pressure + other.pressure));
        force = force + (own.momentum - other.momentum) * (0.5f * damping);
        power += 0.5f * ((own.energy + own.pressure) * u + (other.energy + other.pressure) * v);
        power += 0.5f * damping * (own.energy - other.energy);
    }
    fluxes[i] = mass;
    fluxes[n + i] = force.x;
    fluxes[2 * n + i] = force.y;
    fluxes[3 * n + i] = force.z;
    fluxes[4 * n + i] = power;
}

// This uses `rsqrtf`, as NVIDIA's sample does, where the Rust kernel divides by a square root.
KERNEL gravity_tiles(float softening, const float4* __restrict__ bodies,
                     const float3* __restrict__ stars, float3* __restrict__ out, int count, int n) {
    __shared__ float4 tile[256];
    int t = threadIdx.x, i = global_x();
    float3 star = i < n ? stars[i] : float3{0.0f, 0.0f, 0.0f};
    float3 pull = {0.0f, 0.0f, 0.0f};
    for (int first = 0; first < count; first += 256) {
        int size = min(256, count - first);
        if (t < size) tile[t] = bodies[first + t];
        __syncthreads();
        for (int j = 0; j < size; j++) {
            float4 body = tile[j];
            float3 offset = xyz(body) - star;
            float inverse = rsqrtf(dot(offset, offset) + softening);
            pull = pull + offset * (body.w * inverse * inverse * inverse);
        }
        __syncthreads();
    }
    if (i < n) out[i] = pull;
}

KERNEL lanczos_shrink(int width, int height, float scale, const uchar4* __restrict__ image,
                      float4* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float reach = 3.0f * scale, cx = (x + 0.5f) * scale, cy = (y + 0.5f) * scale;
    int left = max(0, int(cx - reach + 0.5f)), right = min(width, int(cx + reach + 0.5f));
    int top = max(0, int(cy - reach + 0.5f)), bottom = min(height, int(cy + reach + 0.5f));
    float4 sum = {0.0f, 0.0f, 0.0f, 0.0f};
    float total = 0.0f;
    for (int row = top; row < bottom; row++) {
        float vertical = varied::lanczos((row + 0.5f - cy) / scale);
        for (int column = left; column < right; column++) {
            float weight = vertical * varied::lanczos((column + 0.5f - cx) / scale);
            uchar4 pixel = image[row * width + column];
            sum.x += pixel.x * weight;
            sum.y += pixel.y * weight;
            sum.z += pixel.z * weight;
            sum.w += pixel.w * weight;
            total += weight;
        }
    }
    float gain = 1.0f / (255.0f * total);
    out[y * w + x] = make_float4(sum.x * gain, sum.y * gain, sum.z * gain, sum.w * gain);
}

KERNEL lucas_kanade(int radius, const float* __restrict__ before, const float* __restrict__ after,
                    float2* __restrict__ flow, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int left = max(x - radius, 1), right = min(x + radius, w - 2);
    int top = max(y - radius, 1), bottom = min(y + radius, h - 2);
    float xx = 0.0f, xy = 0.0f, yy = 0.0f, xt = 0.0f, yt = 0.0f;
    for (int row = top; row <= bottom; row++) {
        for (int column = left; column <= right; column++) {
            int at = row * w + column;
            float gx = 0.5f * (before[at + 1] - before[at - 1]);
            float gy = 0.5f * (before[at + w] - before[at - w]);
            float gt = after[at] - before[at];
            xx += gx * gx;
            xy += gx * gy;
            yy += gy * gy;
            xt += gx * gt;
            yt += gy * gt;
        }
    }
    float det = xx * yy - xy * xy;
    flow[y * w + x] = det > 1e-6f
                          ? make_float2((xy * yt - yy * xt) / det, (xy * xt - xx * yt) / det)
                          : make_float2(0.0f, 0.0f);
}

KERNEL hough_votes(int bins, const int2* __restrict__ normals, const int2* __restrict__ points,
                   unsigned* __restrict__ out, int count) {
    __shared__ unsigned votes[2048];
    int t = threadIdx.x, angle = blockIdx.x;
    for (int bin = t; bin < bins; bin += 256) votes[bin] = 0;
    __syncthreads();
    int2 normal = normals[angle];
    int middle = bins / 2;
    for (int i = t; i < count; i += 256) {
        int2 point = points[i];
        int distance = (point.x * normal.x + point.y * normal.y + (1 << 13)) >> 14;
        atomicAdd(&votes[middle + distance], 1u);
    }
    __syncthreads();
    for (int bin = t; bin < bins; bin += 256) out[angle * bins + bin] = votes[bin];
}

KERNEL gauss_jordan(int n, const float* __restrict__ matrices, float* __restrict__ inverses) {
    __shared__ float a[64][65], pivot_row[64], factors[64];
    int tx = threadIdx.x, ty = threadIdx.y;
    int t = ty * 32 + tx, base = blockIdx.x * n * n;
    for (int r = ty; r < n; r += 8) {
        for (int c = tx; c < n; c += 32) a[r][c] = matrices[base + r * n + c];
    }
    __syncthreads();
    for (int k = 0; k < n; k++) {
        if (t < n) {
            pivot_row[t] = (t == k ? 1.0f : a[k][t]) / a[k][k];
            factors[t] = a[t][k];
        }
        __syncthreads();
        for (int r = ty; r < n; r += 8) {
            float factor = factors[r];
            for (int c = tx; c < n; c += 32) {
                float old = c == k ? 0.0f : a[r][c], pivot = pivot_row[c];
                a[r][c] = r == k ? pivot : old - factor * pivot;
            }
        }
        __syncthreads();
    }
    for (int r = ty; r < n; r += 8) {
        for (int c = tx; c < n; c += 32) inverses[base + r * n + c] = a[r][c];
    }
}

KERNEL kepler_velocity(const varied::Orbit* __restrict__ orbits, const double* __restrict__ times,
                       double* __restrict__ out, int count, int n) {
    int i = global_x();
    if (i >= n) return;
    double time = times[i], velocity = 0.0;
    for (int p = 0; p < count; p++) {
        varied::Orbit orbit = orbits[p];
        double e = orbit.eccentricity, turns = (time - orbit.epoch) / orbit.period;
        double mean = 6.283185307179586 * (turns - floor(turns));
        double anomaly = mean + e * sin(mean), step = 1.0, s, c;
        for (int tries = 0; fabs(step) > 1e-10 && tries < 30; tries++) {
            sincos(anomaly, &s, &c);
            step = (anomaly - e * s - mean) / (1.0 - e * c);
            anomaly -= step;
        }
        sincos(0.5 * anomaly, &s, &c);
        double angle = 2.0 * atan2(sqrt(1.0 + e) * s, sqrt(1.0 - e) * c);
        velocity += orbit.amplitude * (cos(angle + orbit.periastron) + e * cos(orbit.periastron));
    }
    out[i] = velocity;
}

KERNEL sddmm_half(int dim, const int* __restrict__ starts, const int* __restrict__ columns,
                  const float* __restrict__ values, const __half* __restrict__ left,
                  const __half* __restrict__ right, float* __restrict__ out, int rows) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    for (int entry = starts[row], end = starts[row + 1]; entry < end; entry++) {
        int column = columns[entry];
        float own = 0.0f;
        for (int k = lane; k < dim; k += 32) {
            own += __half2float(left[row * dim + k]) * __half2float(right[column * dim + k]);
        }
        float product = warp_reduce(own, Add());
        if (lane == 0) out[entry] = values[entry] * product;
    }
}

KERNEL colouring_round(const int* __restrict__ starts, const int* __restrict__ neighbours,
                       const unsigned* __restrict__ priorities,
                       const unsigned* __restrict__ colours, unsigned* __restrict__ next,
                       unsigned* __restrict__ waiting, int n) {
    int v = global_x();
    if (v >= n) return;
    unsigned own = colours[v];
    next[v] = own;
    if (own != varied::UNCOLOURED) return;
    unsigned priority = priorities[v];
    unsigned long long used = 0;
    for (int edge = starts[v], end = starts[v + 1]; edge < end; edge++) {
        int u = neighbours[edge];
        unsigned colour = colours[u];
        if (colour != varied::UNCOLOURED) {
            used |= 1ull << colour;
        } else if (priorities[u] > priority || (priorities[u] == priority && u > v)) {
            atomicAdd(waiting, 1u);
            return;
        }
    }
    next[v] = __ffsll(~used) - 1;
}

KERNEL roi_align(int channels, int height, int width, int side, const float* __restrict__ features,
                 const float4* __restrict__ boxes, float* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int column = i % side, row = i / side % side, channel = i / (side * side) % channels;
    float4 box = boxes[i / (side * side * channels)];
    const float* plane = features + channel * height * width;
    float bin_w = (box.z - box.x) / side, bin_h = (box.w - box.y) / side;
    int across = ceilf(bin_w), down = ceilf(bin_h);
    float sum = 0.0f;
    for (int sy = 0; sy < down; sy++) {
        float y = box.y + (row + (sy + 0.5f) / down) * bin_h;
        for (int sx = 0; sx < across; sx++) {
            float x = box.x + (column + (sx + 0.5f) / across) * bin_w;
            sum += varied::bilinear(plane, width, height, x, y);
        }
    }
    out[i] = sum / max(across * down, 1);
}

KERNEL mamba_recurrence(int steps, const float* __restrict__ rates, const float* __restrict__ b,
                        const float* __restrict__ c, const __half* __restrict__ deltas,
                        const __half* __restrict__ x, __half* __restrict__ out, int channels) {
    constexpr int N = varied::STATES;
    int channel = global_x(), sequence = global_y();
    if (channel >= channels) return;
    float rate[N], state[N] = {};
    for (int s = 0; s < N; s++) rate[s] = rates[channel * N + s];
    for (int t = 0; t < steps; t++) {
        int token = sequence * steps + t, at = token * channels + channel;
        float dt = log1pf(expf(__half2float(deltas[at])));
        float input = dt * __half2float(x[at]), y = 0.0f;
        for (int s = 0; s < N; s++) {
            state[s] = expf(dt * rate[s]) * state[s] + input * b[token * N + s];
            y += state[s] * c[token * N + s];
        }
        out[at] = __float2half(y);
    }
}

KERNEL boosted_forest(int dim, const int* __restrict__ roots,
                      const varied::TreeNode* __restrict__ nodes, const float* __restrict__ samples,
                      float* __restrict__ out, int trees, int n) {
    int i = global_x();
    if (i >= n) return;
    const float* sample = samples + i * dim;
    float margin = 0.0f;
    for (int tree = 0; tree < trees; tree++) {
        varied::TreeNode node = nodes[roots[tree]];
        while (node.children != 0) {
            node = nodes[node.children + (sample[node.feature] > node.value)];
        }
        margin += node.value;
    }
    out[i] = 1.0f / (1.0f + expf(-margin));
}
