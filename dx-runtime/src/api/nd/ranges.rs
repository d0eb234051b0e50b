//! A range for each axis of an array.

use std::ops::{Range, RangeBounds};

use crate::api::view::bounded;

/// A range for each of `N` axes: a tuple such as `(.., 1..n - 1, 3..)`, or an array of ranges of
/// one type. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a range for each of {N} axes",
    note = "pass a tuple of ranges, such as `(.., 1..4)`; a single one is written `(1..4,)`",
    note = "to fix one index, write `i..i + 1`, or use `index_axis`, which also removes the axis"
)]
pub trait NdRanges<const N: usize>: Sealed<N> {}

pub trait Sealed<const N: usize> {
    /// The ranges, with each open end at that of the shape's axis.
    #[doc(hidden)]
    fn __bounded(self, shape: [usize; N]) -> [Range<usize>; N];
}

impl<R: RangeBounds<usize>, const N: usize> NdRanges<N> for [R; N] {}

impl<R: RangeBounds<usize>, const N: usize> Sealed<N> for [R; N] {
    fn __bounded(self, shape: [usize; N]) -> [Range<usize>; N] {
        let ends = |axis: usize| (self[axis].start_bound(), self[axis].end_bound());
        std::array::from_fn(|axis| bounded(ends(axis), shape[axis]))
    }
}

macro_rules! tuples {
    ($($axes:literal: $($range:ident $axis:tt)*;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($range: RangeBounds<usize>),*> NdRanges<$axes> for ($($range,)*) {}

        impl<$($range: RangeBounds<usize>),*> Sealed<$axes> for ($($range,)*) {
            fn __bounded(self, shape: [usize; $axes]) -> [Range<usize>; $axes] {
                [$(bounded(self.$axis, shape[$axis])),*]
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1;
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
}
