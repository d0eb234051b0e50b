//! The items that `reduce` takes. Threads exchange only `Pod`, so others are packed into that.

use dx_std::prelude::*;

/// An item that [`reduce`](super::Iter::reduce) can combine: a [`Pod`], a `bool`, or a tuple of up
/// to six of these. `How` is inferred, and only keeps the implementations apart.
#[diagnostic::on_unimplemented(
    message = "`reduce` cannot combine items of type `{Self}`",
    note = "`map` them to a number, a `bool`, a `#[derive(Pod)]` struct, or a tuple of these"
)]
pub trait Reducible<How>: Copy + 'static {
    #[doc(hidden)]
    type __Packed: Pod;

    #[doc(hidden)]
    fn __pack(self) -> Self::__Packed;

    #[doc(hidden)]
    fn __unpack(packed: Self::__Packed) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Pod> Reducible<()> for T {
    type __Packed = T;

    #[inline(always)]
    fn __pack(self) -> T {
        self
    }

    #[inline(always)]
    fn __unpack(packed: T) -> T {
        packed
    }
}

impl Reducible<bool> for bool {
    type __Packed = u8;

    #[inline(always)]
    fn __pack(self) -> u8 {
        self.into()
    }

    #[inline(always)]
    fn __unpack(packed: u8) -> bool {
        packed != 0
    }
}

/// The first field of a tuple, and the rest.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Pair<A, B>(A, B);

macro_rules! tuples {
    () => {};
    ($first:ident $how:ident $($rest:ident $others:ident)*) => {
        #[allow(non_snake_case)]
        #[diagnostic::do_not_recommend]
        impl<$how, $first: Reducible<$how>, $($others, $rest: Reducible<$others>),*>
            Reducible<($how, $($others,)*)> for ($first, $($rest,)*)
        {
            type __Packed =
                Pair<$first::__Packed, <($($rest,)*) as Reducible<($($others,)*)>>::__Packed>;

            #[inline(always)]
            fn __pack(self) -> Self::__Packed {
                let ($first, $($rest,)*) = self;
                Pair($first.__pack(), Reducible::<($($others,)*)>::__pack(($($rest,)*)))
            }

            #[inline(always)]
            fn __unpack(Pair(first, rest): Self::__Packed) -> Self {
                let ($($rest,)*) = Reducible::<($($others,)*)>::__unpack(rest);
                ($first::__unpack(first), $($rest,)*)
            }
        }

        tuples!($($rest $others)*);
    };
}

tuples!(A HowA B HowB C HowC D HowD E HowE F HowF);

/// An `Option` for which any bits are valid.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Maybe<T> {
    value: T,
    is_some: u8,
}

impl<T: Pod> Maybe<T> {
    // SAFETY: any bits make a `Pod`.
    pub const NONE: Self = unsafe { core::mem::zeroed() };

    #[dx_device]
    pub fn some(value: T) -> Self {
        Self { value, is_some: 1 }
    }

    #[dx_device]
    pub fn get(self) -> Option<T> {
        (self.is_some != 0).then_some(self.value)
    }
}
