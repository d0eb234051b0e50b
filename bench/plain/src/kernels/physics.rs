//! Particles, fields and geometry.

use core::f32::consts::TAU;

use dx_std::prelude::*;
use glam::{Mat4, Vec3, Vec4};

use super::dx_global;

/// The soft repulsion on each particle from those within a distance of 1. The particles are sorted
/// into a cube of unit cells, and those of cell `c` are `starts[c]..starts[c + 1]`.
#[dx_global]
pub fn cell_forces(side: usize, starts: &[u32], positions: &[Vec3], forces: Split<Vec3>) {
    let near = |v: f32| (v as usize).saturating_sub(1)..(v as usize + 2).min(side);
    for (i, force) in forces {
        let p = positions[i];
        let mut sum = Vec3::ZERO;
        for z in near(p.z) {
            for y in near(p.y) {
                for x in near(p.x) {
                    let cell = (z * side + y) * side + x;
                    for j in starts[cell] as usize..starts[cell + 1] as usize {
                        let apart = p - positions[j];
                        let r = apart.length();
                        if r > 0.0 && r < 1.0 {
                            sum += apart * ((1.0 - r) / r);
                        }
                    }
                }
            }
        }
        *force = sum;
    }
}

/// Shares each particle's charge among the eight nearest points of a periodic cubic grid. A
/// particle holds its position, and its charge in `w`.
#[dx_global]
pub fn deposit_charge(side: usize, particles: &[Vec4], grid: &[DxAtomic<f32>]) {
    let Some(p) = particles.get(dx_global_idx_x!()) else { return };
    let (x, y, z) = (p.x as usize, p.y as usize, p.z as usize);
    let shares = |v: f32| [1.0 - (v - math::floor(v)), v - math::floor(v)];
    let (wx, wy, wz) = (shares(p.x), shares(p.y), shares(p.z));
    for k in 0..2 {
        for j in 0..2 {
            for i in 0..2 {
                let point = ((z + k) % side * side + (y + j) % side) * side + (x + i) % side;
                grid[point].fetch_add(p.w * wx[i] * wy[j] * wz[k]);
            }
        }
    }
}

/// The non-uniform Fourier sum of MRI reconstruction. A sample holds its frequency, and its
/// magnitude in `w`.
#[dx_global]
pub fn mri_fourier(samples: &[Vec4], voxels: &[Vec3], real: Split<f32>, imaginary: Split<f32>) {
    for ((i, real), (_, imaginary)) in real.into_iter().zip(imaginary) {
        let voxel = voxels[i];
        let (mut re, mut im) = (0.0, 0.0);
        for sample in samples {
            let phase = TAU * sample.truncate().dot(voxel);
            re += sample.w * math::cos(phase);
            im += sample.w * math::sin(phase);
        }
        (*real, *imaginary) = (re, im);
    }
}

/// How far a ray from the origin goes before it meets a sphere, whose radius is in `w`.
fn hit(direction: Vec3, sphere: Vec4) -> Option<f32> {
    let centre = sphere.truncate();
    let along = centre.dot(direction);
    let discriminant = along * along - centre.length_squared() + sphere.w * sphere.w;
    (discriminant > 0.0).then(|| along - math::sqrt(discriminant))
}

/// Casts a ray through each pixel, and gives the diffuse light on the nearest sphere.
#[dx_global]
pub fn ray_cast(light: Vec3, spheres: &[Vec4], out: Split2<f32>) {
    let (w, h) = (out.width() as f32, out.height() as f32);
    for ((x, y), out) in out {
        let direction = Vec3::new(x as f32 / w - 0.5, y as f32 / h - 0.5, 1.0).normalize();
        let (mut nearest, mut least) = (None, f32::INFINITY);
        for &sphere in spheres {
            if let Some(distance) = hit(direction, sphere)
                && distance < least
            {
                (nearest, least) = (Some(sphere.truncate()), distance);
            }
        }
        *out = nearest.map_or(0.0, |centre| {
            let normal = (direction * least - centre).normalize();
            0.1 + math::max(normal.dot(light), 0.0)
        });
    }
}

/// Linear blend skinning: each vertex is moved by a weighted sum of four bones.
#[dx_global]
pub fn skinning(bones: &[Mat4], joints: &[u8], weights: &[f32], rest: &[Vec3], posed: Split<Vec3>) {
    for (i, posed) in posed {
        let moved_by = |k: usize| weights[k] * bones[joints[k] as usize].transform_point3(rest[i]);
        *posed = (0..4).map(|k| moved_by(4 * i + k)).sum();
    }
}
