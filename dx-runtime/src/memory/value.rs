//! The bytes of a value, as a device is given them.

use std::fmt;
use std::mem::MaybeUninit;

use dx_std::__private::{BufferArg, Sink};
use dx_std::DxData;

/// A value as a launch passes it: its padding is zero, and so is the rest of its last word.
pub fn words_of<T: DxData>(value: T) -> Vec<u64> {
    struct Words(Vec<u64>);
    // SAFETY: `room` gives all of a new vector of that size.
    unsafe impl Sink for Words {
        fn room(&mut self, bytes: usize) -> *mut u8 {
            self.0 = vec![0; bytes.div_ceil(8)];
            self.0.as_mut_ptr().cast()
        }

        fn buffer(&mut self, _: BufferArg<'_>) {
            unreachable!("a value holds no buffer");
        }

        fn refuse(&mut self, _: fmt::Arguments<'_>) {
            unreachable!("any value will do");
        }
    }
    let mut words = Words(Vec::new());
    words.value(value);
    words.0
}

/// The type of a buffer's elements, as far as their padding goes.
#[derive(Clone, Copy)]
pub struct Element {
    size: usize,
    /// Copies whole elements, and leaves out their padding.
    copy: unsafe fn(&[MaybeUninit<u8>], &mut [u8]),
}

impl Element {
    pub fn of<T: DxData>() -> Self {
        /// # Safety
        ///
        /// `from` must hold valid elements.
        unsafe fn copy<T: DxData>(from: &[MaybeUninit<u8>], to: &mut [u8]) {
            for (from, to) in
                from.chunks_exact(size_of::<T>()).zip(to.chunks_exact_mut(size_of::<T>()))
            {
                // SAFETY: the caller gives valid elements, and each chunk has the size of one.
                unsafe { from.as_ptr().cast::<T>().read_unaligned().__copy(to.as_mut_ptr()) }
            }
        }
        Self { size: size_of::<T>(), copy: copy::<T> }
    }

    /// Copies bytes that come from the offset `start` of a buffer, and leaves padding as it is in
    /// `to`.
    ///
    /// # Safety
    ///
    /// They must be valid elements. If they are not whole ones, as after a cast, they must have no
    /// padding.
    pub unsafe fn copy_without_padding(
        self,
        start: usize,
        from: &[MaybeUninit<u8>],
        to: &mut [u8],
    ) {
        let are_whole = start.is_multiple_of(self.size) && from.len().is_multiple_of(self.size);
        let element = if are_whole && self.size != 0 { self } else { Self::of::<u8>() };
        // SAFETY: passed on from the caller.
        unsafe { (element.copy)(from, to) }
    }
}
