//! Strided views in plain Rust: a view is a shape, and the offset of each element in its array.

use std::array::from_fn;

use fastrand::Rng;

use crate::harness::*;

/// Every index of a shape, in row-major order.
pub fn indices<const N: usize>(shape: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    (0..shape.iter().product()).map(move |number: usize| {
        from_fn(|axis| number / shape[axis + 1..].iter().product::<usize>() % shape[axis])
    })
}

/// The offset of an index in row-major order.
pub fn number<const N: usize>(index: [usize; N], shape: [usize; N]) -> usize {
    index.iter().zip(shape).fold(0, |number, (i, len)| number * len + i)
}

/// How to get a view of some shape from a larger array: slice, step, and then permute the axes.
#[derive(Clone, Copy, Debug)]
pub struct Recipe<const N: usize> {
    /// The larger array's shape.
    pub whole: [usize; N],
    shape: [usize; N],
    start: [usize; N],
    end: [usize; N],
    step: [usize; N],
    order: [usize; N],
}

impl<const N: usize> Recipe<N> {
    pub fn random(shape: [usize; N], rng: &mut Rng) -> Self {
        let mut order = from_fn(|axis| axis);
        if rng.u8(..3) == 0 {
            rng.shuffle(&mut order);
        }
        let (mut start, mut end, mut step, mut whole) = ([0; N], [0; N], [1; N], [0; N]);
        for (axis, len) in order.into_iter().zip(shape) {
            let mut rarely = |value: usize| if rng.u8(..3) == 0 { value } else { 0 };
            (start[axis], step[axis]) = (rarely(1), 1 + rarely(1));
            end[axis] = start[axis] + len * step[axis];
            whole[axis] = end[axis] + rarely(2);
        }
        Self { whole, shape, start, end, step, order }
    }

    pub fn len_of_whole(&self) -> usize {
        self.whole.iter().product()
    }

    /// The offset in the larger array of each of the view's elements.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        indices(self.shape).map(|index| {
            let mut in_whole = self.start;
            for (axis, i) in self.order.into_iter().zip(index) {
                in_whole[axis] += i * self.step[axis];
            }
            number(in_whole, self.whole)
        })
    }

    pub fn view<'a, T: dx_std::DxData>(
        &self,
        array: &'a mut NdBuffer<T, N>,
    ) -> dx_runtime::Result<NdViewMut<'a, T, N>> {
        let mut view = array.slice_mut(from_fn(|axis| self.start[axis]..self.end[axis]))?;
        for (axis, step) in self.step.into_iter().enumerate() {
            view = view.step_by(axis, step)?;
        }
        view.permuted_axes(self.order)
    }
}
