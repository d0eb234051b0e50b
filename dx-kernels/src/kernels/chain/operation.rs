//! The operations with which a chain is reduced or scanned, as kernel parameters.

use dx_std::__private::{Argument, Closure, Code, Copied, Cursor, Env, Parameter, Shape, Sink};
use dx_std::Pod;

use super::Value;
use crate::Operator;
use crate::kernels::tree::{Combine, Static};

/// A kernel parameter that gives an associative operation and its identity.
pub trait Operation<T>: Parameter {
    /// As [`Operator::__IS_EXACT`].
    const IS_EXACT: bool;

    fn identity(own: Value<'_, Self>) -> T;

    fn combine(own: Value<'_, Self>, left: T, right: T) -> T;
}

impl<T: Copy, O: Operation<T>> Combine<T> for Env<'_, O> {
    // Even if the operation cannot panic, the chain before it can.
    const MAY_PANIC: bool = true;

    #[inline(always)]
    fn identity(self) -> T {
        O::identity(self.0)
    }

    #[inline(always)]
    fn combine(self, left: T, right: T) -> T {
        O::combine(self.0, left, right)
    }
}

/// An identity and a closure.
impl<T, P, F> Operation<T> for (Copied<T>, Closure<P, F>)
where
    T: Pod,
    P: Parameter,
    F: Code + Fn(Env<'_, P>, T, T) -> T,
{
    const IS_EXACT: bool = false;

    #[inline(always)]
    fn identity((identity, _): Value<'_, Self>) -> T {
        identity
    }

    #[inline(always)]
    fn combine((_, op): Value<'_, Self>, left: T, right: T) -> T {
        op.call2(left, right)
    }
}

impl<T: Pod, O: Operator<T> + 'static> Operation<T> for Static<O> {
    const IS_EXACT: bool = O::__IS_EXACT;

    #[inline(always)]
    fn identity((): ()) -> T {
        O::IDENTITY
    }

    #[inline(always)]
    fn combine((): (), left: T, right: T) -> T {
        O::combine(left, right)
    }
}

// SAFETY: it reads nothing.
unsafe impl<O: 'static> Parameter for Static<O> {
    type Value<'k> = ();
    const SHAPE: Shape = Shape::Group(&[]);

    #[inline(always)]
    unsafe fn decode(_: &Cursor) {}
}

// SAFETY: it writes nothing.
unsafe impl<O: 'static> Argument for Static<O> {
    type Parameter = Self;

    #[inline]
    fn encode(&self, _: &mut impl Sink) {}
}
