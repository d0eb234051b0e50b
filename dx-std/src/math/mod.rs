//! Mathematical functions that give the same bits on every backend.

#![allow(dead_code)]

mod bits;
mod coefficients;
mod exact;
mod polynomial;
mod real;
mod sincospi;
mod target;

pub use exact::{
    abs, ceil, copysign, floor, max, min, mul_add, round, round_ties_even, sqrt, trunc,
};
pub use real::Real;
pub use sincospi::sincospi;
