//! Primitives in which each element stands alone.

use dx_std::prelude::*;

use crate::number::{Bits, Counter};

#[dx_global(B = [u32, u64], __only_listed)]
pub fn fill<B: Bits>(out: Split<B>, value: B) {
    for (_, out) in out {
        *out = value;
    }
}

#[dx_global(T = [u32, u64, f32, f64], __only_listed)]
pub fn iota<T: Counter>(out: Split<T>) {
    for (i, out) in out {
        *out = T::of(i);
    }
}

#[dx_global(T = [f32, f64], __only_listed)]
pub fn axpy<T: Real>(a: T, x: &[T], y: Split<T>) {
    for (i, y) in y {
        *y = math::mul_add(a, x[i], *y);
    }
}
