//! Comparing results with plain Rust.

use std::fmt::Debug;
use std::mem::MaybeUninit;

use anyhow::{Result, bail};
use dx_runtime::Pod;
use rayon::prelude::*;

/// A value with all bits set, which is a NaN in a float.
pub fn poison<T: Pod>() -> T {
    let mut value = MaybeUninit::<T>::uninit();
    // SAFETY: this writes exactly one `T`, and any bit pattern is a valid `Pod`.
    unsafe {
        value.as_mut_ptr().write_bytes(0xff, 1);
        value.assume_init()
    }
}

/// Whether `found` is within an absolute `tolerance` of `expected`. A NaN never is.
pub fn close(found: impl Into<f64>, expected: f64, tolerance: f64) -> bool {
    (found.into() - expected).abs() <= tolerance
}

/// Fails at the first element that `right` rejects, given its index and value.
pub fn each<T: Debug + Sync>(found: &[T], right: impl Fn(usize, &T) -> bool + Sync) -> Result<()> {
    match found.par_iter().enumerate().filter(|&(i, value)| !right(i, value)).map(|(i, _)| i).min()
    {
        Some(i) => bail!("element {i} of {} is wrong: {:?}", found.len(), found[i]),
        None => Ok(()),
    }
}

/// [`each`] for a slow reference. It calls `right` for both ends and about a thousand elements
/// between. The rest must only equal themselves, which a float that is still [`poison`] does not.
pub fn sample<T: Debug + PartialEq + Sync>(
    found: &[T],
    right: impl Fn(usize, &T) -> bool + Sync,
) -> Result<()> {
    // An odd step visits every thread position in a block.
    let step = (found.len() / 1000) | 1;
    let chosen = |i: usize| i.is_multiple_of(step) || i + 1 == found.len();
    each(found, |i, value| if chosen(i) { right(i, value) } else { *value == found[i] })
}

/// Checks a product of square matrices. The tolerance is relative to a typical element.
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
