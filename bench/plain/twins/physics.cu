// The twins of ../src/kernels/physics.rs.

#include "common.cuh"

KERNEL cell_forces(int side, const int *__restrict__ starts, const float3 *__restrict__ positions,
                   float3 *__restrict__ forces, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 p = positions[i], sum = {0, 0, 0};
    int cx = p.x, cy = p.y, cz = p.z;
    for (int z = max(cz - 1, 0); z < min(cz + 2, side); z++) {
        for (int y = max(cy - 1, 0); y < min(cy + 2, side); y++) {
            for (int x = max(cx - 1, 0); x < min(cx + 2, side); x++) {
                int cell = (z * side + y) * side + x;
                for (int j = starts[cell]; j < starts[cell + 1]; j++) {
                    float3 apart = p - positions[j];
                    float r = length(apart);
                    if (r > 0.0f && r < 1.0f) sum = sum + apart * ((1.0f - r) / r);
                }
            }
        }
    }
    forces[i] = sum;
}

KERNEL deposit_charge(int side, const float4 *__restrict__ particles, float *__restrict__ grid,
                      int n) {
    if (global_x() >= n) return;
    float4 p = particles[global_x()];
    int x = p.x, y = p.y, z = p.z;
    float fx = p.x - floorf(p.x), fy = p.y - floorf(p.y), fz = p.z - floorf(p.z);
    float wx[2] = {1.0f - fx, fx}, wy[2] = {1.0f - fy, fy}, wz[2] = {1.0f - fz, fz};
    for (int k = 0; k < 2; k++) {
        for (int j = 0; j < 2; j++) {
            for (int i = 0; i < 2; i++) {
                int point = ((z + k) % side * side + (y + j) % side) * side + (x + i) % side;
                atomicAdd(&grid[point], p.w * wx[i] * wy[j] * wz[k]);
            }
        }
    }
}

KERNEL mri_fourier(const float4 *__restrict__ samples, const float3 *__restrict__ voxels,
                   float *__restrict__ real, float *__restrict__ imaginary, int count, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 voxel = voxels[i];
    float re = 0, im = 0;
    for (int s = 0; s < count; s++) {
        float4 sample = samples[s];
        float phase = TAU * dot(xyz(sample), voxel);
        re += sample.w * cosf(phase);
        im += sample.w * sinf(phase);
    }
    real[i] = re;
    imaginary[i] = im;
}

KERNEL ray_cast(float3 light, const float4 *__restrict__ spheres, float *__restrict__ out,
                int count, int w, int h) {
    int x = global_x(), y = global_y();
    if (x >= w || y >= h) return;
    float3 direction = normalize({(float)x / w - 0.5f, (float)y / h - 0.5f, 1.0f});
    float3 nearest = {0, 0, 0};
    float least = INFINITY;
    for (int s = 0; s < count; s++) {
        float4 sphere = spheres[s];
        float3 centre = xyz(sphere);
        float along = dot(centre, direction);
        float discriminant = along * along - dot(centre, centre) + sphere.w * sphere.w;
        if (discriminant > 0.0f) {
            float distance = along - sqrtf(discriminant);
            if (distance < least) nearest = centre, least = distance;
        }
    }
    float brightness = 0;
    if (least < INFINITY) {
        float3 normal = normalize(direction * least - nearest);
        brightness = 0.1f + fmaxf(dot(normal, light), 0.0f);
    }
    out[y * w + x] = brightness;
}

// A matrix of four columns, as glam lays it out.
struct Mat4 {
    float4 x, y, z, w;
};

KERNEL skinning(const Mat4 *__restrict__ bones, const unsigned char *__restrict__ joints,
                const float *__restrict__ weights, const float3 *__restrict__ rest,
                float3 *__restrict__ posed, int n) {
    int i = global_x();
    if (i >= n) return;
    float3 p = rest[i], sum = {0, 0, 0};
    for (int k = 0; k < 4; k++) {
        Mat4 bone = bones[joints[4 * i + k]];
        float3 moved = xyz(bone.x) * p.x + xyz(bone.y) * p.y + xyz(bone.z) * p.z + xyz(bone.w);
        sum = sum + moved * weights[4 * i + k];
    }
    posed[i] = sum;
}
