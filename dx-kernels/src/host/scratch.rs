//! Device memory that is reused as arrays of any type.

use dx_runtime::{Buffer, Pod, Queue, Result, View, ViewMut};

use super::gemm::Choices;
use crate::Number;

/// The largest alignment that an element can have.
const ALIGNMENT: usize = 128;

/// The scratch memory of a [`Primitives`](super::Primitives). Arrays that are in use at one time
/// come from different parts.
#[derive(Default)]
pub struct Workspace {
    /// Partial results, a few per cent of the input at most.
    pub partials: Scratch,
    /// What is needed while `partials` is in use: a scan's own memory, as a scan may be a step of
    /// another primitive; a dot product's result; and a scatter-add's offsets and sums.
    pub secondary: Scratch,
    /// The second copy of what is being sorted, or a copy of a product's left factor.
    pub copy: Scratch,
    /// The pairs that a scatter-add sorts, or a copy of a product's right factor.
    pub pairs: Scratch,
    pub tilings: Choices,
}

impl Workspace {
    pub fn bytes(&self) -> usize {
        self.partials.bytes() + self.secondary.bytes() + self.copy.bytes() + self.pairs.bytes()
    }
}

/// One allocation, which grows to the largest request.
#[derive(Default)]
pub struct Scratch(Option<Buffer<u8>>);

impl Scratch {
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, Buffer::len)
    }

    /// An array with unspecified values. Kernels must write it through cells or atomics, or else
    /// write no padding.
    pub fn array<T: Pod>(&mut self, queue: &Queue, len: usize) -> Result<ViewMut<'_, T>> {
        Ok(self.arrays::<T, u8>(queue, len, 0)?.0)
    }

    /// Two arrays that do not overlap, each as in [`array`](Self::array).
    pub fn arrays<A: Pod, B: Pod>(
        &mut self,
        queue: &Queue,
        first: usize,
        second: usize,
    ) -> Result<(ViewMut<'_, A>, ViewMut<'_, B>)> {
        let (first, second) = (first * size_of::<A>(), second * size_of::<B>());
        let middle = first.next_multiple_of(ALIGNMENT);
        // A buffer that is too small is freed first, so that the two are never held together.
        let buffer = match self.0.take().filter(|buffer| buffer.len() >= middle + second) {
            Some(buffer) => buffer,
            None => queue.__for_output(middle + second)?,
        };
        let buffer = self.0.insert(buffer);
        // A panic in an earlier call must not poison the results of this one.
        queue.__use_as_scratch(buffer);
        let (front, back) = buffer.split_at_mut(middle)?;
        // SAFETY: the bytes start as numbers, and a cell leaves those of padding as they were.
        unsafe {
            Ok((front.into_view_mut(..first)?.cast()?, back.into_view_mut(..second)?.cast()?))
        }
    }
}

/// The numbers as unsigned integers of the same size.
pub fn bits<T: Number>(numbers: View<'_, T>) -> Result<View<'_, T::__Word>> {
    // SAFETY: neither type has padding.
    unsafe { numbers.cast() }
}

pub fn bits_mut<T: Number>(numbers: ViewMut<'_, T>) -> Result<ViewMut<'_, T::__Word>> {
    // SAFETY: neither type has padding.
    unsafe { numbers.cast() }
}
