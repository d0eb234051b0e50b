//! The built-in operator that adds.

use super::{Compiled, Kernels, Operator};

/// Addition of any [`Number`](crate::Number). Integers wrap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sum;

macro_rules! sums {
    ($add:expr; $($type:ty),*) => {$(
        impl Operator<$type> for Sum {
            const IDENTITY: $type = 0 as $type;
            const __MAY_PANIC: bool = false;

            #[inline(always)]
            fn combine(left: $type, right: $type) -> $type {
                let add: fn($type, $type) -> $type = $add;
                add(left, right)
            }
        }
    )*};
}

sums!(|a, b| a.wrapping_add(b); u32, i32, u64, i64, usize, isize);
sums!(|a, b| a + b; f32, f64);

/// A module for each type gives its kernels a name of their own.
macro_rules! compiled {
    ($($module:ident: $type:ty, also [$($same:ty),*];)*) => {$(
        mod $module {
            crate::operator!(super::Sum, $type);
        }

        // SAFETY: both are integers of one size.
        $(unsafe impl Compiled<$same> for Sum {
            type __Element = $type;
            type __State = ();

            fn __kernels() -> Kernels<$type, ()> {
                <Self as Compiled<$type>>::__kernels()
            }
        })*
    )*};
}

compiled! {
    sum_u32: u32, also [i32];
    sum_u64: u64, also [i64, usize, isize];
    sum_f32: f32, also [];
    sum_f64: f64, also [];
}
