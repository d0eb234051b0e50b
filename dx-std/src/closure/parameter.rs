//! Kernel parameters that generic code puts together, such as the captures of a closure.
//!
//! A kernel's generic arguments must be `'static`, whereas its buffers are borrowed for the launch.
//! So a [`Parameter`] names a type with that lifetime left open.

#![allow(missing_docs, reason = "public only through `__private`")]

use dx_abi::Shape;

use crate::Arg;
use crate::abi::arg::Sink;
use crate::abi::param::{Cursor, Param};

/// A kernel parameter whose lifetime is left open.
///
/// # Safety
///
/// `decode` must read what `SHAPE` describes.
pub unsafe trait Parameter: 'static {
    /// What the kernel gets.
    type Value<'k>: Copy;
    const SHAPE: Shape;

    /// # Safety
    ///
    /// What an [`Argument`] wrote for this parameter must come next.
    unsafe fn decode(cursor: &Cursor) -> Self::Value<'_>;
}

/// What the host passes for a [`Parameter`].
///
/// # Safety
///
/// `encode` must write what the parameter reads, from a borrow that allows its access.
pub unsafe trait Argument {
    type Parameter: Parameter;

    fn encode(&self, sink: &mut impl Sink);
}

/// The type through which a kernel's signature takes a [`Parameter`]. The host passes [`Passed`].
pub struct Env<'k, P: Parameter>(pub P::Value<'k>);

impl<P: Parameter> Clone for Env<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Parameter> Copy for Env<'_, P> {}

// SAFETY: it reads what `P` does.
#[diagnostic::do_not_recommend]
#[doc(hidden)]
unsafe impl<'k, P: Parameter> Param<'k> for Env<'k, P> {
    const SHAPE: Shape = P::SHAPE;

    #[inline(always)]
    unsafe fn decode(cursor: &'k Cursor) -> Self {
        // SAFETY: passed on from the caller.
        Self(unsafe { P::decode(cursor) })
    }
}

/// The host's argument for an [`Env`] parameter.
pub struct Passed<'a, A>(pub &'a A);

// SAFETY: `Argument` promises it.
#[diagnostic::do_not_recommend]
#[doc(hidden)]
unsafe impl<A: Argument> Arg<Env<'_, A::Parameter>> for Passed<'_, A> {
    #[inline]
    fn __encode(&self, sink: &mut impl Sink) {
        self.0.encode(sink);
    }
}

macro_rules! tuples {
    ($(($($part:ident $index:tt),*))*) => {$(
        // SAFETY: it reads each part in order.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        unsafe impl<$($part: Parameter),*> Parameter for ($($part,)*) {
            type Value<'k> = ($($part::Value<'k>,)*);
            const SHAPE: Shape = Shape::Group(&[$((stringify!($index), $part::SHAPE)),*]);

            #[inline(always)]
            unsafe fn decode(cursor: &Cursor) -> Self::Value<'_> {
                // SAFETY: passed on from the caller.
                unsafe { ($($part::decode(cursor),)*) }
            }
        }

        // SAFETY: it writes each part in order.
        #[allow(unused_variables)]
        unsafe impl<$($part: Argument),*> Argument for ($($part,)*) {
            type Parameter = ($($part::Parameter,)*);

            #[inline]
            fn encode(&self, sink: &mut impl Sink) {
                $(self.$index.encode(sink);)*
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}
