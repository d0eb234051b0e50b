//! Integer arithmetic, much of which wraps in Rust and is undefined in OpenCL C.

/// The same operations at each width. Signed results are widened with their sign.
macro_rules! arithmetic {
    ($name:ident, $unsigned:ty, $signed:ty) => {
        pub fn $name([a, b, c]: [u64; 3]) -> [u64; 8] {
            let (a, b, c) = (a as $unsigned, b as $unsigned, c as $unsigned);
            let (p, q) = (a as $signed, b as $signed);
            [
                a.wrapping_mul(b).wrapping_add(c) as u64,
                a.checked_div(b).unwrap_or(c) as u64,
                p.checked_rem(q).unwrap_or(p) as u64,
                a.saturating_add(b) as u64,
                p.saturating_sub(q) as u64,
                p.checked_mul(q).unwrap_or(7) as u64,
                p.wrapping_abs().min(q) as u64,
                a.rotate_left(c as u32) as u64,
            ]
        }
    };
}

arithmetic!(integers_8, u8, i8);
arithmetic!(integers_16, u16, i16);
arithmetic!(integers_32, u32, i32);
arithmetic!(integers_64, u64, i64);

pub fn integers_128([a, b, c]: [u64; 3]) -> [u64; 6] {
    let (p, q) = (u128::from(a) << 64 | u128::from(b), u128::from(b) << 64 | u128::from(c));
    let sum = p.wrapping_mul(q).wrapping_add(p);
    let shifted = p.cast_signed().wrapping_shr(c as u32);
    let quotient = p.checked_div(u128::from(c)).unwrap_or(q);
    let signed_product = i128::from(a.cast_signed()) * i128::from(b.cast_signed());
    [
        sum as u64,
        (sum >> 64) as u64,
        shifted as u64,
        (shifted >> 64) as u64,
        quotient as u64,
        (signed_product >> 64) as u64,
    ]
}

/// PTX clamps a count that is too large, and OpenCL C wraps it.
pub fn shifts([a, b, _]: [u64; 3]) -> [u64; 8] {
    let count = b as u32 % 128;
    [
        u64::from((a as u8).wrapping_shl(count)),
        (a as i16).wrapping_shr(count) as u64,
        u64::from((a as u32).unbounded_shl(count)),
        (a as i32).unbounded_shr(count) as u64,
        a.wrapping_shl(count),
        a.unbounded_shr(count),
        (a as i64).wrapping_shr(count) as u64,
        a.rotate_right(count),
    ]
}

/// A compiler that takes `-MIN` for positive shifts zeros in.
pub fn negated_minimum([a, b, _]: [u64; 3]) -> [u64; 6] {
    [
        ((a as i8).wrapping_neg() >> 2) as u64,
        ((a as i16).wrapping_neg() >> 3) as u64,
        ((a as i32).wrapping_neg() >> 5) as u64,
        ((a as i64).wrapping_neg() >> 7) as u64,
        (a as i32).wrapping_abs().wrapping_shr(b as u32) as u64,
        ((a as i64).wrapping_abs() >> 63) as u64,
    ]
}

pub fn bit_counts([a, _, _]: [u64; 3]) -> [u64; 7] {
    [
        u64::from(a.count_ones()),
        u64::from(a.leading_zeros()),
        u64::from((a as u32).trailing_zeros()),
        u64::from((a as u16).leading_zeros()),
        u64::from((a as u32).reverse_bits()),
        a.reverse_bits(),
        a.swap_bytes(),
    ]
}
