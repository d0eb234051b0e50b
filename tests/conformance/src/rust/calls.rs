//! Calls that stay calls: through pointers, with odd arguments, and from many places.

use dx_std::prelude::*;

use crate::mirror::Record;

trait Solid {
    fn volume(&self, scale: f32) -> f32;
    fn grow(&mut self, by: u8);
    fn corners(&self) -> [u16; 3] {
        [0; 3]
    }
}

struct Point;
struct Cube(f32);
struct Brick([u16; 3], u64);

impl Solid for Point {
    fn volume(&self, _: f32) -> f32 {
        0.0
    }
    fn grow(&mut self, _: u8) {}
}

impl Solid for Cube {
    fn volume(&self, scale: f32) -> f32 {
        self.0 * self.0 * self.0 * scale
    }
    fn grow(&mut self, by: u8) {
        self.0 += f32::from(by);
    }
}

impl Solid for Brick {
    fn volume(&self, scale: f32) -> f32 {
        self.0.iter().map(|&side| f32::from(side)).product::<f32>() * scale + self.1 as f32
    }
    fn grow(&mut self, by: u8) {
        self.0 = self.0.map(|side| side.saturating_add(by.into()));
    }
    fn corners(&self) -> [u16; 3] {
        self.0
    }
}

static FIXED: [&(dyn Solid + Sync); 2] = [&Cube(2.5), &Brick([1, 2, 3], 4)];

#[inline(never)]
fn drain(values: &mut dyn Iterator<Item = u64>, each: &mut dyn FnMut(u64, i8)) {
    for value in values {
        each(value, -3);
    }
}

fn trait_objects(x: [u32; 4], out: &mut impl Record) {
    let (mut cube, mut brick) =
        (Cube((x[0] % 100) as f32), Brick([x[1] as u16, 7, x[2] as u16], x[3].into()));
    let solids: [&mut dyn Solid; 3] = [&mut Point, &mut cube, &mut brick];
    solids[x[0] as usize % 3].grow(x[1] as u8);
    let solid: &dyn Solid =
        if x[2].is_multiple_of(4) { FIXED[x[3] as usize % 2] } else { solids[x[1] as usize % 3] };
    record!(out, solid.volume(0.5), solid.corners(), size_of_val(solid), align_of_val(solid));

    let (mut up, mut listed) = (0..u64::from(x[0] % 6), x.iter().map(|&word| u64::from(word)));
    let (mut sum, mut last) = (0u64, 0);
    let (mut add, mut keep) = (
        |value: u64, by: i8| sum += value.wrapping_add_signed(i64::from(by)) % 1000,
        |value, _| last = value,
    );
    drain(
        if x[1].is_multiple_of(2) { &mut up } else { &mut listed },
        if x[2].is_multiple_of(2) { &mut add } else { &mut keep },
    );
    record!(out, sum, last);
}

type Formula = fn(u64, f64) -> (f64, u8);

#[inline(never)]
fn choose(word: u32) -> Option<Formula> {
    match word % 4 {
        0 => None,
        1 => Some(|n, x| (x + n as f64, 1)),
        2 => Some(|n, x| (math::sqrt(x), n as u8)),
        _ => Some(|n, x| (-x, n.count_ones() as u8)),
    }
}

fn function_pointers(x: [u32; 4], out: &mut impl Record) {
    let steps: [fn(u32) -> u32; 4] =
        [u32::swap_bytes, u32::isqrt, |v| v ^ v >> 7, |v| v.wrapping_mul(77)];
    record!(out, (0..8).fold(x[0], |value, i| steps[(x[1] >> (2 * i)) as usize % 4](value)));
    record!(out, choose(x[2]).map(|function| function(x[0].into(), x[3].into())));
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Small(u8, i16);

#[derive(Clone, Copy)]
#[repr(C)]
struct Large {
    flag: bool,
    small: Small,
    floats: [f32; 3],
    wide: u128,
    bytes: [i8; 7],
}

#[inline(never)]
extern "C" fn flip(small: Small, sign: i8, on: bool) -> Small {
    Small(small.1 as u8 ^ u8::from(on), i16::from(small.0) * i16::from(sign))
}

/// It changes its own copy, which the caller must not see.
#[inline(never)]
extern "C" fn churn(before: u16, mut large: Large, i: usize, after: f64) -> Large {
    large.bytes[i % 7] = before as i8;
    large.floats[i % 3] += after as f32;
    large.small = flip(large.small, large.bytes[(i + 1) % 7], large.flag);
    Large { flag: !large.flag, wide: large.wide.rotate_left(i as u32), ..large }
}

#[inline(never)]
fn scalars(a: i8, b: u128, c: bool, d: (i16, f64), e: [u8; 3], f: char) -> (i128, i8) {
    (b as i128 ^ i128::from(d.0) ^ d.1 as i64 as i128 ^ f as i128, if c { a } else { e[2] as i8 })
}

fn structs_by_value(x: [u32; 4], out: &mut impl Record) {
    let first = Large {
        flag: x[0].is_multiple_of(2),
        small: Small(x[1] as u8, x[2] as i16),
        floats: [x[0] as f32, -1.5, x[3] as f32],
        wide: u128::from(x[1]) << 90 | u128::from(x[2]),
        bytes: core::array::from_fn(|i| (x[3] >> (3 * i)) as i8),
    };
    let second = churn(x[0] as u16, first, x[1] as usize, 0.25);
    for large in [first, second, churn(9, second, x[2] as usize, x[3].into())] {
        record!(
            out,
            large.flag,
            large.small.0,
            large.small.1,
            large.floats,
            large.wide,
            large.bytes
        );
    }
    let (pair, bytes) = ((x[2] as i16, f64::from(x[3])), [1, 2, x[0] as u8]);
    record!(out, scalars(x[1] as i8, first.wide, first.flag, pair, bytes, char::from(x[2] as u8)));
}

/// Too large to copy into each of its callers. It writes to the stack. It cannot panic, or dx
/// would have to inline it.
#[inline(never)]
fn scramble(state: &mut [u32; 8], key: &[u32; 4], round: usize) -> u32 {
    dx_unroll!(for i in 0..96 {
        let mixed = state[(i ^ 1) % 8].rotate_left(i as u32 % 31) ^ state[(i ^ 5) % 8] >> 3;
        state[i % 8] = state[i % 8].wrapping_mul(0x9e37_79b1).wrapping_add(mixed);
    });
    state[round % 8] ^= key[state[0] as usize % 4];
    state[7]
}

fn large_helper_with_many_callers(x: [u32; 8], out: &mut impl Record) {
    static KEY: [u32; 4] = [2, 3, 5, 7];
    let (mut state, own) = (x, [x[3], x[2], x[1], x[0]]);
    dx_unroll!(for round in 0..60 {
        let key = if round % 2 == 0 { &KEY } else { &own };
        record!(out, scramble(&mut state, key, round));
    });
}

mirrored! {
    trait_objects: [u32; 4] = inputs::words();
    function_pointers: [u32; 4] = inputs::words();
    structs_by_value: [u32; 4] = inputs::words();
    large_helper_with_many_callers: [u32; 8] = inputs::words();
}
