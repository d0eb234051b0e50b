//! Every `as` between numbers.

use dx_std::prelude::*;

use crate::mirror::Record;

macro_rules! to_all {
    ($out:ident, $($x:expr),*) => {$(
        record!($out, $x as u8, $x as i8, $x as u16, $x as i16, $x as u32, $x as i32);
        record!($out, $x as u64, $x as i64, $x as usize, $x as isize, $x as f32, $x as f64);
    )*};
}

fn from_integers(x: u128, out: &mut impl Record) {
    to_all!(
        out, x as u8, x as i8, x as u16, x as i16, x as u32, x as i32, x as u64, x as i64, x,
        x as i128
    );
    record!(
        out,
        x as u8 as i128,
        x as i8 as u128,
        x as i16 as i128,
        x as u32 as i128,
        x as i32 as u128
    );
    record!(out, x as u64 as i128, x as i64 as i128, x as usize as u128, x as isize as u128);

    let odd = x % 2 == 1;
    record!(out, odd as i8, -(odd as i64), odd as u128, f32::from(odd), -i8::from(odd) as f64);
    record!(out, x as u8 as char, char::from_u32(x as u32).map(|c| (c as u8, c as i64)));
    record!(
        out,
        u8::try_from(x as i32).ok(),
        i16::try_from(x as u64).ok(),
        i64::try_from(x as i128).ok()
    );
    record!(out, f32::from_bits(x as u32), f64::from_bits(x as u64));
}

fn from_floats(double: f64, out: &mut impl Record) {
    let single = double as f32;
    to_all!(out, single, double);
    record!(out, single as u128, single as i128, double as u128, double as i128);
    record!(
        out,
        math::floor(single) as i32,
        math::ceil(double) as u64,
        math::round_ties_even(single) as i64
    );
    record!(
        out,
        single as i32 as f32,
        double as u64 as f64,
        single as u8 as f64,
        double as i16 as f32
    );
}

/// Powers of two and their neighbours, and the ties at which each float type must round.
#[dx_host]
fn integers() -> std::vec::Vec<u128> {
    let mut rng = crate::harness::inputs::rng();
    let mut all = std::vec![0xd7ff, 0xd800, 0xe000, 0x10_ffff, 0x11_0000];
    for power in (0..128).map(|bit| 1u128 << bit) {
        let ties = [0, power >> 24, 3 * (power >> 24), power >> 53, 3 * (power >> 53)];
        all.extend(ties.iter().flat_map(|tie| [power + tie - 1, power + tie, power + tie + 1]));
        all.push(rng.u128(power..=power - 1 + power));
    }
    all.sort();
    all.dedup();
    all.iter().flat_map(|&x| [x, x.wrapping_neg()]).collect()
}

/// The ends of each integer type's range, and the ties at which `f64` must round to `f32`.
#[dx_host]
fn floats() -> std::vec::Vec<f64> {
    let mut all = std::vec![300.0, 0.999, f64::from(f32::MAX) + 2f64.powi(103)];
    for power in
        [0, 7, 8, 15, 16, 24, 31, 32, 53, 63, 64, 127, 128, -126, -149, -150].map(|n| 2f64.powi(n))
    {
        let single = f64::from((power as f32).next_down());
        let ties = [1.0, 3.0].map(|odd| power * (1.0 + odd / f64::from(1 << 24)));
        all.extend([
            power,
            power - 1.0,
            power - 0.5,
            power + 0.5,
            power + 1.0,
            single,
            ties[0],
            ties[1],
        ]);
    }
    let near = all.iter().flat_map(|&x| [x.next_down(), x, x.next_up()]).flat_map(|x| [x, -x]);
    near.chain(crate::harness::inputs::doubles().iter().step_by(5).map(|three| three[0])).collect()
}

mirrored! {
    from_integers: u128 = integers();
    from_floats: f64 = floats();
}
