// The twins of ../src/kernels/sundry.rs.

#include "common.cuh"

__device__ inline float3 normal_to(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

__device__ inline void push_atom(float *forces, int atom, float3 force) {
    atomicAdd(&forces[3 * atom], force.x);
    atomicAdd(&forces[3 * atom + 1], force.y);
    atomicAdd(&forces[3 * atom + 2], force.z);
}

KERNEL torsion_forces(int terms, const int4 *__restrict__ torsions, const int *__restrict__ kinds,
                      const float2 *__restrict__ series, const float3 *__restrict__ positions,
                      float *__restrict__ forces, float *__restrict__ energies, int count) {
    int t = global_x();
    if (t >= count) return;
    int4 atoms = torsions[t];
    int i = atoms.x, j = atoms.y, k = atoms.z, l = atoms.w;
    float3 first = positions[i] - positions[j];
    float3 axis = positions[k] - positions[j];
    float3 last = positions[k] - positions[l];
    float3 m = normal_to(first, axis), n = normal_to(axis, last);
    float axis_squared = dot(axis, axis);
    float axis_length = sqrtf(axis_squared);
    float angle = atan2f(axis_length * dot(first, n), dot(m, n));

    const float2 *own = series + kinds[t] * terms;
    float energy = 0.0f, slope = 0.0f;
    for (int index = 0; index < terms; index++) {
        float2 term = own[index];
        float multiple = index + 1, sine, cosine;
        sincosf(multiple * angle - term.y, &sine, &cosine);
        energy += term.x * (1.0f + cosine);
        slope -= term.x * multiple * sine;
    }
    energies[t] = energy;

    float3 on_i = m * (-slope * axis_length / dot(m, m));
    float3 on_l = n * (slope * axis_length / dot(n, n));
    float3 lever =
        on_i * (dot(first, axis) / axis_squared) - on_l * (dot(last, axis) / axis_squared);
    push_atom(forces, i, on_i);
    push_atom(forces, j, lever - on_i);
    push_atom(forces, k, make_float3(-on_l.x, -on_l.y, -on_l.z) - lever);
    push_atom(forces, l, on_l);
}

KERNEL two_stream(int layers, const float *__restrict__ depths,
                  const float *__restrict__ scattering, const float *__restrict__ asymmetry,
                  const float *__restrict__ ground, float *__restrict__ up,
                  float *__restrict__ down, int columns) {
    constexpr int MOST_LAYERS = 64;
    int column = global_x();
    if (column >= columns) return;
    float albedos[MOST_LAYERS], gains[MOST_LAYERS];
    float albedo = ground[column];
    for (int layer = layers - 1; layer >= 0; layer--) {
        int i = layer * columns + column;
        float w = scattering[i], g = asymmetry[i];
        float gamma1 = 2.0f - w * (1.25f + 0.75f * g);
        float gamma2 = 0.75f * w * (1.0f - g);
        float k = sqrtf(fmaxf((gamma1 - gamma2) * (gamma1 + gamma2), 1e-12f));
        float decay = expf(-k * depths[i]);
        float twice = decay * decay;
        float scale = 1.0f / (k * (1.0f + twice) + gamma1 * (1.0f - twice));
        float reflected = scale * gamma2 * (1.0f - twice);
        float transmitted = scale * 2.0f * k * decay;
        float gain = transmitted / (1.0f - reflected * albedo);
        albedo = reflected + transmitted * gain * albedo;
        albedos[layer] = albedo;
        gains[layer] = gain;
    }
    float flux = 1.0f;
    for (int layer = 0; layer < layers; layer++) {
        down[layer * columns + column] = flux;
        up[layer * columns + column] = flux * albedos[layer];
        flux *= gains[layer];
    }
}

KERNEL eikonal_update(int ny, float spacing, const float *__restrict__ slowness,
                      const float *__restrict__ times, float *__restrict__ out, int nx, int rows) {
    int x = global_x(), row = global_y();
    if (x >= nx || row >= rows) return;
    int nz = rows / ny, y = row % ny, z = row / ny, i = row * nx + x;
    auto earlier = [&](int at, int len, int stride) {
        float before = at > 0 ? times[i - stride] : INFINITY;
        float after = at + 1 < len ? times[i + stride] : INFINITY;
        return fminf(before, after);
    };
    float a = earlier(x, nx, 1), b = earlier(y, ny, nx), c = earlier(z, nz, nx * ny);
    float first = fminf(fminf(a, b), c);
    float second = fmaxf(fminf(a, b), fminf(fmaxf(a, b), c)) - first;
    float third = fmaxf(fmaxf(a, b), c) - first;

    float crossing = spacing * slowness[i];
    float delay = crossing;
    if (delay > second) {
        delay = 0.5f * (second + sqrtf(2.0f * crossing * crossing - second * second));
    }
    if (delay > third) {
        float sum = second + third;
        float excess = second * second + third * third - crossing * crossing;
        delay = (sum + sqrtf(sum * sum - 3.0f * excess)) / 3.0f;
    }
    out[i] = fminf(times[i], first + delay);
}

KERNEL harris_corners(int w, int h, int radius, const float *__restrict__ weights,
                      const unsigned char *__restrict__ image, float *__restrict__ out) {
    constexpr int MOST_RADIUS = 4;
    __shared__ float2 gradients[8 + 2 * MOST_RADIUS][32 + 2 * MOST_RADIUS];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * 32, top = blockIdx.y * 8;
    auto pixel = [&](int x, int y) -> int {
        return image[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)];
    };
    for (int row = ty; row < 8 + 2 * radius; row += 8) {
        for (int column = tx; column < 32 + 2 * radius; column += 32) {
            int x = left + column - radius, y = top + row - radius;
            int falling = pixel(x + 1, y + 1) - pixel(x - 1, y - 1);
            int rising = pixel(x + 1, y - 1) - pixel(x - 1, y + 1);
            int across = falling + rising + 2 * (pixel(x + 1, y) - pixel(x - 1, y));
            int down = falling - rising + 2 * (pixel(x, y + 1) - pixel(x, y - 1));
            gradients[row][column] = {across * (1.0f / 1020.0f), down * (1.0f / 1020.0f)};
        }
    }
    __syncthreads();

    int x = left + tx, y = top + ty, side = 2 * radius + 1;
    if (x >= w || y >= h) return;
    float xx = 0.0f, xy = 0.0f, yy = 0.0f;
    for (int j = 0; j < side; j++) {
        for (int i = 0; i < side; i++) {
            float2 g = gradients[ty + j][tx + i];
            float weight = weights[j * side + i];
            xx += weight * g.x * g.x;
            xy += weight * g.x * g.y;
            yy += weight * g.y * g.y;
        }
    }
    float trace = xx + yy;
    out[y * w + x] = xx * yy - xy * xy - 0.04f * trace * trace;
}

// The columns of a 4 by 4 matrix.
struct CameraPose {
    float4 x, y, z, w;
};

KERNEL tsdf_fusion(int w, int h, float focal, float truncation,
                   const CameraPose *__restrict__ poses, const float *__restrict__ depths,
                   float2 *__restrict__ volume, int frames, int side, int rows) {
    int x = global_x(), row = global_y();
    if (x >= side || row >= rows) return;
    float3 point = make_float3(x, row % side, row / side);
    float2 voxel = volume[row * side + x];
    float distance = voxel.x, weight = voxel.y;
    for (int frame = 0; frame < frames; frame++) {
        CameraPose pose = poses[frame];
        float3 seen =
            xyz(pose.x) * point.x + xyz(pose.y) * point.y + xyz(pose.z) * point.z + xyz(pose.w);
        if (seen.z <= 0.0f) continue;
        float scale = focal / seen.z;
        float u = seen.x * scale + 0.5f * w, v = seen.y * scale + 0.5f * h;
        if (u < 0.0f || v < 0.0f || u >= w || v >= h) continue;
        float depth = depths[(frame * h + (int)v) * w + (int)u];
        float gap = depth - seen.z;
        if (depth > 0.0f && gap > -truncation) {
            distance = (distance * weight + fminf(gap / truncation, 1.0f)) / (weight + 1.0f);
            weight = fminf(weight + 1.0f, 64.0f);
        }
    }
    volume[row * side + x] = {distance, weight};
}

KERNEL haralick_texture(int w, int side, int right, int down,
                        const unsigned char *__restrict__ image, float4 *__restrict__ out) {
    constexpr int GREYS = 32;
    __shared__ unsigned counts[GREYS * GREYS];
    int t = threadIdx.x, tile = blockIdx.x;
    for (int bin = t; bin < GREYS * GREYS; bin += 256) counts[bin] = 0;
    __syncthreads();

    int left = tile % (w / side) * side, top = tile / (w / side) * side;
    auto grey = [&](int x, int y) { return image[(top + y) * w + left + x] / (256 / GREYS); };
    for (int y = t / 32; y < side - down; y += 8) {
        for (int x = t % 32; x < side - right; x += 32) {
            int a = grey(x, y), b = grey(x + right, y + down);
            atomicAdd(&counts[a * GREYS + b], 1);
            atomicAdd(&counts[b * GREYS + a], 1);
        }
    }
    __syncthreads();

    float share = 1.0f / (2 * (side - right) * (side - down));
    float contrast = 0.0f, homogeneity = 0.0f, energy = 0.0f, entropy = 0.0f;
    for (int bin = t; bin < GREYS * GREYS; bin += 256) {
        float p = counts[bin] * share;
        float gap = (float)(bin / GREYS) - (float)(bin % GREYS);
        contrast += p * gap * gap;
        homogeneity += p / (1.0f + gap * gap);
        energy += p * p;
        if (p > 0.0f) entropy -= p * log2f(p);
    }
    contrast = block_reduce(contrast, 0.0f, Add());
    homogeneity = block_reduce(homogeneity, 0.0f, Add());
    energy = block_reduce(energy, 0.0f, Add());
    entropy = block_reduce(entropy, 0.0f, Add());
    if (t == 0) out[tile] = {contrast, homogeneity, energy, entropy};
}

KERNEL legendre_synthesis(int degrees, const double *__restrict__ latitudes,
                          const double2 *__restrict__ recurrence,
                          const double2 *__restrict__ spectrum, double *__restrict__ real,
                          double *__restrict__ imaginary, int rings) {
    int ring = global_x(), order = global_y();
    if (ring >= rings || order >= degrees) return;
    double sine, cosine;
    sincos(latitudes[ring], &sine, &cosine);
    int start = order * (2 * degrees + 1 - order) / 2;
    double previous = 0.0, current = recurrence[start].x * pow(cosine, order);
    double2 term = spectrum[start];
    double2 sum = {term.x * current, term.y * current};
    for (int k = start + 1; k < start + degrees - order; k++) {
        double2 factors = recurrence[k];
        double next = factors.x * (sine * current - factors.y * previous);
        previous = current;
        current = next;
        term = spectrum[k];
        sum.x += term.x * current;
        sum.y += term.y * current;
    }
    real[order * rings + ring] = sum.x;
    imaginary[order * rings + ring] = sum.y;
}

__device__ inline unsigned montgomery_product(unsigned a, unsigned b, unsigned prime,
                                              unsigned inverse) {
    unsigned long long product = (unsigned long long)a * b;
    unsigned multiple = (unsigned)product * inverse;
    unsigned reduced = (product + (unsigned long long)multiple * prime) >> 32;
    return reduced >= prime ? reduced - prime : reduced;
}

KERNEL modular_ntt(int stages, unsigned prime, unsigned inverse, const unsigned *__restrict__ roots,
                   unsigned *__restrict__ data) {
    constexpr int MOST_COEFFICIENTS = 4096;
    __shared__ unsigned values[MOST_COEFFICIENTS];
    int t = threadIdx.x, n = 1 << stages;
    unsigned *polynomial = data + blockIdx.x * n;
    for (int i = t; i < n; i += 256) values[i] = polynomial[i];
    __syncthreads();
    for (int stage = 0; stage < stages; stage++) {
        int shift = stages - 1 - stage;
        int span = 1 << shift;
        for (int butterfly = t; butterfly < n / 2; butterfly += 256) {
            int group = butterfly >> shift;
            int i = butterfly + group * span;
            unsigned root = roots[(1 << stage) + group];
            unsigned a = values[i];
            unsigned b = montgomery_product(values[i + span], root, prime, inverse);
            values[i] = a + b >= prime ? a + b - prime : a + b;
            values[i + span] = a >= b ? a - b : a + prime - b;
        }
        __syncthreads();
    }
    for (int i = t; i < n; i += 256) polynomial[i] = values[i];
}

KERNEL sliced_ellpack(float alpha, const int *__restrict__ starts, const int *__restrict__ order,
                      const int *__restrict__ columns, const float *__restrict__ values,
                      const float *__restrict__ x, float *__restrict__ y, int rows) {
    constexpr int SLICE = 32;
    int i = global_x();
    if (i >= rows) return;
    int start = starts[i / SLICE], end = starts[i / SLICE + 1];
    float sum = 0.0f;
    for (int k = start + i % SLICE; k < end; k += SLICE) {
        int column = columns[k];
        if (column >= 0) sum += values[k] * x[column];
    }
    y[order[i]] += alpha * sum;
}

KERNEL core_numbers(const int *__restrict__ starts, const int *__restrict__ edges,
                    const int *__restrict__ bounds, int *__restrict__ changed,
                    int *__restrict__ out, int vertices) {
    int vertex = global_x();
    if (vertex >= vertices) return;
    int start = starts[vertex], end = starts[vertex + 1];
    int low = 0, high = bounds[vertex];
    while (low < high) {
        int k = (low + high + 1) / 2, support = 0;
        for (int edge = start; edge < end; edge++) support += bounds[edges[edge]] >= k;
        if (support >= k) {
            low = k;
        } else {
            high = k - 1;
        }
    }
    out[vertex] = low;
    if (low != bounds[vertex]) atomicAdd(changed, 1);
}

KERNEL capsule_routing(int inputs, int classes, int rounds, const __half *__restrict__ votes,
                       float *__restrict__ out) {
    constexpr int POSE = 16, MOST_ROUTES = 3072;
    __shared__ float logits[MOST_ROUTES], couplings[MOST_ROUTES], poses[256];
    int t = threadIdx.x, sample = blockIdx.x;
    int routes = inputs * classes, width = classes * POSE;
    votes += sample * routes * POSE;
    for (int route = t; route < routes; route += 256) logits[route] = 0.0f;
    __syncthreads();

    for (int round = 0; round < rounds; round++) {
        for (int input = t; input < inputs; input += 256) {
            int start = input * classes, end = start + classes;
            float total = 0.0f;
            for (int route = start; route < end; route++) {
                float power = expf(logits[route]);
                couplings[route] = power;
                total += power;
            }
            float scale = 1.0f / total;
            for (int route = start; route < end; route++) couplings[route] *= scale;
        }
        __syncthreads();

        float sum = 0.0f;
        if (t < width) {
            for (int input = 0; input < inputs; input++) {
                float coupling = couplings[input * classes + t / POSE];
                sum += coupling * __half2float(votes[input * width + t]);
            }
        }
        float square = sum * sum;
        for (int distance = 8; distance > 0; distance /= 2) {
            square += __shfl_xor_sync(ALL_LANES, square, distance);
        }
        poses[t] = sum * sqrtf(square) / (1.0f + square);
        __syncthreads();

        if (round + 1 < rounds) {
            for (int route = t; route < routes; route += 256) {
                const __half *vote = votes + route * POSE;
                const float *pose = poses + route % classes * POSE;
                float agreement = 0.0f;
                for (int d = 0; d < POSE; d++) agreement += __half2float(vote[d]) * pose[d];
                logits[route] += agreement;
            }
            __syncthreads();
        }
    }
    if (t < width) out[sample * width + t] = poses[t];
}

KERNEL pool_backward(int side, int window, int stride, int padding, const int *__restrict__ winners,
                     const float *__restrict__ gradients, float *__restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int pooled = (side + 2 * padding - window) / stride + 1;
    auto windows = [&](int at) {
        at += padding;
        int first = at < window ? 0 : (at - window) / stride + 1;
        return make_int2(first, min(at / stride + 1, pooled));
    };
    int x = i % side, y = i / side % side, plane = i / side / side;
    int2 rows = windows(y), columns = windows(x);
    float sum = 0.0f;
    for (int row = rows.x; row < rows.y; row++) {
        for (int column = columns.x; column < columns.y; column++) {
            int k = (plane * pooled + row) * pooled + column;
            if (winners[k] == y * side + x) sum += gradients[k];
        }
    }
    out[i] = sum;
}
