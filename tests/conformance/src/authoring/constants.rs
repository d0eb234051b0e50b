//! `#[dx_constant]` and the infinity constants.

use dx_std::prelude::*;

use crate::mirror::Record;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Material {
    kind: u8,
    density: f64,
    colour: [i16; 3],
}

#[dx_constant]
static WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, -0.0, 1e-40];

#[dx_constant]
static MATERIALS: [Material; 2] = [
    Material { kind: 200, density: 7.8, colour: [-1, 2, -3] },
    Material { kind: 3, density: -0.9, colour: [400, -500, 600] },
];

#[dx_constant]
static ZEROS: [u64; 8] = [0; 8];

/// All the constant memory that a kernel may use.
#[dx_constant]
static FULL: [u32; 16384] = {
    let (mut table, mut i) = ([0; 16384], 0);
    while i < table.len() {
        table[i] = (i as u32).wrapping_mul(0x9e37_79b9);
        i += 1;
    }
    table
};

#[inline(never)]
fn weigh(weights: &[f32], x: f32) -> f32 {
    weights.iter().fold(0.0, |sum, weight| sum * x + weight)
}

fn tables([a, b]: [u32; 2], out: &mut impl Record) {
    let (i, x) = (a as usize, b as f32);
    let material = MATERIALS[i % 2];
    record!(
        out,
        WEIGHTS[i % 5],
        material.kind,
        material.density,
        material.colour[i % 3],
        ZEROS[i % 8]
    );
    let local = [x, 1.0, -x];
    let either = if b % 2 == 0 { &WEIGHTS[i % 5..] } else { &local[i % 3..] };
    record!(out, weigh(&WEIGHTS, x), weigh(either, 0.5));
}

fn all_64_kib([a]: [u32; 1], out: &mut impl Record) {
    record!(out, FULL[a as usize % FULL.len()]);
}

fn infinities([x, ..]: [f32; 3], out: &mut impl Record) {
    let wide = f64::from(x);
    record!(
        out,
        DX_PARALLEL_INF_F,
        x < DX_PARALLEL_INF_F,
        x - DX_PARALLEL_INF_F,
        x / DX_PARALLEL_INF_F
    );
    record!(out, DX_PARALLEL_INF_D, wide == DX_PARALLEL_INF_D, wide * -DX_PARALLEL_INF_D);
}

mirrored! {
    tables: [u32; 2] = inputs::words();
    all_64_kib: [u32; 1] = inputs::words();
    infinities: [f32; 3] = inputs::singles();
}
