//! Operations for which LLVM selected a PTX instruction with another meaning.

use dx_std::prelude::*;

// A shift into the sign bit, then a sign extension, became `mul.wide.s16` by -32768, which
// negates the result (llvm-project#200924). The operand is 0 or -1, so the shift is marked `nsw`.
#[dx_global]
fn top_bit_of_i16(x: &[i16], out: Split<i32>) {
    for (i, out) in out {
        *out = i32::from((x[i] % 2).min(0) << 15);
    }
}

// PTX shifts by 32-bit amounts and clamps them, so LLVM drops the guard. It did so even when the
// guard tests more than 32 bits (llvm-project#201165). Here the value is narrower than the amount.
#[dx_global]
fn narrow_shifts(x: u32, long: &[u64], wide: &[u128], out: Split<[u32; 2]>) {
    for (i, out) in out {
        let by_long = if long[i] > 15 { 0 } else { x as u16 >> long[i] };
        let by_wide = if wide[i] < 32 { x >> wide[i] } else { 0 };
        *out = [by_long.into(), by_wide];
    }
}

// LLVM turns each integer operation into `fneg` or `fabs`, which change only the sign bit. PTX's
// `neg` and `abs` may also change the rest of a NaN (llvm-project#219089), and so the integer
// that is stored. The products keep LLVM from loading the floats as integers.
#[dx_global]
fn sign_bits(
    singles: &[f32],
    doubles: &[f64],
    words: &[DxCell<u32>],
    longs: &[DxCell<u64>],
    products: &[DxCell<f64>],
) {
    let i = dx_global_idx_x!();
    if let (Some(&single), Some(&double)) = (singles.get(i), doubles.get(i)) {
        words[2 * i].set(single.to_bits() ^ (1 << 31));
        words[2 * i + 1].set(single.to_bits() & !(1 << 31));
        longs[2 * i].set(double.to_bits() ^ (1 << 63));
        longs[2 * i + 1].set(double.to_bits() & !(1 << 63));
        products[i].set(f64::from(single) * double);
    }
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![widened_shift_negated, narrow_shift_loses_its_guard, sign_bit_changes_a_payload];

    fn widened_shift_negated(queue: &Queue) -> Check {
        let x = [i16::MIN, -3, -2, -1, 0, 1, i16::MAX];
        let mut out = queue.zeros(x.len())?;
        queue.launch(Launch::cover(x.len()), top_bit_of_i16, (&queue.upload(&x)?, &mut out))?;
        same(&queue.download(&out)?, [0, -32768, 0, -32768, 0, 0, 0]);
        Ok(())
    }

    fn narrow_shift_loses_its_guard(queue: &Queue) -> Check {
        let x = 0x8765_c321_u32;
        let amounts = [0, 3, 15, 16, 31, 32, 1 << 16, 1 << 32, 1 << 32 | 3, u64::MAX];
        let (long, wide) = (queue.upload(&amounts)?, queue.upload(&amounts.map(u128::from))?);
        let mut out = queue.zeros(amounts.len())?;
        queue.launch(Launch::cover(amounts.len()), narrow_shifts, (x, &long, &wide, &mut out))?;

        let expected = amounts.map(|amount| {
            let amount = amount.min(32) as u32;
            [(x as u16).unbounded_shr(amount).into(), x.unbounded_shr(amount)]
        });
        same(&queue.download(&out)?, expected);
        Ok(())
    }

    fn sign_bit_changes_a_payload(queue: &Queue) -> Check {
        // A number, then quiet and signalling NaNs of both signs.
        let singles = [0x3f80_0000, 0x7fc0_1234, 0xffc0_1234, 0x7f80_0001, 0xff80_0001];
        let doubles = [0x3ff0, 0x7ff8, 0xfff8, 0x7ff0, 0xfff0].map(|top: u64| top << 48 | 0x1234);
        let len = singles.len();
        let (mut words, mut longs) = (queue.zeros::<u32>(2 * len)?, queue.zeros::<u64>(2 * len)?);
        let arguments = (
            &queue.upload(&singles.map(f32::from_bits))?,
            &queue.upload(&doubles.map(f64::from_bits))?,
            &mut words,
            &mut longs,
            &mut queue.zeros::<f64>(len)?,
        );
        queue.launch(Launch::cover(len), sign_bits, arguments)?;

        let expected = singles.iter().flat_map(|bits| [bits ^ (1 << 31), bits & !(1 << 31)]);
        same(&queue.download(&words)?, expected);
        let expected = doubles.iter().flat_map(|bits| [bits ^ (1 << 63), bits & !(1 << 63)]);
        same(&queue.download(&longs)?, expected);
        Ok(())
    }
}
