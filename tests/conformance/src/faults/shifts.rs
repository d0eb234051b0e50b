//! Shifts under a test of their amount. LLVM drops the test, because PTX clamps an amount, and then
//! keeps only the amount's low 32 bits (llvm-project#172431).

use dx_std::prelude::*;

use crate::mirror::Record;

// llvm-project#172431, with an amount of 128 bits.
#[dx_global]
fn wide_guard(x: u64, n: &[u128], out: Split<u64>) {
    for (i, out) in out {
        *out = if n[i] < 64 { x << n[i] } else { 0 };
    }
}

/// Records both guarded shifts of each type of value by one type of amount.
macro_rules! guarded {
    ($out:ident, $x:ident, $n:expr) => {
        guarded!($out, $x, $n => u8, u16, u32, u64, u128, i32);
    };
    ($out:ident, $x:ident, $n:expr => $($type:ty),*) => {$({
        let (x, n) = ($x as $type, $n);
        let is_in_range = n < <$type>::BITS.into();
        record!($out, if is_in_range { x << n } else { 0 }, if is_in_range { x >> n } else { 0 });
    })*};
}

fn of_every_width([x, a, b, c]: [u128; 4], out: &mut impl Record) {
    guarded!(out, x, a);
    guarded!(out, x, b as u64);
    guarded!(out, x, c as u32);
}

#[inline(never)]
fn apart(x: u64, n: u64) -> u64 {
    if n < 64 { x >> n } else { 0 }
}

/// The amount is scaled, read byte by byte, one test of several, or shared with a narrower shift.
fn in_many_shapes([x, a, b, c]: [u128; 4], out: &mut impl Record) {
    let [x, a, b, c] = [x, a, b, c].map(|wide| wide as u64);
    let by = |x: u32, n: u64| if n < 32 { x << n } else { 0 };
    let unaligned = u64::from_le_bytes(core::hint::black_box(b.to_le_bytes()));
    record!(out, apart(x, a), if c << 3 < 64 { x >> (c << 3) } else { 0 }, by(x as u32, unaligned));
    record!(out, by(x as u32, a) ^ by(!x as u32, u64::from(a as u32)));
    record!(
        out,
        if a < 64 && x > 3 { x << a } else { 0 },
        if x > 3 && b < 64 { x >> b } else { 0 },
        if c >= 64 || x == 7 { 0 } else { x << c },
        if c < 32 && x > 3 && a != 9 { x as u32 >> c } else { 0 },
    );
}

/// Each amount has no other use, so LLVM would load only its low half. One shift leaves the loop,
/// and one sinks into a branch.
#[dx_global]
fn moved(x: u64, given: u64, amounts: &[[u64; 3]], out: Split<[u64; 3]>) {
    for (i, out) in out {
        let [a, b, _] = amounts[i];
        let sunk = if b < 64 { x >> b } else { 0 };
        let sunk = if i == 1 { 0 } else { sunk ^ amounts[i / 2][2] };
        *out = [if a < 64 { x << a } else { 0 }, if given < 64 { x << given } else { 0 }, sunk];
    }
}

/// The back end took the top bit of the mask's low half as clear, and dropped the sum's carry.
fn carry_after_a_wide_mask([x, n, ..]: [u128; 4], out: &mut impl Record) {
    let mask = 1u128.wrapping_shl(n as u32).wrapping_sub(1);
    record!(out, (x & mask).wrapping_add(0xba1f_c01a_6e88_ad0b_4872_43d5_0f2c_8429));
    record!(out, x.wrapping_shr(n as u32), (x as i128).wrapping_shr(n as u32));
}

mirrored! {
    carry_after_a_wide_mask: [u128; 4] = check::amounts();
    of_every_width: [u128; 4] = check::amounts();
    in_many_shapes: [u128; 4] = check::amounts();
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![amount_of_128_bits, hoisted_and_sunk];

    const X: u64 = 0xfedc_ba98_7654_3211;
    const AMOUNTS: [u64; 9] = [0, 5, 8, 31, 63, 64, 1 << 29, 1 << 32, 1 << 40 | 3];

    pub fn amounts() -> Vec<[u128; 4]> {
        let wide = AMOUNTS.into_iter().map(u128::from).chain([127, 128, 1 << 64, 1 << 96 | 2]);
        let values = [2, 7, u128::from(X) << 64 | u128::from(X)];
        wide.flat_map(|n| values.map(|x| [x, n, n, n])).collect()
    }

    fn amount_of_128_bits(queue: &Queue) -> Check {
        let (n, mut out) = (queue.upload(&[1 << 32, 1 << 64, 64, 2])?, queue.zeros(4)?);
        queue.launch(Launch::cover(4), wide_guard, (5, &n, &mut out))?;
        same(&queue.download(&out)?, [0, 0, 0, 20]);
        Ok(())
    }

    fn hoisted_and_sunk(queue: &Queue) -> Check {
        let amounts = queue.upload(&AMOUNTS.map(|n| [n; 3]))?;
        let mut out = queue.zeros(AMOUNTS.len())?;
        let by = |n: u64| n.min(64) as u32;
        for given in [3, 1 << 32 | 3] {
            queue.launch(Launch::cover(AMOUNTS.len()), moved, (X, given, &amounts, &mut out))?;
            let expected = AMOUNTS.into_iter().enumerate().map(|(i, n)| {
                let sunk = if i == 1 { 0 } else { X.unbounded_shr(by(n)) ^ AMOUNTS[i / 2] };
                [X.unbounded_shl(by(n)), X.unbounded_shl(by(given)), sunk]
            });
            same(&queue.download(&out)?, expected);
        }
        Ok(())
    }
}
