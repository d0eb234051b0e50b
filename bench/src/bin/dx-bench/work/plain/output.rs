//! The buffers that a kernel writes, and how close two results must be.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use dx_runtime::{Buffer, NdWindow, Pod, Queue, RowsMut};
use glam::{Vec2, Vec3, Vec4};
use half::f16;
use rayon::prelude::*;

use super::operand::{ForDx, Operand};
use super::trial::Trial;
use crate::peers::Argument;
use crate::peers::twins::Math;
use crate::target::Target;
use crate::{check, data};

/// The tolerance for results that no rounding touches.
pub const EXACT: f64 = 0.0;

/// An element of an output, as the numbers that it is made of.
pub trait Element: Pod + Debug {
    fn numbers(self) -> impl Iterator<Item = f64>;
}

macro_rules! elements {
    ($($($type:ty),* => $to_array:expr;)*) => {$($(
        impl Element for $type {
            fn numbers(self) -> impl Iterator<Item = f64> {
                $to_array(self).into_iter().map(f64::from)
            }
        }
    )*)*};
}

elements! {
    u8, u32, f16, f32, f64 => std::iter::once;
    Vec2 => <[f32; 2]>::from;
    Vec3 => <[f32; 3]>::from;
    Vec4 => <[f32; 4]>::from;
    [f32; 6] => std::convert::identity;
}

/// The argument for a `Split`, or for a slice of cells or atomics. With a `usize` for `Layout`, it
/// is the argument for a `Split2`, and with an [`NdLayout`] for an `NdSplit`.
pub struct Output<T, Layout = ()> {
    buffer: Buffer<T>,
    /// What a kernel that works in place starts from.
    initial: Option<Buffer<T>>,
    layout: Layout,
    /// The error that a number may have, as a share of its own size plus a typical number's. The
    /// second term allows for sums that nearly cancel.
    tolerance: f64,
    /// The share of the elements that may be past the tolerance.
    outliers: f64,
}

impl Trial<'_> {
    /// `len` elements, all of which the kernel must write.
    pub fn output<T: Element>(&self, len: usize, tolerance: f64) -> Result<Output<T>> {
        let buffer = self.target.queue.zeros(len)?;
        // The two sides approximate differently, and fuse different products.
        let tolerance = if self.math == Math::Fast { 10.0 * tolerance } else { tolerance };
        Ok(Output { buffer, initial: None, layout: (), tolerance, outliers: 0.0 })
    }

    /// An output that starts every run as a copy of `initial`.
    pub fn in_place<T: Element>(&self, initial: Buffer<T>, tolerance: f64) -> Result<Output<T>> {
        let output = self.output(initial.len(), tolerance)?;
        Ok(Output { initial: Some(initial), ..output })
    }
}

impl<T> Output<T> {
    /// Lets this share of the elements differ, for a kernel in which rounding can flip a branch.
    pub fn with_outliers(self, outliers: f64) -> Self {
        Self { outliers, ..self }
    }

    /// Divides the buffer into rows, for a `Split2`.
    pub fn rows(self, width: usize) -> Output<T, usize> {
        self.with_layout(width)
    }

    /// Makes the buffer an array, for an `NdSplit`.
    pub fn with_shape<const N: usize>(self, shape: [usize; N]) -> Output<T, NdLayout<N>> {
        self.with_layout(NdLayout { shape, window: shape.map(|len| 0..len) })
    }

    fn with_layout<Layout>(self, layout: Layout) -> Output<T, Layout> {
        let Self { buffer, initial, tolerance, outliers, .. } = self;
        Output { buffer, initial, layout, tolerance, outliers }
    }
}

/// The shape of an array, and the box in it that the kernel writes.
pub struct NdLayout<const N: usize> {
    shape: [usize; N],
    window: [Range<usize>; N],
}

impl<T, const N: usize> Output<T, NdLayout<N>> {
    /// Limits the kernel to a box. The whole array is still compared.
    pub fn window(mut self, window: [Range<usize>; N]) -> Self {
        self.layout.window = window;
        self
    }
}

impl<T: Element, Layout> Output<T, Layout> {
    fn download(&self, queue: &Queue) -> Result<Vec<T>> {
        let mut contents = data::poisoned(self.buffer.len());
        queue.read(&self.buffer, &mut contents)?;
        Ok(contents)
    }
}

impl<T: Element, Layout> Operand for Output<T, Layout> {
    fn for_twin(&self, target: &Target) -> Result<Argument> {
        target.memory(&self.buffer)
    }

    fn poison(&mut self, queue: &Queue) -> Result<()> {
        Ok(queue.fill(&mut self.buffer, check::poison())?)
    }

    fn restore(&mut self, queue: &Queue) -> Result<()> {
        let Some(initial) = &self.initial else { return Ok(()) };
        Ok(queue.copy(initial, &mut self.buffer)?)
    }

    fn results(&self, queue: &Queue) -> Result<Box<dyn Any>> {
        Ok(Box::new(self.download(queue)?))
    }

    fn compare(&self, queue: &Queue, expected: &dyn Any) -> Result<()> {
        let expected: &Vec<T> = expected.downcast_ref().context("the results have two types")?;
        let found = self.download(queue)?;
        let (tolerance, typical) = (self.tolerance, typical_size(expected));
        let close = |(a, b): (f64, f64)| check::close(a, b, tolerance * (b.abs() + typical));
        let differs = |&i: &usize| !found[i].numbers().zip(expected[i].numbers()).all(close);
        let (len, count) = (found.len(), (0..found.len()).into_par_iter().filter(differs).count());
        if count as f64 > self.outliers * len as f64
            && let Some(i) = (0..len).find(differs)
        {
            let (found, expected) = (found[i], expected[i]);
            bail!("{count} of {len} elements differ; element {i} is {found:?}, not {expected:?}");
        }
        Ok(())
    }
}

impl<'a, T: Pod> ForDx<'a> for Output<T> {
    type Argument = &'a mut Buffer<T>;

    fn for_dx(&'a mut self) -> Self::Argument {
        &mut self.buffer
    }
}

impl<'a, T: Pod> ForDx<'a> for Output<T, usize> {
    type Argument = RowsMut<'a, T>;

    fn for_dx(&'a mut self) -> Self::Argument {
        self.buffer.rows_mut(self.layout)
    }
}

impl<'a, T: Pod, const N: usize> ForDx<'a> for Output<T, NdLayout<N>> {
    type Argument = NdWindow<'a, T, N>;

    fn for_dx(&'a mut self) -> Self::Argument {
        let NdLayout { shape, window } = &self.layout;
        let array = self.buffer.shaped_mut(*shape).expect("the row's shape fits its buffer");
        array.window(window.clone()).expect("the row's window lies within its shape")
    }
}

/// The mean magnitude of the numbers in a thousand or so elements.
fn typical_size<T: Element>(elements: &[T]) -> f64 {
    let sample = elements.iter().step_by((elements.len() / 1000) | 1);
    let sizes = Vec::from_iter(sample.flat_map(|element| element.numbers()).map(f64::abs));
    sizes.iter().sum::<f64>() / sizes.len() as f64
}
