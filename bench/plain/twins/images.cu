// The twins of ../src/kernels/images.rs.

#include "common.cuh"

KERNEL bilateral(int radius, float spatial, float tonal, const float *__restrict__ image,
                 float *__restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float centre = image[y * w + x], sum = 0, total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            int sx = clamp(x + dx, 0, w - 1), sy = clamp(y + dy, 0, h - 1);
            float value = image[sy * w + sx];
            float distance = dx * dx + dy * dy, contrast = value - centre;
            float weight = expf(-spatial * distance - tonal * contrast * contrast);
            sum += weight * value;
            total += weight;
        }
    }
    out[y * w + x] = sum / total;
}

KERNEL median3x3(const unsigned char *__restrict__ image, unsigned char *__restrict__ out, int w,
                 int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    unsigned char window[9];
    for (int j = 0; j < 3; j++) {
        for (int i = 0; i < 3; i++) {
            int sx = clamp(x + i - 1, 0, w - 1), sy = clamp(y + j - 1, 0, h - 1);
            window[j * 3 + i] = image[sy * w + sx];
        }
    }
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            if (window[j] < window[i]) {
                unsigned char larger = window[i];
                window[i] = window[j];
                window[j] = larger;
            }
        }
    }
    out[y * w + x] = window[4];
}

KERNEL stereo_match(int radius, int shifts, const unsigned char *__restrict__ left,
                    const unsigned char *__restrict__ right, unsigned *__restrict__ out, int w,
                    int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    unsigned best = 0, least = UINT_MAX;
    for (int shift = 0; shift < shifts; shift++) {
        unsigned cost = 0;
        for (int sy = max(y - radius, 0); sy < min(y + radius + 1, h); sy++) {
            for (int sx = max(x - radius, 0); sx < min(x + radius + 1, w); sx++)
                cost += abs(left[sy * w + sx] - right[sy * w + max(sx - shift, 0)]);
        }
        if (cost < least) best = shift, least = cost;
    }
    out[y * w + x] = best;
}

static __device__ float2 complex_product(float2 a, float2 b) {
    return {a.x * b.x - a.y * b.y, a.y * b.x + a.x * b.y};
}

static __device__ float4 blend(float4 a, float4 b, float s) {
    float r = 1.0f - s;
    return {a.x * r + b.x * s, a.y * r + b.y * s, a.z * r + b.z * s, a.w * r + b.w * s};
}

KERNEL rotate_image(float2 turn, const float4 *__restrict__ image, float4 *__restrict__ out, int w,
                    int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float right = w - 1, lowest = h - 1;
    float2 turned = complex_product(turn, {x - 0.5f * right, y - 0.5f * lowest});
    float from_x = fminf(fmaxf(turned.x + 0.5f * right, 0.0f), right);
    float from_y = fminf(fmaxf(turned.y + 0.5f * lowest, 0.0f), lowest);
    int x0 = from_x, y0 = from_y, x1 = min(x0 + 1, w - 1), y1 = min(y0 + 1, h - 1);
    float share_x = from_x - floorf(from_x), share_y = from_y - floorf(from_y);
    float4 top = blend(image[y0 * w + x0], image[y0 * w + x1], share_x);
    float4 bottom = blend(image[y1 * w + x0], image[y1 * w + x1], share_x);
    out[y * w + x] = blend(top, bottom, share_y);
}

KERNEL dct8x8(int w, const float *__restrict__ basis, const float *__restrict__ image,
              float *__restrict__ out) {
    __shared__ float pixels[8][32], rows[8][32];
    int tx = threadIdx.x, ty = threadIdx.y, i = global_y() * w + global_x();
    pixels[ty][tx] = image[i];
    __syncthreads();
    int square = tx / 8 * 8, u = tx % 8;
    float sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[k * 8 + u] * pixels[ty][square + k];
    rows[ty][tx] = sum;
    __syncthreads();
    sum = 0;
    for (int k = 0; k < 8; k++) sum += basis[k * 8 + ty] * rows[k][tx];
    out[i] = sum;
}

KERNEL fft512(const float2 *__restrict__ signal, float2 *__restrict__ spectrum) {
    __shared__ float2 tile[512];
    int t = threadIdx.x, base = blockIdx.x * 512;
    tile[__brev(t) >> 23] = signal[base + t];
    tile[__brev(t + 256) >> 23] = signal[base + t + 256];
    for (int stage = 0; stage < 9; stage++) {
        __syncthreads();
        int span = 1 << stage, k = t % span, i = 2 * t - k;
        float2 twiddle;
        sincospif(-(float)k / span, &twiddle.y, &twiddle.x);
        float2 even = tile[i], odd = complex_product(twiddle, tile[i + span]);
        tile[i] = {even.x + odd.x, even.y + odd.y};
        tile[i + span] = {even.x - odd.x, even.y - odd.y};
    }
    __syncthreads();
    spectrum[base + t] = tile[t];
    spectrum[base + t + 256] = tile[t + 256];
}

KERNEL mandelbrot(unsigned limit, unsigned *__restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float cx = 3.0f * x / w - 2.0f, cy = 2.0f * y / h - 1.0f, zx = 0, zy = 0;
    unsigned steps = 0;
    while (steps < limit && zx * zx + zy * zy <= 4.0f) {
        float next_x = zx * zx - zy * zy + cx;
        zy = 2.0f * zx * zy + cy;
        zx = next_x;
        steps++;
    }
    out[y * w + x] = steps;
}
