//! A buffer divided among the threads of a launch.

use core::iter::FusedIterator;
use core::marker::PhantomData;
use core::mem::offset_of;

use dx_abi::{Header, Kind};

use crate::target;
use crate::together::{Fingerprint, Output, checked_zip};

/// A buffer whose elements are shared out so that each belongs to one thread.
///
/// Iterating yields this thread's `(index, &mut element)` pairs. Thread number `n` of the launch
/// gets elements `n`, `n + threads`, `n + 2 * threads` and so on, so any launch shape covers the
/// whole buffer. The launch offset plays no part.
///
/// The host passes `&mut buffer`, or a `ViewMut`.
///
/// # Examples
///
/// ```
/// # use {dx_runtime::prelude::*, dx_std::prelude::*};
/// #[dx_global]
/// fn squares_and_cubes(squares: Split<usize>, cubes: Split<usize>) {
///     for ((i, square), (_, cube)) in squares.into_iter().zip(cubes) {
///         (*square, *cube) = (i * i, i * i * i);
///     }
/// }
///
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let (mut squares, mut cubes) = (queue.zeros(4)?, queue.zeros(4)?);
/// queue.launch(Launch::auto(), squares_and_cubes, (&mut squares, &mut cubes))?;
/// assert_eq!(queue.download(&cubes)?, [0, 1, 8, 27]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
///
/// # Panics
///
/// Zipping it with an output of another length or shape panics.
pub struct Split<'a, T> {
    own: SplitIter<'a, T>,
}

/// The iterator over one thread's part of a [`Split`].
pub struct SplitIter<'a, T> {
    data: *mut T,
    len: usize,
    stride: Stride,
    borrow: PhantomData<&'a mut [T]>,
}

/// The state of a grid-stride loop: the indices `next`, `next + step`, ... below `end`. All are
/// below 2^63, so the sum cannot wrap.
#[derive(Clone, Copy)]
pub(crate) struct Stride {
    pub next: usize,
    pub step: usize,
    pub end: usize,
    /// Whether the first index is known to be the only one, so that the loop can compile away.
    pub single: bool,
}

impl Stride {
    /// With `once`, the caller knows that there is just one index, and the loop compiles away.
    #[inline(always)]
    pub fn new(next: usize, step: usize, end: usize, once: bool) -> Self {
        if once {
            // SAFETY: no index reaches 2^63.
            Self { next, step: 1, end: unsafe { next.unchecked_add(1) }, single: true }
        } else {
            Self { next, step, end, single: is_single() }
        }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<usize> {
        let index = self.next;
        (index < self.end).then(|| {
            self.next = if self.single { self.end } else { index.wrapping_add(self.step) };
            index
        })
    }
}

/// Whether the header says that each thread has at most one element. dx-ptx makes it a constant
/// when it specialises the kernel for a launch.
#[inline(always)]
fn is_single() -> bool {
    cfg!(target_arch = "nvptx64") && target::header::<{ offset_of!(Header, single) }>() != 0
}

impl<T> Split<'_, T> {
    /// # Safety
    ///
    /// `data` must hold `len` elements, and no other thread may get an index of `stride`.
    #[inline(always)]
    pub(crate) unsafe fn new(data: *mut T, len: usize, stride: Stride) -> Self {
        Self { own: SplitIter { data, len, stride, borrow: PhantomData } }
    }

    /// The number of elements in the whole buffer.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.own.len
    }

    /// Whether the whole buffer is empty.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.own.len == 0
    }
}

impl<T> Output for Split<'_, T> {
    #[inline(always)]
    fn fingerprint(&self) -> Fingerprint {
        Fingerprint::of_parts(Kind::Split, &[self.own.len])
    }
}

impl<'a, T> IntoIterator for Split<'a, T> {
    type Item = (usize, &'a mut T);
    type IntoIter = SplitIter<'a, T>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.own
    }
}

impl<'a, T> Iterator for SplitIter<'a, T> {
    type Item = (usize, &'a mut T);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let index = self.stride.take()?;
        // SAFETY: the index is in range, belongs to this thread and comes up once.
        Some((index, unsafe { &mut *self.data.add(index) }))
    }

    checked_zip!(|self| Fingerprint::of_parts(Kind::Split, &[self.len]));
}

impl<T> FusedIterator for SplitIter<'_, T> {}
