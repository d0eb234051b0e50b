// The twins of ../src/kernels/latest.rs.

#include <cfloat>

#include "common.cuh"

namespace latest {

constexpr float THICKNESS = 250.0f, HEATING = 2490.0f;
constexpr float STIFFNESS = 400.0f, DAMPING = 2.0f;
constexpr int DISPARITIES = 32;
constexpr int ORIENTATIONS = 9, DESCRIPTOR = 4 * ORIENTATIONS;
constexpr float PI = 3.14159265f;
constexpr int MAX_TERMS = 200;
constexpr double PRECISION = 1e-14;
constexpr int MAX_HIDDEN = 256;
constexpr int MAX_FEATURES = 16;

struct Least {
    __device__ unsigned operator()(unsigned a, unsigned b) const { return min(a, b); }
};

__device__ inline float mix(float a, float b, float share) { return a + (b - a) * share; }

__device__ inline float2 mix(float2 a, float2 b, float share) {
    return {mix(a.x, b.x, share), mix(a.y, b.y, share)};
}

// Interpolates an image at a point, which is first moved inside it.
template <class T>
__device__ T bilinear(const T* __restrict__ image, int width, int height, float2 point) {
    float x = fminf(fmaxf(point.x, 0.0f), (float)(width - 1));
    float y = fminf(fmaxf(point.y, 0.0f), (float)(height - 1));
    int column = min((int)x, width - 2), row = min((int)y, height - 2);
    float fx = x - column, fy = y - row;
    int i = row * width + column;
    T upper = latest::mix(image[i], image[i + 1], fx);
    T lower = latest::mix(image[i + width], image[i + width + 1], fx);
    return latest::mix(upper, lower, fy);
}

// Approximates the logarithm of the gamma function by Lanczos's series.
__device__ inline double log_gamma(double a) {
    const double coefficients[6] = {76.18009172947146,  -86.50532032941678,   24.01409824083091,
                                    -1.231739572450155, 1.208650973866179e-3, -5.395239384953e-6};
    double series = 1.000000000190015;
    for (int k = 0; k < 6; k++) series += coefficients[k] / (a + (k + 1));
    return (a + 0.5) * log(a + 5.5) - (a + 5.5) + log(2.5066282746310007 * series / a);
}

__device__ inline float logistic(float x) { return 1.0f / (1.0f + expf(-x)); }

// Hashes some bytes by FNV-1a, and then mixes the bits as MurmurHash3 does.
__device__ inline unsigned seeded_hash(unsigned seed, const unsigned char* __restrict__ bytes,
                                       int len) {
    unsigned h = seed;
    for (int k = 0; k < len; k++) h = (h ^ bytes[k]) * 0x01000193u;
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

}  // namespace latest

KERNEL kessler_rain(float dt, const float* __restrict__ pressure, float* __restrict__ temperature,
                    float* __restrict__ vapour, float* __restrict__ cloud, float* __restrict__ rain,
                    float* __restrict__ ground, int levels, int columns) {
    int column = global_x();
    if (column >= columns) return;
    float inflow = 0.0f;
    for (int level = levels - 1; level >= 0; level--) {
        int i = level * columns + column;
        float p = pressure[level];
        float t = temperature[i], qv = vapour[i], qc = cloud[i], qr = rain[i];

        float density = p / (287.0f * t);
        float speed = 36.34f * powf(0.001f * density * qr, 0.1364f) * sqrtf(1.2f / density);
        float outflow = density * qr * speed;
        qr += dt * (inflow - outflow) / (density * latest::THICKNESS);
        inflow = outflow;

        float converted = dt * 0.001f * fmaxf(qc - 0.001f, 0.0f);
        float left = (qc - converted) / (1.0f + dt * 2.2f * powf(qr, 0.875f));
        float saturated = 380.0f / p * expf(17.27f * (t - 273.0f) / (t - 36.0f));
        float slope = saturated * 4093.0f * latest::HEATING / ((t - 36.0f) * (t - 36.0f));
        float condensed = fmaxf((qv - saturated) / (1.0f + slope), -left);

        temperature[i] = t + latest::HEATING * condensed;
        vapour[i] = qv - condensed;
        cloud[i] = left + condensed;
        rain[i] = qr + (qc - left);
    }
    ground[column] = dt * inflow;
}

KERNEL cloth_springs(float dt, const int* __restrict__ starts, const int* __restrict__ others,
                     const float* __restrict__ rest_lengths, const float3* __restrict__ positions,
                     const float3* __restrict__ velocities, float3* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 position = positions[i], velocity = velocities[i];
    float3 force = {0.0f, 0.0f, -9.81f};
    for (int spring = starts[i], end = starts[i + 1]; spring < end; spring++) {
        int j = others[spring];
        float3 offset = positions[j] - position;
        float distance = length(offset);
        float3 direction = offset * (1.0f / distance);
        float stretch = distance - rest_lengths[spring];
        float parting = dot(velocities[j] - velocity, direction);
        force = force + direction * (latest::STIFFNESS * stretch + latest::DAMPING * parting);
    }
    out[i] = velocity + force * dt;
}

KERNEL semiglobal_paths(int width, int height, unsigned step_penalty, unsigned jump_penalty,
                        const unsigned* __restrict__ left, const unsigned* __restrict__ right,
                        unsigned char* __restrict__ out) {
    int row = global_x() / latest::DISPARITIES, disparity = global_x() % latest::DISPARITIES;
    if (row >= height) return;
    unsigned path = 0;
    for (int x = 0; x < width; x++) {
        int pixel = row * width + x;
        unsigned cost = x >= disparity ? __popc(left[pixel] ^ right[pixel - disparity]) : 32;
        unsigned best = warp_reduce(path, latest::Least());
        unsigned below = __shfl_up_sync(ALL_LANES, path, 1);
        unsigned above = __shfl_down_sync(ALL_LANES, path, 1);
        path = cost + min(min(path, min(below, above) + step_penalty), best + jump_penalty) - best;
        out[pixel * latest::DISPARITIES + disparity] = (unsigned char)path;
    }
}

KERNEL hog_descriptors(int width, int height, const unsigned char* __restrict__ image,
                       float* __restrict__ out) {
    using latest::DESCRIPTOR;
    using latest::ORIENTATIONS;
    __shared__ float bins[DESCRIPTOR];
    int tx = threadIdx.x, ty = threadIdx.y;
    int x = global_x(), y = global_y(), t = ty * 16 + tx;
    if (t < DESCRIPTOR) bins[t] = 0.0f;
    __syncthreads();

    if (x > 0 && y > 0 && x + 1 < width && y + 1 < height) {
        auto at = [&](int x, int y) { return (float)image[y * width + x]; };
        float gx = at(x + 1, y) - at(x - 1, y), gy = at(x, y + 1) - at(x, y - 1);
        float magnitude = sqrtf(gx * gx + gy * gy);
        float position = (atan2f(gy, gx) + latest::PI) * (ORIENTATIONS / latest::PI);
        int low = (int)position;
        float share = position - low;
        int cell = (ty / 8 * 2 + tx / 8) * ORIENTATIONS;
        atomicAdd(&bins[cell + low % ORIENTATIONS], magnitude * (1.0f - share));
        atomicAdd(&bins[cell + (low + 1) % ORIENTATIONS], magnitude * share);
    }
    __syncthreads();

    if (t < DESCRIPTOR) {
        float energy = 0.0f;
        for (int k = 0; k < DESCRIPTOR; k++) energy += bins[k] * bins[k];
        int tile = blockIdx.y * gridDim.x + blockIdx.x;
        out[tile * DESCRIPTOR + t] = bins[t] / sqrtf(energy + 1.0f);
    }
}

KERNEL streamline_blur(int steps, const float2* __restrict__ flow, const float* __restrict__ noise,
                       float* __restrict__ out, int width, int height) {
    int x = global_x(), y = global_y();
    if (x >= width || y >= height) return;
    float sum = noise[y * width + x], weights = 1.0f;
    const float strides[2] = {0.75f, -0.75f};
    for (float stride : strides) {
        float2 point = {(float)x, (float)y};
        for (int step = 0; step < steps; step++) {
            float2 velocity = latest::bilinear(flow, width, height, point);
            float scale = stride / sqrtf(velocity.x * velocity.x + velocity.y * velocity.y);
            point.x += velocity.x * scale;
            point.y += velocity.y * scale;
            float weight = 1.0f - (float)step / (float)steps;
            sum += weight * latest::bilinear(noise, width, height, point);
            weights += weight;
        }
    }
    out[y * width + x] = sum / weights;
}

KERNEL incomplete_gamma(const double* __restrict__ shapes, const double* __restrict__ arguments,
                        double* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    double a = shapes[i], x = arguments[i];
    double scale = exp(a * log(x) - x - latest::log_gamma(a));
    if (x < a + 1.0) {
        double term = 1.0 / a, denominator = a, sum = term;
        while (term > latest::PRECISION * sum) {
            denominator += 1.0;
            term *= x / denominator;
            sum += term;
        }
        out[i] = scale * sum;
    } else {
        double b = x + 1.0 - a, c = 1e30, d = 1.0 / b, fraction = d;
        for (int k = 1; k < latest::MAX_TERMS; k++) {
            double numerator = k * (a - k);
            b += 2.0;
            d = 1.0 / (numerator * d + b);
            c = b + numerator / c;
            double change = c * d;
            fraction *= change;
            if (fabs(change - 1.0) < latest::PRECISION) break;
        }
        out[i] = 1.0 - scale * fraction;
    }
}

KERNEL packed_symm(float alpha, float beta, const float* __restrict__ a,
                   const float* __restrict__ b, float* __restrict__ c, int columns, int n) {
    int column = global_x(), row = global_y();
    if (column >= columns || row >= n) return;
    float sum = 0.0f;
    for (int k = 0; k <= row; k++) sum += a[row * (row + 1) / 2 + k] * b[k * columns + column];
    for (int k = row + 1; k < n; k++) sum += a[k * (k + 1) / 2 + row] * b[k * columns + column];
    c[row * columns + column] = alpha * sum + beta * c[row * columns + column];
}

KERNEL bsr_residual(int side, const int* __restrict__ starts, const int* __restrict__ columns,
                    const double* __restrict__ values, const double* __restrict__ x,
                    const double* __restrict__ rhs, double* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int block_row = i / side, row = i % side;
    double residual = rhs[i];
    for (int entry = starts[block_row], end = starts[block_row + 1]; entry < end; entry++) {
        const double* line = values + (entry * side + row) * side;
        const double* part = x + columns[entry] * side;
        double sum = 0.0;
        for (int k = 0; k < side; k++) sum += line[k] * part[k];
        residual -= sum;
    }
    out[i] = residual;
}

KERNEL ldpc_checks(int frames, int checks, const int* __restrict__ starts,
                   const int* __restrict__ variables, const __half* __restrict__ beliefs,
                   __half* __restrict__ messages) {
    int frame = global_x(), check = global_y();
    if (frame >= frames || check >= checks) return;
    int first = starts[check], end = starts[check + 1];
    float least = FLT_MAX, second = FLT_MAX;
    int weakest = 0;
    unsigned signs = 0;
    for (int edge = first, k = 0; edge < end; edge++, k++) {
        float belief = __half2float(beliefs[variables[edge] * frames + frame]);
        float incoming = belief - __half2float(messages[edge * frames + frame]);
        signs |= (unsigned)(incoming < 0.0f) << k;
        float size = fabsf(incoming);
        if (size < least) {
            second = least;
            least = size;
            weakest = k;
        } else if (size < second) {
            second = size;
        }
    }
    unsigned parity = __popc(signs);
    for (int edge = first, k = 0; edge < end; edge++, k++) {
        float size = 0.75f * (k == weakest ? second : least);
        bool negative = (parity ^ (signs >> k)) & 1;
        messages[edge * frames + frame] = __float2half(negative ? -size : size);
    }
}

KERNEL gru_sequence(int steps, int hidden, const __half* __restrict__ weights,
                    const float* __restrict__ inputs, float* __restrict__ out) {
    __shared__ float states[2][latest::MAX_HIDDEN];
    int sequence = blockIdx.x, t = threadIdx.x, threads = blockDim.x;
    for (int j = t; j < hidden; j += threads) states[0][j] = 0.0f;
    __syncthreads();

    for (int step = 0; step < steps; step++) {
        const float* state = states[step % 2];
        float* next = states[(step + 1) % 2];
        int token = sequence * steps + step;
        for (int j = t; j < hidden; j += threads) {
            float reset = 0.0f, update = 0.0f, candidate = 0.0f;
            for (int k = 0; k < hidden; k++) {
                float h = state[k];
                int w = k * 3 * hidden + j;
                reset += __half2float(weights[w]) * h;
                update += __half2float(weights[w + hidden]) * h;
                candidate += __half2float(weights[w + 2 * hidden]) * h;
            }
            int input = token * 3 * hidden + j;
            reset = latest::logistic(inputs[input] + reset);
            update = latest::logistic(inputs[input + hidden] + update);
            candidate = tanhf(inputs[input + 2 * hidden] + reset * candidate);
            float h = (1.0f - update) * candidate + update * state[j];
            next[j] = h;
            out[token * hidden + j] = h;
        }
        __syncthreads();
    }
}

KERNEL mixture_likelihood(int features, const float* __restrict__ log_weights,
                          const float* __restrict__ means, const float* __restrict__ factors,
                          const float* __restrict__ points, float* __restrict__ out,
                          int components, int count) {
    int i = global_x();
    if (i >= count) return;
    float top = -FLT_MAX, total = 0.0f;
    for (int component = 0; component < components; component++) {
        float centred[latest::MAX_FEATURES] = {};
        float distance = 0.0f;
        for (int row = 0; row < features; row++) {
            int at = component * features + row;
            centred[row] = points[row * count + i] - means[at];
            float whitened = 0.0f;
            for (int k = 0; k < row + 1; k++) whitened += factors[at * features + k] * centred[k];
            distance += whitened * whitened;
        }
        float score = log_weights[component] - 0.5f * distance;
        float higher = fmaxf(top, score);
        total = total * expf(top - higher) + expf(score - higher);
        top = higher;
    }
    out[i] = top + logf(total);
}

KERNEL minhash_sketch(int shingle, const unsigned* __restrict__ seeds,
                      const int* __restrict__ starts, const unsigned char* __restrict__ text,
                      unsigned* __restrict__ out, int slots, int documents) {
    int slot = global_x(), document = global_y();
    if (slot >= slots || document >= documents) return;
    unsigned seed = seeds[slot], least = UINT_MAX;
    for (int at = starts[document], end = starts[document + 1]; at + shingle <= end; at++) {
        least = min(least, latest::seeded_hash(seed, text + at, shingle));
    }
    out[document * slots + slot] = least;
}
