//! The kernel's side of a launch: reading parameters from the block.

use core::cell::Cell;
use core::mem::MaybeUninit;
use core::slice;

use dx_abi::{Header, Kind, Shape, Window};

use crate::data::type_text;
use crate::index::Place;
use crate::split::Stride;
use crate::{DxAtomic, DxCell, DxData, Pod, Scalar, Split, Split2};

/// The header and the arguments of one launch.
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

/// Reads one thread's parameters in order. They borrow from it, so none can be `'static`.
pub struct Cursor {
    at: Cell<*const u8>,
    place: Place,
    /// Every `Split` and `Split2` has exactly one element for this thread.
    once: bool,
}

impl Cursor {
    #[inline(always)]
    pub(crate) fn new<const WORDS: usize>(
        block: &ArgBlock<WORDS>,
        place: Place,
        once: bool,
    ) -> Self {
        let at = block.0.as_ptr().cast::<u8>().wrapping_add(size_of::<Header>());
        Self { at: Cell::new(at), place, once }
    }

    #[inline(always)]
    unsafe fn take<T: Copy>(&self) -> T {
        let at = self.at.get();
        // SAFETY: the caller knows that a `T` comes next in the block.
        unsafe {
            self.at.set(at.add(size_of::<T>().next_multiple_of(8)));
            at.cast::<T>().read_unaligned()
        }
    }

    /// Unless LLVM knows that an address is not null, each step of an iterator tests for `None`.
    #[inline(always)]
    unsafe fn buffer<T>(&self) -> *mut T {
        // SAFETY: the caller knows that a buffer comes next, and even an empty one has memory.
        unsafe {
            let address = self.take::<*mut T>();
            core::hint::assert_unchecked(!address.is_null());
            address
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
    note = "the elements of a buffer must be `DxData`, and in a `DxCell` they must be `Pod`",
    note = "for a type of glam, half or num-complex, turn on dx-std's feature of that name; the \
            version of glam must be 0.30 or 0.34",
    note = "with dx-cuda-std, `Pod` is called `cuda_std::DeviceCopy`"
)]
pub unsafe trait Param<'a>: Sized {
    const SHAPE: Shape;

    /// # Safety
    ///
    /// An argument of this type must come next, with its memory valid for the launch.
    unsafe fn decode(cursor: &'a Cursor) -> Self;
}

macro_rules! params {
    ($([$($generics:tt)*] $type:ty, $kind:ident of $sized:ty, |$cursor:ident| $decode:expr;)*) => {$(
        // SAFETY: each reads the fields that `Slot::bytes` counts for its kind.
        #[diagnostic::do_not_recommend]
        #[doc(hidden)]
        unsafe impl<'a, $($generics)*> Param<'a> for $type {
            const SHAPE: Shape = Shape::One(Kind::$kind, size_of::<$sized>(), type_text::<$sized>());

            #[inline(always)]
            unsafe fn decode($cursor: &'a Cursor) -> Self {
                // SAFETY: passed on from the caller; `Place` gives no two threads the same index.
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
    [T: DxData] Split<'a, T>, Split of T, |c| {
        let (data, len) = (c.buffer(), c.take());
        let (first, step) = c.place.along_line();
        Split::new(data, len, Stride::new(first, step, len, c.once))
    };
    [T: DxData] Split2<'a, T>, Split2 of T, |c| {
        let (data, window) = (c.buffer(), c.take::<Window>());
        let stride = |(first, step): (usize, usize), [start, end]: [usize; 2]| {
            Stride::new(start.wrapping_add(first), step, end, c.once)
        };
        let xs = stride(c.place.along_columns(), window.xs);
        let ys = stride(c.place.along_rows(), window.ys);
        #[cfg(not(target_arch = "nvptx64"))]
        if c.once {
            crate::target::assume_inside(xs.next, window.width);
            crate::target::assume_inside(ys.next, window.height);
        }
        Split2::new(data, (window.width, window.height), xs, ys)
    };
}
