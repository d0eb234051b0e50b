//! Rust's own data: enums, and other types for which only some bit patterns are valid.
//!
//! Such a value is only ever copied whole, from memory in which it is valid. Any operation that
//! could invent bits or tear a value requires [`Pod`].

mod copy;
mod standard;
mod tag;

pub use tag::{find_tags, offset_in};

use crate::pod::{Mover, Pod, Structure};
use crate::target::Word;

/// Data that a buffer may hold and a kernel may take, although not every bit pattern is valid.
///
/// Derive it for an enum or a struct whose fields are all `DxData`. The type needs no `repr`, and
/// may be generic. Every [`Pod`] type is `DxData`, as are `bool`, `char`, the `NonZero` integers,
/// and options, results and tuples of `DxData`. An array whose elements are not `Pod` must be a
/// field of a derived type.
///
/// ```
/// # use dx_std::prelude::*;
/// #[derive(Clone, Copy, DxData)]
/// enum Shape {
///     Circle { radius: f32 },
///     Rectangle(f32, f32),
///     Point,
/// }
///
/// #[dx_global]
/// fn areas(shapes: &[Shape], out: Split<Option<f32>>) {
///     for (i, out) in out {
///         *out = match shapes[i] {
///             Shape::Circle { radius } => Some(core::f32::consts::PI * radius * radius),
///             Shape::Rectangle(width, height) => Some(width * height),
///             Shape::Point => None,
///         };
///     }
/// }
/// ```
///
/// Safe code can never make an invalid value, so `zeros`, pinned memory, [`DxCell`](crate::DxCell),
/// shared memory, and the warp and block operations take only `Pod`. Make a buffer with `upload` or
/// `filled`, and write it through a [`Split`](crate::Split).
///
/// A kernel's signature records the offset and value of each tag and the offset of each field, as
/// rustc chose them. A launch fails unless the host's type has the same ones.
///
/// # Safety
///
/// Only dx and its derive implement this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot live in device memory",
    label = "not `DxData`",
    note = "add `#[derive(Clone, Copy, DxData)]` to an enum or struct of your own; it can hold no \
            reference, pointer or `Vec`",
    note = "an array whose elements are not `Pod` must be a field of such a type",
    note = "for a type of glam, half or num-complex, turn on dx-std's feature of that name; the \
            version of glam must be 0.30 or 0.34",
    note = "for a `DxCell<T>`, write `T`; the cell is only how a kernel sees it"
)]
pub unsafe trait DxData: Copy + Send + Sync + 'static {
    /// What a kernel's signature records for the type.
    #[doc(hidden)]
    const __LAYOUT: &'static Structure;

    /// An arbitrary valid value, from which `find_tags` works out the layout of an enum that holds
    /// the type.
    #[doc(hidden)]
    const __SAMPLE: Self;

    /// Whether the type is also [`Pod`].
    #[doc(hidden)]
    const __IS_POD: bool = false;

    /// Copies all but the value's padding to `to`, which need not be aligned.
    ///
    /// # Safety
    ///
    /// `to` must be valid for writes of `size_of::<Self>()` bytes.
    #[doc(hidden)]
    unsafe fn __copy(&self, to: *mut u8) {
        // SAFETY: the structure is the value's, and the caller gives room for it.
        unsafe { copy::without_padding(Self::__LAYOUT, core::ptr::from_ref(self).cast(), to) }
    }
}

// SAFETY: every bit pattern of a `Pod` is valid, and `__STRUCTURE` describes its layout.
#[diagnostic::do_not_recommend]
unsafe impl<T: Pod> DxData for T {
    const __LAYOUT: &'static Structure = T::__STRUCTURE;
    // SAFETY: any bits make a `Pod`.
    const __SAMPLE: Self = unsafe { core::mem::zeroed() };
    const __IS_POD: bool = true;

    #[inline]
    unsafe fn __copy(&self, to: *mut u8) {
        struct Unaligned;
        impl Mover for Unaligned {
            #[inline(always)]
            unsafe fn word<W: Word>(&self, from: *const W, to: *mut W) {
                // SAFETY: passed on from the caller.
                unsafe { to.write_unaligned(from.read()) }
            }
        }
        // SAFETY: passed on from the caller.
        unsafe { T::__move(self, to.cast(), &Unaligned) }
    }
}

/// The text that a kernel's signature records for a value or an element of type `T`.
pub const fn type_text<T: DxData>() -> &'static str {
    // The braces make a copy, so that the text does not keep the whole tree in the program.
    const { const { &{ T::__LAYOUT.text } }.as_str() }
}
