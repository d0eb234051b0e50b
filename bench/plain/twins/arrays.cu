// The twins of ../src/kernels/arrays.rs. Its `_nd` kernels share the twins of their flat forms.

#include "common.cuh"

// The sizes include the halo. The grid has a layer of blocks for each plane inside it.
KERNEL d3q19(float omega, const unsigned char *__restrict__ solid, const float *__restrict__ old,
             float *__restrict__ next, int nx, int ny, int nz) {
    const int moves[19][3] = {
        {1, 0, 0}, {-1, 0, 0},  {0, 1, 0},  {0, -1, 0}, {0, 0, 1}, {0, 0, -1},
        {1, 1, 0}, {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0},
        {1, 0, 1}, {-1, 0, -1}, {1, 0, -1}, {-1, 0, 1},
        {0, 1, 1}, {0, -1, -1}, {0, 1, -1}, {0, -1, 1},
        {0, 0, 0},
    };
    auto weight = [](int q) { return q < 6 ? 1.0f / 18 : q < 18 ? 1.0f / 36 : 1.0f / 3; };
    int x = global_x() + 1, y = global_y() + 1, z = (int)blockIdx.z + 1;
    if (x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    int cells = nz * ny * nx, cell = (z * ny + y) * nx + x;
    if (solid[cell]) {
        for (int q = 0; q < 19; q++) next[q * cells + cell] = weight(q);
        return;
    }
    float f[19], density = 0, ux = 0, uy = 0, uz = 0;
    for (int q = 0; q < 19; q++) {
        int cx = moves[q][0], cy = moves[q][1], cz = moves[q][2];
        int from = ((z - cz) * ny + y - cy) * nx + x - cx;
        int opposite = q == 18 ? q : q ^ 1;
        f[q] = solid[from] ? old[opposite * cells + cell] : old[q * cells + from];
        density += f[q];
        ux += cx * f[q];
        uy += cy * f[q];
        uz += cz * f[q];
    }
    ux /= density;
    uy /= density;
    uz /= density;
    for (int q = 0; q < 19; q++) {
        float along = moves[q][0] * ux + moves[q][1] * uy + moves[q][2] * uz;
        float shape =
            1.0f + 3.0f * along + 4.5f * along * along - 1.5f * (ux * ux + uy * uy + uz * uz);
        next[q * cells + cell] = f[q] + omega * (weight(q) * density * shape - f[q]);
    }
}
