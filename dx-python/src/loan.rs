//! A Python array as one of dx's buffers, for the length of a call.
//!
//! An array that no view can describe is *staged*: the closure gets a dense copy.

use std::sync::Arc;

use dx_runtime::interop::RawMemory;
use dx_runtime::{Buffer, NdView, NdViewMut, Queue, Result, View, ViewMut};

use crate::layout::Folded;
use crate::tensor::{ArrayDevice, Tensor};
use crate::{AnyArray, Element};

/// The loans of a call, which takes these steps in order. Dropping them early waits for their work.
pub trait Loans: Send + 'static {
    /// Makes the buffers, and copies the arrays that are staged. The queue must be on the arrays'
    /// device, and be ordered after their libraries' work so far. On the host, no conflicting call
    /// may run at the same time.
    fn begin(&mut self, queue: &Queue) -> Result<()>;

    /// Copies the staged outputs to their arrays.
    fn write_back(&mut self, queue: &Queue) -> Result<()>;

    /// # Safety
    ///
    /// As for [`Queue::hand_back`].
    unsafe fn hand_back(self, queue: &Queue);
}

/// The kind of view that the closure takes.
pub enum Form {
    Strided,
    Flat,
}

pub struct Loan<T> {
    tensor: Arc<Tensor>,
    writes: bool,
    needs_staging: bool,
    /// The array's own memory, from its lowest element to its highest, if it has any.
    own: Option<Buffer<T>>,
    staged: Option<Buffer<T>>,
}

impl<T: Element> Loan<T> {
    pub fn new(array: &AnyArray<'_>, form: Form, outputs: &[&AnyArray<'_>]) -> Self {
        let layout = &array.tensor.layout;
        let has_no_view = match form {
            Form::Strided => layout.has_negative_strides(),
            Form::Flat => !layout.is_contiguous(),
        };
        // As with NumPy's ufuncs, an input keeps the values that it had before the call.
        let is_overwritten =
            !array.writes && outputs.iter().any(|it| it.as_use().conflicts_with(array.as_use()));
        let needs_staging = has_no_view || is_overwritten;
        let (tensor, writes) = (array.tensor.clone(), array.writes);
        Self { tensor, writes, needs_staging, own: None, staged: None }
    }

    fn folded(&self) -> Folded {
        self.tensor.layout.folded().expect("an argument with more axes is refused")
    }

    fn shape<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.tensor.layout.shape[axis])
    }

    fn strides<const N: usize>(&self) -> [usize; N] {
        std::array::from_fn(|axis| self.tensor.layout.strides[axis].unsigned_abs())
    }

    fn buffer(&mut self) -> &mut Buffer<T> {
        self.staged.as_mut().or(self.own.as_mut()).expect("`begin` has made one of the two")
    }

    pub fn flat(&mut self) -> Result<View<'_, T>> {
        self.buffer().view(..)
    }

    pub fn flat_mut(&mut self) -> Result<ViewMut<'_, T>> {
        self.buffer().view_mut(..)
    }

    pub fn array<const N: usize>(&mut self) -> Result<NdView<'_, T, N>> {
        let (shape, strides) = (self.shape(), self.strides());
        if self.staged.is_some() {
            return self.flat()?.shaped(shape);
        }
        self.flat()?.strided(shape, strides)
    }

    pub fn array_mut<const N: usize>(&mut self) -> Result<NdViewMut<'_, T, N>> {
        let (shape, strides) = (self.shape(), self.strides());
        if self.staged.is_some() {
            return self.flat_mut()?.shaped_mut(shape);
        }
        self.flat_mut()?.strided_mut(shape, strides)
    }
}

impl<T: Element> Loans for Loan<T> {
    fn begin(&mut self, queue: &Queue) -> Result<()> {
        let layout = &self.tensor.layout;
        if layout.is_empty() {
            // Its address may be null, which a buffer's never is.
            self.staged = Some(queue.zeros(0)?);
            return Ok(());
        }
        let (start, len) = (layout.hull.start, layout.hull.len() / size_of::<T>());
        let memory = match self.tensor.device {
            ArrayDevice::Host => {
                RawMemory::Cpu { address: std::ptr::with_exposed_provenance_mut(start) }
            }
            ArrayDevice::Gpu(_) => RawMemory::Cuda { address: start as u64 },
        };
        // SAFETY: the tensor keeps the memory alive, and the queue is on its device and behind its
        // library's work. Only a writable array gets a view that writes. Such a view shares no
        // element with another that the closure gets: an input that would is staged, and two such
        // outputs are refused.
        let own =
            unsafe { queue.device().foreign_buffer_with_owner(memory, len, self.tensor.clone()) }?;
        if self.needs_staging {
            let Folded { shape, strides, flipped } = self.folded();
            let mut staged = queue.__for_output(layout.len())?;
            let from = own.view(..)?.strided(shape, strides)?;
            queue.copy_flipped(from, staged.shaped_mut(shape)?, flipped)?;
            self.staged = Some(staged);
        }
        self.own = Some(own);
        Ok(())
    }

    fn write_back(&mut self, queue: &Queue) -> Result<()> {
        if !self.writes || self.staged.is_none() {
            return Ok(());
        }
        let folded = self.tensor.layout.folded();
        let (Some(own), Some(staged), Some(folded)) = (&mut self.own, &self.staged, folded) else {
            // The array is empty.
            return Ok(());
        };
        let to = own.view_mut(..)?.strided_mut(folded.shape, folded.strides)?;
        queue.copy_flipped(staged.shaped(folded.shape)?, to, folded.flipped)
    }

    unsafe fn hand_back(self, queue: &Queue) {
        if let Some(own) = self.own {
            // SAFETY: passed on from the caller.
            unsafe { queue.hand_back(own) };
        }
    }
}
