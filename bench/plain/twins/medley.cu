// The twins of ../src/kernels/medley.rs.

#include "common.cuh"

// All twins are compiled together, so this keeps the helpers apart from those of other files.
namespace medley {

constexpr double PI = 3.141592653589793;

__device__ inline float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL biot_savart(float radius, const float3* __restrict__ nodes,
                   const float3* __restrict__ targets, float3* __restrict__ out, int count, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 target = targets[i], velocity = {0.0f, 0.0f, 0.0f};
    for (int k = 0; k < count - 1; k++) {
        float3 from = nodes[k], to = nodes[k + 1];
        float3 a = target - from, b = target - to, segment = from - to;
        float to_a = length(a), to_b = length(b);
        float smoothing = radius * radius * dot(segment, segment);
        float product = to_a * to_b;
        float strength = (to_a + to_b) / (product * (product + dot(a, b)) + smoothing);
        velocity = velocity + cross(a, b) * strength;
    }
    out[i] = velocity * float(0.25 / PI);
}

KERNEL chambolle_dual(float tau, float fidelity, const float* __restrict__ image,
                      const float2* __restrict__ dual, float2* __restrict__ out, int w, int h) {
    auto residual = [&](int x, int y) {
        int i = y * w + x;
        float left = x > 0 ? dual[i - 1].x : 0.0f;
        float above = y > 0 ? dual[i - w].y : 0.0f;
        float2 p = dual[i];
        return p.x - left + p.y - above - fidelity * image[i];
    };
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float here = residual(x, y);
    float gx = x + 1 < w ? residual(x + 1, y) - here : 0.0f;
    float gy = y + 1 < h ? residual(x, y + 1) - here : 0.0f;
    float norm = 1.0f + tau * sqrtf(gx * gx + gy * gy);
    float2 p = dual[y * w + x];
    out[y * w + x] = make_float2((p.x + tau * gx) / norm, (p.y + tau * gy) / norm);
}

struct Market {
    double sigma, theta, nu, rate, years;
};

KERNEL variance_gamma(unsigned terms, const double* __restrict__ strikes,
                      const Market* __restrict__ markets, double* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    double strike = strikes[x];
    Market m = markets[y];
    double spread = 0.5 * m.sigma * m.sigma * m.nu, shape = m.years / m.nu;
    double drift = m.rate * m.years + shape * log(1.0 - m.theta * m.nu - spread) - log(strike);
    double reach = 10.0 * sqrt((m.sigma * m.sigma + m.nu * m.theta * m.theta) * m.years);
    double low = drift + m.theta * m.years - reach;
    double bottom = exp(low), spacing = PI / (2.0 * reach);
    double sum = 0.5 * (bottom - 1.0 - low);
    for (unsigned k = 1; k < terms; k++) {
        double u = k * spacing;
        double re = 1.0 + spread * u * u, im = -m.theta * m.nu * u;
        double size = exp(-0.5 * shape * log(re * re + im * im));
        double phase = u * (drift - low) - shape * atan2(im, re);
        double s, c;
        sincos(-u * low, &s, &c);
        double payoff = s / u - (c - bottom + u * s) / (1.0 + u * u);
        sum += size * cos(phase) * payoff;
    }
    out[y * w + x] = strike * exp(-m.rate * m.years) * sum / reach;
}

KERNEL doitgen(int n, const float* __restrict__ tensor, const float* __restrict__ basis,
               float* __restrict__ out, int len) {
    int i = global_x();
    if (i >= len) return;
    int fibre = i / n, p = i % n;
    float sum = 0.0f;
    for (int s = 0; s < n; s++) sum += tensor[fibre * n + s] * basis[s * n + p];
    out[i] = sum;
}

KERNEL goertzel_bank(int hop, const float* __restrict__ tones, const float* __restrict__ window,
                     const float* __restrict__ signal, float* __restrict__ out, int len, int count,
                     int frames) {
    int tone = global_x(), frame = global_y();
    if (tone >= count || frame >= frames) return;
    float coefficient = tones[tone], last = 0.0f, before = 0.0f;
    const float* samples = signal + frame * hop;
    for (int k = 0; k < len; k++) {
        float next = samples[k] * window[k] + coefficient * last - before;
        before = last;
        last = next;
    }
    out[frame * count + tone] = last * last + before * before - coefficient * last * before;
}

KERNEL motif_scan(const unsigned* __restrict__ starts, const float* __restrict__ weights,
                  const unsigned char* __restrict__ genome, float* __restrict__ out, int motifs,
                  int n) {
    int position = global_x();
    if (position >= n) return;
    float best = -INFINITY;
    for (int motif = 0; motif < motifs; motif++) {
        int start = starts[motif], end = starts[motif + 1];
        float forward = 0.0f, reverse = 0.0f;
        for (int k = 0; k < end - start; k++) {
            int base = genome[position + k];
            forward += weights[4 * (start + k) + base];
            reverse += weights[4 * (end - 1 - k) + 3 - base];
        }
        best = fmaxf(best, fmaxf(forward, reverse));
    }
    out[position] = best;
}

KERNEL sobol_points(const unsigned* __restrict__ directions, const unsigned* __restrict__ shifts,
                    float* __restrict__ out, int points, int dimensions) {
    int point = global_x(), dimension = global_y();
    if (point >= points || dimension >= dimensions) return;
    unsigned gray = point ^ (point >> 1), bits = shifts[dimension];
    while (gray != 0) {
        bits ^= directions[dimension * 32 + __ffs(gray) - 1];
        gray &= gray - 1;
    }
    out[dimension * points + point] = (bits >> 8) / 16777216.0f;
}

KERNEL walsh_rotation(const float* __restrict__ signs, const __half* __restrict__ rows,
                      __half* __restrict__ out, int len) {
    __shared__ float values[4096];
    int row = blockIdx.x, thread = threadIdx.x;
    for (int i = thread; i < len; i += 256) {
        values[i] = signs[i] * __half2float(rows[row * len + i]);
    }
    __syncthreads();
    for (int stride = 1; stride < len; stride *= 2) {
        for (int pair = thread; pair < len / 2; pair += 256) {
            int i = 2 * pair - (pair & (stride - 1));
            float a = values[i], b = values[i + stride];
            values[i] = a + b;
            values[i + stride] = a - b;
        }
        __syncthreads();
    }
    float scale = 1.0f / sqrtf(float(len));
    for (int i = thread; i < len; i += 256) out[row * len + i] = __float2half(scale * values[i]);
}

struct Link {
    float3 axis, offset;
};

struct Quat {
    float3 v;
    float w;
};

__device__ inline Quat compose(Quat a, Quat b) {
    return {b.v * a.w + a.v * b.w + cross(a.v, b.v), a.w * b.w - dot(a.v, b.v)};
}

__device__ inline float3 rotate(Quat q, float3 p) {
    return p * (q.w * q.w - dot(q.v, q.v)) + q.v * (2.0f * dot(p, q.v)) +
           cross(q.v, p) * (2.0f * q.w);
}

KERNEL arm_kinematics(const Link* __restrict__ links, const float* __restrict__ angles,
                      float3* __restrict__ out, int joints, int poses) {
    int pose = global_x();
    if (pose >= poses) return;
    Quat rotation = {{0.0f, 0.0f, 0.0f}, 1.0f};
    float3 tip = {0.0f, 0.0f, 0.0f};
    for (int joint = 0; joint < joints; joint++) {
        Link link = links[joint];
        float s, c;
        sincosf(0.5f * angles[joint * poses + pose], &s, &c);
        rotation = compose(rotation, {link.axis * s, c});
        tip = tip + rotate(rotation, link.offset);
    }
    out[pose] = tip;
}

struct Balance {
    double value, slope;
};

KERNEL rachford_rice(int components, const double* __restrict__ amounts,
                     const double* __restrict__ ratios, double* __restrict__ out, int cells) {
    int cell = global_x();
    if (cell >= cells) return;
    auto balance = [&](double vapour) {
        Balance sum = {0.0, 0.0};
        for (int c = 0; c < components; c++) {
            double amount = amounts[c * cells + cell], excess = ratios[c * cells + cell] - 1.0;
            double term = excess / (1.0 + vapour * excess);
            sum.value += amount * term;
            sum.slope -= amount * term * term;
        }
        return sum;
    };
    double vapour = 0.5;
    if (balance(0.0).value <= 0.0) {
        vapour = 0.0;
    } else if (balance(1.0).value >= 0.0) {
        vapour = 1.0;
    } else {
        double low = 0.0, high = 1.0;
        for (int round = 0; round < 50; round++) {
            Balance here = balance(vapour);
            if (here.value > 0.0) {
                low = vapour;
            } else {
                high = vapour;
            }
            double step = here.value / here.slope;
            vapour -= step;
            if (fabs(step) < 1e-9) break;
            if (vapour <= low || vapour >= high) vapour = 0.5 * (low + high);
        }
    }
    out[cell] = vapour;
}

__device__ inline float area(float4 b) { return (b.z - b.x) * (b.w - b.y); }

KERNEL overlap_masks(float threshold, const float4* __restrict__ boxes, unsigned* __restrict__ out,
                     int n, int words) {
    int i = global_x(), word = global_y();
    if (i >= n || word >= words) return;
    float4 own = boxes[i];
    int first = 32 * word, end = min(n, first + 32);
    unsigned mask = 0;
    for (int j = max(first, i + 1); j < end; j++) {
        float4 other = boxes[j];
        float width = fmaxf(fminf(own.z, other.z) - fmaxf(own.x, other.x), 0.0f);
        float height = fmaxf(fminf(own.w, other.w) - fmaxf(own.y, other.y), 0.0f);
        float shared = width * height;
        if (shared > threshold * (area(own) + area(other) - shared)) mask |= 1u << (j - first);
    }
    out[word * n + i] = mask;
}

KERNEL sinkhorn_update(float epsilon, const float* __restrict__ costs,
                       const float* __restrict__ potentials, float* __restrict__ out, int columns,
                       int rows) {
    int row = global_x() / 32, lane = threadIdx.x % 32;
    if (row >= rows) return;
    auto gain = [&](int j) { return potentials[j] - costs[row * columns + j]; };
    float most = -INFINITY, sum = 0.0f;
    for (int j = lane; j < columns; j += 32) most = fmaxf(most, gain(j));
    most = warp_reduce(most, Max());
    for (int j = lane; j < columns; j += 32) sum += expf((gain(j) - most) / epsilon);
    sum = warp_reduce(sum, Add());
    if (lane == 0) out[row] = -most - epsilon * logf(sum / columns);
}

}  // namespace medley
