//! Kernels that take N-dimensional arrays.
//!
//! One whose name ends in `_nd` is the array form of the flat kernel without that ending. It does
//! the same arithmetic, and shares that kernel's twin.

use core::array;

use dx_std::prelude::*;
use half::f16;

use super::dx_global;

/// How far each population moves in a step, as `[x, y, z]`. Opposites are neighbours in the table.
#[rustfmt::skip]
const MOVES: [[isize; 3]; 19] = [
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
    [0, 0, 0],
];

/// Streams and collides a D3Q19 lattice, with bounce-back at solid cells, which are left at rest.
/// `new` is a window that leaves out a halo of one cell.
#[dx_global]
pub fn d3q19(
    omega: f32,
    solid: NdSlice<u8, 3>,
    old: NdSlice<f32, 4>,
    new: NdSplit<f32, 4, nd::Components>,
) {
    let weights: [f32; 19] = array::from_fn(|q| match q {
        0..6 => 1.0 / 18.0,
        6..18 => 1.0 / 36.0,
        _ => 1.0 / 3.0,
    });
    for ([z, y, x], mut cell) in new {
        if solid[[z, y, x]] != 0 {
            cell.set(weights);
            continue;
        }
        let mut f = [0.0; 19];
        let (mut density, mut ux, mut uy, mut uz) = (0.0, 0.0, 0.0, 0.0);
        for q in 0..19 {
            let [cx, cy, cz] = MOVES[q];
            let [k, j, i] = [(z, cz), (y, cy), (x, cx)].map(|(at, by)| at.wrapping_add_signed(-by));
            let opposite = if q == 18 { q } else { q ^ 1 };
            f[q] = if solid[[k, j, i]] != 0 { old[[opposite, z, y, x]] } else { old[[q, k, j, i]] };
            density += f[q];
            ux += cx as f32 * f[q];
            uy += cy as f32 * f[q];
            uz += cz as f32 * f[q];
        }
        let (ux, uy, uz) = (ux / density, uy / density, uz / density);
        for q in 0..19 {
            let [cx, cy, cz] = MOVES[q];
            let along = cx as f32 * ux + cy as f32 * uy + cz as f32 * uz;
            let shape =
                1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy + uz * uz);
            cell[q] = f[q] + omega * (weights[q] * density * shape - f[q]);
        }
    }
}

/// `c = a · b`, with a thread for each element and no tiles.
#[dx_global]
pub fn matmul_naive_nd(a: NdSlice<f32, 2>, b: NdSlice<f32, 2>, c: NdSplit<f32, 2>) {
    let [_, k] = a.shape();
    for ([row, col], c) in c {
        let mut sum = 0.0;
        for p in 0..k {
            sum += a[[row, p]] * b[[p, col]];
        }
        *c = sum;
    }
}

/// `y = a · x` in half precision, with a warp for each row. `y` is a matrix of one column.
#[dx_global(block = 256)]
pub fn gemv_f16_nd(a: NdSlice<f16, 2>, x: &[f16], y: NdSplit<f16, 2, nd::WarpRows>) {
    let [_, cols] = a.shape();
    for ([row], y) in y {
        let mut sum = 0.0;
        for c in (warp::lane_id() as usize..cols).step_by(32) {
            sum += a[[row, c]].to_f32() * x[c].to_f32();
        }
        let sum = warp::reduce(warp::ALL, sum, |a, b| a + b);
        for (_, y) in y {
            *y = f16::from_f32(sum);
        }
    }
}

/// One step of the heat equation in a box with insulated walls. Each thread walks along z.
#[dx_global]
pub fn heat3d_nd(rate: f32, old: NdSlice<f32, 3>, new: NdSplit<f32, 3, nd::Components>) {
    let [nz, ny, nx] = old.shape();
    for ([y, x], column) in new {
        for (z, new) in column {
            let along_x = old[[z, y, x.saturating_sub(1)]] + old[[z, y, (x + 1).min(nx - 1)]];
            let along_y = old[[z, y.saturating_sub(1), x]] + old[[z, (y + 1).min(ny - 1), x]];
            let along_z = old[[z.saturating_sub(1), y, x]] + old[[(z + 1).min(nz - 1), y, x]];
            let centre = old[[z, y, x]];
            let laplacian = along_x + along_y + along_z - 6.0 * centre;
            *new = centre + rate * laplacian;
        }
    }
}

/// One step of the temperature of a chip, which its cells heat and the air cools.
#[dx_global]
pub fn hotspot_nd(
    step: f32,
    resistance: f32,
    air: f32,
    power: NdSlice<f32, 2>,
    old: NdSlice<f32, 2>,
    new: NdSplit<f32, 2>,
) {
    let [h, w] = new.shape();
    for ([y, x], new) in new {
        let centre = old[[y, x]];
        let west = if x > 0 { old[[y, x - 1]] } else { centre };
        let east = if x + 1 < w { old[[y, x + 1]] } else { centre };
        let north = if y > 0 { old[[y - 1, x]] } else { centre };
        let south = if y + 1 < h { old[[y + 1, x]] } else { centre };
        let conducted = (west + east + north + south - 4.0 * centre) / resistance;
        *new = centre + step * (power[[y, x]] + conducted + 0.01 * (air - centre));
    }
}

/// The softmax of each row, with a block for each.
#[dx_global(block = 256)]
pub fn softmax_nd(x: NdSlice<f32, 2>, y: NdSplit<f32, 2, nd::BlockRows>) {
    for ([r], row) in y {
        let mut top = f32::NEG_INFINITY;
        for c in row.indices() {
            top = math::max(top, x[[r, c]]);
        }
        let top = block::reduce(top, math::max);
        let mut sum = 0.0;
        for c in row.indices() {
            sum += math::exp(x[[r, c]] - top);
        }
        let scale = 1.0 / block::reduce(sum, |a, b| a + b);
        for (c, y) in row {
            *y = math::exp(x[[r, c]] - top) * scale;
        }
    }
}
