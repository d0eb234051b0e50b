//! The first level of a dot product. The rest is a sum.

use dx_std::prelude::*;

use super::source::{Rows, Source};
use super::tile::THREADS;
use super::tree::Static;
use super::{array_of, reduce};
use crate::Operator;

/// The rows of a tile: half as many as a sum of `f32` has, as there are two inputs.
pub const ROWS: usize = 8;

#[derive(Clone, Copy)]
struct Products<'a, T>(&'a [T], &'a [T]);

impl<T: Real> Source<T> for Products<'_, T> {
    #[dx_device]
    fn count(self) -> usize {
        self.0.len()
    }

    #[dx_device]
    fn get(self, i: usize) -> T {
        self.0[i] * self.1[i]
    }

    #[dx_device]
    fn array<const N: usize>(self, start: usize) -> [T; N] {
        products(self.0.array(start), self.1.array(start))
    }

    #[dx_device]
    fn rows<const ROWS: usize>(self, first: usize) -> Option<Rows<T, ROWS>> {
        let (x, y) = (self.0.rows::<ROWS>(first)?, self.1.rows::<ROWS>(first)?);
        Some(array_of(x[0], |row| products(x[row], y[row])))
    }
}

#[dx_device]
fn products<T: Real, const N: usize>(x: [T; N], y: [T; N]) -> [T; N] {
    array_of(x[0], |i| x[i] * y[i])
}

struct Add;

impl<T: Real> Operator<T> for Add {
    const IDENTITY: T = T::ZERO;

    #[dx_device]
    fn combine(left: T, right: T) -> T {
        left + right
    }
}

#[dx_global(block = THREADS, T = [f32, f64], __only_listed)]
pub fn dot_tiles<T: Real>(x: &[T], y: &[T], totals: &[DxCell<T>]) {
    reduce::tile::<T, _, ROWS>(Static::<Add>::NEW, Products(x, y), totals);
}

#[dx_global(T = [f32, f64], __only_listed)]
pub fn dot_chunks<T: Real>(x: &[T], y: &[T], totals: &[DxCell<T>], chunk: usize) {
    reduce::chunk(Static::<Add>::NEW, Products(x, y), totals, chunk);
}
