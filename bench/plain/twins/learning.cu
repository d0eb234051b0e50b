// The twins of ../src/kernels/learning.rs.

#include "common.cuh"

KERNEL softmax(int cols, const float *__restrict__ x, float *__restrict__ y) {
    int base = (int)blockIdx.x * cols, t = threadIdx.x;
    float top = -INFINITY, sum = 0;
    for (int c = t; c < cols; c += 256) top = fmaxf(top, x[base + c]);
    top = block_reduce(top, -INFINITY, Max());
    for (int c = t; c < cols; c += 256) sum += expf(x[base + c] - top);
    float scale = 1.0f / block_reduce(sum, 0.0f, Add());
    for (int c = t; c < cols; c += 256) y[base + c] = expf(x[base + c] - top) * scale;
}

KERNEL layer_norm(int cols, const __half *__restrict__ x, const __half *__restrict__ gain,
                  const __half *__restrict__ bias, __half *__restrict__ y) {
    int base = (int)blockIdx.x * cols, t = threadIdx.x, threads = blockDim.x;
    const __half *row = x + base;
    float sum = 0, squares = 0;
    for (int c = t; c < cols; c += threads) sum += __half2float(row[c]);
    float mean = block_reduce(sum, 0.0f, Add()) / cols;
    for (int c = t; c < cols; c += threads) {
        float d = __half2float(row[c]) - mean;
        squares += d * d;
    }
    float variance = block_reduce(squares, 0.0f, Add()) / cols;
    float scale = 1.0f / sqrtf(variance + 1e-5f);
    for (int c = t; c < cols; c += threads) {
        float normal = (__half2float(row[c]) - mean) * scale;
        y[base + c] = __float2half(normal * __half2float(gain[c]) + __half2float(bias[c]));
    }
}

KERNEL attention(int queries, int keys, const float *__restrict__ q, const float *__restrict__ k,
                 const float *__restrict__ v, float *__restrict__ out) {
    int query = global_x() / 32, lane = threadIdx.x % 32;
    if (query >= queries) return;
    float mine[2], top = -INFINITY, total = 0, mix[2] = {0, 0};
    for (int i = 0; i < 2; i++) mine[i] = 0.125f * q[query * 64 + i * 32 + lane];
    for (int key = 0; key < keys; key++) {
        float part = 0;
        for (int i = 0; i < 2; i++) part += mine[i] * k[key * 64 + i * 32 + lane];
        float score = warp_reduce(part, Add());
        float new_top = fmaxf(top, score);
        float fade = expf(top - new_top), weight = expf(score - new_top);
        total = total * fade + weight;
        for (int i = 0; i < 2; i++) mix[i] = mix[i] * fade + weight * v[key * 64 + i * 32 + lane];
        top = new_top;
    }
    for (int i = 0; i < 2; i++) out[query * 64 + i * 32 + lane] = mix[i] / total;
}

KERNEL bias_gelu(const __half *__restrict__ x, const __half *__restrict__ bias,
                 __half *__restrict__ y, int cols, int n) {
    int i = global_x();
    if (i >= n) return;
    float v = __half2float(x[i]) + __half2float(bias[i % cols]);
    float inner = 0.7978846f * (v + 0.044715f * v * v * v);
    y[i] = __float2half(0.5f * v * (1.0f + tanhf(inner)));
}

KERNEL adam(float rate, const float *__restrict__ gradient, float *__restrict__ weights,
            float *__restrict__ m, float *__restrict__ v, int n) {
    int i = global_x();
    if (i >= n) return;
    float g = gradient[i];
    m[i] = 0.9f * m[i] + 0.1f * g;
    v[i] = 0.999f * v[i] + 0.001f * g * g;
    weights[i] -= rate * m[i] / (sqrtf(v[i]) + 1e-8f);
}

KERNEL kmeans_assign(int features, const float *__restrict__ points,
                     const float *__restrict__ centres, unsigned *__restrict__ labels, int clusters,
                     int count) {
    int i = global_x();
    if (i >= count) return;
    int best = 0;
    float least = INFINITY;
    for (int number = 0; number < clusters; number++) {
        float distance = 0;
        for (int feature = 0; feature < features; feature++) {
            float d = points[feature * count + i] - centres[number * features + feature];
            distance += d * d;
        }
        if (distance < least) best = number, least = distance;
    }
    labels[i] = best;
}

KERNEL conv_layer(int channels, int side, int size, const float *__restrict__ input,
                  const float *__restrict__ filters, float *__restrict__ out, int n) {
    int i = global_x(), out_side = side - size + 1;
    if (i >= n) return;
    int x = i % out_side, y = i / out_side % out_side, filter = i / (out_side * out_side);
    float sum = 0;
    for (int c = 0; c < channels; c++) {
        for (int ky = 0; ky < size; ky++) {
            for (int kx = 0; kx < size; kx++) {
                float weight = filters[((filter * channels + c) * size + ky) * size + kx];
                sum += weight * input[(c * side + y + ky) * side + x + kx];
            }
        }
    }
    out[i] = fmaxf(sum, 0.0f);
}
