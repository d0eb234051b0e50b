//! The stages that follow a chain's inputs. `P` and `F` are a closure's captures and body.

use core::marker::PhantomData;

use dx_std::__private::{Closure, Code, Env, Parameter};
use dx_std::DxData;

use super::inputs::{Inputs, Mutable};
use super::{Loaded, Stage, Value, Yields};

/// A chain that has an item for each index.
#[diagnostic::on_unimplemented(
    message = "after `filter`, the position of an item is not known",
    note = "call `enumerate` before `filter`, or `collect` the items and start a new chain"
)]
pub trait Unfiltered: Stage {}

#[diagnostic::do_not_recommend]
impl<I: Inputs> Unfiltered for I {}

/// Implements `Stage` for an adaptor of `S`, whose own parameter follows that of `S`.
macro_rules! adaptor {
    (
        impl[$($generics:tt)*] $type:ty, $parameter:ty, FILTERS = $filters:expr;
        |$own:pat_param, $item:ident, $i:pat_param| -> $output:ty $body:block
    ) => {
        impl<$($generics)*> Stage for $type {
            type Parameter = (S::Parameter, $parameter);
            type Inputs = S::Inputs;
            type Item<'k> = $output;
            const FILTERS: bool = $filters;

            #[inline(always)]
            fn inputs(
                own: Value<'_, Self::Parameter>,
            ) -> Value<'_, <S::Inputs as Inputs>::Parameter> {
                S::inputs(own.0)
            }

            #[inline(always)]
            unsafe fn item<'k>(
                (earlier, $own): Value<'k, Self::Parameter>,
                loaded: Loaded<S>,
                i: usize,
            ) -> Option<Self::Item<'k>> {
                // SAFETY: passed on from the caller.
                let $item = unsafe { S::item(earlier, loaded, i) }?;
                let $i = i;
                $body
            }
        }
    };
}

pub struct Map<S, P, F, R>(PhantomData<(S, P, F, R)>);

adaptor! {
    impl[S: Stage, P: Parameter, F: Code + for<'k> Fn(Env<'k, P>, S::Item<'k>) -> R, R: 'static]
    Map<S, P, F, R>, Closure<P, F>, FILTERS = S::FILTERS;
    |f, item, _| -> R { Some(f.call(item)) }
}

#[diagnostic::do_not_recommend]
impl<S: Unfiltered, P, F, R> Unfiltered for Map<S, P, F, R> where Self: Stage {}

pub struct Filter<S, P, F>(PhantomData<(S, P, F)>);

adaptor! {
    impl[S: Stage, P: Parameter, F: Code + for<'k> Fn(Env<'k, P>, &S::Item<'k>) -> bool]
    Filter<S, P, F>, Closure<P, F>, FILTERS = true;
    |keeps, item, _| -> S::Item<'k> { if keeps.call(&item) { Some(item) } else { None } }
}

/// Pairs each item with its index among the inputs.
pub struct Enumerate<S>(PhantomData<S>);

adaptor! {
    impl[S: Stage] Enumerate<S>, (), FILTERS = S::FILTERS;
    |(), item, i| -> (usize, S::Item<'k>) { Some((i, item)) }
}

#[diagnostic::do_not_recommend]
impl<S: Unfiltered> Unfiltered for Enumerate<S> {}

/// Writes each item to its index in a buffer, which has the length of the inputs.
pub struct Store<S, T>(PhantomData<(S, T)>);

adaptor! {
    impl[S: Yields<T>, T: DxData] Store<S, T>, Mutable<T>, FILTERS = S::FILTERS;
    |out, item, i| -> () {
        // SAFETY: `out` has the length of the inputs, and index `i` comes up only once.
        unsafe { out.add(i).write(item) };
        Some(())
    }
}
