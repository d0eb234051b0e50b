//! Copies and fills that stay on the device, which a recording can hold too.

use std::borrow::Borrow;

use dx_std::DxData;

use super::allocation::{Allocation, Region, RegionRef};
use super::value::words_of;
use crate::Result;
use crate::driver::{Command, Stream};

/// One command of a driver, on regions that are not empty.
pub enum Transfer<A> {
    Copy { from: Region<A>, to: Region<A> },
    Fill { to: Region<A>, word: u32 },
}

impl<A: Borrow<Allocation>> Transfer<A> {
    pub fn held(&self) -> Transfer<Allocation> {
        match self {
            Self::Copy { from, to } => Transfer::Copy { from: from.held(), to: to.held() },
            Self::Fill { to, word } => Transfer::Fill { to: to.held(), word: *word },
        }
    }

    pub fn command(&self) -> Command<'_> {
        match self {
            Self::Copy { from, to } => {
                Command::Copy { from: from.span(), to: to.span(), bytes: to.bytes() }
            }
            Self::Fill { to, word } => {
                Command::Fill { to: to.span(), word: *word, bytes: to.bytes() }
            }
        }
    }

    /// # Safety
    ///
    /// The stream must reach the regions, and nothing else may write them meanwhile.
    pub unsafe fn run(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: passed on from the caller; `copy` and `fill` keep the regions apart and aligned.
        unsafe {
            match self {
                Self::Copy { from, to } => stream.copy(from.span(), to.span(), to.bytes()),
                Self::Fill { to, word } => stream.fill(to.span(), *word, to.bytes()),
            }
        }
    }
}

impl<'a> Transfer<&'a Allocation> {
    /// A copy, unless it is empty. The regions must have one length, and must not overlap.
    pub fn copy(from: RegionRef<'a>, to: RegionRef<'a>) -> Option<Self> {
        if to.bytes() == 0 {
            return None;
        }
        Some(Self::Copy { from, to })
    }

    /// The steps of a fill. Drivers repeat 4 bytes at most, so a longer element is set word by word
    /// and then doubled.
    pub fn fill<T: DxData>(to: RegionRef<'a>, value: T) -> Vec<Self> {
        let part = |start: usize, bytes: usize| Region { start, end: start + bytes, ..to };
        let bytes = words_of(value).into_iter().flat_map(u64::to_le_bytes);
        let bytes: Vec<_> = bytes.take(size_of::<T>().min(to.bytes())).collect();
        // The widest of 1, 2 and 4 that divides both the start and the element's size.
        let width = 1 << (to.start | size_of::<T>() | 4).trailing_zeros();
        let repeated = |bytes: &[u8]| u32::from_le_bytes(std::array::from_fn(|i| bytes[i % width]));
        let words: Vec<_> = bytes.chunks(width).map(repeated).collect();
        if let [word, rest @ ..] = &words[..]
            && rest.iter().all(|other| other == word)
        {
            return vec![Self::Fill { to, word: *word }];
        }
        let set = |(i, word)| Self::Fill { to: part(to.start + i * width, width), word };
        let mut steps: Vec<_> = words.into_iter().enumerate().map(set).collect();
        steps.extend(Self::double(to, bytes.len()));
        steps
    }

    /// Fills a region with copies of one element from elsewhere, so that no step tears an element.
    pub fn repeat(element: RegionRef<'a>, to: RegionRef<'a>) -> Vec<Self> {
        let first = Region { end: to.start + element.bytes().min(to.bytes()), ..to };
        Self::copy(element, first).into_iter().chain(Self::double(to, first.bytes())).collect()
    }

    /// Repeats the first `done` bytes of a region through the rest of it.
    fn double(to: RegionRef<'a>, mut done: usize) -> Vec<Self> {
        let part = |start: usize, bytes: usize| Region { start, end: start + bytes, ..to };
        let mut steps = Vec::new();
        while done < to.bytes() {
            let more = done.min(to.bytes() - done);
            steps.extend(Self::copy(part(to.start, more), part(to.start + done, more)));
            done += more;
        }
        steps
    }
}
