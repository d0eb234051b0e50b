// The twins of ../src/kernels/motley.rs.

#include "common.cuh"

// All twins are compiled together, so this keeps the helpers apart from those of other files.
namespace motley {

struct Gas {
    float density, velocity, pressure;
};

// The jump in velocity across a wave is in x, and its derivative in y.
__device__ inline float2 wave_jump(float gamma, Gas gas, float sound, float p) {
    if (p > gas.pressure) {
        float a = 2.0f / ((gamma + 1.0f) * gas.density);
        float b = (gamma - 1.0f) / (gamma + 1.0f) * gas.pressure;
        float root = sqrtf(a / (p + b)), rise = p - gas.pressure;
        return {rise * root, root * (1.0f - 0.5f * rise / (p + b))};
    }
    float ratio = p / gas.pressure;
    float power = powf(ratio, (gamma - 1.0f) / (2.0f * gamma));
    return {2.0f * sound / (gamma - 1.0f) * (power - 1.0f), power / (ratio * gas.density * sound)};
}

KERNEL exact_riemann(float gamma, unsigned max_steps, const Gas* __restrict__ cells,
                     float2* __restrict__ contacts, int n) {
    int i = global_x();
    if (i >= n) return;
    Gas left = cells[i], right = cells[i + 1];
    float left_sound = sqrtf(gamma * left.pressure / left.density);
    float right_sound = sqrtf(gamma * right.pressure / right.density);
    float parting = right.velocity - left.velocity;
    float impedance = 0.25f * (left.density + right.density) * (left_sound + right_sound);
    float p = fmaxf(0.5f * (left.pressure + right.pressure - parting * impedance), 1e-3f);
    for (unsigned step = 0; step < max_steps; step++) {
        float2 l = wave_jump(gamma, left, left_sound, p);
        float2 r = wave_jump(gamma, right, right_sound, p);
        float change = (l.x + r.x + parting) / (l.y + r.y);
        p = fmaxf(p - change, 1e-3f);
        if (fabsf(change) < 1e-4f * p) break;
    }
    float left_jump = wave_jump(gamma, left, left_sound, p).x;
    float right_jump = wave_jump(gamma, right, right_sound, p).x;
    contacts[i] = {p, 0.5f * (left.velocity + right.velocity + right_jump - left_jump)};
}

KERNEL multigrid_restrict(int side, const double* __restrict__ conductivity,
                          const double* __restrict__ solution, const double* __restrict__ sources,
                          double* __restrict__ coarse, int n) {
    int i = global_x();
    if (i >= n) return;
    int row = 2 * side + 2, plane = row * row;
    double scale = 4 * side * side;
    int x = i % side, y = i / side % side, z = i / (side * side);
    double sum = 0.0;
    for (int dz = 1; dz <= 2; dz++) {
        for (int dy = 1; dy <= 2; dy++) {
            for (int dx = 1; dx <= 2; dx++) {
                int cell = (2 * z + dz) * plane + (2 * y + dy) * row + 2 * x + dx;
                auto flux = [&](int other) {
                    double face = 0.5 * (conductivity[cell] + conductivity[other]);
                    return face * (solution[other] - solution[cell]);
                };
                double inflow = flux(cell - 1) + flux(cell + 1);
                inflow += flux(cell - row) + flux(cell + row);
                inflow += flux(cell - plane) + flux(cell + plane);
                sum += sources[cell] + scale * inflow;
            }
        }
    }
    coarse[i] = 0.125 * sum;
}

constexpr int MAX_TERMS = 48;

struct alignas(16) Complex {
    double re, im;

    __device__ Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
    __device__ Complex operator-(Complex b) const { return {re - b.re, im - b.im}; }
    __device__ Complex operator*(double s) const { return {re * s, im * s}; }
    __device__ Complex operator*(Complex b) const {
        return {re * b.re - im * b.im, im * b.re + re * b.im};
    }
    __device__ double norm() const { return re * re + im * im; }
    __device__ Complex reciprocal() const { return Complex{re, -im} * (1.0 / norm()); }
};

KERNEL mie_scattering(const double* __restrict__ sizes, const Complex* __restrict__ indices,
                      double* __restrict__ extinction, double* __restrict__ scattering, int count) {
    int i = global_x();
    if (i >= count) return;
    double x = sizes[i], over_x = 1.0 / x;
    Complex m = indices[i], over_m = m.reciprocal();
    int terms = min((int)(x + 4.0 * cbrt(x) + 2.0), MAX_TERMS);

    Complex derivatives[MAX_TERMS], d = {0.0, 0.0};
    int start = max(terms, (int)(x * sqrt(m.norm()))) + 15;
    for (int n = start - 1; n >= 1; n--) {
        Complex ratio = over_m * ((n + 1) * over_x);
        d = ratio - (d + ratio).reciprocal();
        if (n <= terms) derivatives[n - 1] = d;
    }

    double sine, cosine, removed = 0.0, scattered = 0.0;
    sincos(x, &sine, &cosine);
    Complex older = {cosine, sine}, old = {sine, -cosine};
    for (int n = 1; n <= terms; n++) {
        double order = n;
        Complex xi = old * ((2.0 * order - 1.0) * over_x) - older;
        auto coefficient = [&](Complex factor) {
            Complex t = derivatives[n - 1] * factor + Complex{order * over_x, 0.0};
            return (t * xi.re - Complex{old.re, 0.0}) * (t * xi - old).reciprocal();
        };
        Complex a = coefficient(over_m), b = coefficient(m);
        removed += (2.0 * order + 1.0) * (a.re + b.re);
        scattered += (2.0 * order + 1.0) * (a.norm() + b.norm());
        older = old;
        old = xi;
    }
    extinction[i] = 2.0 * over_x * over_x * removed;
    scattering[i] = 2.0 * over_x * over_x * scattered;
}

KERNEL sky_view(float spacing, unsigned reach, const float2* __restrict__ directions,
                const float* __restrict__ heights, float* __restrict__ out, int direction_count,
                int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float ground = heights[y * w + x], open = 0.0f;
    for (int k = 0; k < direction_count; k++) {
        float2 direction = directions[k];
        float steepest = 0.0f;
        for (unsigned step = 1; step <= reach; step++) {
            float px = fminf(fmaxf(x + direction.x * step, 0.0f), (float)(w - 1));
            float py = fminf(fmaxf(y + direction.y * step, 0.0f), (float)(h - 1));
            int column = min((int)px, w - 2), row = min((int)py, h - 2), at = row * w + column;
            float s = px - column, t = py - row;
            float upper = heights[at] + s * (heights[at + 1] - heights[at]);
            float lower = heights[at + w] + s * (heights[at + w + 1] - heights[at + w]);
            float rise = upper + t * (lower - upper) - ground;
            steepest = fmaxf(steepest, rise / (step * spacing));
        }
        open += 1.0f - steepest / sqrtf(1.0f + steepest * steepest);
    }
    out[y * w + x] = open / direction_count;
}

__device__ inline float3 cross_of(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

KERNEL winding_numbers(const float3* __restrict__ vertices, const uint3* __restrict__ triangles,
                       const float3* __restrict__ points, float* __restrict__ out,
                       int triangle_count, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 point = points[i];
    float sum = 0.0f;
    for (int k = 0; k < triangle_count; k++) {
        uint3 triangle = triangles[k];
        float3 a = vertices[triangle.x] - point, b = vertices[triangle.y] - point;
        float3 c = vertices[triangle.z] - point;
        float la = length(a), lb = length(b), lc = length(c);
        float below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb;
        sum += atan2f(dot(a, cross_of(b, c)), below);
    }
    out[i] = sum / TAU;
}

// A 3x3 matrix, by columns.
struct Matrix {
    float3 x, y, z;

    __device__ static Matrix diagonal(float v) { return {{v, 0, 0}, {0, v, 0}, {0, 0, v}}; }
    __device__ Matrix operator+(Matrix b) const { return {x + b.x, y + b.y, z + b.z}; }
    __device__ Matrix operator-(Matrix b) const { return {x - b.x, y - b.y, z - b.z}; }
    __device__ Matrix operator*(float s) const { return {x * s, y * s, z * s}; }
    __device__ float3 operator*(float3 v) const { return x * v.x + y * v.y + z * v.z; }
    __device__ Matrix operator*(Matrix b) const { return {*this * b.x, *this * b.y, *this * b.z}; }
    __device__ Matrix transpose() const {
        return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
    }
    __device__ Matrix inverse() const {
        Matrix cofactors = {cross_of(y, z), cross_of(z, x), cross_of(x, y)};
        return (cofactors * (1.0f / dot(z, cofactors.z))).transpose();
    }
};

struct Track {
    float3 position, velocity;
};

KERNEL kalman_tracks(int scans, float dt, float agility, float angle_variance,
                     const float4* __restrict__ detections, Track* __restrict__ states, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 position = states[i].position, velocity = states[i].velocity;
    Matrix pp = Matrix::diagonal(25.0f), pv = {}, vv = Matrix::diagonal(4.0f);
    for (int scan = 0; scan < scans; scan++) {
        position = position + velocity * dt;
        pp = pp + ((pv + pv.transpose() + vv * dt) * dt +
                   Matrix::diagonal(agility * dt * dt * dt / 3.0f));
        pv = pv + (vv * dt + Matrix::diagonal(agility * dt * dt / 2.0f));
        vv = vv + Matrix::diagonal(agility * dt);

        float4 detection = detections[scan * n + i];
        if (detection.w == 0.0f) continue;
        float3 seen = xyz(detection);
        float across = angle_variance * dot(seen, seen);
        float3 along = seen * ((detection.w - across) / dot(seen, seen));
        Matrix noise = {along * seen.x, along * seen.y, along * seen.z};
        Matrix weight = (pp + noise + Matrix::diagonal(across)).inverse();
        Matrix position_gain = pp * weight, velocity_gain = pv.transpose() * weight;
        float3 innovation = seen - position;
        position = position + position_gain * innovation;
        velocity = velocity + velocity_gain * innovation;
        vv = vv - velocity_gain * pv;
        pv = pv - position_gain * pv;
        pp = pp - position_gain * pp;
    }
    states[i] = {position, velocity};
}

constexpr int MAX_RATES = 48;

KERNEL libor_swaptions(int expiry, float delta, const float* __restrict__ curve,
                       const float* __restrict__ volatilities, const float* __restrict__ strikes,
                       const float* __restrict__ normals, float* __restrict__ values, int periods,
                       int paths) {
    int path = global_x();
    if (path >= paths) return;
    float rates[MAX_RATES];
    for (int k = 0; k < periods; k++) rates[k] = curve[k];
    for (int step = 0; step < expiry; step++) {
        float shock = sqrtf(delta) * normals[step * paths + path], drift = 0.0f;
        for (int k = step + 1; k < periods; k++) {
            float volatility = volatilities[k - step - 1], scaled = delta * volatility;
            drift += scaled * rates[k] / (1.0f + delta * rates[k]);
            rates[k] *= expf(scaled * drift + volatility * (shock - 0.5f * scaled));
        }
    }
    float bond = 1.0f, annuity = 0.0f, payoff = 0.0f, account = 1.0f;
    for (int k = expiry; k < periods; k++) {
        bond /= 1.0f + delta * rates[k];
        annuity += delta * bond;
        payoff += fmaxf(bond + strikes[k - expiry] * annuity - 1.0f, 0.0f);
    }
    for (int k = 0; k < expiry; k++) account *= 1.0f + delta * rates[k];
    values[path] = payoff / account;
}

constexpr unsigned JOIN = UINT_MAX;
constexpr int MAX_WAITING = 12;

// A transition matrix is four columns.
KERNEL felsenstein_pruning(const unsigned* __restrict__ nodes,
                           const float4* __restrict__ transitions,
                           const unsigned char* __restrict__ bases, float* __restrict__ out,
                           int node_count, int sites) {
    int site = global_x();
    if (site >= sites) return;
    float4 waiting[MAX_WAITING];
    int count = 0;
    float log_scale = 0.0f;
    for (int k = 0; k < node_count; k++) {
        unsigned node = nodes[k];
        float4 p;
        if (node == JOIN) {
            count -= 2;
            float4 l = waiting[count], r = waiting[count + 1];
            p = {l.x * r.x, l.y * r.y, l.z * r.z, l.w * r.w};
            float largest = fmaxf(fmaxf(p.x, p.y), fmaxf(p.z, p.w)), scale = 1.0f / largest;
            log_scale += logf(largest);
            p = {p.x * scale, p.y * scale, p.z * scale, p.w * scale};
        } else {
            int base = bases[node * sites + site];
            p = {float(base & 1), float(base >> 1 & 1), float(base >> 2 & 1), float(base >> 3 & 1)};
        }
        float4 a = transitions[4 * k], b = transitions[4 * k + 1];
        float4 c = transitions[4 * k + 2], d = transitions[4 * k + 3];
        waiting[count++] = {a.x * p.x + b.x * p.y + c.x * p.z + d.x * p.w,
                            a.y * p.x + b.y * p.y + c.y * p.z + d.y * p.w,
                            a.z * p.x + b.z * p.y + c.z * p.z + d.z * p.w,
                            a.w * p.x + b.w * p.y + c.w * p.z + d.w * p.w};
    }
    float4 root = waiting[0];
    out[site] = log_scale + logf(0.25f * (root.x + root.y + root.z + root.w));
}

KERNEL reed_solomon(int shards, const unsigned char* __restrict__ logarithms,
                    const unsigned char* __restrict__ powers,
                    const unsigned char* __restrict__ generator, const unsigned* __restrict__ data,
                    unsigned* __restrict__ parity, int words, int rows) {
    __shared__ unsigned char logs[256], exps[512];
    int t = threadIdx.x;
    logs[t] = logarithms[t];
    exps[t] = powers[t];
    exps[t + 256] = powers[t + 256];
    __syncthreads();
    int x = global_x(), row = global_y();
    if (x >= words || row >= rows) return;
    unsigned sum = 0;
    for (int shard = 0; shard < shards; shard++) {
        int factor = generator[row * shards + shard];
        unsigned word = data[shard * words + x];
        for (int shift = 0; shift < 32; shift += 8) {
            unsigned byte = word >> shift & 255;
            if (byte != 0) sum ^= (unsigned)exps[factor + logs[byte]] << shift;
        }
    }
    parity[row * words + x] = sum;
}

__device__ inline unsigned long long scramble(unsigned long long key) {
    key = (key ^ key >> 33) * 0xff51afd7ed558ccdull;
    key = (key ^ key >> 33) * 0xc4ceb9fe1a85ec53ull;
    return key ^ key >> 33;
}

KERNEL hash_join(const unsigned long long* __restrict__ keys,
                 const unsigned* __restrict__ districts,
                 const unsigned long long* __restrict__ customers,
                 const unsigned* __restrict__ amounts, unsigned* __restrict__ totals, int slots,
                 int n) {
    int order = global_x();
    if (order >= n) return;
    unsigned long long customer = customers[order];
    int mask = slots - 1, slot = scramble(customer) & mask;
    while (keys[slot] != 0) {
        if (keys[slot] == customer) {
            atomicAdd(&totals[districts[slot]], amounts[order]);
            break;
        }
        slot = (slot + 1) & mask;
    }
}

struct Zernike {
    int order, repetition, first;
};

KERNEL zernike_moments(int side, const Zernike* __restrict__ basis,
                       const float* __restrict__ coefficients,
                       const unsigned char* __restrict__ patches, float* __restrict__ out,
                       int moments, int tasks) {
    int task = global_x() / 32, lane = threadIdx.x % 32;
    if (task >= tasks) return;
    int patch = task / moments, area = side * side;
    Zernike z = basis[task % moments];
    float re = 0.0f, im = 0.0f;
    for (int pixel = lane; pixel < area; pixel += 32) {
        int x = 2 * (pixel % side) + 1 - side, y = 2 * (pixel / side) + 1 - side;
        if (x * x + y * y > area) continue;
        float radius = sqrtf((float)(x * x + y * y)) / side, height = 0.0f, sine, cosine;
        sincosf(z.repetition * atan2f((float)y, (float)x), &sine, &cosine);
        for (int k = 0; k <= z.order; k++) height = height * radius + coefficients[z.first + k];
        float weight = height * patches[patch * area + pixel];
        re += cosine * weight;
        im -= sine * weight;
    }
    re = warp_reduce(re, Add());
    im = warp_reduce(im, Add());
    if (lane == 0) {
        out[task] = sqrtf(re * re + im * im) * 4.0f * (z.order + 1) / (0.5f * TAU * area);
    }
}

KERNEL deformable_taps(int w, int h, int channels, int groups, int size,
                       const float2* __restrict__ offsets, const __half* __restrict__ weights,
                       const __half* __restrict__ image, __half* __restrict__ out, int n) {
    int i = global_x();
    if (i >= n) return;
    int pixel = i / channels, channel = i % channels;
    int first = (pixel * groups + channel / (channels / groups)) * size * size;
    float left = pixel % w - size / 2, top = pixel / w - size / 2;
    auto texel = [&](int x, int y) {
        if (x < 0 || y < 0 || x >= w || y >= h) return 0.0f;
        return __half2float(image[(y * w + x) * channels + channel]);
    };
    float sum = 0.0f;
    for (int ky = 0; ky < size; ky++) {
        for (int kx = 0; kx < size; kx++) {
            int tap = first + ky * size + kx;
            float2 offset = offsets[tap];
            float px = left + kx + offset.x, py = top + ky + offset.y;
            int x = (int)floorf(px), y = (int)floorf(py);
            float s = px - x, t = py - y;
            float upper = (1.0f - s) * texel(x, y) + s * texel(x + 1, y);
            float lower = (1.0f - s) * texel(x, y + 1) + s * texel(x + 1, y + 1);
            sum += __half2float(weights[tap]) * ((1.0f - t) * upper + t * lower);
        }
    }
    out[i] = __float2half(sum);
}

}  // namespace motley
