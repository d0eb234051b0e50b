//! Conversions between numbers and 64-bit words, which hide the bits of a NaN, since backends may
//! differ in those.

/// Stirs a word into a hash. A change to either one changes the result.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    (hash ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// A number that a kernel takes in and records.
pub trait Bits {
    /// The number that a word of input stands for.
    fn of(word: u64) -> Self;
    /// A word that depends on every bit, except that all NaNs give the same.
    fn bits(self) -> u64;
}

/// A float whose NaNs can be replaced.
pub trait Float {
    /// The same number, or 1.5 for a NaN. LLVM may replace any NaN with another, so a canonical NaN
    /// would not hide the sign.
    fn tame(self) -> Self;
}

macro_rules! narrow {
    ($($ty:ty)*) => {$(
        impl Bits for $ty {
            #[inline]
            fn of(word: u64) -> Self {
                word as Self
            }

            #[inline]
            fn bits(self) -> u64 {
                self as u64
            }
        }
    )*};
}

macro_rules! wide {
    ($($ty:ty)*) => {$(
        impl Bits for $ty {
            #[inline]
            fn of(word: u64) -> Self {
                (word as i64 as Self).wrapping_mul(word as Self | 1)
            }

            #[inline]
            fn bits(self) -> u64 {
                mix((self >> 64) as u64, 0) ^ self as u64
            }
        }
    )*};
}

macro_rules! float {
    ($($ty:ty: $nan:literal),*) => {$(
        impl Bits for $ty {
            #[inline]
            fn of(word: u64) -> Self {
                Some(Self::from_bits(word as _)).filter(|number| !number.is_nan()).unwrap_or(Self::NAN)
            }

            #[inline]
            fn bits(self) -> u64 {
                if self.is_nan() { $nan } else { self.to_bits() as u64 }
            }
        }

        impl Float for $ty {
            #[inline]
            fn tame(self) -> Self {
                if self.is_nan() { 1.5 } else { self }
            }
        }
    )*};
}

narrow!(u8 i8 u16 i16 u32 i32 u64 i64 usize isize);
wide!(u128 i128);
float!(f32: 0x1234_5678, f64: 0x1234_5678_9abc_def0);
