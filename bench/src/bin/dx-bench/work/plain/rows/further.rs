//! Further kernels that were written without sight of dx's compiler or of the other kernels.

use fastrand::Rng;
use glam::{Vec2, Vec3, Vec4};
use half::f16;

use super::kernels::further::{self, CENTROIDS, MOST_BASES};
use crate::work::plain::prelude::*;

rows![
    stillinger_weber,
    hodgkin_huxley,
    maxwell_curl,
    kuwahara,
    superpixels,
    bond_yield,
    aberth_roots,
    nussinov,
    incomplete_lu,
    sparse_product,
    rotary_heads,
    quantised_search,
];

/// Gives a random point in the unit square.
fn random_pair(rng: &mut Rng) -> Vec2 {
    Vec2::new(rng.f32(), rng.f32())
}

/// Gives a random point in the unit cube.
fn random_triple(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

/// Gives the coordinates of node `i` in a cubic grid with `side` nodes along each axis.
fn coordinates(i: usize, side: usize) -> [usize; 3] {
    [i % side, i / side % side, i / (side * side)]
}

/// Lists, in order, the nodes in the box of 27 around each node of a cubic grid. `keep` is given
/// the number of axes on which the two differ. The result is the lists' starts and their contents.
fn nearby_nodes(side: usize, keep: impl Fn(usize) -> bool) -> (Vec<u32>, Vec<u32>) {
    let around = |centre: usize| centre.saturating_sub(1)..(centre + 2).min(side);
    let (mut starts, mut nodes) = (vec![0], Vec::new());
    for i in 0..side.pow(3) {
        let [cx, cy, cz] = coordinates(i, side);
        for z in around(cz) {
            for y in around(cy) {
                for x in around(cx) {
                    if keep(usize::from(x != cx) + usize::from(y != cy) + usize::from(z != cz)) {
                        nodes.push(((z * side + y) * side + x) as u32);
                    }
                }
            }
        }
        starts.push(nodes.len() as u32);
    }
    (starts, nodes)
}

fn stillinger_weber(on: &Trial) -> Result<Times> {
    let [side] = on.sizes([80], [7]);
    let (n, cutoff) = (side.pow(3), 1.8f32);
    // The atoms stray from a cubic lattice, so some of their 18 neighbours are past the cutoff.
    let places = on.table(n, |i, rng| {
        1.15 * Vec3::from(coordinates(i, side).map(|c| c as f32)) + 0.25 * random_triple(rng)
    })?;
    let (starts, lists) = nearby_nodes(side, |axes| axes == 1 || axes == 2);
    let (starts, lists, out) =
        (on.upload(&starts)?, on.upload(&lists)?, on.output::<f32>(n, 1e-4)?);
    race!(on, Shape::line(n), further::stillinger_weber(cutoff, starts, lists, places, out), [n])
}

fn hodgkin_huxley(on: &Trial) -> Result<Times> {
    let [n, steps] = on.sizes([600_000, 100], [301, 30]);
    // The currents are well above the threshold, near which rounding would decide who fires.
    let (dt, currents) = (0.02f32, on.floats(n, 10.0..20.0)?);
    let resting = on.random(n, |rng| Vec4::new(2.0 * rng.f32() - 66.0, 0.05, 0.6, 0.32))?;
    let states = on.in_place(resting, 5e-4)?;
    race!(on, Shape::line(n), further::hodgkin_huxley(steps, dt, currents, states), [n])
}

fn maxwell_curl(on: &Trial) -> Result<Times> {
    let [nx, ny, nz] = on.sizes([384, 384, 192], [45, 19, 7]);
    let n = nx * ny * nz;
    let kinds = on.random(n, |rng| rng.u8(..8))?;
    let factors = on.table(8, |_, rng| Vec2::new(0.9, 0.4) + 0.1 * random_pair(rng))?;
    let field = || on.floats(n, -1.0..1.0);
    let (hx, hy, hz) = (field()?, field()?, field()?);
    let electric = || on.in_place(field()?, 1e-5);
    let (ex, ey, ez) = (electric()?, electric()?, electric()?);
    let shape = Shape { layers: nz, ..pixels(nx, ny) };
    race!(on, shape, further::maxwell_curl(nx, ny, nz, kinds, factors, hx, hy, hz, ex, ey, ez), [])
}

fn kuwahara(on: &Trial) -> Result<Times> {
    let [w, h, radius] = on.sizes([3840, 2160, 4], [45, 19, 2]);
    let (radius, image) = (radius as i32, on.random(w * h, |rng| rng.u8(..))?);
    let out = on.output::<u8>(w * h, EXACT)?.rows(w);
    race!(on, pixels(w, h), further::kuwahara(radius, image, out), [w, h])
}

fn superpixels(on: &Trial) -> Result<Times> {
    let [w, h, spacing] = on.sizes([6000, 4000, 24], [45, 19, 6]);
    let (across, down) = (w.div_ceil(spacing), h.div_ceil(spacing));
    let weight = 0.25 / (spacing * spacing) as f32;
    let places = on.table(across * down, |k, rng| {
        (Vec2::new((k % across) as f32, (k / across) as f32) + random_pair(rng)) * spacing as f32
    })?;
    let image = on.random(w * h, random_triple)?;
    let colours = on.random(across * down, random_triple)?;
    // Rounding decides between two superpixels that are almost equally close.
    let out = on.output::<u32>(w * h, EXACT)?.with_outliers(1e-4).rows(w);
    let shape = pixels(w, h);
    race!(on, shape, further::superpixels(spacing, weight, image, places, colours, out), [w, h])
}

fn bond_yield(on: &Trial) -> Result<Times> {
    let [n, rounds] = on.sizes([1_200_000, 20], [301, 20]);
    let (payments, coupons) = (on.random(n, |rng| rng.u32(4..=60))?, on.doubles(n, 1.0..4.0)?);
    let (waits, prices) = (on.doubles(n, 0.05..1.0)?, on.doubles(n, 85.0..110.0)?);
    let (shape, out) = (Shape::line(n), on.output::<f64>(n, 1e-9)?);
    race!(on, shape, further::bond_yield(rounds, payments, coupons, waits, prices, out), [n])
}

fn aberth_roots(on: &Trial) -> Result<Times> {
    let [count, degree, rounds] = on.sizes([60_000, 30, 4], [11, 13, 3]);
    // The roots are near those of unity, where the search starts, so each lane finds a fixed one.
    let terms = on.table(count * degree, |i, rng| {
        let noise = 0.04 * (random_pair(rng) - 0.5);
        if i.is_multiple_of(degree) { noise - Vec2::X } else { noise }
    })?;
    let roots = on.output::<Vec2>(count * degree, 1e-5)?;
    race!(on, warps(count), further::aberth_roots(count, degree, rounds, terms, roots), [])
}

fn nussinov(on: &Trial) -> Result<Times> {
    let [count, shortest, longest] = on.sizes([6000, 64, MOST_BASES], [3, 21, 45]);
    let starts = on.starts(count, shortest as u32..=longest as u32);
    let n = starts[count] as usize;
    let (starts, bases) = (on.upload(&starts)?, on.random(n, |rng| rng.u8(..4))?);
    let pairs = on.output::<u32>(n, EXACT)?;
    let shape = Shape::cover([count * MOST_BASES, 1], [MOST_BASES, 1]);
    race!(on, shape, further::nussinov(starts, bases, pairs), [])
}

fn incomplete_lu(on: &Trial) -> Result<Times> {
    let [side] = on.sizes([72], [5]);
    // The pattern is that of a stencil with 27 points, and the diagonal dominates.
    let (starts, columns) = nearby_nodes(side, |_| true);
    let (nodes, n) = (side.pow(3), columns.len());
    let entries = |row: usize| starts[row] as usize..starts[row + 1] as usize;
    let find = |row: usize, column: u32| {
        starts[row] + columns[entries(row)].partition_point(|&c| c < column) as u32
    };
    let rows = Vec::from_iter((0..nodes).flat_map(|row| entries(row).map(move |_| row as u32)));
    let mirrors = on.table(n, |e, _| find(columns[e] as usize, rows[e]))?;
    let pivots = on.table(nodes, |row, _| find(row, row as u32))?;
    let entry = |e: usize, rng: &mut Rng| {
        if rows[e] == columns[e] { 26.0 + rng.f32() } else { -rng.f32() }
    };
    let a = on.table(n, entry)?;
    let old =
        on.table(n, |e, rng| entry(e, rng) / if rows[e] > columns[e] { 26.0 } else { 1.0 })?;
    let (starts, rows, cols) = (on.upload(&starts)?, on.upload(&rows)?, on.upload(&columns)?);
    let (shape, new) = (Shape::line(n), on.output::<f32>(n, 1e-5)?);
    race!(on, shape, further::incomplete_lu(starts, rows, cols, mirrors, pivots, a, old, new), [n])
}

fn sparse_product(on: &Trial) -> Result<Times> {
    let [height, inner, width] = on.sizes([24_000, 20_000, 2000], [5, 37, 301]);
    // A column may come twice in a row, and then its values add up.
    let matrix = |rows: usize, columns: usize| -> Result<_> {
        let starts = on.starts(rows, 24..=104);
        let n = starts[rows] as usize;
        Ok((on.upload(&starts)?, on.indices(n, columns)?, on.floats(n, -1.0..1.0)?))
    };
    let ((a_at, a_cols, a), (b_at, b_cols, b)) = (matrix(height, inner)?, matrix(inner, width)?);
    let (shape, out) = (blocks(height), on.output::<f32>(height * width, 1e-5)?);
    race!(on, shape, further::sparse_product(width, a_at, a_cols, a, b_at, b_cols, b, out), [])
}

fn rotary_heads(on: &Trial) -> Result<Times> {
    let [tokens, heads, dim] = on.sizes([24_000, 32, 128], [7, 3, 76]);
    let (n, shape) = (tokens * heads * dim, warps(tokens * heads));
    let rates = on.table(dim / 2, |k, _| 10_000f32.powf(-2.0 * k as f32 / dim as f32))?;
    let (positions, gains) = (on.indices(tokens, 2048)?, on.floats(dim, 0.5..1.5)?);
    let (x, out) = (on.halves(n, -2.0..2.0)?, on.output::<f16>(n, 2e-3)?);
    race!(on, shape, further::rotary_heads(heads, dim, positions, rates, gains, x, out), [tokens])
}

fn quantised_search(on: &Trial) -> Result<Times> {
    let [count, lists, len, parts, dim] = on.sizes([3000, 256, 4000, 16, 8], [3, 4, 301, 5, 3]);
    let (x, probes) = (on.floats(count * parts * dim, -1.0..1.0)?, on.indices(count, lists)?);
    let book = on.floats(parts * CENTROIDS * dim, -1.0..1.0)?;
    let codes = on.random(lists * len * parts, |rng| rng.u8(..))?;
    let (shape, out) = (blocks(count), on.output::<f32>(count * len, 1e-5)?);
    race!(on, shape, further::quantised_search(parts, dim, len, x, probes, book, codes, out), [])
}
