//! Plain data as the bytes of a message.

use std::mem::MaybeUninit;

use dx_runtime::Pod;

/// A byte that may be padding, and so is only ever copied.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Byte(MaybeUninit<u8>);

pub fn bytes<T: Pod>(values: &[T]) -> &[Byte] {
    // SAFETY: a `Byte` may hold anything, and needs no alignment.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// # Safety
///
/// Only the bytes of other values of type `T` may be written to it.
pub unsafe fn bytes_mut<T: Pod>(values: &mut [T]) -> &mut [Byte] {
    // SAFETY: as in `bytes`, and the caller keeps the values valid.
    unsafe { std::slice::from_raw_parts_mut(values.as_mut_ptr().cast(), size_of_val(values)) }
}

pub struct Outgoing<'a> {
    pub to: usize,
    pub data: &'a [Byte],
}

pub struct Incoming<'a> {
    pub from: usize,
    pub data: &'a mut [Byte],
}
