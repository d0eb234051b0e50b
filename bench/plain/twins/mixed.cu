// The twins of ../src/kernels/mixed.rs.

#include "common.cuh"

KERNEL grid_to_particles(int side, float dt, const float3* __restrict__ grid,
                         float3* __restrict__ points, float3* __restrict__ speeds,
                         float3* __restrict__ strains, int n) {
    int p = global_x();
    if (p >= n) return;
    float3 point = points[p];
    float3 corner = {floorf(point.x - 0.5f), floorf(point.y - 0.5f), floorf(point.z - 0.5f)};
    float3 offset = point - corner;
    float3 below = float3{1.5f, 1.5f, 1.5f} - offset;
    float3 middle = offset - float3{1.0f, 1.0f, 1.0f};
    float3 above = offset - float3{0.5f, 0.5f, 0.5f};
    float3 weights[3] = {
        {0.5f * below.x * below.x, 0.5f * below.y * below.y, 0.5f * below.z * below.z},
        {0.75f - middle.x * middle.x, 0.75f - middle.y * middle.y, 0.75f - middle.z * middle.z},
        {0.5f * above.x * above.x, 0.5f * above.y * above.y, 0.5f * above.z * above.z}};
    int x = corner.x, y = corner.y, z = corner.z;

    float3 speed = {}, affine[3] = {};
    for (int k = 0; k < 3; k++) {
        for (int j = 0; j < 3; j++) {
            for (int i = 0; i < 3; i++) {
                float weight = weights[i].x * weights[j].y * weights[k].z;
                float3 share = grid[((z + k) * side + y + j) * side + x + i] * weight;
                float3 arm = float3{float(i), float(j), float(k)} - offset;
                speed = speed + share;
                affine[0] = affine[0] + share * arm.x;
                affine[1] = affine[1] + share * arm.y;
                affine[2] = affine[2] + share * arm.z;
            }
        }
    }

    points[p] = point + speed * dt;
    speeds[p] = speed;
    for (int axis = 0; axis < 3; axis++) {
        float3 column = strains[axis * n + p];
        float3 change = affine[0] * column.x + affine[1] * column.y + affine[2] * column.z;
        strains[axis * n + p] = column + change * (4.0f * dt);
    }
}

struct Arrhenius {
    double factor, power, activation;
};

struct Reaction {
    Arrhenius forward, reverse;
    int reactants[2], products[2];
};

KERNEL reaction_rates(int species, const Reaction* __restrict__ reactions,
                      const double* __restrict__ temperatures, const double* __restrict__ amounts,
                      double* __restrict__ out, int count, int cells) {
    constexpr int MAX_SPECIES = 32;
    int cell = global_x();
    if (cell >= cells) return;
    double log_t = log(temperatures[cell]), inverse = 1.0 / temperatures[cell];
    auto constant = [&](Arrhenius k) {
        return k.factor * exp(k.power * log_t - k.activation * inverse);
    };
    auto amount = [&](int s) { return amounts[s * cells + cell]; };

    double rates[MAX_SPECIES] = {};
    for (int r = 0; r < count; r++) {
        Reaction reaction = reactions[r];
        int a = reaction.reactants[0], b = reaction.reactants[1];
        int c = reaction.products[0], d = reaction.products[1];
        double progress = constant(reaction.forward) * amount(a) * amount(b) -
                          constant(reaction.reverse) * amount(c) * amount(d);
        rates[a] -= progress;
        rates[b] -= progress;
        rates[c] += progress;
        rates[d] += progress;
    }
    for (int s = 0; s < species; s++) out[s * cells + cell] = rates[s];
}

KERNEL characteristic_rays(const int* __restrict__ starts, const int* __restrict__ regions,
                           const float* __restrict__ lengths, const float* __restrict__ opacities,
                           const float* __restrict__ sources, float* __restrict__ angular,
                           float* __restrict__ scalar, int groups, int tracks) {
    int group = global_x(), track = global_y();
    if (group >= groups || track >= tracks) return;
    float flux = angular[track * groups + group];
    int end = starts[track + 1];
    for (int segment = starts[track]; segment < end; segment++) {
        int at = regions[segment] * groups + group;
        float absorbed = 1.0f - expf(-opacities[at] * lengths[segment]);
        float change = (flux - sources[at]) * absorbed;
        flux -= change;
        atomicAdd(&scalar[at], change);
    }
    angular[track * groups + group] = flux;
}

KERNEL equalise_tiles(int width, int tile, unsigned limit, const unsigned char* __restrict__ image,
                      unsigned char* __restrict__ out) {
    __shared__ unsigned bins[256], excesses[8], sums[8];
    int t = threadIdx.x, column = blockIdx.x, row = blockIdx.y;
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    bins[t] = 0;
    __syncthreads();

    for (int y = warp; y < tile; y += 8) {
        for (int x = lane; x < tile; x += 32) {
            atomicAdd(&bins[image[(row * tile + y) * width + column * tile + x]], 1u);
        }
    }
    __syncthreads();

    unsigned count = bins[t];
    unsigned part = warp_reduce(count > limit ? count - limit : 0u, Add());
    if (lane == 0) excesses[warp] = part;
    __syncthreads();
    unsigned excess = 0;
    for (int i = 0; i < 8; i++) excess += excesses[i];

    unsigned below = min(count, limit) + excess / 256 + (threadIdx.x < excess % 256);
    for (int d = 1; d < 32; d *= 2) {
        unsigned other = __shfl_up_sync(ALL_LANES, below, d);
        if (lane >= d) below += other;
    }
    if (lane == 31) sums[warp] = below;
    __syncthreads();
    for (int i = 0; i < 7; i++) {
        if (i < warp) below += sums[i];
    }
    unsigned area = tile * tile;
    out[(row * gridDim.x + column) * 256 + t] = (below * 255 + area / 2) / area;
}

KERNEL wavelet_lifting(int width, int levels, const float* __restrict__ image,
                       float* __restrict__ out) {
    constexpr int MAX_ROW = 4096;
    constexpr float LIFTS[4] = {-1.5861343f, -0.05298012f, 0.8829111f, 0.44350687f};
    constexpr float GAIN = 1.2301741f;

    __shared__ float line[MAX_ROW];
    int t = threadIdx.x, first = blockIdx.x * width;
    for (int x = t; x < width; x += 256) line[x] = image[first + x];
    __syncthreads();

    float scale = 1.0f;
    for (int level = 0; level < levels; level++) {
        int stride = 1 << level, len = width >> level;
#pragma unroll
        for (int step = 0; step < 4; step++) {
            for (int i = 2 * t + 1 - step % 2; i < len; i += 512) {
                int left = i > 0 ? i - 1 : 1;
                int right = i + 1 < len ? i + 1 : i - 1;
                line[i * stride] += LIFTS[step] * (line[left * stride] + line[right * stride]);
            }
            __syncthreads();
        }
        for (int i = t; i < len / 2; i += 256) {
            out[first + len / 2 + i] = line[(2 * i + 1) * stride] * (scale * GAIN);
        }
        scale /= GAIN;
    }
    for (int i = t; i < width >> levels; i += 256) out[first + i] = line[i << levels] * scale;
}

KERNEL ssim_window(int w, int h, const float* __restrict__ taps,
                   const unsigned char* __restrict__ a, const unsigned char* __restrict__ b,
                   float* __restrict__ out, int window) {
    constexpr int SSIM_TILE = 32;
    __shared__ float tile_a[SSIM_TILE][SSIM_TILE + 1], tile_b[SSIM_TILE][SSIM_TILE + 1];
    int tx = threadIdx.x, ty = threadIdx.y, left = blockIdx.x * 16, top = blockIdx.y * 16;
    int radius = window / 2;
    for (int j = ty; j < 16 + 2 * radius; j += 16) {
        for (int i = tx; i < 16 + 2 * radius; i += 16) {
            int x = clamp(left + i - radius, 0, w - 1), y = clamp(top + j - radius, 0, h - 1);
            tile_a[j][i] = a[y * w + x];
            tile_b[j][i] = b[y * w + x];
        }
    }
    __syncthreads();

    int x = left + tx, y = top + ty;
    if (x >= w || y >= h) return;
    float mean_a = 0.0f, mean_b = 0.0f, squares = 0.0f, products = 0.0f;
    for (int j = 0; j < window; j++) {
        for (int i = 0; i < window; i++) {
            float weight = taps[j] * taps[i];
            float p = tile_a[ty + j][tx + i], q = tile_b[ty + j][tx + i];
            mean_a += weight * p;
            mean_b += weight * q;
            squares += weight * (p * p + q * q);
            products += weight * p * q;
        }
    }
    float c1 = 6.5025f, c2 = 58.5225f;
    float cross = mean_a * mean_b, power = mean_a * mean_a + mean_b * mean_b;
    float similar = (2.0f * cross + c1) * (2.0f * (products - cross) + c2);
    out[y * w + x] = similar / ((power + c1) * (squares - power + c2));
}

KERNEL romberg_integrals(int levels, const double* __restrict__ decays,
                         const double* __restrict__ frequencies, const double* __restrict__ ends,
                         double* __restrict__ out, int n) {
    constexpr int MAX_LEVELS = 16;
    int i = global_x() / 32, lane = threadIdx.x % 32;
    if (i >= n) return;
    double decay = decays[i], frequency = frequencies[i], step = ends[i];
    auto f = [&](double x) { return exp(-decay * x * x) * cos(frequency * x); };

    double row[MAX_LEVELS];
    row[0] = 0.5 * step * (1.0 + f(step));
    for (int level = 1; level < levels; level++) {
        step *= 0.5;
        double sum = 0.0;
        for (int k = lane; k < 1 << (level - 1); k += 32) sum += f((2 * k + 1) * step);
        double estimate = 0.5 * row[0] + step * warp_reduce(sum, Add());
        double power = 1.0;
        for (int j = 0; j < level; j++) {
            power *= 4.0;
            double coarser = row[j];
            row[j] = estimate;
            estimate += (estimate - coarser) / (power - 1.0);
        }
        row[level] = estimate;
    }
    if (lane == 0) out[i] = row[levels - 1];
}

KERNEL nurbs_curve(int degree, const float* __restrict__ knots, const float4* __restrict__ controls,
                   const float* __restrict__ times, float3* __restrict__ out, int count, int n) {
    constexpr int MAX_DEGREE = 7;
    int i = global_x();
    if (i >= n) return;
    float t = times[i];
    int first = 0, last = count - degree - 1;
    while (first < last) {
        int middle = (first + last) / 2;
        if (knots[degree + 1 + middle] <= t) first = middle + 1;
        else last = middle;
    }
    float4 points[MAX_DEGREE + 1];
    for (int j = 0; j <= degree; j++) points[j] = controls[first + j];
    for (int round = 1; round <= degree; round++) {
        for (int j = degree; j >= round; j--) {
            float low = knots[first + j], high = knots[first + j + degree + 1 - round];
            float share = (t - low) / (high - low), rest = 1.0f - share;
            float4 p = points[j - 1], q = points[j];
            points[j] = {p.x * rest + q.x * share, p.y * rest + q.y * share,
                         p.z * rest + q.z * share, p.w * rest + q.w * share};
        }
    }
    float4 p = points[degree];
    out[i] = {p.x / p.w, p.y / p.w, p.z / p.w};
}

KERNEL brandes_dependency(unsigned level, const int* __restrict__ starts,
                          const int* __restrict__ targets, const unsigned* __restrict__ depths,
                          const float* __restrict__ paths, float* __restrict__ dependencies,
                          float* __restrict__ centrality, int n) {
    int v = global_x();
    if (v >= n || depths[v] != level) return;
    float sum = 0.0f;
    int end = starts[v + 1];
    for (int edge = starts[v]; edge < end; edge++) {
        int w = targets[edge];
        if (depths[w] == level + 1) sum += (1.0f + dependencies[w]) / paths[w];
    }
    float dependency = paths[v] * sum;
    dependencies[v] = dependency;
    centrality[v] += dependency;
}

KERNEL label_propagation(const int* __restrict__ starts, const int* __restrict__ targets,
                         const unsigned* __restrict__ weights, const unsigned* __restrict__ labels,
                         unsigned* __restrict__ out, int n) {
    constexpr int LABEL_SLOTS = 128;
    constexpr unsigned EMPTY = UINT_MAX;

    __shared__ unsigned keys[8 * LABEL_SLOTS], totals[8 * LABEL_SLOTS];
    int v = global_x() / 32, lane = threadIdx.x % 32;
    if (v >= n) return;
    int table = threadIdx.x / 32 * LABEL_SLOTS;
    for (int slot = lane; slot < LABEL_SLOTS; slot += 32) {
        keys[table + slot] = EMPTY;
        totals[table + slot] = 0;
    }
    __syncwarp();

    int end = starts[v + 1];
    for (int edge = starts[v] + lane; edge < end; edge += 32) {
        unsigned label = labels[targets[edge]];
        unsigned slot = (label * 0x9e3779b1u >> 16) % LABEL_SLOTS;
        while (true) {
            unsigned key = atomicCAS(&keys[table + slot], EMPTY, label);
            if (key == EMPTY || key == label) break;
            slot = (slot + 1) % LABEL_SLOTS;
        }
        atomicAdd(&totals[table + slot], weights[edge]);
    }
    __syncwarp();

    using Vote = unsigned long long;
    Vote best = 0;
    for (int slot = lane; slot < LABEL_SLOTS; slot += 32) {
        best = max(best, Vote(totals[table + slot]) << 32 | ~keys[table + slot]);
    }
    best = warp_reduce(best, [](Vote a, Vote b) { return max(a, b); });
    if (lane == 0) out[v] = best == 0 ? labels[v] : ~unsigned(best);
}

KERNEL ctc_loss(int frames, int classes, const int* __restrict__ starts,
                const int* __restrict__ labels, const float* __restrict__ scores,
                float* __restrict__ out) {
    const float NEVER = -INFINITY;

    __shared__ float alpha[2][256];
    int sequence = blockIdx.x, s = threadIdx.x;
    labels += starts[sequence];
    scores += sequence * frames * classes;
    int states = 2 * (starts[sequence + 1] - starts[sequence]) + 1;
    bool is_label = s < states && s % 2 == 1;
    int own_class = is_label ? labels[s / 2] : 0;
    bool may_skip = is_label && s >= 3 && labels[s / 2] != labels[s / 2 - 1];

    alpha[0][s] = s < 2 ? scores[own_class] : NEVER;
    __syncthreads();
    for (int frame = 1; frame < frames; frame++) {
        float *before = alpha[(frame - 1) & 1], *now = alpha[frame & 1];
        if (s < states) {
            float stay = before[s];
            float advance = s > 0 ? before[s - 1] : NEVER;
            float skip = may_skip ? before[s - 2] : NEVER;
            float top = fmaxf(fmaxf(stay, advance), skip);
            if (top == NEVER) {
                now[s] = NEVER;
            } else {
                float sum = expf(stay - top) + expf(advance - top) + expf(skip - top);
                now[s] = top + logf(sum) + scores[frame * classes + own_class];
            }
        }
        __syncthreads();
    }
    if (s == 0) {
        const float* last = alpha[(frames - 1) & 1];
        float blank = last[states - 1], label = last[states - 2];
        float top = fmaxf(blank, label);
        out[sequence] = -(top + logf(expf(blank - top) + expf(label - top)));
    }
}

KERNEL depthwise_gradient(int batch, int side, int window, int stride,
                          const __half* __restrict__ inputs, const __half* __restrict__ upstream,
                          float* __restrict__ out) {
    int t = threadIdx.x, tap = blockIdx.x, channel = blockIdx.y;
    int channels = gridDim.y, pad = window / 2, out_side = (side + stride - 1) / stride;
    int down = tap / window, across = tap % window, area = out_side * out_side;

    float sum = 0.0f;
    for (int sample = 0; sample < batch; sample++) {
        int plane = sample * channels + channel;
        for (int i = t; i < area; i += 256) {
            int y = i / out_side * stride + down - pad, x = i % out_side * stride + across - pad;
            if (y >= 0 && y < side && x >= 0 && x < side) {
                float input = __half2float(inputs[(plane * side + y) * side + x]);
                sum += input * __half2float(upstream[plane * area + i]);
            }
        }
    }
    sum = block_reduce(sum, 0.0f, Add());
    if (t == 0) out[channel * window * window + tap] = sum;
}
