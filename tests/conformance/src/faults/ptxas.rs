//! Code that NVIDIA's assembler miscompiles unless dx works around it.

use dx_std::prelude::*;

use crate::mirror::Record;

/// Tests `$second` only where `$first` has failed, and stores to another cell on each path, so
/// that the branches stay.
macro_rules! nested {
    ($out:expr, $first:expr, $second:expr) => {
        if $first {
            $out[0].set(1);
        } else if $second {
            $out[1].set($out[0].get() + 2);
        } else {
            $out[2].set($out[1].get() ^ 3);
        }
    };
}

/// Each row of `out` gets the path that one pair of comparisons of the same bits took.
#[dx_global]
fn same_operands(a: u32, b: u32, out: &[DxCell<u32>]) {
    let out = out.as_chunks::<3>().0;
    let (x, y) = (f32::from_bits(a), f32::from_bits(b));
    nested!(out[0], a > b, a as i32 > b as i32);
    nested!(out[1], x > y, a > b);
    nested!(out[2], a == 0, x == 0.0);
}

#[dx_global]
fn by_low_halves(a: u64, b: u64, out: &[DxCell<u64>]) {
    out[0].set(if (a as u32) < b as u32 { a } else { b });
    out[1].set(if (a as i32) < b as i32 { a } else { b });
    out[2].set(if a as u32 == b as u32 { a } else { b });
}

fn sign_of_a_wrapped_abs([x, y, _]: [u128; 3], out: &mut impl Record) {
    let (word, long) = ((x as i32).wrapping_abs(), (x as i64).wrapping_abs());
    record!(out, word, if word < 0 { y as i32 } else { word.max(9) });
    record!(out, long, if long < 0 { y as i64 } else { long.max(9) });
}

/// `trailing_zeros` tests its operand for zero.
fn equality_after_a_short_maximum([x, y, _]: [u128; 3], out: &mut impl Record) {
    let (byte, short) = ((x as i8 >> 3).max(0), (x as u16).min(y as u16));
    record!(out, byte, byte.trailing_zeros(), short, short.trailing_zeros());
}

/// Two minima or maxima in a row become one instruction, which must keep its operands' signs.
fn negation_in_a_chain_of_extremes([x, y, z]: [u128; 3], out: &mut impl Record) {
    let [a, b, c] = [x, y, z].map(|value| value as i32);
    record!(out, a.max(b.wrapping_neg()).max(c), c.min(a.wrapping_neg()).min(b));
    record!(out, a.wrapping_abs().max(b.wrapping_abs()).max(c.wrapping_abs()));
}

/// A shift and an addition become one instruction, which must not take the negation too.
fn negation_before_a_signed_shift([x, y, z]: [u128; 3], out: &mut impl Record) {
    let [a, b, c] = [x, y, z].map(|value| value as i32);
    record!(
        out,
        (a.wrapping_neg() >> 31).wrapping_add(77),
        (b.wrapping_neg() >> 5).wrapping_add(c)
    );
    // The fault needs a value that is the low word of a wider one.
    record!(out, x as u64, y as u64);
}

/// ptxas unrolls these loops, and must count their steps to `-radius`.
fn loops_to_a_negated_bound([x, y, _]: [u128; 3], out: &mut impl Record) {
    let (radius, start) = (x as i8 as i32 / (y as i8 as i32 | 1), y as i8 as i32);
    let (mut narrow, mut wide) = (x as u64, y as u64);
    for _ in (-radius..start).rev() {
        narrow = narrow.wrapping_mul(3).wrapping_add(y as u64);
    }
    for _ in (-i64::from(radius)..i64::from(start)).rev() {
        wide = wide.wrapping_mul(5).wrapping_add(x as u64);
    }
    record!(out, -radius, narrow, wide);
}

/// LLVM keeps the two sums apart, since only the first is checked. ptxas sees that they are equal.
fn signed_and_unsigned_tests_of_equal_sums([x, y, z]: [u128; 3], out: &mut impl Record) {
    let [a, b, limit] = [x, y, z].map(|value| value as i32);
    record!(out, limit);
    let Some(sum) = a.checked_add(b) else { return };
    if sum < limit {
        record!(out, 1u8);
    } else if (b as u32).wrapping_add(a as u32) < limit as u32 {
        record!(out, a, 2u8);
    } else {
        record!(out, a, b, 3u8);
    }
}

/// LLVM negates the value after testing it for zero, and dx writes that negation as `!x + 1`. ptxas
/// knows the value there, and must not put the constant in place of `!x`.
fn negation_after_a_test_for_equality([x, y, _]: [u128; 3], out: &mut impl Record) {
    record!(out, x as u64, y as u64);
    if let Some(word) = 0u32.checked_sub(x as u32 >> 26) {
        record!(out, word);
        if let Some(long) = 0u64.checked_sub(y as u64 >> 58) {
            record!(out, long);
        }
    }
}

mirrored! {
    negation_after_a_test_for_equality: [u128; 3] = check::integers();
    loops_to_a_negated_bound: [u128; 3] = check::integers();
    signed_and_unsigned_tests_of_equal_sums: [u128; 3] = check::integers();
    negation_before_a_signed_shift: [u128; 3] = check::integers();
    negation_in_a_chain_of_extremes: [u128; 3] = check::integers();
    sign_of_a_wrapped_abs: [u128; 3] = check::integers();
    equality_after_a_short_maximum: [u128; 3] = check::integers();
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;

    cases![comparisons_of_the_same_bits, choice_between_wide_arguments];

    pub fn integers() -> Vec<[u128; 3]> {
        [16, 32, 64].into_iter().flat_map(inputs::integers).collect()
    }

    fn comparisons_of_the_same_bits(queue: &Queue) -> Check {
        let path = |first, second| match (first, second) {
            (true, _) => [1, 0, 0],
            (false, true) => [0, 2, 0],
            (false, false) => [0, 0, 3],
        };
        let words = [0, 5, 1 << 31, 1 << 31 | 5, f32::NAN.to_bits()];
        for (a, b) in words.into_iter().flat_map(|a| words.map(|b| (a, b))) {
            let mut out = queue.zeros::<u32>(9)?;
            queue.launch(Launch::new(1, 1), same_operands, (a, b, &mut out))?;
            let (x, y) = (f32::from_bits(a), f32::from_bits(b));
            let expected =
                [path(a > b, a as i32 > b as i32), path(x > y, a > b), path(a == 0, x == 0.0)];
            same(&queue.download(&out)?, expected.concat());
        }
        Ok(())
    }

    fn choice_between_wide_arguments(queue: &Queue) -> Check {
        let (low, same_low, high) = (7 << 32 | 1, 8 << 32 | 1, 9 << 32 | 1 << 31);
        let mut out = queue.zeros(3)?;
        for (a, b, expected) in [
            (low, high, [low, high, high]),
            (high, low, [low, high, low]),
            (low, same_low, [same_low, same_low, low]),
        ] {
            queue.launch(Launch::new(1, 1), by_low_halves, (a, b, &mut out))?;
            same(&queue.download(&out)?, expected);
        }
        Ok(())
    }
}
