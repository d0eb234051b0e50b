// The twins of ../src/kernels/assorted.rs.

#include "common.cuh"

KERNEL fir_decimate(int factor, const float* __restrict__ taps, const float* __restrict__ signal,
                    float* __restrict__ out, int count, int n) {
    int i = global_x();
    if (i >= n) return;
    const float* window = signal + i * factor;
    float sum = 0.0f;
    for (int k = 0; k < count; k++) sum += window[k] * taps[k];
    out[i] = sum;
}

KERNEL gram_schmidt(int dim, const float* __restrict__ basis, float* __restrict__ vectors,
                    int count) {
    int t = threadIdx.x, threads = blockDim.x;
    float* v = vectors + blockIdx.x * dim;
    for (int row = 0; row < count; row++) {
        const float* q = basis + row * dim;
        float part = 0.0f;
        for (int k = t; k < dim; k += threads) part += q[k] * v[k];
        float along = block_reduce(part, 0.0f, Add());
        for (int k = t; k < dim; k += threads) v[k] -= along * q[k];
    }
}

KERNEL nonlocal_means(int search, int patch, float falloff, const float* __restrict__ image,
                      float* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    auto at = [&](int x, int y) { return image[clamp(y, 0, h - 1) * w + clamp(x, 0, w - 1)]; };
    float sum = 0.0f, weights = 0.0f;
    for (int v = y - search; v <= y + search; v++) {
        for (int u = x - search; u <= x + search; u++) {
            float distance = 0.0f;
            for (int j = -patch; j <= patch; j++) {
                for (int i = -patch; i <= patch; i++) {
                    float d = at(x + i, y + j) - at(u + i, v + j);
                    distance += d * d;
                }
            }
            float weight = expf(-falloff * distance);
            sum += weight * at(u, v);
            weights += weight;
        }
    }
    out[y * w + x] = sum / weights;
}

KERNEL backproject(int bins, const float2* __restrict__ directions,
                   const float* __restrict__ sinogram, float* __restrict__ out, int views, int w,
                   int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float px = x - 0.5f * w, py = y - 0.5f * h, last = bins - 1;
    float sum = 0.0f;
    for (int view = 0; view < views; view++) {
        float2 direction = directions[view];
        float s = fminf(fmaxf(px * direction.x + py * direction.y + 0.5f * last, 0.0f), last);
        int bin = min((int)s, bins - 2);
        float left = sinogram[view * bins + bin], right = sinogram[view * bins + bin + 1];
        sum += left + (s - bin) * (right - left);
    }
    out[y * w + x] = sum / views;
}

KERNEL nearest_eight(const float3* __restrict__ points, const float3* __restrict__ queries,
                     float* __restrict__ out, int count, int n) {
    constexpr int K = 8;
    int i = global_x();
    if (i >= n) return;
    float3 query = queries[i];
    float best[K];
    for (int k = 0; k < K; k++) best[k] = INFINITY;
    for (int j = 0; j < count; j++) {
        float3 offset = query - points[j];
        float d = dot(offset, offset);
        if (d < best[K - 1]) {
            int slot = K - 1;
            while (slot > 0 && best[slot - 1] > d) {
                best[slot] = best[slot - 1];
                slot--;
            }
            best[slot] = d;
        }
    }
    float sum = 0.0f;
    for (int k = 0; k < K; k++) sum += sqrtf(best[k]);
    out[i] = sum / K;
}

KERNEL pendulum_rk4(int steps, float dt, float damping, float2* __restrict__ states, int n) {
    int i = global_x();
    if (i >= n) return;
    auto slope = [&](float x, float y) { return make_float2(y, -sinf(x) - damping * y); };
    float2 s = states[i];
    for (int step = 0; step < steps; step++) {
        float2 k1 = slope(s.x, s.y);
        float2 k2 = slope(s.x + 0.5f * dt * k1.x, s.y + 0.5f * dt * k1.y);
        float2 k3 = slope(s.x + 0.5f * dt * k2.x, s.y + 0.5f * dt * k2.y);
        float2 k4 = slope(s.x + dt * k3.x, s.y + dt * k3.y);
        s.x += dt / 6.0f * (k1.x + 2.0f * k2.x + 2.0f * k3.x + k4.x);
        s.y += dt / 6.0f * (k1.y + 2.0f * k2.y + 2.0f * k3.y + k4.y);
    }
    states[i] = s;
}

KERNEL embedding_bag(int dim, const int* __restrict__ starts, const int* __restrict__ ids,
                     const __half* __restrict__ table, __half* __restrict__ out, int bags) {
    int bag = global_x() / 32;
    if (bag >= bags) return;
    int first = starts[bag], end = starts[bag + 1];
    for (int column = threadIdx.x % 32; column < dim; column += 32) {
        float sum = 0.0f;
        for (int k = first; k < end; k++) sum += __half2float(table[ids[k] * dim + column]);
        out[bag * dim + column] = __float2half(sum / (end - first));
    }
}

KERNEL srad(float speckle, const float* __restrict__ image, float* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float centre = image[y * w + x];
    float north = image[max(y - 1, 0) * w + x] - centre;
    float south = image[min(y + 1, h - 1) * w + x] - centre;
    float west = image[y * w + max(x - 1, 0)] - centre;
    float east = image[y * w + min(x + 1, w - 1)] - centre;
    float squares = north * north + south * south + west * west + east * east;
    float gradient = squares / (centre * centre);
    float laplacian = (north + south + west + east) / centre;
    float mean = 1.0f + 0.25f * laplacian;
    float q = (0.5f * gradient - 0.0625f * laplacian * laplacian) / (mean * mean);
    float excess = (q - speckle) / (speckle * (1.0f + speckle));
    out[y * w + x] = fminf(fmaxf(1.0f / (1.0f + excess), 0.0f), 1.0f);
}

KERNEL clenshaw(const double* __restrict__ series, const double* __restrict__ xs,
                double* __restrict__ out, int terms, int n) {
    int i = global_x();
    if (i >= n) return;
    double x = xs[i], b1 = 0.0, b2 = 0.0;
    for (int k = terms - 1; k >= 1; k--) {
        double b = 2.0 * x * b1 - b2 + series[k];
        b2 = b1;
        b1 = b;
    }
    out[i] = x * b1 - b2 + series[0];
}

KERNEL pair_counts(float scale, const float3* __restrict__ centres,
                   const float3* __restrict__ points, unsigned* __restrict__ counts, int n,
                   int count) {
    constexpr int SHELLS = 64;
    __shared__ float3 tile[256];
    __shared__ unsigned shells[SHELLS];
    int t = threadIdx.x, i = global_x();
    if (t < SHELLS) shells[t] = 0;
    for (int first = 0; first < count; first += 256) {
        int len = min(count - first, 256);
        if (t < len) tile[t] = points[first + t];
        __syncthreads();
        if (i < n) {
            float3 centre = centres[i];
            for (int j = 0; j < len; j++) {
                int shell = (int)(scale * length(centre - tile[j]));
                if (shell < SHELLS) atomicAdd(&shells[shell], 1u);
            }
        }
        __syncthreads();
    }
    if (t < SHELLS) atomicAdd(&counts[t], shells[t]);
}

KERNEL jaccard(const int* __restrict__ starts, const int* __restrict__ neighbours,
               float* __restrict__ out, int n) {
    int vertex = global_x() / 32, lane = threadIdx.x % 32;
    if (vertex >= n) return;
    const int* own = neighbours + starts[vertex];
    int own_len = starts[vertex + 1] - starts[vertex];
    float sum = 0.0f;
    for (int k = lane; k < own_len; k += 32) {
        int neighbour = own[k];
        const int* other = neighbours + starts[neighbour];
        int other_len = starts[neighbour + 1] - starts[neighbour];
        int a = 0, b = 0, common = 0;
        while (a < own_len && b < other_len) {
            if (own[a] < other[b]) {
                a++;
            } else if (own[a] > other[b]) {
                b++;
            } else {
                common++;
                a++;
                b++;
            }
        }
        sum += (float)common / (own_len + other_len - common);
    }
    float total = warp_reduce(sum, Add());
    if (lane == 0) out[vertex] = total / own_len;
}

KERNEL hmm_forward(int states, int length, const float* __restrict__ transition,
                   const float* __restrict__ emission, const unsigned char* __restrict__ symbols,
                   float* __restrict__ out) {
    __shared__ float alpha[64];
    int state = threadIdx.x, sequence = blockIdx.x;
    float likelihood = 0.0f;
    alpha[state] = 1.0f / states;
    for (int step = 0; step < length; step++) {
        __syncthreads();
        float p = 0.0f;
        if (state < states) {
            for (int from = 0; from < states; from++) {
                p += alpha[from] * transition[from * states + state];
            }
            p *= emission[symbols[sequence * length + step] * states + state];
        }
        float total = block_reduce(p, 0.0f, Add());
        alpha[state] = p / total;
        likelihood += logf(total);
    }
    if (state == 0) out[sequence] = likelihood;
}
