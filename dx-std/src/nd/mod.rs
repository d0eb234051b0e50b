//! N-dimensional arrays as kernel parameters.
//!
//! A kernel reads an array through an [`NdSlice`], and writes one through an [`NdSplit`]. The last
//! type parameter of an `NdSplit` says what the array is divided into, and who gets each part:
//!
//! | Division | Owner of a part | The part |
//! |---|---|---|
//! | [`Elements`], the default | A thread | `&mut T` |
//! | [`Components`] | A thread | A [`Row`] along the first axis |
//! | [`Rows`] | A thread | A [`Row`] along the last axis |
//! | [`WarpRows`] | A warp | A [`Row`] along the last axis, shared out among the lanes |
//! | [`BlockRows`] | A block | A [`Row`] along the last axis, shared out among the threads |
//!
//! The division is part of the type so that all threads agree on it, which rules out races.

mod division;
mod row;
mod slice;
mod split;
mod walk;

pub use division::{BlockRows, Components, Division, Elements, Rows, WarpRows};
pub use row::{Row, RowIter};
pub use slice::NdSlice;
pub use split::{NdSplit, NdSplitIter};

use crate::dim::mad;

/// The address of the element at `index`, in an array whose first element is at `data`.
#[inline(always)]
fn address_of<T, const N: usize>(data: *mut T, index: [usize; N], strides: [usize; N]) -> *mut T {
    // Going from the outermost axis inwards leaves a stencil's neighbours the longest common sum.
    let (mut offset, mut axis) = (0, 0);
    while axis + 1 < N {
        offset = mad(index[axis], strides[axis], offset);
        axis += 1;
    }
    along(data.wrapping_add(offset), index[axis], strides[axis])
}

/// The address `index * stride` elements after `first`, where the stride is most often 1.
#[inline(always)]
fn along<T>(first: *mut T, index: usize, stride: usize) -> *mut T {
    // dx-ptx learns of a unit stride only when it specialises a kernel, after LLVM has run, and the
    // product then folds to 0. LLVM meanwhile sees a plain `index`, so it turns a neighbour's index
    // into a constant offset.
    first.wrapping_add(index.wrapping_mul(stride.wrapping_sub(1))).wrapping_add(index)
}

/// Returns `&mut *element`, and tells LLVM that it is not null. Each step of an iterator would
/// otherwise test for `None`.
///
/// # Safety
///
/// `element` must be valid and aligned, and have no other reference for `'a`.
#[inline(always)]
unsafe fn exclusive<'a, T>(element: *mut T) -> &'a mut T {
    // SAFETY: passed on from the caller.
    unsafe {
        core::hint::assert_unchecked(!element.is_null());
        &mut *element
    }
}
