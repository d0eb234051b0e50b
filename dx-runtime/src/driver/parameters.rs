//! The arguments of a launch, as a stream is given them.

use std::mem::MaybeUninit;

use dx_abi::Header;

use super::Memory;

/// Gives the memory of a launch's buffers by their number, in the order of the parameters, and
/// `None` past the last. It is a function so that a backend which needs no list pays for none.
pub type Buffers<'a> = &'a dyn Fn(usize) -> Option<&'a dyn Memory>;

/// The bytes that a kernel takes: a header, which the stream completes, and then the arguments.
pub struct ParameterBuffer<'a>(&'a mut [MaybeUninit<u64>]);

impl<'a> ParameterBuffer<'a> {
    /// # Safety
    ///
    /// Every byte must have been written, and the words must start with a [`Header`].
    #[inline]
    pub unsafe fn new(words: &'a mut [MaybeUninit<u64>]) -> Self {
        Self(words)
    }

    #[inline]
    pub fn header(&mut self) -> &mut Header {
        // SAFETY: a header is all words, and `new` requires one.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }

    /// Padding is zero. `MaybeUninit` keeps the provenance of the CPU backend's pointers.
    #[inline]
    pub fn words(&self) -> &[MaybeUninit<u64>] {
        self.0
    }
}
