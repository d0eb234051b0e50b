//! Closures that run on a device, which [`dx_fn!`](crate::dx_fn) makes.
//!
//! dx-kernels' `queue.iter(...)` takes them. The types in this module are needed only to write a
//! function that takes a closure from its caller:
//!
//! ```
//! use dx_std::closure::{Body, Captures, DxFn};
//! use dx_std::prelude::*;
//!
//! /// Takes any closure from `f32` to `f32`.
//! fn integrate<C: Captures, F: Body<C, f32, f32>>(f: DxFn<C, F>) {
//!     // Pass `f` to `map`, or call it from another closure.
//!     let _twice = dx_fn!(move |x: f32| f.call(f.call(x)));
//! }
//!
//! let a = 2.0;
//! integrate(dx_fn!(move |x| a * x.sqrt()));
//! ```

// rustc chooses a closure's layout, and no stable trait says what a closure holds. So `dx_fn!` does
// closure conversion: each capture becomes a kernel parameter with a checked type, and the closure
// that remains is zero-sized.

pub(crate) mod capture;
pub(crate) mod parameter;

use core::marker::PhantomData;

use dx_abi::Shape;

use crate::abi::arg::Sink;
use crate::abi::param::Cursor;
use parameter::{Argument, Env, Parameter};

/// What [`dx_fn!`](crate::dx_fn) gives: the captures `C`, and the body `F`.
///
/// It is a tuple because rustc infers the types of a closure's parameters through a tuple
/// expression, and not through a call or a struct.
pub type DxFn<C, F> = (WrappedInDxFn<C>, F);

/// The captures of a [`DxFn`]. The trait is sealed.
pub trait Captures: Argument + Copy {}

impl<C: Argument + Copy> Captures for C {}

/// The body of a [`DxFn`] with the captures `C`, which takes an `A` and returns an `R`.
pub trait Body<C: Captures, A, R>: Code + Fn(Env<'_, C::Parameter>, A) -> R {}

impl<C: Captures, A, R, F: Code + Fn(Env<'_, C::Parameter>, A) -> R> Body<C, A, R> for F {}

/// What a function's type needs in order to be part of a kernel.
#[doc(hidden)]
pub trait Code: Copy + Send + Sync + 'static {
    /// Fails to compile unless the function is zero-sized. rustc's error points to the caller of
    /// the first function that uses this constant, so each method that takes a [`DxFn`] uses it.
    const IS_STATELESS: () = assert!(
        size_of::<Self>() == 0,
        "this closure holds data that `dx_fn!` cannot pass to a device\n\
         - to call a closure that captures, make it with `dx_fn!` and write `f.call(x)`\n\
         - a captured variable needs a lower-case name, which must stand in the closure itself \
         and not only in a macro's definition"
    );
}

impl<F: Copy + Send + Sync + 'static> Code for F {}

/// Makes the value of a zero-sized function or closure type.
///
/// # Safety
///
/// The host must have had a value of the type.
#[inline(always)]
unsafe fn conjure<F: Code>() -> F {
    let () = F::IS_STATELESS;
    // SAFETY: the type is zero-sized and inhabited, and its value may be copied to any thread.
    unsafe { core::mem::zeroed() }
}

/// The first half of a [`DxFn`]. Its name shows in rustc's error when a plain closure is passed.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct WrappedInDxFn<C>(C);

/// Captures that are tagged with their source location. The two builds match a kernel's instances
/// by type name, and all the closures of one function have the same type name.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct At<const LINE: u32, const COLUMN: u32, const HASH: u32, C>(C);

impl<const LINE: u32, const COLUMN: u32, const HASH: u32, C> At<LINE, COLUMN, HASH, C> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn wrap(captures: C) -> WrappedInDxFn<Self> {
        WrappedInDxFn(Self(captures))
    }
}

// SAFETY: it reads what `P` does.
unsafe impl<const LINE: u32, const COLUMN: u32, const HASH: u32, P: Parameter> Parameter
    for At<LINE, COLUMN, HASH, P>
{
    type Value<'k> = P::Value<'k>;
    const SHAPE: Shape = P::SHAPE;

    #[inline(always)]
    unsafe fn decode(cursor: &Cursor) -> Self::Value<'_> {
        // SAFETY: passed on from the caller.
        unsafe { P::decode(cursor) }
    }
}

// SAFETY: it writes what `C` does.
unsafe impl<const LINE: u32, const COLUMN: u32, const HASH: u32, C: Argument> Argument
    for At<LINE, COLUMN, HASH, C>
{
    type Parameter = At<LINE, COLUMN, HASH, C::Parameter>;

    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        self.0.encode(sink);
    }
}

/// Gives a closure's body the types of its captures, even where nothing expects the closure yet.
#[doc(hidden)]
pub struct Opener<P>(PhantomData<fn() -> P>);

impl<P> Clone for Opener<P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P> Copy for Opener<P> {}

impl<C: Argument> WrappedInDxFn<C> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn opener(&self) -> Opener<C::Parameter> {
        Opener(PhantomData)
    }
}

impl<P: Parameter> Opener<P> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn open(self, captures: Env<'_, P>) -> P::Value<'_> {
        captures.0
    }
}

/// A [`DxFn`] that is passed to a kernel. It is an [`Argument`] where `C` is one, and a
/// [`Parameter`] where `C` is the matching parameter.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Closure<C, F>(C, PhantomData<F>);

impl<C, F> Closure<C, F> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn new((WrappedInDxFn(captures), _body): DxFn<C, F>) -> Self {
        Self(captures, PhantomData)
    }
}

// SAFETY: it reads what `P` does.
unsafe impl<P: Parameter, F: Code> Parameter for Closure<P, F> {
    type Value<'k> = Callable<'k, P, F>;
    const SHAPE: Shape = P::SHAPE;

    #[inline(always)]
    unsafe fn decode(cursor: &Cursor) -> Self::Value<'_> {
        // SAFETY: passed on from the caller, and only `Closure::new` makes the argument.
        unsafe { Callable { captures: Env(P::decode(cursor)), body: conjure() } }
    }
}

// SAFETY: it writes what `C` does.
unsafe impl<C: Argument, F: Code> Argument for Closure<C, F> {
    type Parameter = Closure<C::Parameter, F>;

    #[inline]
    fn encode(&self, sink: &mut impl Sink) {
        self.0.encode(sink);
    }
}

/// A [`DxFn`] as another closure sees it, once that has captured it.
pub struct Callable<'k, P: Parameter, F> {
    captures: Env<'k, P>,
    body: F,
}

impl<P: Parameter, F: Copy> Clone for Callable<'_, P, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Parameter, F: Copy> Copy for Callable<'_, P, F> {}

impl<'k, P: Parameter, F> Callable<'k, P, F> {
    /// Calls a closure that has one parameter.
    #[inline(always)]
    pub fn call<A, R>(self, argument: A) -> R
    where
        F: Fn(Env<'k, P>, A) -> R,
    {
        (self.body)(self.captures, argument)
    }

    /// Calls a closure that has two parameters.
    #[inline(always)]
    pub fn call2<A, B, R>(self, first: A, second: B) -> R
    where
        F: Fn(Env<'k, P>, A, B) -> R,
    {
        (self.body)(self.captures, first, second)
    }
}
