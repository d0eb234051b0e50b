//! Comparing a kernel's results with the right ones, and wording a difference.

use std::fmt;

use anyhow::{Result, bail};
use dx_std::Pod;

/// The error for a kernel that ran, and gave a wrong result.
#[derive(Debug)]
pub struct Mismatch(pub String);

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Mismatch {}

/// A kernel's input or output: a number, or an array of them.
pub trait Value: Pod {
    /// Whether the bits are equal, or both are NaNs, whose bits dx does not promise.
    fn is_same(&self, other: &Self) -> bool;

    /// The text of the value, which shows all of its bits.
    fn show(&self) -> String;

    /// As in `0x1 instead of 0x2`, for two values that differ.
    fn contrast(&self, right: &Self) -> String {
        format!("{} instead of {}", self.show(), right.show())
    }
}

macro_rules! numbers {
    ($($integer:ty, $float:ty;)*) => {$(
        impl Value for $integer {
            fn is_same(&self, other: &Self) -> bool {
                self == other
            }

            fn show(&self) -> String {
                format!("{self:#x}")
            }
        }

        impl Value for $float {
            fn is_same(&self, other: &Self) -> bool {
                self.to_bits() == other.to_bits() || self.is_nan() && other.is_nan()
            }

            fn show(&self) -> String {
                format!("{self:?} ({:#x})", self.to_bits())
            }
        }
    )*};
}

numbers! {
    u32, f32;
    u64, f64;
}

impl<T: Value, const N: usize> Value for [T; N] {
    fn is_same(&self, other: &Self) -> bool {
        self.iter().zip(other).all(|(own, other)| own.is_same(other))
    }

    fn show(&self) -> String {
        format!("[{}]", self.each_ref().map(T::show).join(", "))
    }

    fn contrast(&self, right: &Self) -> String {
        let at = (0..N).find(|&at| !self[at].is_same(&right[at])).unwrap_or(0);
        format!("{} as its result {at}", self[at].contrast(&right[at]))
    }
}

/// Compares outputs of which each belongs to the input of the same index.
pub fn each<I: Value, O: Value>(x: &[I], got: &[O], right: &[O]) -> Result<()> {
    outputs(got, right, |i| format!("input {i}, which is {}", x[i].show()))
}

/// Compares outputs to which many inputs contribute.
pub fn totals<I: Value, O: Value>(x: &[I], got: &[O], right: &[O]) -> Result<()> {
    let start = [x[0], x[1], x[2]].show();
    outputs(got, right, |i| format!("total {i} of the {} inputs that start {start}", x.len()))
}

fn outputs<O: Value>(got: &[O], right: &[O], input: impl Fn(usize) -> String) -> Result<()> {
    assert_eq!(got.len(), right.len(), "a model must give every output");
    let wrong = Vec::from_iter((0..got.len()).filter(|&i| !got[i].is_same(&right[i])));
    if let Some(&i) = wrong.first() {
        bail!(Mismatch(format!(
            "gave {}\nfor {}\n{} of its {} outputs differ",
            got[i].contrast(&right[i]),
            input(i),
            wrong.len(),
            got.len()
        )));
    }
    Ok(())
}
