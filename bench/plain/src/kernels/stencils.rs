//! Stencils and sweeps over regular grids.

use dx_std::prelude::*;

use super::dx_global;

/// Convolves an image with a square filter. Pixels past the edge repeat the edge.
#[dx_global]
pub fn conv2d(radius: usize, weights: &[f32], image: &[f32], out: Split2<f32>) {
    let (w, h, side) = (out.width(), out.height(), 2 * radius + 1);
    for ((x, y), out) in out {
        let mut sum = 0.0;
        for j in 0..side {
            let sy = (y + j).saturating_sub(radius).min(h - 1);
            for i in 0..side {
                let sx = (x + i).saturating_sub(radius).min(w - 1);
                sum += weights[j * side + i] * image[sy * w + sx];
            }
        }
        *out = sum;
    }
}

/// One step of the heat equation in a box with insulated walls. Each thread walks along z.
#[dx_global]
pub fn heat3d(nx: usize, ny: usize, nz: usize, rate: f32, old: &[f32], new: &[DxCell<f32>]) {
    let (x, y) = (dx_global_idx_x!(), dx_global_idx_y!());
    if x >= nx || y >= ny {
        return;
    }
    let at = |x: usize, y: usize, z: usize| old[(z * ny + y) * nx + x];
    for z in 0..nz {
        let along_x = at(x.saturating_sub(1), y, z) + at((x + 1).min(nx - 1), y, z);
        let along_y = at(x, y.saturating_sub(1), z) + at(x, (y + 1).min(ny - 1), z);
        let along_z = at(x, y, z.saturating_sub(1)) + at(x, y, (z + 1).min(nz - 1));
        let centre = at(x, y, z);
        let laplacian = along_x + along_y + along_z - 6.0 * centre;
        new[(z * ny + y) * nx + x].set(centre + rate * laplacian);
    }
}

/// One step of the temperature of a chip, which its cells heat and the air cools.
#[dx_global]
pub fn hotspot(step: f32, resistance: f32, air: f32, power: &[f32], old: &[f32], new: Split2<f32>) {
    let (w, h) = (new.width(), new.height());
    for ((x, y), new) in new {
        let i = y * w + x;
        let centre = old[i];
        let west = if x > 0 { old[i - 1] } else { centre };
        let east = if x + 1 < w { old[i + 1] } else { centre };
        let north = if y > 0 { old[i - w] } else { centre };
        let south = if y + 1 < h { old[i + w] } else { centre };
        let conducted = (west + east + north + south - 4.0 * centre) / resistance;
        *new = centre + step * (power[i] + conducted + 0.01 * (air - centre));
    }
}

const VELOCITY_X: [i32; 9] = [0, 1, 0, -1, 0, 1, -1, -1, 1];
const VELOCITY_Y: [i32; 9] = [0, 0, 1, 0, -1, 1, 1, -1, -1];
const WEIGHTS_IN_36THS: [f32; 9] = [16.0, 4.0, 4.0, 4.0, 4.0, 1.0, 1.0, 1.0, 1.0];

/// Streams and collides a periodic D2Q9 lattice, which has a plane for each of nine velocities.
#[dx_global]
pub fn lattice_boltzmann(w: usize, h: usize, omega: f32, old: &[f32], new: &[DxCell<f32>]) {
    let (x, y) = (dx_global_idx_x!(), dx_global_idx_y!());
    if x >= w || y >= h {
        return;
    }
    // What moves by -1, 0 or 1 arrives from these columns and rows.
    let from_x = [(x + 1) % w, x, (x + w - 1) % w];
    let from_y = [(y + 1) % h, y, (y + h - 1) % h];
    let mut f = [0.0; 9];
    let (mut density, mut ux, mut uy) = (0.0, 0.0, 0.0);
    for q in 0..9 {
        let (sx, sy) = (from_x[(VELOCITY_X[q] + 1) as usize], from_y[(VELOCITY_Y[q] + 1) as usize]);
        f[q] = old[(q * h + sy) * w + sx];
        density += f[q];
        ux += VELOCITY_X[q] as f32 * f[q];
        uy += VELOCITY_Y[q] as f32 * f[q];
    }
    let (ux, uy) = (ux / density, uy / density);
    for q in 0..9 {
        let along = VELOCITY_X[q] as f32 * ux + VELOCITY_Y[q] as f32 * uy;
        let shape = 1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy);
        let equilibrium = WEIGHTS_IN_36THS[q] / 36.0 * density * shape;
        new[(q * h + y) * w + x].set(f[q] + omega * (equilibrium - f[q]));
    }
}

/// The Thomas algorithm on a symmetric system of `n` equations in each column, as in one sweep of
/// an alternating-direction solver. `off` couples each unknown to the next.
#[dx_global]
pub fn tridiagonal(
    n: usize,
    cols: usize,
    diagonal: &[f64],
    off: &[f64],
    b: &[f64],
    factors: &[DxCell<f64>],
    x: &[DxCell<f64>],
) {
    let col = dx_global_idx_x!();
    if col >= cols {
        return;
    }
    let (mut lower, mut factor, mut value) = (0.0, 0.0, 0.0);
    for row in 0..n {
        let i = row * cols + col;
        let pivot = diagonal[i] - lower * factor;
        value = (b[i] - lower * value) / pivot;
        lower = off[i];
        factor = lower / pivot;
        factors[i].set(factor);
        x[i].set(value);
    }
    for row in (0..n - 1).rev() {
        let i = row * cols + col;
        value = x[i].get() - factors[i].get() * value;
        x[i].set(value);
    }
}

/// The cheapest path to each column through `steps` rows of `wall`, moving at most one column in a
/// row. Blocks overlap by `steps` columns on each side, so that they need nothing from each other.
#[dx_global(block = 256)]
pub fn pathfinder(cols: usize, steps: usize, wall: &[u32], first: &[u32], last: &[DxCell<u32>]) {
    let costs = dx_shared!([[u32; 256]; 2]);
    let t = dx_thread_idx_x!();
    let col = (dx_block_idx_x!() * (256 - 2 * steps) + t) as isize - steps as isize;
    let inside = col >= 0 && col < cols as isize;
    costs[0][t].set(if inside { first[col as usize] } else { u32::MAX });
    for step in 0..steps {
        dx_syncthreads!();
        let above = &costs[step % 2];
        let (left, right) = (above[t.saturating_sub(1)].get(), above[(t + 1).min(255)].get());
        let best = above[t].get().min(left).min(right);
        let cost = if inside { best + wall[step * cols + col as usize] } else { u32::MAX };
        costs[(step + 1) % 2][t].set(cost);
    }
    if inside && t >= steps && t < 256 - steps {
        last[col as usize].set(costs[steps % 2][t].get());
    }
}
