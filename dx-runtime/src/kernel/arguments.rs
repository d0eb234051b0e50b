//! The block of bytes that a launch passes, and how buffers are written to it.

use std::fmt;
use std::mem::MaybeUninit;

use dx_abi::{Header, MAX_BYTES};
use dx_std::__private::{BufferArg, Sink};
use dx_std::{Arg, Args, DxAtomic, DxCell, Pod, Scalar, Split};

use crate::memory::allocation::Touch;
use crate::memory::view::{Sealed, readers, writers};
use crate::{Buffer, Error, ErrorKind, Result, View, ViewMut};

/// The header and the arguments. It lives on the stack, so that a launch allocates nothing.
pub(crate) struct Arguments<'a> {
    words: [MaybeUninit<u64>; MAX_BYTES / 8],
    len: usize,
    buffers: [MaybeUninit<Touch<'a>>; MAX_BYTES / 16],
    buffer_count: usize,
    refusal: Option<Error>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new() -> Self {
        // The header is left for `set_header`. Any write here makes rustc build it all and copy it.
        let (words, buffers) =
            ([const { MaybeUninit::uninit() }; _], [const { MaybeUninit::uninit() }; _]);
        Self { words, len: size_of::<Header>() / 8, buffers, buffer_count: 0, refusal: None }
    }

    /// A copy of what [`words`](Self::words) and [`buffers`](Self::buffers) once gave.
    pub fn restore(words: &[MaybeUninit<u64>], buffers: impl Iterator<Item = Touch<'a>>) -> Self {
        let mut arguments = Self { len: words.len(), ..Self::new() };
        arguments.words[..words.len()].copy_from_slice(words);
        for buffer in buffers {
            arguments.buffers[arguments.buffer_count].write(buffer);
            arguments.buffer_count += 1;
        }
        arguments
    }

    #[inline]
    fn room(&mut self, bytes: usize) -> *mut u8 {
        let room = &mut self.words[self.len..][..bytes.div_ceil(8)];
        room.fill(MaybeUninit::new(0));
        self.len += room.len();
        room.as_mut_ptr().cast()
    }

    pub fn push_words(&mut self, words: &[u64]) {
        self.words[self.len..][..words.len()].write_copy_of_slice(words);
        self.len += words.len();
    }

    #[inline]
    pub fn push_buffer(&mut self, buffer: Touch<'a>) {
        self.buffers[self.buffer_count].write(buffer);
        self.buffer_count += 1;
        let address = buffer.allocation.memory().address().wrapping_add(buffer.start);
        // SAFETY: the room is one aligned word.
        unsafe { self.room(size_of_val(&address)).cast::<*mut u8>().write(address) };
    }

    #[inline]
    pub fn encode<P>(&mut self, args: &'a impl Args<P>) {
        args.__encode(&mut Writer(self));
    }

    #[inline]
    pub fn check(&mut self) -> Result<()> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub fn words(&self) -> &[MaybeUninit<u64>] {
        &self.words[..self.len]
    }

    /// The buffers, in the order of the parameters.
    pub fn buffers(&self) -> &[Touch<'a>] {
        // SAFETY: that many were written.
        unsafe { self.buffers[..self.buffer_count].assume_init_ref() }
    }

    #[inline]
    pub fn set_header(&mut self, header: Header) {
        // SAFETY: the words start with room for one, and are aligned for it.
        unsafe { self.words.as_mut_ptr().cast::<Header>().write(header) }
    }

    /// The buffers, and the words to finish and hand to a driver. The header must have been set.
    #[inline]
    pub fn split(&mut self) -> (&[Touch<'a>], ArgBlock<'_>) {
        // SAFETY: that many were written.
        let buffers = unsafe { self.buffers[..self.buffer_count].assume_init_ref() };
        (buffers, ArgBlock(&mut self.words[..self.len]))
    }
}

/// The words of a launch, which start with a header.
pub(crate) struct ArgBlock<'a>(&'a mut [MaybeUninit<u64>]);

impl ArgBlock<'_> {
    #[inline]
    pub fn header(&mut self) -> &mut Header {
        // SAFETY: a header is all words, and `Arguments::set_header` wrote one.
        unsafe { &mut *self.0.as_mut_ptr().cast() }
    }

    /// Padding is zero. The type keeps the CPU backend's pointers valid.
    #[inline]
    pub fn words(&self) -> &[MaybeUninit<u64>] {
        self.0
    }
}

/// A value as a launch passes it: its padding is zero, and so is the rest of its last word.
pub(crate) fn words_of<T: Pod>(value: T) -> Vec<u64> {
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

struct Writer<'w, 'a>(&'w mut Arguments<'a>);

// SAFETY: `room` gives a part of the block.
unsafe impl Sink for Writer<'_, '_> {
    #[inline]
    fn room(&mut self, bytes: usize) -> *mut u8 {
        self.0.room(bytes)
    }

    #[inline]
    fn buffer(&mut self, buffer: BufferArg<'_>) {
        let BufferArg { memory, start, end, writes } = buffer;
        let allocation = std::ptr::from_ref(memory.downcast_ref().expect("only dx makes buffers"));
        // SAFETY: the arguments of `encode` borrow it for that long.
        self.0.push_buffer(Touch { allocation: unsafe { &*allocation }, start, end, writes });
    }

    fn refuse(&mut self, why: fmt::Arguments<'_>) {
        self.0.refusal.get_or_insert_with(|| Error::new(ErrorKind::InvalidArgument, why));
    }
}

#[inline]
pub(crate) fn address(region: Touch<'_>, sink: &mut impl Sink) {
    let Touch { allocation, start, end, writes } = region;
    sink.buffer(BufferArg { memory: allocation, start, end, writes });
}

macro_rules! argument {
    ($type:ty, $access:ident: $($parameter:ty, $bound:ident $(, $len:ident)?;)*) => {$(
        // SAFETY: it writes what the parameter reads, from a borrow that allows its access.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: $bound> Arg<$parameter> for $type {
            #[inline]
            fn __encode(&self, sink: &mut impl Sink) {
                let view = self.__view();
                address(view.$access(), sink);
                $(sink.value(view.$len());)?
            }
        }
    )*};
}

macro_rules! to_read {
    ($($type:ty),*) => {$(
        argument! { $type, reading:
            &[T], Pod, len;
            *const T, Pod;
        }
    )*};
}

macro_rules! to_write {
    ($($type:ty),*) => {$(
        argument! { $type, writing:
            Split<'_, T>, Pod, len;
            &[DxCell<T>], Pod, len;
            &[DxAtomic<T>], Scalar, len;
            *mut T, Pod;
        }
    )*};
}

readers!(to_read);
writers!(to_write);
