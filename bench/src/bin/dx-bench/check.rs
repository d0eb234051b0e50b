//! Comparing results with plain Rust.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use anyhow::{Result, bail};
use dx_runtime::Pod;
use rayon::prelude::*;

/// All bits set, which is a NaN in a float.
pub fn poison<T: Pod>() -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: that is the value's size, and any bits make a `Pod`.
    unsafe {
        value.as_mut_ptr().write_bytes(0xff, 1);
        value.assume_init()
    }
}

/// No NaN is close to anything.
pub fn close(found: impl Into<f64>, expected: f64, tolerance: f64) -> bool {
    (found.into() - expected).abs() <= tolerance
}

/// Asks whether each element is right, given its index.
pub fn each<T: Debug + Sync>(found: &[T], right: impl Fn(usize, &T) -> bool + Sync) -> Result<()> {
    match found.par_iter().enumerate().filter(|&(i, value)| !right(i, value)).map(|(i, _)| i).min()
    {
        Some(i) => bail!("element {i} of {} is wrong: {:?}", found.len(), found[i]),
        None => Ok(()),
    }
}

/// [`each`] for a slow reference. It asks about both ends and a thousand or so elements between,
/// and of the rest only that they were written, which makes a float equal to itself.
pub fn sample<T: Debug + PartialEq + Sync>(
    found: &[T],
    right: impl Fn(usize, &T) -> bool + Sync,
) -> Result<()> {
    // An odd step visits every place in a block.
    let step = (found.len() / 1000) | 1;
    let chosen = |i: usize| i.is_multiple_of(step) || i + 1 == found.len();
    each(found, |i, value| if chosen(i) { right(i, value) } else { *value == found[i] })
}

/// Checks a product of square matrices. The tolerance is a share of a typical element.
pub fn product<T>(n: usize, a: &[T], b: &[T], c: &[T], tolerance: f64) -> Result<()>
where
    T: Copy + Debug + Into<f64> + PartialEq + Sync,
{
    sample(c, |i, &found| {
        let terms = (0..n).map(|k| a[i / n * n + k].into() * b[k * n + i % n].into());
        close(found, terms.sum(), tolerance * (n as f64).sqrt())
    })
}

/// Checks the transpose of a square matrix.
pub fn transpose(n: usize, from: &[f32], to: &[f32]) -> Result<()> {
    each(to, |i, &found| found == from[i % n * n + i / n])
}
