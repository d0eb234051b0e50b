// The kernels of ../src and dx-examples in OpenCL C, with the same algorithms and launch shapes.
// sha256.h is put in front of this file.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define GROUP(x, y) __attribute__((reqd_work_group_size(x, y, 1)))
#define INLINE static inline __attribute__((always_inline))

kernel void saxpy(float a, global const float *restrict x, global float *restrict y, uint n) {
    const size_t i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void stream_copy(global const double *restrict a, global double *restrict c, uint n) {
    const size_t i = get_global_id(0);
    if (i < n) c[i] = a[i];
}

kernel void stream_mul(double scalar, global const double *restrict a, global double *restrict c,
                       uint n) {
    const size_t i = get_global_id(0);
    if (i < n) c[i] = scalar * a[i];
}

kernel void stream_add(global const double *restrict a, global const double *restrict b,
                       global double *restrict c, uint n) {
    const size_t i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

kernel void stream_triad(double scalar, global const double *restrict a,
                         global const double *restrict b, global double *restrict c, uint n) {
    const size_t i = get_global_id(0);
    if (i < n) c[i] = a[i] + scalar * b[i];
}

kernel GROUP(256, 1) void stream_dot(global const double *restrict a,
                                     global const double *restrict b, global double *restrict sums,
                                     uint n) {
    local double partial[256];
    const uint t = get_local_id(0), threads = get_global_size(0);
    double sum = 0.0;
    for (uint i = get_global_id(0); i < n; i += threads) sum += a[i] * b[i];
    partial[t] = sum;
#pragma unroll
    for (uint reach = 128; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (t < reach) partial[t] += partial[t + reach];
    }
    if (t == 0) sums[get_group_id(0)] = partial[0];
}

kernel GROUP(32, 8) void transpose(uint width, uint height, global const float *restrict from,
                                   global float *restrict to) {
    local float tile[32][33];
    const uint x = get_local_id(0), left = get_group_id(0) * 32, top = get_group_id(1) * 32;
#pragma unroll
    for (uint row = 0; row < 32; row += 8) {
        const uint y = get_local_id(1) + row;
        if (left + x < width && top + y < height) tile[y][x] = from[(top + y) * width + left + x];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint row = 0; row < 32; row += 8) {
        const uint y = get_local_id(1) + row;
        if (top + x < height && left + y < width) to[(left + y) * height + top + x] = tile[x][y];
    }
}

kernel void stencil(float rate, global const float *restrict old, global float *restrict next,
                    int width, int height) {
    const int x = get_global_id(0), y = get_global_id(1), i = y * width + x;
    if (x >= width || y >= height) return;
    float value = old[i];
    if (x > 0 && y > 0 && x + 1 < width && y + 1 < height) {
        const float around = old[i - 1] + old[i + 1] + old[i - width] + old[i + width];
        value += rate * (around - 4.0f * value);
    }
    next[i] = value;
}

kernel GROUP(16, 16) void matmul(int n, global const float *restrict a,
                                 global const float *restrict b, global float *restrict c) {
    // Aligned, a row can be read 16 bytes at a time.
    local float a_tile[16][16] __attribute__((aligned(16))), b_tile[16][16];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int start = 0; start < n; start += 16) {
        a_tile[y][x] = a[row * n + start + x];
        b_tile[y][x] = b[(start + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < 16; ++k) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void nbody(global const float4 *restrict bodies, global float4 *restrict accelerations,
                  int n) {
    const int i = get_global_id(0);
    if (i >= n) return;
    const float4 body = bodies[i];
    float sum_x = 0.0f, sum_y = 0.0f, sum_z = 0.0f;
    for (int j = 0; j < n; ++j) {
        const float4 other = bodies[j];
        const float x = other.x - body.x, y = other.y - body.y, z = other.z - body.z;
        const float inverse = native_rsqrt(x * x + (y * y + (z * z + 0.01f)));
        const float scale = (other.w * inverse) * (inverse * inverse);
        sum_x += x * scale;
        sum_y += y * scale;
        sum_z += z * scale;
    }
    accelerations[i] = (float4)(sum_x, sum_y, sum_z, 0.0f);
}

kernel void spmv(global const int *restrict starts, global const int *restrict columns,
                 global const float *restrict values, global const float *restrict x,
                 global float *restrict y, int rows) {
    const int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0.0f;
    for (int i = starts[row], end = starts[row + 1]; i < end; ++i) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

#define ROTR(x, by) ((x) >> (by) | (x) << (32 - (by)))

INLINE void compress(uint *s, uint *w) {
    const uint K[64] = SHA256_K;
    uint a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
#pragma unroll
    for (int i = 0; i < 64; ++i) {
        if (i >= 16) {
            const uint x = w[(i + 1) % 16], y = w[(i + 14) % 16];
            w[i % 16] += (ROTR(x, 7) ^ ROTR(x, 18) ^ x >> 3) + w[(i + 9) % 16] +
                         (ROTR(y, 17) ^ ROTR(y, 19) ^ y >> 10);
        }
        const uint t1 =
            h + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)) + ((e & f) ^ (~e & g)) + K[i] + w[i % 16];
        const uint t2 = (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1, d = c, c = b, b = a, a = t1 + t2;
    }
    s[0] += a, s[1] += b, s[2] += c, s[3] += d, s[4] += e, s[5] += f, s[6] += g, s[7] += h;
}

kernel void sha256(global const uint16 *restrict messages, global uint8 *restrict digests, uint n) {
    const uint i = get_global_id(0);
    if (i >= n) return;
    const uint16 m = messages[i];
    uint message[16] = {m.s0, m.s1, m.s2, m.s3, m.s4, m.s5, m.s6, m.s7,
                        m.s8, m.s9, m.sa, m.sb, m.sc, m.sd, m.se, m.sf};
    uint padding[16] = {1u << 31, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 512};
    uint s[8] = SHA256_START;
    compress(s, message);
    compress(s, padding);
    digests[i] = (uint8)(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]);
}

typedef struct {
    double left, top, pitch, max_sine;
} Plane;

typedef struct {
    // Left, right, top and bottom.
    uint4 window;
    double x, y, depth_squared, gain, depth, curvature;
} Source;

// OpenCL has no sincospi, and sinpi and cospi would each reduce the angle. This is valid for x in
// 0..2^51.
INLINE void sin_cos_pi(double x, double *sine, double *cosine) {
    const double shifted = x + 0x1p51, r = x - (shifted - 0x1p51), z = r * r;
    const uint quadrant = as_ulong(shifted);
    double s = 4.61566261947155e-4, c = -1.0357791325077415e-4;
    s = s * z - 7.370028644800186e-3, c = c * z + 1.9294566228592578e-3;
    s = s * z + 8.214586973190308e-2, c = c * z - 2.5806883737057498e-2;
    s = s * z - 5.992645289601713e-1, c = c * z + 2.353306300540311e-1;
    s = s * z + 2.550164039873739, c = c * z - 1.3352627688475862;
    s = s * z - 5.167712780049957, c = c * z + 4.0587121264166885;
    s = s * z + 1.1221111537774318e-16, c = c * z - 4.934802200544679;
    s = r * M_PI + r * s, c = c * z + 1.0;
    *sine = as_double(as_ulong(quadrant & 1 ? c : s) ^ (ulong)(quadrant & 2) << 62);
    *cosine = as_double(as_ulong(quadrant & 1 ? s : c) ^ (ulong)((quadrant + 1) & 2) << 62);
}

// A phase must round as in Rust, so its fused operations are spelled out.
INLINE void render(bool fresnel, Plane plane, global const Source *restrict sources, int count,
                   global double2 *restrict field, uint width, uint height) {
    const uint u = get_global_id(0), v = get_global_id(1);
    if (u >= width || v >= height) return;
    const double x = fma((double)u, plane.pitch, plane.left);
    const double y = fma((double)v, -plane.pitch, plane.top);
    double re = 0.0, im = 0.0;
    for (int i = 0; i < count; ++i) {
        global const Source *source = sources + i;
        const uint4 w = source->window;
        if (!((w.s0 <= u) & (u < w.s1) & (w.s2 <= v) & (v < w.s3))) continue;
        const double s = x - source->x, t = y - source->y;
        double size, phase, sine, cosine;
        if (fresnel) {
            size = source->gain;
            phase = fma(fma(s, s, t * t), source->curvature, source->depth);
        } else {
            const double r_squared = fma(s, s, fma(t, t, source->depth_squared));
            phase = sqrt(r_squared);
            const double reach = plane.max_sine * phase;
            size = source->gain * (1.0 / r_squared);
            size = ((fabs(s) < reach) & (fabs(t) < reach)) ? size : 0.0;
        }
        sin_cos_pi(phase, &sine, &cosine);
        re += size * sine;
        im -= size * cosine;
    }
    field[u + v * width] = (double2)(re, im);
}

#define HOLOGRAM(name, fresnel)                                                          \
    kernel GROUP(32, 8) void name(Plane plane, global const Source *restrict sources,    \
                                  int count, global double2 *restrict field, uint width, \
                                  uint height) {                                         \
        render(fresnel, plane, sources, count, field, width, height);                    \
    }
HOLOGRAM(hologram, false)
HOLOGRAM(hologram_fresnel, true)

#define SUMS(name, function)                                                        \
    kernel GROUP(256, 1) void name(uint terms, global const float *restrict in,     \
                                   global float *restrict out) {                    \
        const size_t i = get_global_id(0);                                          \
        float x = in[i], sum = 0;                                                   \
        for (uint term = 0; term < terms; term++, x += 0.015625f) sum += function(x); \
        out[i] = sum;                                                               \
    }
SUMS(sums_exp, exp)
SUMS(sums_ln, log)
SUMS(sums_sin, sin)
SUMS(sums_cos, cos)
