// The twins of ../src/kernels/finance.rs.

#include "common.cuh"

static __device__ float cnd(float d) {
    float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
    float high = 1.7814779f + k * (-1.8212559f + k * 1.3302745f);
    float poly = k * (0.31938154f + k * (-0.35656378f + k * high));
    float tail = 0.3989423f * expf(-0.5f * d * d) * poly;
    return d > 0.0f ? 1.0f - tail : tail;
}

KERNEL black_scholes(float r, float v, const float *__restrict__ spot,
                     const float *__restrict__ strike, const float *__restrict__ years,
                     float *__restrict__ call, float *__restrict__ put, int n) {
    int i = global_x();
    if (i >= n) return;
    float s = spot[i], x = strike[i], t = years[i];
    float vt = v * sqrtf(t);
    float d1 = (logf(s / x) + (r + 0.5f * v * v) * t) / vt;
    float c1 = cnd(d1), c2 = cnd(d1 - vt);
    float xd = x * expf(-r * t);
    call[i] = s * c1 - xd * c2;
    put[i] = xd * (1.0f - c2) - s * (1.0f - c1);
}

KERNEL binomial_tree(int steps, float r, float v, const float *__restrict__ spot,
                     const float *__restrict__ strike, const float *__restrict__ years,
                     float *__restrict__ call) {
    __shared__ float values[256];
    int option = blockIdx.x, t = threadIdx.x;
    float dt = years[option] / steps;
    float jump = v * sqrtf(dt);
    float up = expf(jump), down = expf(-jump), growth = expf(r * dt);
    float chance = (growth - down) / (up - down);
    float if_up = chance / growth, if_down = (1.0f - chance) / growth;
    float price = spot[option] * expf(jump * (2.0f * t - steps));
    float value = fmaxf(price - strike[option], 0.0f);
    for (int level = steps; level >= 1; level--) {
        values[t] = value;
        __syncthreads();
        if (t < level) value = if_up * values[t + 1] + if_down * value;
        __syncthreads();
    }
    if (t == 0) call[option] = value;
}

struct Random {
    unsigned long long state;

    __device__ float uniform() {
        state += 0x9e3779b97f4a7c15;
        unsigned long long z = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
        z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
        return ((unsigned)(z >> 40) + 1) / 16777216.0f;
    }

    __device__ float normal() {
        float radius = sqrtf(-2.0f * logf(uniform()));
        return radius * cosf(TAU * uniform());
    }
};

KERNEL monte_carlo(int steps, float r, float v, float spot, float strike,
                   float *__restrict__ payoffs, int paths) {
    int path = global_x();
    if (path >= paths) return;
    float dt = 1.0f / steps;
    float drift = (r - 0.5f * v * v) * dt, spread = v * sqrtf(dt);
    Random random = {(unsigned long long)path};
    float price = spot, sum = 0;
    for (int step = 0; step < steps; step++) {
        price *= expf(drift + spread * random.normal());
        sum += price;
    }
    payoffs[path] = fmaxf(sum * dt - strike, 0.0f);
}
