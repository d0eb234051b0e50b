//! The arithmetic of Hopper's tensor cores for 16-bit floats, in integers.
//!
//! It is not IEEE's: all 17 terms are aligned to the largest exponent at once, bits are truncated
//! and never rounded, and a result of zero is always positive.

/// The bits that a term keeps below the largest exponent.
const KEPT_BITS: i32 = 25;
/// Terms are aligned to this exponent at least.
const MIN_EXPONENT: i32 = -133;

const NAN: u32 = 0x7fff_ffff;
const INFINITY: u32 = 0x7f80_0000;
const SIGN: u32 = 1 << 31;

/// A float's fields. Its magnitude is `significand * 2^(exponent - fraction_bits)`.
#[derive(Clone, Copy)]
struct Term {
    is_negative: bool,
    exponent: i32,
    /// It is not normalised. That of an infinity is not zero.
    significand: u32,
    is_finite: bool,
    is_nan: bool,
}

impl Term {
    #[inline(always)]
    fn of(bits: u32, width: u32, fraction_bits: u32) -> Self {
        let top = (1 << (width - 1 - fraction_bits)) - 1;
        let (field, fraction) = (bits >> fraction_bits & top, bits & ((1 << fraction_bits) - 1));
        Self {
            is_negative: bits >> (width - 1) != 0,
            exponent: (field.max(1) as i32).wrapping_sub(top as i32 / 2),
            significand: fraction | u32::from(field != 0) << fraction_bits,
            is_finite: field != top,
            is_nan: field == top && fraction != 0,
        }
    }

    #[inline(always)]
    fn times(self, other: Self) -> Self {
        let significand = self.significand.wrapping_mul(other.significand);
        let is_finite = self.is_finite & other.is_finite;
        Self {
            is_negative: self.is_negative != other.is_negative,
            exponent: self.exponent.wrapping_add(other.exponent),
            significand,
            is_finite,
            is_nan: self.is_nan | other.is_nan | (!is_finite & (significand == 0)),
        }
    }
}

/// The bits of `sum` plus the dot product of `a` and `b`.
#[inline(never)]
pub(super) fn add<const FRACTION_BITS: u32>(sum: u32, a: &[u16; 16], b: &[u16; 16]) -> u32 {
    let factor = |bits: u16| Term::of(bits.into(), 16, FRACTION_BITS);
    let product = |k: usize| factor(a[k]).times(factor(b[k]));
    let sum = Term::of(sum, 32, 23);

    let (mut largest, mut has_positive, mut has_negative) = (MIN_EXPONENT, false, false);
    let mut survey = |term: Term| {
        largest = largest.max(if term.significand == 0 { MIN_EXPONENT } else { term.exponent });
        has_positive |= term.is_nan | (!term.is_finite & !term.is_negative);
        has_negative |= term.is_nan | (!term.is_finite & term.is_negative);
    };
    survey(sum);
    (0..16).for_each(|k| survey(product(k)));
    match (has_positive, has_negative) {
        (true, true) => return NAN,
        (true, false) => return INFINITY,
        (false, true) => return SIGN | INFINITY,
        (false, false) => {}
    }

    let aligned = |term: Term, fraction_bits: u32| {
        // Only a zero can lie above the largest exponent.
        let distance = (largest.wrapping_sub(term.exponent) as u32).min(31);
        let size = (term.significand << (KEPT_BITS as u32 - fraction_bits) >> distance) as i32;
        i64::from(if term.is_negative { size.wrapping_neg() } else { size })
    };
    let add_product = |total: i64, k| total.wrapping_add(aligned(product(k), 2 * FRACTION_BITS));
    truncate((0..16).fold(aligned(sum, 23), add_product), largest.wrapping_sub(KEPT_BITS))
}

/// The bits of `total * 2^scale`, rounded towards zero, but infinite if it is too large.
#[inline(always)]
fn truncate(total: i64, scale: i32) -> u32 {
    let (sign, size) = (if total < 0 { SIGN } else { 0 }, total.unsigned_abs());
    let exponent = scale.wrapping_add(63).wrapping_sub(size.leading_zeros() as i32).max(-126);
    // The total has fewer than 33 bits, so it has room for the 24 of a significand below it.
    let significand =
        (size << 24).unbounded_shr(exponent.wrapping_sub(scale).wrapping_add(1) as u32);
    if significand == 0 {
        0
    } else if exponent > 127 {
        sign | INFINITY
    } else {
        sign | ((exponent.wrapping_add(126) as u32) << 23).wrapping_add(significand as u32)
    }
}
