//! Filling a buffer with random values. Each thread skips ahead to its own group of them.

use dx_std::prelude::*;

use super::array_of;
use super::source::{GROUP, set_rows};
use crate::{Philox, Uniform};

/// The words that `count` values take, whether they are uniform or normal.
#[dx_device]
pub fn words<T>(count: usize) -> u64 {
    (count * (size_of::<T>() / 4)) as u64
}

#[dx_global(T = [u32, u64, f32, f64], __only_listed)]
pub fn fill_uniform<T: Uniform>(mut random: Philox, out: &[DxCell<T>]) {
    let group = dx_global_idx_x!();
    random.skip(words::<T>(group * GROUP));
    let values = array_of(T::__uniform(0), |_| random.uniform());
    set_rows::<T, 1>(out, group, |_| values);
}

#[dx_global(T = [f32, f64], __only_listed)]
pub fn fill_normal<T: Uniform + Real>(mut random: Philox, out: &[DxCell<T>]) {
    let group = dx_global_idx_x!();
    random.skip(words::<T>(group * GROUP));
    let ([a, b], [c, d]) = (random.normal_pair(), random.normal_pair());
    set_rows::<T, 1>(out, group, |_| [a, b, c, d]);
}
