// The twins of ../src/kernels/stencils.rs.

#include "common.cuh"

KERNEL conv2d(int radius, const float *__restrict__ weights, const float *__restrict__ image,
              float *__restrict__ out, int w, int h) {
    int x = global_x(), y = global_y(), side = 2 * radius + 1;
    if (x >= w || y >= h) return;
    float sum = 0;
    for (int j = 0; j < side; j++) {
        int sy = clamp(y + j - radius, 0, h - 1);
        for (int i = 0; i < side; i++) {
            int sx = clamp(x + i - radius, 0, w - 1);
            sum += weights[j * side + i] * image[sy * w + sx];
        }
    }
    out[y * w + x] = sum;
}

KERNEL heat3d(int nx, int ny, int nz, float rate, const float *__restrict__ old,
              float *__restrict__ next) {
    int x = global_x(), y = global_y();
    if (x >= nx || y >= ny) return;
    auto at = [=](int x, int y, int z) { return old[(z * ny + y) * nx + x]; };
    for (int z = 0; z < nz; z++) {
        float along_x = at(max(x - 1, 0), y, z) + at(min(x + 1, nx - 1), y, z);
        float along_y = at(x, max(y - 1, 0), z) + at(x, min(y + 1, ny - 1), z);
        float along_z = at(x, y, max(z - 1, 0)) + at(x, y, min(z + 1, nz - 1));
        float centre = at(x, y, z);
        float laplacian = along_x + along_y + along_z - 6.0f * centre;
        next[(z * ny + y) * nx + x] = centre + rate * laplacian;
    }
}

KERNEL hotspot(float step, float resistance, float air, const float *__restrict__ power,
               const float *__restrict__ old, float *__restrict__ next, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int i = y * w + x;
    float centre = old[i];
    float west = x > 0 ? old[i - 1] : centre;
    float east = x + 1 < w ? old[i + 1] : centre;
    float north = y > 0 ? old[i - w] : centre;
    float south = y + 1 < h ? old[i + w] : centre;
    float conducted = (west + east + north + south - 4.0f * centre) / resistance;
    next[i] = centre + step * (power[i] + conducted + 0.01f * (air - centre));
}

KERNEL lattice_boltzmann(int w, int h, float omega, const float *__restrict__ old,
                         float *__restrict__ next) {
    const int velocity_x[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
    const int velocity_y[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
    const float weights_in_36ths[9] = {16, 4, 4, 4, 4, 1, 1, 1, 1};
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    int from_x[3] = {(x + 1) % w, x, (x + w - 1) % w};
    int from_y[3] = {(y + 1) % h, y, (y + h - 1) % h};
    float f[9], density = 0, ux = 0, uy = 0;
    for (int q = 0; q < 9; q++) {
        int sx = from_x[velocity_x[q] + 1], sy = from_y[velocity_y[q] + 1];
        f[q] = old[(q * h + sy) * w + sx];
        density += f[q];
        ux += velocity_x[q] * f[q];
        uy += velocity_y[q] * f[q];
    }
    ux /= density;
    uy /= density;
    for (int q = 0; q < 9; q++) {
        float along = velocity_x[q] * ux + velocity_y[q] * uy;
        float shape = 1.0f + 3.0f * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy);
        float equilibrium = weights_in_36ths[q] / 36.0f * density * shape;
        next[(q * h + y) * w + x] = f[q] + omega * (equilibrium - f[q]);
    }
}

KERNEL tridiagonal(int n, int cols, const double *__restrict__ diagonal,
                   const double *__restrict__ off, const double *__restrict__ b,
                   double *__restrict__ factors, double *__restrict__ x) {
    int col = global_x();
    if (col >= cols) return;
    double lower = 0, factor = 0, value = 0;
    for (int row = 0; row < n; row++) {
        int i = row * cols + col;
        double pivot = diagonal[i] - lower * factor;
        value = (b[i] - lower * value) / pivot;
        lower = off[i];
        factor = lower / pivot;
        factors[i] = factor;
        x[i] = value;
    }
    for (int row = n - 2; row >= 0; row--) {
        int i = row * cols + col;
        value = x[i] - factors[i] * value;
        x[i] = value;
    }
}

KERNEL pathfinder(int cols, int steps, const unsigned *__restrict__ wall,
                  const unsigned *__restrict__ first, unsigned *__restrict__ last) {
    __shared__ unsigned costs[2][256];
    int t = threadIdx.x, col = (int)blockIdx.x * (256 - 2 * steps) + t - steps;
    bool inside = col >= 0 && col < cols;
    costs[0][t] = inside ? first[col] : UINT_MAX;
    for (int step = 0; step < steps; step++) {
        __syncthreads();
        const unsigned *above = costs[step % 2];
        unsigned best = min(min(above[t], above[max(t - 1, 0)]), above[min(t + 1, 255)]);
        costs[(step + 1) % 2][t] = inside ? best + wall[step * cols + col] : UINT_MAX;
    }
    if (inside && t >= steps && t < 256 - steps) last[col] = costs[steps % 2][t];
}
