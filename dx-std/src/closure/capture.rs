//! What a closure may capture, and how each such thing reaches the kernel.

#![allow(missing_docs, reason = "public only through `__private`")]

use core::marker::PhantomData;

use dx_abi::Shape;

use super::parameter::{Argument, Parameter};
use super::{Captures, Closure, Code, DxFn, conjure};
use crate::DxData;
use crate::abi::arg::Sink;
use crate::abi::param::{Cursor, Param};

/// A type that `dx_fn!` can capture.
///
/// `How` is a marker that keeps the blanket implementations from overlapping, and lets dx-kernels
/// add those for buffers.
#[diagnostic::on_unimplemented(
    message = "`dx_fn!` cannot capture a `{Self}`",
    label = "a device would not get the same value",
    note = "capture numbers, or add `#[derive(Clone, Copy, DxData)]` to a type of your own",
    note = "for a reference, copy the value first: `let value = *reference;`",
    note = "for a slice or a `Vec`, upload it and capture the `Buffer`, which the closure can \
            index",
    note = "for an `NdBuffer`, capture the view that `flat()` gives"
)]
pub trait Capture<'a, How> {
    type Held: Captures;

    /// Makes the kernel argument that stands for the captured variable.
    fn hold(&'a self) -> Self::Held;
}

/// Both the argument and the parameter for a copy of a value.
#[derive(Clone, Copy)]
pub struct Copied<T>(pub T);

#[diagnostic::do_not_recommend]
impl<T: DxData> Capture<'_, Copied<()>> for T {
    type Held = Copied<T>;

    #[inline(always)]
    fn hold(&self) -> Copied<T> {
        Copied(*self)
    }
}

// SAFETY: it reads one value.
unsafe impl<T: DxData> Parameter for Copied<T> {
    type Value<'k> = T;
    const SHAPE: Shape = <T as Param<'_>>::SHAPE;

    #[inline(always)]
    unsafe fn decode(cursor: &Cursor) -> T {
        // SAFETY: passed on from the caller.
        unsafe { Param::decode(cursor) }
    }
}

// SAFETY: it writes one value.
unsafe impl<T: DxData> Argument for Copied<T> {
    type Parameter = Self;

    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        sink.value(self.0);
    }
}

#[diagnostic::do_not_recommend]
impl<C: Captures, F: Code> Capture<'_, Closure<(), ()>> for DxFn<C, F> {
    type Held = Closure<C, F>;

    #[inline(always)]
    fn hold(&self) -> Closure<C, F> {
        Closure::new(*self)
    }
}

/// A function that the closure passes on, as in `.map(square)`. To the macro, its name looks like a
/// variable's.
#[derive(Clone, Copy)]
pub struct Function<F>(PhantomData<F>);

macro_rules! functions {
    ($(($($parameter:ident),*))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<F, R, $($parameter),*> Capture<'_, fn($($parameter),*) -> R> for F
        where
            F: Code + Fn($($parameter),*) -> R,
        {
            type Held = Function<F>;

            #[inline(always)]
            fn hold(&self) -> Function<F> {
                Function(PhantomData)
            }
        }
    )*};
}

functions!(()(A)(A, B)(A, B, C)(A, B, C, D));

// SAFETY: it reads nothing.
unsafe impl<F: Code> Parameter for Function<F> {
    type Value<'k> = F;
    const SHAPE: Shape = Shape::Group(&[]);

    #[inline(always)]
    unsafe fn decode(_: &Cursor) -> F {
        // SAFETY: only `hold` makes the argument, from a value of the type.
        unsafe { conjure() }
    }
}

// SAFETY: it writes nothing.
unsafe impl<F: Code> Argument for Function<F> {
    type Parameter = Self;

    #[inline]
    fn encode(&self, _: &mut impl Sink) {}
}
