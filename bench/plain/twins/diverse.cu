// The twins of ../src/kernels/diverse.rs.

#include "common.cuh"

struct Metal {
    float shear, bulk, strength, saturation, rate;
};

KERNEL radial_return(unsigned max_steps, const Metal* __restrict__ metals,
                     const unsigned* __restrict__ kinds, const float* __restrict__ gradients,
                     float* __restrict__ stresses, float* __restrict__ plastic_strains, int n) {
    int i = global_x();
    if (i >= n) return;
    Metal metal = metals[kinds[i]];
    const float* g = gradients + 9 * i;
    float* stress = stresses + 6 * i;
    float dilation = g[0] + g[4] + g[8];
    float old_mean = (stress[0] + stress[1] + stress[2]) / 3.0f;
    float mean = old_mean + metal.bulk * dilation, third = dilation / 3.0f;
    float3 stretch = {g[0] - third, g[4] - third, g[8] - third};
    float3 skew = float3{g[5] + g[7], g[2] + g[6], g[1] + g[3]} * 0.5f;
    float3 normal = float3{stress[0] - old_mean, stress[1] - old_mean, stress[2] - old_mean} +
                    stretch * (2.0f * metal.shear);
    float3 shear = float3{stress[3], stress[4], stress[5]} + skew * (2.0f * metal.shear);
    float trial = sqrtf(1.5f * dot(normal, normal) + 3.0f * dot(shear, shear));

    float plastic = plastic_strains[i], flow = 0.0f;
    for (unsigned step = 0; step < max_steps; step++) {
        float reserve = metal.saturation * expf(-metal.rate * (plastic + flow));
        float limit = metal.strength + metal.saturation - reserve;
        float excess = trial - 3.0f * metal.shear * flow - limit;
        if (excess < 1e-5f * limit) break;
        flow += excess / (3.0f * metal.shear + metal.rate * reserve);
    }
    if (flow > 0.0f) {
        float scale = 1.0f - 3.0f * metal.shear * flow / trial;
        normal = normal * scale;
        shear = shear * scale;
        plastic_strains[i] = plastic + flow;
    }
    stress[0] = normal.x + mean;
    stress[1] = normal.y + mean;
    stress[2] = normal.z + mean;
    stress[3] = shear.x;
    stress[4] = shear.y;
    stress[5] = shear.z;
}

struct OrbitalProduct {
    double x, y, z, exponent, weight;
};

KERNEL electron_repulsion(const int* __restrict__ starts,
                          const OrbitalProduct* __restrict__ gaussians,
                          const double* __restrict__ bounds, const double* __restrict__ density,
                          double* __restrict__ coulomb, int pairs) {
    constexpr double pi = 3.141592653589793, root_pi = 1.772453850905516;
    __shared__ double parts[8];
    int bra = blockIdx.x, thread = threadIdx.x;
    double sum = 0.0;
    for (int ket = thread; ket < pairs; ket += 256) {
        if (bounds[bra] * bounds[ket] * fabs(density[ket]) < 1e-10) continue;
        double integral = 0.0;
        for (int i = starts[bra]; i < starts[bra + 1]; i++) {
            OrbitalProduct p = gaussians[i];
            for (int j = starts[ket]; j < starts[ket + 1]; j++) {
                OrbitalProduct q = gaussians[j];
                double product = p.exponent * q.exponent, total = p.exponent + q.exponent;
                double dx = p.x - q.x, dy = p.y - q.y, dz = p.z - q.z;
                double t = product / total * (dx * dx + dy * dy + dz * dz), boys;
                if (t < 1e-8) {
                    boys = 1.0 - t / 3.0;
                } else {
                    double root = sqrt(t);
                    boys = 0.5 * root_pi * erf(root) / root;
                }
                integral += p.weight * q.weight * boys / (product * sqrt(total));
            }
        }
        sum += density[ket] * integral;
    }
    sum = warp_reduce(sum, Add());
    if (thread % 32 == 0) parts[thread / 32] = sum;
    __syncthreads();
    if (thread == 0) {
        for (int warp = 1; warp < 8; warp++) sum += parts[warp];
        coulomb[bra] = 2.0 * pi * pi * root_pi * sum;
    }
}

// The values to the west, east, north and south of a cell in a periodic grid.
__device__ inline float4 periodic_neighbours(const float* __restrict__ field, int x, int y, int w,
                                             int h) {
    int west = x == 0 ? w - 1 : x - 1, east = x == w - 1 ? 0 : x + 1;
    int north = y == 0 ? h - 1 : y - 1, south = y == h - 1 ? 0 : y + 1;
    return {field[y * w + west], field[y * w + east], field[north * w + x], field[south * w + x]};
}

KERNEL dendrite_growth(int w, int h, float folds, const float* __restrict__ phase,
                       const float* __restrict__ heat, float* __restrict__ next_phase,
                       float* __restrict__ next_heat) {
    constexpr float spacing = 0.03f, dt = 1e-4f, relaxation = 3e-4f;
    constexpr float thickness = 0.01f, anisotropy = 0.05f, latent_heat = 1.6f;
    __shared__ float2 flux[10][34];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 32, top = blockIdx.y * 8;
    for (int cell = ty * 32 + tx; cell < 34 * 10; cell += 256) {
        int column = cell % 34, row = cell / 34;
        int x = (left + column + w - 1) % w, y = (top + row + h - 1) % h;
        float4 near = periodic_neighbours(phase, x, y, w, h);
        float slope_x = (near.y - near.x) * (0.5f / spacing);
        float slope_y = (near.w - near.z) * (0.5f / spacing);
        float sine, cosine;
        sincosf(folds * atan2f(slope_y, slope_x), &sine, &cosine);
        float width = thickness * (1.0f + anisotropy * cosine);
        float turning = -thickness * anisotropy * folds * sine;
        flux[row][column] = {width * (width * slope_x - turning * slope_y),
                             width * (width * slope_y + turning * slope_x)};
    }
    __syncthreads();

    int x = left + tx, y = top + ty;
    if (x >= w || y >= h) return;
    float across = flux[ty + 1][tx + 2].x - flux[ty + 1][tx].x;
    float down = flux[ty + 2][tx + 1].y - flux[ty][tx + 1].y;
    float solid = phase[y * w + x], temperature = heat[y * w + x];
    float drive = 1.8f / TAU * atanf(10.0f * (1.0f - temperature));
    float reaction = solid * (1.0f - solid) * (solid - 0.5f + drive);
    float growth = dt / relaxation * ((across + down) * (0.5f / spacing) + reaction);
    float4 near = periodic_neighbours(heat, x, y, w, h);
    float laplacian = near.x + near.y + near.z + near.w - 4.0f * temperature;
    next_phase[y * w + x] = solid + growth;
    next_heat[y * w + x] =
        temperature + dt / (spacing * spacing) * laplacian + latent_heat * growth;
}

struct Gantry {
    float3 source, corner, across, down;
};

KERNEL siddon_projection(int side, int h, const Gantry* __restrict__ gantries,
                         const float* __restrict__ volume, float* __restrict__ out, int w,
                         int rows) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= rows) return;
    Gantry gantry = gantries[y / h];
    float3 source = gantry.source;
    float3 ray = gantry.corner + gantry.across * (float)x + gantry.down * (float)(y % h) - source;
    float3 inverse = {1.0f / ray.x, 1.0f / ray.y, 1.0f / ray.z};
    float3 low = {-source.x * inverse.x, -source.y * inverse.y, -source.z * inverse.z};
    float3 high = {(side - source.x) * inverse.x, (side - source.y) * inverse.y,
                   (side - source.z) * inverse.z};
    float t = fmaxf(fmaxf(fminf(low.x, high.x), fminf(low.y, high.y)), fminf(low.z, high.z));
    float end = fminf(fminf(fmaxf(low.x, high.x), fmaxf(low.y, high.y)), fmaxf(low.z, high.z));

    float3 entry = source + ray * t;
    int3 voxel = {clamp((int)entry.x, 0, side - 1), clamp((int)entry.y, 0, side - 1),
                  clamp((int)entry.z, 0, side - 1)};
    int3 step = {ray.x < 0.0f ? -1 : 1, ray.y < 0.0f ? -1 : 1, ray.z < 0.0f ? -1 : 1};
    float3 next = {(voxel.x + max(step.x, 0) - source.x) * inverse.x,
                   (voxel.y + max(step.y, 0) - source.y) * inverse.y,
                   (voxel.z + max(step.z, 0) - source.z) * inverse.z};
    float sum = 0.0f;
    while (t < end && min(min(voxel.x, voxel.y), voxel.z) >= 0 &&
           max(max(voxel.x, voxel.y), voxel.z) < side) {
        float crossing = fminf(fminf(next.x, next.y), next.z);
        sum += (crossing - t) * volume[(voxel.z * side + voxel.y) * side + voxel.x];
        t = crossing;
        if (next.x == crossing) {
            voxel.x += step.x;
            next.x += fabsf(inverse.x);
        } else if (next.y == crossing) {
            voxel.y += step.y;
            next.y += fabsf(inverse.y);
        } else {
            voxel.z += step.z;
            next.z += fabsf(inverse.z);
        }
    }
    out[y * w + x] = sum * length(ray);
}

KERNEL orb_descriptors(int w, int radius, int words, const float4* __restrict__ pattern,
                       const int2* __restrict__ keypoints, const unsigned char* __restrict__ image,
                       unsigned* __restrict__ out, int n) {
    int point = global_x() / 32, lane = threadIdx.x % 32;
    if (point >= n) return;
    int2 centre = keypoints[point];
    auto brightness = [&](int x, int y) -> int { return image[(centre.y + y) * w + centre.x + x]; };
    int moment_x = 0, moment_y = 0;
    for (int y = -radius; y <= radius; y++) {
        for (int x = lane - radius; x <= radius; x += 32) {
            if (x * x + y * y <= radius * radius) {
                int value = brightness(x, y);
                moment_x += x * value;
                moment_y += y * value;
            }
        }
    }
    moment_x = warp_reduce(moment_x, Add());
    moment_y = warp_reduce(moment_y, Add());
    float sine, cosine;
    sincosf(atan2f((float)moment_y, (float)moment_x), &sine, &cosine);
    auto sample = [&](float x, float y) {
        return brightness((int)roundf(cosine * x - sine * y), (int)roundf(sine * x + cosine * y));
    };
    for (int word = 0; word < words; word++) {
        float4 test = pattern[word * 32 + lane];
        unsigned bits = __ballot_sync(ALL_LANES, sample(test.x, test.y) < sample(test.z, test.w));
        if (lane == 0) out[point * words + word] = bits;
    }
}

__device__ inline unsigned pack_565(float3 colour) {
    return ((unsigned)colour.x >> 3) << 11 | ((unsigned)colour.y >> 2) << 5 |
           (unsigned)colour.z >> 3;
}

__device__ inline int3 unpack_565(unsigned packed) {
    int r = packed >> 11, g = packed >> 5 & 63, b = packed & 31;
    return {r << 3 | r >> 2, g << 2 | g >> 4, b << 3 | b >> 2};
}

KERNEL texture_blocks(int w, unsigned iterations, const uchar4* __restrict__ image,
                      unsigned* __restrict__ ends, unsigned* __restrict__ choices, int across,
                      int tall) {
    int x = global_x(), y = global_y();
    if (x >= across || y >= tall) return;
    float3 texels[16], mean = {};
    for (int i = 0; i < 16; i++) {
        uchar4 texel = image[(4 * y + i / 4) * w + 4 * x + i % 4];
        texels[i] = {(float)texel.x, (float)texel.y, (float)texel.z};
        mean = mean + texels[i];
    }
    mean = mean * (1.0f / 16.0f);
    float3 red = {}, green = {}, blue = {};
    for (int i = 0; i < 16; i++) {
        float3 d = texels[i] - mean;
        red = red + d * d.x;
        green = green + d * d.y;
        blue = blue + d * d.z;
    }
    float3 axis = {0.9f, 1.0f, 0.7f};
    for (unsigned i = 0; i < iterations; i++) {
        axis = red * axis.x + green * axis.y + blue * axis.z;
        float largest = fmaxf(fmaxf(fabsf(axis.x), fabsf(axis.y)), fabsf(axis.z));
        axis = axis * (1.0f / fmaxf(largest, 1e-6f));
    }

    float3 low = texels[0], high = texels[0];
    float least = INFINITY, most = -INFINITY;
    for (int i = 0; i < 16; i++) {
        float along = dot(texels[i], axis);
        if (along < least) least = along, low = texels[i];
        if (along > most) most = along, high = texels[i];
    }
    unsigned packed_low = pack_565(low), packed_high = pack_565(high);
    unsigned first = max(packed_low, packed_high), second = min(packed_low, packed_high);
    int3 a = unpack_565(first), b = unpack_565(second);
    int3 palette[4] = {a,
                       b,
                       {(2 * a.x + b.x) / 3, (2 * a.y + b.y) / 3, (2 * a.z + b.z) / 3},
                       {(a.x + 2 * b.x) / 3, (a.y + 2 * b.y) / 3, (a.z + 2 * b.z) / 3}};
    unsigned selectors = 0;
    for (int i = 0; i < 16; i++) {
        int best = INT_MAX;
        unsigned nearest = 0;
        for (int k = 0; k < 4; k++) {
            int dr = palette[k].x - (int)texels[i].x, dg = palette[k].y - (int)texels[i].y;
            int db = palette[k].z - (int)texels[i].z;
            int distance = dr * dr + dg * dg + db * db;
            if (distance < best) best = distance, nearest = k;
        }
        selectors |= nearest << (2 * i);
    }
    ends[y * across + x] = first | second << 16;
    choices[y * across + x] = selectors;
}

KERNEL jacobi_singular(int rows, int columns, unsigned sweeps, const float* __restrict__ matrices,
                       float* __restrict__ out) {
    __shared__ float a[32][97], norms[32];
    int matrix = blockIdx.x, thread = threadIdx.x, warp = thread / 32, lane = thread % 32;
    for (int i = thread; i < rows * columns; i += 256)
        a[i % columns][i / columns] = matrices[matrix * rows * columns + i];
    __syncthreads();

    int rounds = columns - 1;
    for (unsigned sweep = 0; sweep < sweeps; sweep++) {
        for (int round = 0; round < rounds; round++) {
            for (int pair = warp; pair < columns / 2; pair += 8) {
                int p = (round + pair) % rounds;
                int q = pair == 0 ? rounds : (round + rounds - pair) % rounds;
                float uu = 0.0f, vv = 0.0f, uv = 0.0f;
                for (int row = lane; row < rows; row += 32) {
                    float u = a[p][row], v = a[q][row];
                    uu += u * u;
                    vv += v * v;
                    uv += u * v;
                }
                uu = warp_reduce(uu, Add());
                vv = warp_reduce(vv, Add());
                uv = warp_reduce(uv, Add());
                if (uv * uv <= 1e-14f * uu * vv) continue;
                float zeta = (vv - uu) / (2.0f * uv);
                float tangent = copysignf(1.0f / (fabsf(zeta) + sqrtf(1.0f + zeta * zeta)), zeta);
                float cosine = 1.0f / sqrtf(1.0f + tangent * tangent), sine = cosine * tangent;
                for (int row = lane; row < rows; row += 32) {
                    float u = a[p][row], v = a[q][row];
                    a[p][row] = cosine * u - sine * v;
                    a[q][row] = sine * u + cosine * v;
                }
            }
            __syncthreads();
        }
    }

    if (thread < columns) {
        float sum = 0.0f;
        for (int row = 0; row < rows; row++) sum += a[thread][row] * a[thread][row];
        norms[thread] = sqrtf(sum);
    }
    __syncthreads();
    if (thread < columns) {
        float norm = norms[thread];
        int rank = 0;
        for (int k = 0; k < columns; k++)
            rank += norms[k] > norm || (norms[k] == norm && k < thread);
        out[matrix * columns + rank] = norm;
    }
}

constexpr int MAX_LIMBS = 32;

// Replaces `a` with Montgomery's product of `a` and `b`, which may be the same array.
__device__ inline void montgomery_multiply(unsigned* a, const unsigned* b,
                                           const unsigned* __restrict__ modulus, unsigned inverse,
                                           int limbs) {
    using Wide = unsigned long long;
    unsigned sum[MAX_LIMBS];
    for (int j = 0; j < limbs; j++) sum[j] = 0;
    Wide top = 0;
    for (int i = 0; i < limbs; i++) {
        unsigned factor = b[i];
        Wide carry = 0;
        for (int j = 0; j < limbs; j++) {
            Wide wide = (Wide)a[j] * factor + sum[j] + carry;
            sum[j] = (unsigned)wide;
            carry = wide >> 32;
        }
        top += carry;
        unsigned multiple = sum[0] * inverse;
        carry = ((Wide)multiple * modulus[0] + sum[0]) >> 32;
        for (int j = 1; j < limbs; j++) {
            Wide wide = (Wide)multiple * modulus[j] + sum[j] + carry;
            sum[j - 1] = (unsigned)wide;
            carry = wide >> 32;
        }
        top += carry;
        sum[limbs - 1] = (unsigned)top;
        top >>= 32;
    }
    bool is_too_large = top != 0;
    if (!is_too_large) {
        int j = limbs - 1;
        while (j > 0 && sum[j] == modulus[j]) j--;
        is_too_large = sum[j] >= modulus[j];
    }
    if (is_too_large) {
        long long borrow = 0;
        for (int j = 0; j < limbs; j++) {
            long long wide = (long long)sum[j] - modulus[j] + borrow;
            sum[j] = (unsigned)wide;
            borrow = wide >> 32;
        }
    }
    for (int j = 0; j < limbs; j++) a[j] = sum[j];
}

KERNEL montgomery_power(int n, unsigned exponent, unsigned inverse,
                        const unsigned* __restrict__ modulus, const unsigned* __restrict__ bases,
                        unsigned* __restrict__ out, int limbs) {
    int i = global_x();
    if (i >= n) return;
    unsigned base[MAX_LIMBS], power[MAX_LIMBS];
    for (int j = 0; j < limbs; j++) power[j] = base[j] = bases[j * n + i];
    for (int bit = 30 - __clz(exponent); bit >= 0; bit--) {
        montgomery_multiply(power, power, modulus, inverse, limbs);
        if (exponent >> bit & 1) montgomery_multiply(power, base, modulus, inverse, limbs);
    }
    for (int j = 0; j < limbs; j++) out[j * n + i] = power[j];
}

KERNEL boruvka_edges(const int* __restrict__ starts, const int* __restrict__ targets,
                     const unsigned* __restrict__ weights, const int* __restrict__ parents,
                     unsigned* __restrict__ lightest, int n) {
    int vertex = global_x();
    if (vertex >= n) return;
    auto root = [&](int v) {
        while (parents[v] != v) v = parents[v];
        return v;
    };
    int component = root(vertex);
    unsigned best = UINT_MAX;
    for (int edge = starts[vertex]; edge < starts[vertex + 1]; edge++)
        if (root(targets[edge]) != component) best = min(best, weights[edge]);
    if (best != UINT_MAX) atomicMin(&lightest[component], best);
}

KERNEL belief_messages(int states, const int* __restrict__ starts, const int* __restrict__ reverse,
                       const float* __restrict__ coupling, const float* __restrict__ priors,
                       const float* __restrict__ messages, float* __restrict__ out, int n) {
    int vertex = global_x();
    if (vertex >= n) return;
    int first = starts[vertex], end = starts[vertex + 1];
    float belief[8], cavity[8], sent[8];
    for (int s = 0; s < states; s++) belief[s] = priors[vertex * states + s];
    for (int edge = first; edge < end; edge++) {
        const float* incoming = messages + reverse[edge] * states;
        for (int s = 0; s < states; s++) belief[s] += incoming[s];
    }
    for (int edge = first; edge < end; edge++) {
        const float* incoming = messages + reverse[edge] * states;
        float peak = -INFINITY, total = 0.0f;
        for (int s = 0; s < states; s++) {
            cavity[s] = belief[s] - incoming[s];
            peak = fmaxf(peak, cavity[s]);
        }
        for (int s = 0; s < states; s++) cavity[s] = expf(cavity[s] - peak);
        for (int t = 0; t < states; t++) {
            float sum = 0.0f;
            for (int s = 0; s < states; s++) sum += coupling[t * states + s] * cavity[s];
            sent[t] = sum;
            total += sum;
        }
        for (int t = 0; t < states; t++) out[edge * states + t] = logf(sent[t] / total);
    }
}

KERNEL split_gains(int features, const int* __restrict__ starts, const int* __restrict__ members,
                   const unsigned char* __restrict__ bins, const int2* __restrict__ derivatives,
                   float* __restrict__ gains, unsigned* __restrict__ thresholds, int samples) {
    constexpr float penalty = 64.0f;
    constexpr int min_hessian = 256;
    __shared__ int gradients[256], hessians[256], threshold;
    __shared__ int2 warp_sums[8];
    int task = blockIdx.x, thread = threadIdx.x, warp = thread / 32, lane = thread % 32;
    int node = task / features, feature = task % features;
    gradients[thread] = hessians[thread] = 0;
    if (thread == 0) threshold = INT_MAX;
    __syncthreads();
    for (int i = starts[node] + thread, end = starts[node + 1]; i < end; i += 256) {
        int sample = members[i], bin = bins[feature * samples + sample];
        int2 derivative = derivatives[sample];
        atomicAdd(&gradients[bin], derivative.x);
        atomicAdd(&hessians[bin], derivative.y);
    }
    __syncthreads();

    int2 left = {gradients[thread], hessians[thread]}, total = {0, 0};
    for (int d = 1; d < 32; d *= 2) {
        int g = __shfl_up_sync(ALL_LANES, left.x, d), h = __shfl_up_sync(ALL_LANES, left.y, d);
        if (lane >= d) left.x += g, left.y += h;
    }
    if (lane == 31) warp_sums[warp] = left;
    __syncthreads();
    for (int k = 0; k < 8; k++) {
        int2 part = warp_sums[k];
        if (k < warp) left.x += part.x, left.y += part.y;
        total.x += part.x, total.y += part.y;
    }
    int2 right = {total.x - left.x, total.y - left.y};
    auto score = [&](int2 sums) { return (float)sums.x * sums.x / (sums.y + penalty); };
    bool is_allowed = min(left.y, right.y) >= min_hessian;
    float gain = is_allowed ? score(left) + score(right) - score(total) : 0.0f;
    float best = block_reduce(gain, -INFINITY, Max());
    if (gain == best) atomicMin(&threshold, thread);
    __syncthreads();
    if (thread == 0) {
        gains[task] = best;
        thresholds[task] = threshold;
    }
}

KERNEL field_factors(int fields, int rank, const int* __restrict__ features,
                     const float* __restrict__ values, const float* __restrict__ linear,
                     const __half* __restrict__ latent, float* __restrict__ out, int n) {
    int sample = global_x() / 32, lane = threadIdx.x % 32;
    if (sample >= n) return;
    features += sample * fields;
    values += sample * fields;
    float sum = 0.0f;
    for (int a = lane; a < fields; a += 32) sum += linear[features[a]] * values[a];
    for (int a = 0; a < fields; a++) {
        for (int b = a + 1 + lane; b < fields; b += 32) {
            const __half* u = latent + (features[a] * fields + b) * rank;
            const __half* v = latent + (features[b] * fields + a) * rank;
            float affinity = 0.0f;
            for (int k = 0; k < rank; k++) affinity += __half2float(u[k]) * __half2float(v[k]);
            sum += affinity * values[a] * values[b];
        }
    }
    float logit = warp_reduce(sum, Add());
    if (lane == 0) out[sample] = 1.0f / (1.0f + expf(-logit));
}
