//! The arguments that a kernel and its twin share.

use std::any::Any;

use anyhow::Result;
use dx_runtime::{Buffer, NdView, Pod, Queue};
use glam::{Vec2, Vec3};

use crate::peers::Argument;
use crate::target::Target;

/// An argument of a row. Only an output has anything to do in the methods that have a default.
pub trait Operand {
    fn for_twin(&self, target: &Target) -> Result<Argument>;

    /// Overwrites the contents, so that neither side can pass with the other's results.
    fn poison(&mut self, _queue: &Queue) -> Result<()> {
        Ok(())
    }

    /// Puts back what a run has changed in place.
    fn restore(&mut self, _queue: &Queue) -> Result<()> {
        Ok(())
    }

    /// Downloads what a run has written.
    fn results(&self, _queue: &Queue) -> Result<Box<dyn Any>> {
        Ok(Box::new(()))
    }

    /// Fails unless the contents are close to the [`results`](Self::results) of another run.
    fn compare(&self, _queue: &Queue, _expected: &dyn Any) -> Result<()> {
        Ok(())
    }
}

/// An operand as `Queue::launch` takes it. It is separate because [`Operand`] must be
/// dyn-compatible.
pub trait ForDx<'a> {
    type Argument;

    fn for_dx(&'a mut self) -> Self::Argument;
}

macro_rules! values {
    ($($type:ty => $for_twin:path),*) => {$(
        impl Operand for $type {
            fn for_twin(&self, _: &Target) -> Result<Argument> {
                Ok($for_twin(*self))
            }
        }

        impl ForDx<'_> for $type {
            type Argument = Self;

            fn for_dx(&mut self) -> Self {
                *self
            }
        }
    )*};
}

values! {
    usize => Argument::size,
    i32 => Argument::of,
    u32 => Argument::of,
    f32 => Argument::of,
    Vec2 => Argument::of,
    Vec3 => Argument::of
}

/// A bare buffer is an input.
impl<T: Pod> Operand for Buffer<T> {
    fn for_twin(&self, target: &Target) -> Result<Argument> {
        target.memory(self)
    }
}

impl<'a, T: Pod> ForDx<'a> for Buffer<T> {
    type Argument = &'a Self;

    fn for_dx(&'a mut self) -> &'a Self {
        self
    }
}

/// The argument for an `NdSlice`. The twin gets only its address.
pub struct Array<T, const N: usize> {
    buffer: Buffer<T>,
    shape: [usize; N],
}

/// Makes an input into an [`Array`].
pub trait WithShape<T> {
    fn with_shape<const N: usize>(self, shape: [usize; N]) -> Array<T, N>;
}

impl<T> WithShape<T> for Buffer<T> {
    fn with_shape<const N: usize>(self, shape: [usize; N]) -> Array<T, N> {
        Array { buffer: self, shape }
    }
}

impl<T: Pod, const N: usize> Operand for Array<T, N> {
    fn for_twin(&self, target: &Target) -> Result<Argument> {
        self.buffer.for_twin(target)
    }
}

impl<'a, T: Pod, const N: usize> ForDx<'a> for Array<T, N> {
    type Argument = NdView<'a, T, N>;

    fn for_dx(&'a mut self) -> Self::Argument {
        self.buffer.shaped(self.shape).expect("the row's shape fits its buffer")
    }
}
