//! The operators and methods of every integer type.

use crate::mirror::Record;

/// What signed and unsigned types have in common.
macro_rules! common {
    ($out:ident, $type:ty, $a:ident, $b:ident, $n:ident) => {
        record!($out, $a & $b, $a | $b, $a ^ $b, !$a, $a == $b, $a < $b, $a >= $b, $a.cmp(&$b));
        record!($out, $a.min($b), $a.max($b), $a.clamp(3, 100), $a.abs_diff($b), $a.midpoint($b));

        record!(
            $out,
            $a.wrapping_add($b),
            $a.wrapping_sub($b),
            $a.wrapping_mul($b),
            $a.wrapping_neg()
        );
        record!($out, $a.overflowing_add($b), $a.overflowing_sub($b), $a.overflowing_mul($b));
        record!($out, $a.checked_add($b), $a.checked_sub($b), $a.checked_mul($b), $a.checked_neg());
        record!($out, $a.saturating_add($b), $a.saturating_sub($b), $a.saturating_mul($b));

        record!(
            $out,
            $a.checked_div($b),
            $a.checked_rem($b),
            $a.checked_div_euclid($b),
            $a.checked_rem_euclid($b)
        );
        record!($out, ($b != 0).then(|| ($a.wrapping_div($b), $a.wrapping_rem($b))));
        record!($out, ($b != 0).then(|| ($a.saturating_div($b), $a.overflowing_rem_euclid($b))));
        // A constant divisor becomes a multiplication that keeps the high half.
        record!($out, $a / 7, $a % 10, $a / 16, $a % 8, $a.div_euclid(3), $a.rem_euclid(100));

        record!(
            $out,
            $a.wrapping_shl($n),
            $a.wrapping_shr($n),
            $a.checked_shl($n),
            $a.checked_shr($n)
        );
        record!(
            $out,
            $a.unbounded_shl($n),
            $a.unbounded_shr($n),
            $a.overflowing_shl($n),
            $a << 3,
            $a >> 5
        );
        record!(
            $out,
            $a.rotate_left($n),
            $a.rotate_right($n),
            $a.rotate_left(3),
            $a.rotate_right(<$type>::BITS / 2)
        );

        record!($out, $a.count_ones(), $a.count_zeros(), $a.leading_zeros(), $a.trailing_zeros());
        record!($out, $a.leading_ones(), $a.trailing_ones(), $a.swap_bytes(), $a.reverse_bits());
        record!(
            $out,
            $a.to_be_bytes()[$n as usize % size_of::<$type>()],
            <$type>::from_be_bytes($b.to_le_bytes())
        );

        record!(
            $out,
            $a.wrapping_pow($n),
            $a.checked_pow($n),
            $a.saturating_pow($n),
            $b.overflowing_pow(3)
        );
        record!($out, $a.checked_ilog2(), $a.checked_ilog10(), $a.checked_ilog($b));
    };
}

macro_rules! methods {
    ($unsigned:ident: $u:ty, $signed:ident: $i:ty) => {
        fn $unsigned([a, b, n]: [u128; 3], out: &mut impl Record) {
            let (a, b, n, carry) = (a as $u, b as $u, n as u32, n % 2 == 1);
            common!(out, $u, a, b, n);
            record!(out, a.isqrt(), a.is_power_of_two(), a.checked_next_power_of_two());
            record!(
                out,
                a.checked_next_multiple_of(b),
                a.is_multiple_of(b),
                (b != 0).then(|| a.div_ceil(b))
            );
            record!(out, a.checked_add_signed(b as $i), a.saturating_add_signed(b as $i));
            record!(
                out,
                a.carrying_add(b, carry),
                a.borrowing_sub(b, carry),
                a.carrying_mul(b, n as $u)
            );
        }

        fn $signed([a, b, n]: [u128; 3], out: &mut impl Record) {
            let (a, b, n) = (a as $i, b as $i, n as u32);
            common!(out, $i, a, b, n);
            record!(out, a.checked_isqrt(), a.signum(), a.is_negative(), a / -5, a % -3);
            record!(
                out,
                a.wrapping_abs(),
                a.checked_abs(),
                a.saturating_abs(),
                a.unsigned_abs(),
                a.saturating_neg()
            );
            record!(out, a.checked_add_unsigned(b as $u), a.saturating_sub_unsigned(b as $u));
        }
    };
}

methods!(u8_methods: u8, i8_methods: i8);
methods!(u16_methods: u16, i16_methods: i16);
methods!(u32_methods: u32, i32_methods: i32);
methods!(u64_methods: u64, i64_methods: i64);
methods!(u128_methods: u128, i128_methods: i128);

mirrored! {
    u8_methods: [u128; 3] = inputs::integers(8);
    i8_methods: [u128; 3] = inputs::integers(8);
    u16_methods: [u128; 3] = inputs::integers(16);
    i16_methods: [u128; 3] = inputs::integers(16);
    u32_methods: [u128; 3] = inputs::integers(32);
    i32_methods: [u128; 3] = inputs::integers(32);
    u64_methods: [u128; 3] = inputs::integers(64);
    i64_methods: [u128; 3] = inputs::integers(64);
    u128_methods: [u128; 3] = inputs::integers(128);
    i128_methods: [u128; 3] = inputs::integers(128);
}
