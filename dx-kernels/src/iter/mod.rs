//! Parallel iterators over device memory, whose closures [`dx_fn!`](dx_std::dx_fn) makes.
//!
//! ```
//! use dx_kernels::prelude::*;
//! use dx_runtime::prelude::*;
//!
//! # fn main() -> dx_runtime::Result<()> {
//! let queue = Device::open(Backend::Cpu, 0)?.queue()?;
//! let x = queue.upload(&[9.0f32, 16.0])?;
//! let mut y = queue.zeros::<f32>(2)?;
//! let a = 2.0f32;
//!
//! queue.iter((&x, &mut y)).for_each(dx_fn!(move |(x, y)| *y += a * x.sqrt()))?;
//! assert_eq!(queue.iter(&y).map(dx_fn!(|y| y * y)).sum()?, 100.0);
//! # Ok(())
//! # }
//! ```
//!
//! A chain does nothing until its *consumer*, such as `for_each` or `sum`. All of it is then fused
//! into that consumer's kernel, with no buffer between its steps.

mod captures;
mod collect;
mod inputs;
mod key;
mod packed;
mod reduce;
mod scan;

use core::fmt;
use core::marker::PhantomData;

use dx_runtime::{Launch, Queue, Result};
use dx_std::__private::{Argument, Closure, Code, Env, Kind, Parameter, Passed, Shape};
use dx_std::closure::{Captures, DxFn};

use crate::host::Plan;
use crate::kernels::chain::Stage;
use crate::kernels::chain::adaptors::{Enumerate, Filter, Map, Unfiltered};
use crate::kernels::chain::for_each::{ITEMS, for_each_chunks, for_each_tiles};
use crate::kernels::tile::THREADS;
pub use captures::{Atomics, Cells};
pub use inputs::IntoInputs;
pub use key::Key;
pub use packed::Reducible;

/// Gives [`Queue`] the method `iter`.
pub trait QueueIter {
    /// Starts a chain over `inputs`.
    ///
    /// | Input | Item |
    /// |---|---|
    /// | `&buffer`, or a `View` | `T` |
    /// | `&mut buffer`, or a `ViewMut` | `&mut T` |
    /// | A range of integers, `a..b` or `a..=b` | Each number |
    /// | A tuple of up to eight inputs | A tuple of their items |
    ///
    /// If the parts of a tuple differ in length, the consumer returns an error and nothing runs.
    fn iter<I: IntoInputs>(&self, inputs: I) -> Iter<'_, I::__Inputs, I::__Argument>;
}

impl QueueIter for Queue {
    fn iter<I: IntoInputs>(&self, inputs: I) -> Iter<'_, I::__Inputs, I::__Argument> {
        let (len, plan) = (inputs.__len(), Plan::of(self.device()));
        Iter { queue: self, plan, len, arguments: inputs.__into_argument(), stage: PhantomData }
    }
}

/// A chain of steps over device memory, from [`QueueIter::iter`].
///
/// `S` describes the steps, and `A` holds their buffers and captures. A consumer that returns a
/// value waits for the queue, and so reports a closure's panic. The others only queue their work.
///
/// # Errors
///
/// Every consumer returns `InvalidArgument`, before anything runs, if the inputs differ in length
/// or a range has 2^63 numbers or more. It also returns the errors of [`Queue::launch`], and
/// `OutOfMemory` if it cannot allocate its buffers. One that waits also returns the errors of
/// [`Queue::download`].
#[must_use = "a chain does nothing until a consumer such as `for_each` or `collect` runs it"]
pub struct Iter<'q, S, A> {
    queue: &'q Queue,
    plan: Plan,
    /// The length of every input, or why there is none. The kernels rely on it.
    len: Result<usize>,
    arguments: A,
    stage: PhantomData<fn() -> S>,
}

/// The chain that `map` gives.
type Mapped<'q, S, A, C, F, R> =
    Iter<'q, Map<S, <C as Argument>::Parameter, F, R>, (A, Closure<C, F>)>;

/// The chain that `filter` gives.
type Filtered<'q, S, A, C, F> =
    Iter<'q, Filter<S, <C as Argument>::Parameter, F>, (A, Closure<C, F>)>;

impl<'q, S: Stage, A: Argument<Parameter = S::Parameter>> Iter<'q, S, A> {
    /// Replaces each item with the closure's result for it.
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let table = queue.upload(&[10, 20, 30])?;
    /// let picks = queue.upload(&[2usize, 0])?;
    /// let picked = queue.iter(&picks).map(dx_fn!(|i| table[i])).collect()?;
    /// assert_eq!(queue.download(&picked)?, [30, 10]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn map<C: Captures, F, R: 'static>(self, f: DxFn<C, F>) -> Mapped<'q, S, A, C, F, R>
    where
        F: Code + for<'k> Fn(Env<'k, C::Parameter>, S::Item<'k>) -> R,
    {
        let () = F::IS_STATELESS;
        self.then(Closure::new(f))
    }

    /// Keeps the items for which the closure is true. It gets a reference, as in
    /// [`Iterator::filter`].
    pub fn filter<C: Captures, F>(self, keeps: DxFn<C, F>) -> Filtered<'q, S, A, C, F>
    where
        F: Code + for<'k> Fn(Env<'k, C::Parameter>, &S::Item<'k>) -> bool,
    {
        let () = F::IS_STATELESS;
        self.then(Closure::new(keeps))
    }

    /// Pairs each item with its index. It must come before any `filter`.
    pub fn enumerate(self) -> Iter<'q, Enumerate<S>, (A, ())>
    where
        S: Unfiltered,
    {
        self.then(())
    }

    /// Calls the closure once for each item, in no particular order. It does not wait.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    pub fn for_each<C: Captures, F>(self, f: DxFn<C, F>) -> Result<()>
    where
        F: Code + for<'k> Fn(Env<'k, C::Parameter>, S::Item<'k>),
    {
        let () = F::IS_STATELESS;
        self.map(f).run()
    }

    /// Lets tests run one device's strategy on another device.
    #[doc(hidden)]
    pub fn __with_plan(self, plan: Plan) -> Self {
        Self { plan, ..self }
    }

    /// Adds the adaptor `T`, which takes `argument`.
    fn then<T, B>(self, argument: B) -> Iter<'q, T, (A, B)> {
        let Self { queue, plan, len, arguments, .. } = self;
        Iter { queue, plan, len, arguments: (arguments, argument), stage: PhantomData }
    }

    /// Evaluates every item once, for the closures' side effects.
    fn run(self) -> Result<()> {
        let (len, chain) = (self.len?, Passed(&self.arguments));
        // SAFETY: `len` is the length of the inputs, and the launches are one-dimensional.
        unsafe {
            if self.plan.gpu {
                let launch = Launch::new(len.div_ceil(ITEMS * THREADS), THREADS);
                self.queue.launch_unsafe(launch, for_each_tiles::<S>, (chain, len))
            } else {
                let size = self.plan.shared_chunk(len, 1);
                let launch = self.plan.chunks(len.div_ceil(size));
                self.queue.launch_unsafe(launch, for_each_chunks::<S>, (chain, len, size))
            }
        }
    }
}

impl<S, A> fmt::Debug for Iter<'_, S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Iter").field("queue", self.queue).field("len", &self.len).finish()
    }
}

/// Refuses to compile if `P` can write, for a consumer that may call a closure twice for one item.
pub(crate) const fn assert_read_only<P: Parameter>() {
    const fn writes(shape: Shape) -> bool {
        match shape {
            Shape::One(slot, _) => !matches!(slot.kind, Kind::Value | Kind::Slice),
            Shape::Group([]) => false,
            Shape::Group([(_, first), rest @ ..]) => writes(*first) || writes(Shape::Group(rest)),
        }
    }
    assert!(
        !writes(P::SHAPE),
        "this consumer may call a closure twice for one item, so its chain cannot have a mutable \
         input or capture `Cells` or `Atomics`; do the writing in a `for_each` of its own"
    );
}
