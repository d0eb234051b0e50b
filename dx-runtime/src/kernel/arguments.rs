//! Writing the parameter buffer of a launch.

use std::fmt;
use std::mem::MaybeUninit;

use dx_abi::{Header, MAX_BYTES};
use dx_std::__private::{BufferArg, Sink};
use dx_std::Args;

use crate::driver::ParameterBuffer;
use crate::memory::allocation::RegionRef;
use crate::{Error, ErrorKind, Result};

/// The header and the arguments. It lives on the stack, so that a launch allocates nothing.
pub struct Arguments<'a> {
    words: [MaybeUninit<u64>; MAX_BYTES / 8],
    len: usize,
    buffers: [MaybeUninit<RegionRef<'a>>; MAX_BYTES / 16],
    buffer_count: usize,
    /// The error of the first argument that could not be encoded.
    refusal: Option<Error>,
}

impl<'a> Arguments<'a> {
    #[inline]
    pub fn new() -> Self {
        // The header is left for `set_header`. Writing it now would make rustc build the whole
        // struct and then copy it.
        let (words, buffers) =
            ([const { MaybeUninit::uninit() }; _], [const { MaybeUninit::uninit() }; _]);
        Self { words, len: size_of::<Header>() / 8, buffers, buffer_count: 0, refusal: None }
    }

    /// A copy of what [`words`](Self::words) and [`buffers`](Self::buffers) once gave.
    pub fn restore(
        words: &[MaybeUninit<u64>],
        buffers: impl Iterator<Item = RegionRef<'a>>,
    ) -> Self {
        let mut arguments = Self { len: words.len(), ..Self::new() };
        arguments.words[..words.len()].copy_from_slice(words);
        for buffer in buffers {
            arguments.buffers[arguments.buffer_count].write(buffer);
            arguments.buffer_count += 1;
        }
        arguments
    }

    /// Appends enough zeroed words for `bytes`, and gives their address.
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
    pub fn push_buffer(&mut self, buffer: RegionRef<'a>) {
        self.push_buffer_at(buffer, 0);
    }

    /// Gives the kernel the address that lies `offset` bytes into the region.
    #[inline]
    pub fn push_buffer_at(&mut self, buffer: RegionRef<'a>, offset: usize) {
        self.buffers[self.buffer_count].write(buffer);
        self.buffer_count += 1;
        let address = buffer.allocation.memory().address().wrapping_add(buffer.start + offset);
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
    pub fn buffers(&self) -> &[RegionRef<'a>] {
        // SAFETY: that many were written.
        unsafe { self.buffers[..self.buffer_count].assume_init_ref() }
    }

    #[inline]
    pub fn set_header(&mut self, header: Header) {
        // SAFETY: the words start with room for one, and are aligned for it.
        unsafe { self.words.as_mut_ptr().cast::<Header>().write(header) }
    }

    /// The buffers, and the words to hand to a stream.
    ///
    /// # Safety
    ///
    /// The header must have been set.
    #[inline]
    pub unsafe fn split(&mut self) -> (&[RegionRef<'a>], ParameterBuffer<'_>) {
        // SAFETY: that many buffers were written, and so were all the words after the header.
        unsafe {
            let buffers = self.buffers[..self.buffer_count].assume_init_ref();
            (buffers, ParameterBuffer::new(&mut self.words[..self.len]))
        }
    }
}

struct Writer<'w, 'a>(&'w mut Arguments<'a>);

// SAFETY: `room` gives a part of the parameter buffer.
unsafe impl Sink for Writer<'_, '_> {
    #[inline]
    fn room(&mut self, bytes: usize) -> *mut u8 {
        self.0.room(bytes)
    }

    #[inline]
    fn buffer(&mut self, buffer: BufferArg<'_>) {
        let BufferArg { memory, start, end, bands, layout, writes } = buffer;
        let allocation = std::ptr::from_ref(memory.downcast_ref().expect("only dx makes buffers"));
        // SAFETY: the arguments of `encode` borrow it for that long.
        let region = RegionRef::new(unsafe { &*allocation }, start, end, writes);
        self.0.push_buffer(RegionRef { bands, layout, ..region });
    }

    fn refuse(&mut self, why: fmt::Arguments<'_>) {
        self.0.refusal.get_or_insert_with(|| Error::new(ErrorKind::InvalidArgument, why));
    }
}

/// Encodes a region's address as a kernel's argument.
#[inline]
pub fn address(region: RegionRef<'_>, sink: &mut impl Sink) {
    let RegionRef { allocation, start, end, bands, layout, writes, .. } = region;
    sink.buffer(BufferArg { memory: allocation, start, end, bands, layout, writes });
}
