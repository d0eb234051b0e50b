//! Plain data, which means the same in host and device memory.

mod foreign;
#[cfg(any(feature = "glam-030", feature = "glam-034"))]
mod glam;
#[allow(missing_docs, reason = "public only through `__private`")]
mod structure;
mod type_text;

pub use structure::{Field, Parts, Structure, Tag, Variant};
pub use type_text::TypeText;

use crate::target::Word;

/// Plain data, for which any bits are valid: numbers, and arrays and structs of them.
///
/// Only such data may be zeroed, raced on or left unwritten, so `zeros`, `DxCell`, shared memory
/// and the warp and block operations need it. Buffers and parameters take any
/// [`DxData`](crate::DxData).
///
/// Derive it for a `#[repr(C)]` struct whose fields are all `Pod`. The struct may be generic and
/// may have padding.
///
/// ```
/// # use dx_std::prelude::*;
/// #[derive(Clone, Copy, Pod)]
/// #[repr(C)]
/// struct Particle<T> {
///     position: [T; 3],
///     kind: u8,
/// }
/// ```
///
/// A kernel that is loaded from a file checks each argument against the types and offsets of the
/// fields. For a type that implements the trait by hand, it checks only size and alignment.
///
/// # Safety
///
/// To implement it by hand, the type must have no padding and no pointers, every bit pattern must
/// be a valid value, and its layout must be the same on the host and on nvptx64.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `Pod`: plain data, for which any bits are valid",
    note = "use a number, an array of plain data, or a `#[repr(C)]` struct with `#[derive(Pod)]`",
    note = "a `bool`, `char`, tuple or enum is only `DxData`: derive that for a struct that holds \
            one, make its buffer with `upload` or `filled`, and write it through a `Split`",
    note = "in a `DxCell`, in shared memory and between threads, store it as an integer",
    note = "for a type of glam, half or num-complex, turn on dx-std's feature of that name; the \
            version of glam must be 0.30 or 0.34",
    note = "for a `DxCell<T>`, write `T`; the cell is only how a kernel sees it"
)]
pub unsafe trait Pod: Copy + Send + Sync + 'static {
    /// What a kernel's signature records for the type.
    #[doc(hidden)]
    const __STRUCTURE: &'static Structure = &Structure::opaque::<Self>();

    /// Copies a value word by word, and leaves padding alone.
    ///
    /// # Safety
    ///
    /// `from` must be valid to read and `to` valid to write, as `mover` accesses them.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl Mover) {
        // SAFETY: the type has no padding, and its size is a multiple of its alignment.
        unsafe {
            // As constants, these tests let rustc compile the one arm that applies.
            if const { align_of::<Self>() == 1 } {
                move_words::<Self, u8>(from, to, mover)
            } else if const { align_of::<Self>() == 2 } {
                move_words::<Self, u16>(from, to, mover)
            } else if const { align_of::<Self>() == 4 } {
                move_words::<Self, u32>(from, to, mover)
            } else {
                move_words::<Self, u64>(from, to, mover)
            }
        }
    }
}

/// A way to copy one word: an atomic load, say, or a shuffle.
pub trait Mover {
    /// Copies the word.
    ///
    /// # Safety
    ///
    /// `from` must be valid to read and `to` valid to write.
    unsafe fn word<W: Word>(&self, from: *const W, to: *mut W);
}

/// The value at `from`, with each of its words passed through `mover`.
///
/// # Safety
///
/// `from` must be valid to read.
#[inline(always)]
pub(crate) unsafe fn moved<T: Pod>(from: *const T, mover: &impl Mover) -> T {
    let mut value = core::mem::MaybeUninit::<T>::uninit();
    // SAFETY: `__move` fills all but the padding, and any bits make a `Pod`.
    unsafe {
        T::__move(from, value.as_mut_ptr(), mover);
        value.assume_init()
    }
}

/// Passes each word of a value with no padding through `mover`.
#[inline(always)]
unsafe fn move_words<T, W: Word>(from: *const T, to: *mut T, mover: &impl Mover) {
    // Removing a loop takes LLVM time in proportion to the whole kernel, so a loop in every
    // `DxCell::get` would make the build of a long kernel quadratic.
    if const { size_of::<T>() == size_of::<W>() } {
        // SAFETY: the value is this one word.
        return unsafe { mover.word(from.cast::<W>(), to.cast::<W>()) };
    }
    for i in 0..size_of::<T>() / size_of::<W>() {
        // SAFETY: word `i` lies inside both values.
        unsafe { mover.word(from.cast::<W>().add(i), to.cast::<W>().add(i)) }
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        // SAFETY: any bits are a number.
        unsafe impl $crate::Pod for $type {
            const __STRUCTURE: &'static $crate::pod::Structure =
                &$crate::pod::Structure::named::<Self>(stringify!($type));
        }
    )*};
}
#[cfg(feature = "half")]
use numbers;

numbers!((), u8, u16, u32, u64, u128, usize, f32, f64);
numbers!(i8, i16, i32, i64, i128, isize);

// SAFETY: an array adds nothing to its elements, and `__move` leaves their padding to them.
unsafe impl<T: Pod, const N: usize> Pod for [T; N] {
    const __STRUCTURE: &'static Structure = &Structure::array::<Self>(T::__STRUCTURE, N);

    #[inline(always)]
    unsafe fn __move(from: *const Self, to: *mut Self, mover: &impl Mover) {
        for i in 0..N {
            // SAFETY: element `i` lies inside both arrays.
            unsafe { T::__move(from.cast::<T>().add(i), to.cast::<T>().add(i), mover) }
        }
    }
}
