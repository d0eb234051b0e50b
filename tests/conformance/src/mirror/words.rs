//! Converts values to words, keeping only the bits on which the backends must agree.

use core::cmp::Ordering;

use super::Record;

/// A value that `record!` takes.
pub trait Words {
    fn record(self, label: &'static str, out: &mut impl Record);
}

macro_rules! words {
    ($($($type:ty),+ => |$value:ident| $words:expr;)*) => {$($(
        impl Words for $type {
            #[inline(always)]
            fn record(self, label: &'static str, out: &mut impl Record) {
                let $value = self;
                for word in $words {
                    out.word(label, word);
                }
            }
        }
    )+)*};
}

words! {
    u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, bool, char, Ordering => |x| [x as u64];
    u128, i128 => |x| [x as u64, (x >> 64) as u64];
    // NaNs are one class: their sign and payload are not promised.
    f32 => |x| [if x.is_nan() { u64::MAX } else { x.to_bits().into() }];
    f64 => |x| [if x.is_nan() { u64::MAX } else { x.to_bits() }];
}

impl<T: Words + Default> Words for Option<T> {
    #[inline(always)]
    fn record(self, label: &'static str, out: &mut impl Record) {
        (self.is_some(), self.unwrap_or_default()).record(label, out);
    }
}

impl<A: Words, B: Words> Words for (A, B) {
    #[inline(always)]
    fn record(self, label: &'static str, out: &mut impl Record) {
        self.0.record(label, out);
        self.1.record(label, out);
    }
}

impl<T: Words + Copy> Words for &[T] {
    #[inline(always)]
    fn record(self, label: &'static str, out: &mut impl Record) {
        self.iter().for_each(|value| value.record(label, out));
    }
}

impl<T: Words + Copy, const N: usize> Words for [T; N] {
    #[inline(always)]
    fn record(self, label: &'static str, out: &mut impl Record) {
        self.as_slice().record(label, out);
    }
}
