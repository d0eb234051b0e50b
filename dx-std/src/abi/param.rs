//! The kernel's side of a launch: reading parameters from the parameter buffer.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::slice;

use dx_abi::{ArrayLayout, ArrayWindow, Header, Kind, MAX_AXES, Shape, Slot, Window};

use crate::data::type_text;
use crate::index::ThreadPosition;
use crate::nd::{Division, NdSplitIter};
use crate::split::Stride;
use crate::{DxAtomic, DxCell, DxData, NdSlice, NdSplit, Pod, Scalar, Split, Split2};

/// The parameter buffer: the header and the arguments of one launch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ArgBlock<const WORDS: usize>([MaybeUninit<u64>; WORDS]);

#[cfg(not(target_arch = "nvptx64"))]
impl<const WORDS: usize> ArgBlock<WORDS> {
    pub(crate) const UNINIT: Self = Self([MaybeUninit::uninit(); WORDS]);
}

// SAFETY: it is six numbers of one size.
#[doc(hidden)]
unsafe impl Pod for Window {}
// SAFETY: it is arrays of numbers of one size.
#[doc(hidden)]
unsafe impl<const N: usize> Pod for ArrayLayout<N> {}
// SAFETY: as above.
#[doc(hidden)]
unsafe impl<const N: usize> Pod for ArrayWindow<N> {}

/// Reads one thread's parameters from the parameter buffer, in order. They borrow from the cursor,
/// so none can be `'static`.
pub struct Cursor {
    at: Cell<*const u8>,
    position: ThreadPosition,
    /// Whether every split has exactly one part for this thread, and the last axis of every array
    /// has a stride of 1. Only the CPU backend's copy of a kernel for single threads sets it.
    once: bool,
}

impl Cursor {
    #[inline(always)]
    pub(crate) fn new<const WORDS: usize>(
        block: &ArgBlock<WORDS>,
        position: ThreadPosition,
        once: bool,
    ) -> Self {
        let at = block.0.as_ptr().cast::<u8>().wrapping_add(size_of::<Header>());
        Self { at: Cell::new(at), position, once }
    }

    /// Reads the next value, and advances to the next multiple of 8 bytes.
    ///
    /// # Safety
    ///
    /// A `T` must come next in the parameter buffer.
    #[inline(always)]
    unsafe fn take<T: Copy>(&self) -> T {
        let at = self.at.get();
        // SAFETY: the caller knows that a `T` comes next in the parameter buffer.
        unsafe {
            self.at.set(at.add(size_of::<T>().next_multiple_of(8)));
            at.cast::<T>().read_unaligned()
        }
    }

    /// Reads the address of a buffer, and tells LLVM that it is not null. Each step of an iterator
    /// over the buffer would otherwise test for `None`.
    ///
    /// # Safety
    ///
    /// A buffer's address must come next.
    #[inline(always)]
    unsafe fn buffer<T>(&self) -> *mut T {
        // SAFETY: the caller knows that a buffer comes next, and even an empty one has memory.
        unsafe {
            let address = self.take::<*mut T>();
            core::hint::assert_unchecked(!address.is_null());
            address
        }
    }

    /// Tells LLVM that neighbours along the last axis are adjacent, where that is known.
    #[inline(always)]
    fn refine<const N: usize>(&self, mut layout: ArrayLayout<N>) -> ArrayLayout<N> {
        if self.once {
            layout.strides[N - 1] = 1;
        }
        layout
    }

    /// Reads an array's address and layout.
    ///
    /// # Safety
    ///
    /// An array of `T` with `N` axes must come next.
    #[inline(always)]
    unsafe fn array<T, const N: usize>(&self) -> NdSlice<'_, T, N> {
        // SAFETY: the caller knows that an array of `T` comes next.
        unsafe {
            let (data, _span) = (self.buffer(), self.take::<usize>());
            NdSlice::new(data, self.refine(self.take()))
        }
    }
}

/// A type that a kernel may take.
///
/// # Safety
///
/// `decode` must read what `SHAPE` describes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a kernel parameter",
    label = "dx cannot pass this type, or the type of its elements",
    note = "pass a value as a number, or as another `DxData` type: add \
            `#[derive(Clone, Copy, DxData)]` to an enum or struct of your own",
    note = "pass a buffer as `&[T]` to read it, and as `Split<T>` or `&[DxCell<T>]` to write it",
    note = "pass an array as `NdSlice<T, N>` to read it, and as `NdSplit<T, N>` to write it; one \
            that is split into rows has from 2 to 6 axes",
    note = "the elements of a buffer must be `DxData`, and in a `DxCell` they must be `Pod`",
    note = "for a type of glam, half or num-complex, turn on dx-std's feature of that name; the \
            version of glam must be 0.30 or 0.34",
    note = "with dx-cuda-std, `Pod` is called `cuda_std::DeviceCopy`"
)]
pub unsafe trait Param<'a>: Sized {
    /// The slots that the type takes in the parameter buffer.
    const SHAPE: Shape;

    /// Reads the parameter.
    ///
    /// # Safety
    ///
    /// An argument of this type must come next, with its memory valid for the launch.
    unsafe fn decode(cursor: &'a Cursor) -> Self;
}

const fn shape<T: DxData>(kind: Kind, axes: u8) -> Shape {
    Shape::One(Slot { axes, ..Slot::new(kind, 0, size_of::<T>()) }, type_text::<T>())
}

const fn checked_axes(axes: usize) -> u8 {
    assert!(1 <= axes && axes <= MAX_AXES, "an array has from 1 to 6 axes");
    axes as u8
}

macro_rules! params {
    ($(
        [$($generics:tt)*] $type:ty, $kind:ident $([$axes:ident])? of $sized:ty,
        |$cursor:ident| $decode:expr;
    )*) => {$(
        // SAFETY: each reads the fields that `Slot::bytes` counts for its kind.
        #[diagnostic::do_not_recommend]
        #[doc(hidden)]
        unsafe impl<'a, $($generics)*> Param<'a> for $type {
            const SHAPE: Shape = shape::<$sized>(Kind::$kind, 0 $(+ checked_axes($axes))?);

            #[inline(always)]
            unsafe fn decode($cursor: &'a Cursor) -> Self {
                // SAFETY: passed on from the caller; `ThreadPosition` gives no two threads the same
                // index.
                unsafe { $decode }
            }
        }
    )*};
}

params! {
    [T: DxData] T, Value of T, |c| c.take();
    [T: DxData] *const T, Pointer of T, |c| c.take();
    [T: DxData] *mut T, PointerMut of T, |c| c.take();
    [T: DxData] &'a [T], Slice of T, |c| slice::from_raw_parts(c.buffer(), c.take());
    [T: Pod] &'a [DxCell<T>], Cells of T, |c| slice::from_raw_parts(c.buffer(), c.take());
    [T: Scalar] &'a [DxAtomic<T>], Atomics of T, |c| slice::from_raw_parts(c.buffer(), c.take());
    [T: DxData, const N: usize] NdSlice<'a, T, N>, Slice[N] of T, |c| c.array();
    [T: Pod, const N: usize] NdSlice<'a, DxCell<T>, N>, Cells[N] of T, |c| c.array();
    [T: Scalar, const N: usize] NdSlice<'a, DxAtomic<T>, N>, Atomics[N] of T, |c| c.array();
    [T: DxData] Split<'a, T>, Split of T, |c| {
        let (data, len) = (c.buffer(), c.take());
        let (first, step) = c.position.along_line();
        Split::new(data, len, Stride::new(first, step, len, c.once))
    };
    [T: DxData] Split2<'a, T>, Split2 of T, |c| {
        let (data, window) = (c.buffer(), c.take::<Window>());
        let stride = |(first, step): (usize, usize), [start, end]: [usize; 2]| {
            Stride::new(start.wrapping_add(first), step, end, c.once)
        };
        let xs = stride(c.position.along_columns(), window.xs);
        let ys = stride(c.position.along_rows(), window.ys);
        #[cfg(not(target_arch = "nvptx64"))]
        if c.once {
            crate::target::assume_inside(xs.next, window.width);
            crate::target::assume_inside(ys.next, window.height);
        }
        Split2::new(data, window, xs, ys)
    };
}

// SAFETY: it reads the fields that `Slot::bytes` counts for its kind.
#[diagnostic::do_not_recommend]
#[doc(hidden)]
unsafe impl<'a, T: DxData, const N: usize, D: Division> Param<'a> for NdSplit<'a, T, N, D>
where
    NdSplitIter<'a, T, N, D>: Iterator,
{
    const SHAPE: Shape = shape::<T>(D::__KIND, checked_axes(N));

    #[inline(always)]
    unsafe fn decode(cursor: &'a Cursor) -> Self {
        // SAFETY: passed on from the caller.
        unsafe {
            let (data, last_row_len) = (cursor.buffer(), cursor.take());
            let window = cursor.take::<ArrayWindow<N>>();
            let window = ArrayWindow { layout: cursor.refine(window.layout), ..window };
            NdSplit::new(data, last_row_len, window, cursor.position, cursor.once)
        }
    }
}
