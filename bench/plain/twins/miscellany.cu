// The twins of ../src/kernels/miscellany.rs.

#include "common.cuh"

// All twins are compiled together, so this keeps the helpers apart from those of other files.
namespace miscellany {

constexpr float PI = 3.14159265f;

__device__ inline float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL born_radii(float offset, const float* __restrict__ radii, const float* __restrict__ scales,
                  const float3* __restrict__ poses, float* __restrict__ out, int atoms, int n) {
    int i = global_x();
    if (i >= n) return;
    const float3* pose = poses + i / atoms * atoms;
    int atom = i % atoms;
    float3 centre = pose[atom];
    float own = radii[atom] - offset, sum = 0.0f;
    for (int other = 0; other < atoms; other++) {
        float r = length(centre - pose[other]);
        float scaled = (radii[other] - offset) * scales[other];
        if (other == atom || own >= r + scaled) continue;
        float lower = 1.0f / fmaxf(own, fabsf(r - scaled)), upper = 1.0f / (r + scaled);
        float squares = lower * lower - upper * upper;
        sum += lower - upper - 0.25f * r * squares +
               (0.5f * logf(upper / lower) + 0.25f * scaled * scaled * squares) / r;
        if (own < scaled - r) sum += 2.0f * (1.0f / own - lower);
    }
    float psi = 0.5f * own * sum;
    float burial = tanhf(psi - 0.8f * psi * psi + 4.85f * psi * psi * psi);
    out[i] = 1.0f / (1.0f / own - burial / radii[atom]);
}

KERNEL eddy_viscosity(int nx, int ny, int nz, float spacing, const float3* __restrict__ velocity,
                      float* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    auto at = [&](int x, int y, int z) { return velocity[(z * ny + y) * nx + x]; };
    auto before = [](int k, int size) { return k == 0 ? size - 1 : k - 1; };
    auto after = [](int k, int size) { return k + 1 == size ? 0 : k + 1; };
    int x = i % nx, y = i / nx % ny, z = i / (nx * ny);
    float scale = 0.5f / spacing;
    float3 gx = (at(after(x, nx), y, z) - at(before(x, nx), y, z)) * scale;
    float3 gy = (at(x, after(y, ny), z) - at(x, before(y, ny), z)) * scale;
    float3 gz = (at(x, y, after(z, nz)) - at(x, y, before(z, nz))) * scale;
    float g[3][3] = {{gx.x, gy.x, gz.x}, {gx.y, gy.y, gz.y}, {gx.z, gy.z, gz.z}}, square[3][3];
    for (int r = 0; r < 3; r++)
        for (int c = 0; c < 3; c++)
            square[r][c] = g[r][0] * g[0][c] + g[r][1] * g[1][c] + g[r][2] * g[2][c];
    float isotropic = (square[0][0] + square[1][1] + square[2][2]) / 3.0f, s = 0.0f, d = 0.0f;
    for (int r = 0; r < 3; r++) {
        for (int c = 0; c < 3; c++) {
            float strain = (g[r][c] + g[c][r]) * 0.5f;
            float deviator = (square[r][c] + square[c][r]) * 0.5f - (r == c ? isotropic : 0.0f);
            s += strain * strain;
            d += deviator * deviator;
        }
    }
    float width = 0.325f * spacing, root = sqrtf(d);
    out[i] = width * width * d * root / (s * s * sqrtf(s) + d * sqrtf(root) + 1e-12f);
}

KERNEL vincenty_distances(unsigned max_steps, const double2* __restrict__ from,
                          const double2* __restrict__ to, double* __restrict__ out, int n) {
    constexpr double A = 6378137.0, F = 1.0 / 298.257223563, B = A * (1.0 - F);
    int i = global_x();
    if (i >= n) return;
    double2 p = from[i], q = to[i];
    double tan1 = (1.0 - F) * tan(p.y), cos1 = 1.0 / sqrt(1.0 + tan1 * tan1), sin1 = tan1 * cos1;
    double tan2 = (1.0 - F) * tan(q.y), cos2 = 1.0 / sqrt(1.0 + tan2 * tan2), sin2 = tan2 * cos2;
    double longitude = q.x - p.x, lambda = longitude;
    double sigma = 0.0, sin_sigma = 0.0, cos_sigma = 1.0, cos2_alpha = 1.0, middle = 0.0;
    for (unsigned step = 0; step < max_steps; step++) {
        double sine, cosine;
        sincos(lambda, &sine, &cosine);
        double east = cos2 * sine, north = cos1 * sin2 - sin1 * cos2 * cosine;
        sin_sigma = sqrt(east * east + north * north);
        if (sin_sigma == 0.0) break;
        cos_sigma = sin1 * sin2 + cos1 * cos2 * cosine;
        sigma = atan2(sin_sigma, cos_sigma);
        double sin_alpha = cos1 * east / sin_sigma;
        cos2_alpha = 1.0 - sin_alpha * sin_alpha;
        middle = cos2_alpha > 0.0 ? cos_sigma - 2.0 * sin1 * sin2 / cos2_alpha : 0.0;
        double c = F / 16.0 * cos2_alpha * (4.0 + F * (4.0 - 3.0 * cos2_alpha));
        double series = middle + c * cos_sigma * (2.0 * middle * middle - 1.0);
        double previous = lambda;
        lambda = longitude + (1.0 - c) * F * sin_alpha * (sigma + c * sin_sigma * series);
        if (fabs(lambda - previous) < 1e-12) break;
    }
    double u = cos2_alpha * ((A * A - B * B) / (B * B));
    double a = 1.0 + u / 16384.0 * (4096.0 + u * (-768.0 + u * (320.0 - 175.0 * u)));
    double b = u / 1024.0 * (256.0 + u * (-128.0 + u * (74.0 - 47.0 * u)));
    double second = cos_sigma * (2.0 * middle * middle - 1.0);
    double third = middle * (4.0 * sin_sigma * sin_sigma - 3.0) * (4.0 * middle * middle - 3.0);
    out[i] = B * a * (sigma - b * sin_sigma * (middle + b / 4.0 * (second - b / 6.0 * third)));
}

KERNEL dedisperse(int length, const float* __restrict__ measures, const float* __restrict__ delays,
                  const unsigned char* __restrict__ spectra, unsigned* __restrict__ out,
                  int channels, int times, int trials) {
    int time = global_x(), trial = global_y();
    if (time >= times || trial >= trials) return;
    float measure = measures[trial];
    unsigned sum = 0;
    for (int channel = 0; channel < channels; channel++) {
        int shift = (int)roundf(measure * delays[channel]);
        sum += spectra[channel * length + time + shift];
    }
    out[trial * times + time] = sum;
}

constexpr int LONGEST_QUERY = 32;

KERNEL time_warping(const float* __restrict__ query, const float* __restrict__ series,
                    float* __restrict__ out, int len, int n) {
    int start = global_x();
    if (start >= n) return;
    const float* window = series + start;
    float sum = 0.0f, squares = 0.0f;
    for (int i = 0; i < len; i++) sum += window[i];
    float mean = sum / len;
    for (int i = 0; i < len; i++) squares += (window[i] - mean) * (window[i] - mean);
    float scale = 1.0f / sqrtf(squares / len + 1e-6f);
    float costs[LONGEST_QUERY];
    for (int j = 0; j < LONGEST_QUERY; j++) costs[j] = INFINITY;
    for (int i = 0; i < len; i++) {
        float value = (window[i] - mean) * scale;
        float diagonal = i == 0 ? 0.0f : INFINITY, left = INFINITY;
        for (int j = 0; j < len; j++) {
            float above = costs[j], gap = value - query[j];
            left = gap * gap + fminf(fminf(left, above), diagonal);
            costs[j] = left;
            diagonal = above;
        }
    }
    out[start] = sqrtf(costs[len - 1]);
}

struct Garch {
    double omega, alpha, gamma, beta;
};

KERNEL garch_likelihood(int days, const Garch* __restrict__ models,
                        const double* __restrict__ returns, double* __restrict__ out,
                        int candidates, int assets) {
    int candidate = global_x(), asset = global_y();
    if (candidate >= candidates || asset >= assets) return;
    Garch m = models[candidate];
    double variance = m.omega / (1.0 - m.alpha - 0.5 * m.gamma - m.beta), sum = 0.0;
    for (int day = 0; day < days; day++) {
        double change = returns[asset * days + day], square = change * change;
        sum += log(variance) + square / variance;
        double response = change < 0.0 ? m.alpha + m.gamma : m.alpha;
        variance = m.omega + response * square + m.beta * variance;
    }
    out[asset * candidates + candidate] = -0.5 * (sum + days * log(6.283185307179586));
}

KERNEL gicov_scores(int circles, const float2* __restrict__ normals,
                    const int2* __restrict__ offsets, const float2* __restrict__ gradients,
                    float* __restrict__ out, int points, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float best = 0.0f;
    for (int circle = 0; circle < circles; circle++) {
        float sum = 0.0f, squares = 0.0f;
        for (int k = 0; k < points; k++) {
            int2 offset = offsets[circle * points + k];
            int column = clamp(x + offset.x, 0, w - 1), row = clamp(y + offset.y, 0, h - 1);
            float2 gradient = gradients[row * w + column], normal = normals[k];
            float outward = gradient.x * normal.x + gradient.y * normal.y;
            sum += outward;
            squares += outward * outward;
        }
        float mean = sum / points, variance = (squares - sum * mean) / (points - 1);
        best = fmaxf(best, mean * mean / (variance + 1e-3f));
    }
    out[y * w + x] = best;
}

__device__ inline float4 mix_texels(float4 a, float4 b, float t) {
    float s = 1.0f - t;
    return {a.x * s + b.x * t, a.y * s + b.y * t, a.z * s + b.z * t, a.w * s + b.w * t};
}

__device__ inline float4 look_up(const float4* __restrict__ panorama, int w, int h,
                                 float3 direction) {
    float u = (atan2f(direction.y, direction.x) / TAU + 1.0f) * w - 0.5f;
    float v = fmaxf(acosf(fminf(fmaxf(direction.z, -1.0f), 1.0f)) / PI * h - 0.5f, 0.0f);
    int column = (int)u, row = (int)v;
    int left = column % w, right = (column + 1) % w, below = min(row + 1, h - 1);
    float4 top = mix_texels(panorama[row * w + left], panorama[row * w + right], u - column);
    float4 bottom = mix_texels(panorama[below * w + left], panorama[below * w + right], u - column);
    return mix_texels(top, bottom, v - row);
}

KERNEL ggx_prefilter(unsigned samples, float roughness, const float4* __restrict__ panorama,
                     float4* __restrict__ out, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float alpha = roughness * roughness, sin_phi, cos_phi, sin_theta, cos_theta;
    sincosf(TAU * (x + 0.5f) / w, &sin_phi, &cos_phi);
    sincosf(PI * (y + 0.5f) / h, &sin_theta, &cos_theta);
    float3 normal = {sin_theta * cos_phi, sin_theta * sin_phi, cos_theta};
    float3 tangent = {-sin_phi, cos_phi, 0.0f}, bitangent = cross(normal, tangent);
    float4 colour = {0.0f, 0.0f, 0.0f, 0.0f};
    float total = 0.0f;
    for (unsigned k = 0; k < samples; k++) {
        float u = (k + 0.5f) / samples, sine, cosine;
        sincosf(TAU * (__brev(k) / 4294967296.0f), &sine, &cosine);
        float square = (1.0f - u) / (1.0f + (alpha * alpha - 1.0f) * u);
        float along = sqrtf(square), aside = sqrtf(fmaxf(1.0f - square, 0.0f));
        float3 halfway = (tangent * cosine + bitangent * sine) * aside + normal * along;
        float3 light = halfway * (2.0f * along) - normal;
        float weight = dot(normal, light);
        if (weight > 0.0f) {
            float4 texel = look_up(panorama, w, h, light);
            colour.x += texel.x * weight;
            colour.y += texel.y * weight;
            colour.z += texel.z * weight;
            colour.w += texel.w * weight;
            total += weight;
        }
    }
    out[y * w + x] = {colour.x / total, colour.y / total, colour.z / total, colour.w / total};
}

constexpr int ORDER = 16;

KERNEL matrix_exponential(unsigned terms, unsigned squarings, const float* __restrict__ matrices,
                          float* __restrict__ out) {
    __shared__ float scaled[ORDER][ORDER], power[ORDER][ORDER];
    int i = global_x(), row = threadIdx.x / ORDER, column = threadIdx.x % ORDER;
    float identity = row == column ? 1.0f : 0.0f, value = identity;
    scaled[row][column] = matrices[i] / (1u << squarings);
    for (unsigned term = terms; term >= 1; term--) {
        power[row][column] = value;
        __syncthreads();
        float product = 0.0f;
        for (int k = 0; k < ORDER; k++) product += scaled[row][k] * power[k][column];
        value = identity + product / term;
        __syncthreads();
    }
    for (unsigned step = 0; step < squarings; step++) {
        power[row][column] = value;
        __syncthreads();
        value = 0.0f;
        for (int k = 0; k < ORDER; k++) value += power[row][k] * power[k][column];
        __syncthreads();
    }
    out[i] = value;
}

KERNEL distillation_loss(int classes, float temperature, const __half* __restrict__ teacher,
                         const __half* __restrict__ student, float* __restrict__ out) {
    int token = blockIdx.x, first = threadIdx.x;
    teacher += token * classes;
    student += token * classes;
    float scale = 1.0f / temperature, teacher_max = -INFINITY, student_max = -INFINITY;
    for (int c = first; c < classes; c += 256) {
        teacher_max = fmaxf(teacher_max, __half2float(teacher[c]));
        student_max = fmaxf(student_max, __half2float(student[c]));
    }
    teacher_max = block_reduce(teacher_max, -INFINITY, Max());
    student_max = block_reduce(student_max, -INFINITY, Max());
    float teacher_sum = 0.0f, student_sum = 0.0f, gap = 0.0f;
    for (int c = first; c < classes; c += 256) {
        float t = (__half2float(teacher[c]) - teacher_max) * scale;
        float s = (__half2float(student[c]) - student_max) * scale;
        float weight = expf(t);
        teacher_sum += weight;
        student_sum += expf(s);
        gap += weight * (t - s);
    }
    teacher_sum = block_reduce(teacher_sum, 0.0f, Add());
    student_sum = block_reduce(student_sum, 0.0f, Add());
    gap = block_reduce(gap, 0.0f, Add());
    if (first == 0) {
        float divergence = gap / teacher_sum + logf(student_sum / teacher_sum);
        out[token] = temperature * temperature * divergence;
    }
}

__device__ inline unsigned rotate_left(unsigned v, int by) { return v << by | v >> (32 - by); }

__device__ inline void quarter_round(unsigned* x, int a, int b, int c, int d) {
    x[a] += x[b];
    x[d] = rotate_left(x[d] ^ x[a], 16);
    x[c] += x[d];
    x[b] = rotate_left(x[b] ^ x[c], 12);
    x[a] += x[b];
    x[d] = rotate_left(x[d] ^ x[a], 8);
    x[c] += x[d];
    x[b] = rotate_left(x[b] ^ x[c], 7);
}

KERNEL chacha_cipher(unsigned rounds, const unsigned* __restrict__ key,
                     const unsigned* __restrict__ nonce, const unsigned* __restrict__ message,
                     unsigned* __restrict__ out, int words) {
    int counter = global_x();
    if (counter >= words / 16) return;
    unsigned initial[16] = {0x61707865, 0x3320646e, 0x79622d32, 0x6b206574}, state[16];
    for (int k = 0; k < 8; k++) initial[4 + k] = key[k];
    initial[12] = counter;
    for (int k = 0; k < 3; k++) initial[13 + k] = nonce[k];
    for (int k = 0; k < 16; k++) state[k] = initial[k];
    for (unsigned done = 0; done < rounds; done += 2) {
        for (int i = 0; i < 4; i++) quarter_round(state, i, 4 + i, 8 + i, 12 + i);
        for (int i = 0; i < 4; i++)
            quarter_round(state, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
    }
    for (int k = 0; k < 16; k++) {
        int word = 16 * counter + k;
        out[word] = message[word] ^ (state[k] + initial[k]);
    }
}

KERNEL mean_curvature(const unsigned* __restrict__ starts, const unsigned* __restrict__ neighbours,
                      const float3* __restrict__ vertices, float3* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int start = starts[i], end = starts[i + 1];
    float3 centre = vertices[i], a = vertices[neighbours[end - 1]] - centre;
    float3 sum = {0.0f, 0.0f, 0.0f};
    float area = 0.0f;
    for (int k = start; k < end; k++) {
        float3 b = vertices[neighbours[k]] - centre;
        float doubled_area = length(cross(a, b));
        float cot_a = dot(a, a - b) / doubled_area, cot_b = dot(b, b - a) / doubled_area;
        sum = sum + (b * cot_a + a * cot_b);
        area += doubled_area;
        a = b;
    }
    // A third of each triangle belongs to the vertex.
    out[i] = sum * (1.5f / area);
}

}  // namespace miscellany
