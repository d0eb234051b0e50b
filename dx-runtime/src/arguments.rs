//! The block of bytes that a launch passes, and how buffers are written to it.

use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use dx_std::__private::{BufferArg, Header, MAX_BYTES, Sink};
use dx_std::{Arg, Args, DxAtomic, DxCell, Pod, Scalar, Split};

use crate::buffer::Allocation;
use crate::view::{Sealed, readers, writers};
use crate::{Buffer, Error, ErrorKind, Result, View, ViewMut};

/// The header and the arguments. It lives on the stack, so that a launch allocates nothing.
pub(crate) struct Arguments<'a> {
    words: [MaybeUninit<u64>; MAX_BYTES / 8],
    len: usize,
    buffers: [MaybeUninit<*const Allocation>; MAX_BYTES / 16],
    buffer_count: usize,
    refusal: Option<Error>,
    borrow: PhantomData<&'a Allocation>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new() -> Self {
        let mut words = [MaybeUninit::uninit(); _];
        let len = size_of::<Header>() / 8;
        words[..len].fill(MaybeUninit::new(0));
        let buffers = [MaybeUninit::uninit(); _];
        Self { words, len, buffers, buffer_count: 0, refusal: None, borrow: PhantomData }
    }

    #[inline]
    pub fn encode<P>(&mut self, args: &'a impl Args<P>) {
        args.__encode(&mut Writer(self));
    }

    pub fn check(&mut self) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub fn header(&mut self) -> &mut Header {
        // SAFETY: a header is all words, and `new` wrote that many.
        unsafe { &mut *self.words.as_mut_ptr().cast() }
    }

    /// The whole block, in which padding is zero. The type keeps the CPU backend's pointers valid.
    pub fn words(&self) -> &[MaybeUninit<u64>] {
        &self.words[..self.len]
    }

    /// The buffers, in the order of the parameters.
    pub fn buffers(&self) -> impl Iterator<Item = &'a Allocation> {
        // SAFETY: these were written, from allocations that the arguments of `encode` borrow.
        self.buffers[..self.buffer_count].iter().map(|buffer| unsafe { &*buffer.assume_init() })
    }
}

struct Writer<'w, 'a>(&'w mut Arguments<'a>);

// SAFETY: `room` gives a part of the block.
unsafe impl Sink for Writer<'_, '_> {
    #[inline]
    fn room(&mut self, bytes: usize) -> *mut u8 {
        let Arguments { words, len, .. } = self.0;
        let room = &mut words[*len..][..bytes.div_ceil(8)];
        room.fill(MaybeUninit::new(0));
        *len += room.len();
        room.as_mut_ptr().cast()
    }

    #[inline]
    fn buffer(&mut self, buffer: BufferArg<'_>) {
        let allocation: &Allocation = buffer.memory.downcast_ref().expect("only dx makes buffers");
        self.0.buffers[self.0.buffer_count].write(allocation);
        self.0.buffer_count += 1;
        let address = allocation.memory.address().wrapping_add(buffer.byte_offset);
        // SAFETY: the room is one aligned word.
        unsafe { self.room(size_of_val(&address)).cast::<*mut u8>().write(address) };
    }

    fn refuse(&mut self, why: fmt::Arguments<'_>) {
        self.0.refusal.get_or_insert_with(|| Error::new(ErrorKind::InvalidArgument, why));
    }
}

#[inline]
pub(crate) fn address<T: Pod>(view: View<'_, T>, sink: &mut impl Sink) {
    sink.buffer(BufferArg { memory: view.allocation(), byte_offset: view.span().offset });
}

#[inline]
fn slice<T: Pod>(view: View<'_, T>, sink: &mut impl Sink) {
    address(view, sink);
    sink.value(view.len());
}

macro_rules! argument {
    ($type:ty: $($parameter:ty, $bound:ident, $encode:ident;)*) => {$(
        // SAFETY: it writes what the parameter reads, from a borrow that allows its access.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: $bound> Arg<$parameter> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                $encode(self.__view(), sink);
            }
        }
    )*};
}

macro_rules! to_read {
    ($($type:ty),*) => {$(
        argument! { $type:
            &[T], Pod, slice;
            *const T, Pod, address;
        }
    )*};
}

macro_rules! to_write {
    ($($type:ty),*) => {$(
        argument! { $type:
            Split<'_, T>, Pod, slice;
            &[DxCell<T>], Pod, slice;
            &[DxAtomic<T>], Scalar, slice;
            *mut T, Pod, address;
        }
    )*};
}

readers!(to_read);
writers!(to_write);
