//! `sum`, `count` and `reduce`.

use dx_runtime::{Buffer, Launch, Queue, Result};
use dx_std::__private::{Argument, Closure, Code, Copied, Env, Passed};
use dx_std::closure::{Captures, DxFn};
use dx_std::{Pod, dx_fn};

use super::packed::{Maybe, Reducible};
use super::{Iter, QueueIter};
use crate::host::Plan;
use crate::kernels::chain::operation::Operation;
use crate::kernels::chain::reduce::{reduce_chunks, reduce_tiles, tile_rows};
use crate::kernels::chain::{Stage, Yields};
use crate::kernels::tile::{self, THREADS, WARPS};
use crate::kernels::tree::Static;
use crate::{Number, Operator, Primitives};

/// [`Sum`](crate::Sum) with -0.0 as the identity of floats, so that it can stand in for any dropped
/// item without changing a bit.
struct Add;

impl<T: Number> Operator<T> for Add {
    const IDENTITY: T = T::__NO_TERM;
    const __IS_EXACT: bool = !T::__IS_FLOAT;

    #[inline(always)]
    fn combine(left: T, right: T) -> T {
        T::__Sum::combine(left, right)
    }
}

impl<S: Stage, A: Argument<Parameter = S::Parameter>> Iter<'_, S, A> {
    /// The sum of the items. Integers wrap, and floats take the order of
    /// [`Primitives::reduce`], with a gap for each item that a filter drops.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    pub fn sum<T: Number>(self) -> Result<T>
    where
        S: Yields<T>,
    {
        let totals = self.totals(&Static::<Add>::NEW)?;
        let sum = Primitives::__with_plan(self.queue, self.plan).sum(&totals)?;
        // Gaps alone add up to -0.0, and the sum of no items is 0.0.
        Ok(if S::FILTERS { Add::combine(sum, T::__Sum::IDENTITY) } else { sum })
    }

    /// How many items there are.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// assert_eq!(queue.iter(0..100).filter(dx_fn!(|n| n % 7 == 0)).count()?, 15);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn count(self) -> Result<usize> {
        self.map(dx_fn!(|_| 1usize)).sum()
    }

    /// Combines all the items, or gives `None` if there are none.
    ///
    /// `op` must be associative, and need not commute: its first parameter stands for the earlier
    /// items. The grouping is that of [`sum`](Self::sum).
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let x = queue.upload(&[3, -1, 4])?;
    /// let ranges = queue.iter(&x).map(dx_fn!(|x: i32| (x, x)));
    /// assert_eq!(ranges.reduce(dx_fn!(|a, b| (a.0.min(b.0), a.1.max(b.1))))?, Some((-1, 4)));
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn reduce<T, How, C: Captures, F>(self, op: DxFn<C, F>) -> Result<Option<T>>
    where
        S: Yields<T>,
        T: Reducible<How>,
        F: Code + Fn(Env<'_, C::Parameter>, T, T) -> T,
    {
        let () = F::IS_STATELESS;
        let join = dx_fn!(move |left: Maybe<T::__Packed>, right: Maybe<T::__Packed>| {
            match (left.get(), right.get()) {
                (Some(left), Some(right)) => {
                    Maybe::some(op.call2(T::__unpack(left), T::__unpack(right)).__pack())
                }
                (Some(_), None) => left,
                (None, _) => right,
            }
        });
        let op = (Copied(Maybe::<T::__Packed>::NONE), Closure::new(join));
        let chain = self.map(dx_fn!(|item: T| Maybe::some(item.__pack())));
        let total = total_of(chain.queue, chain.plan, chain.totals(&op)?, &op)?;
        Ok(total.and_then(Maybe::get).map(T::__unpack))
    }

    /// The total of each tile or chunk. The operation's identity must change no value.
    pub(super) fn totals<T: Pod, O>(&self, op: &O) -> Result<Buffer<T>>
    where
        S: Yields<T>,
        O: Argument<Parameter: Operation<T>>,
    {
        let (len, rows) = (self.len.clone()?, tile_rows::<T>());
        let fits = rows != 0 && (rows * THREADS + WARPS) * size_of::<T>() <= self.plan.shared_bytes;
        if !self.plan.gpu || !fits || self.plan.are_too_few(len / tile::size(rows)) {
            return self.chunk_totals(op, self.plan.shared_chunk(len, 2));
        }
        let mut totals = self.queue.__for_output(len.div_ceil(tile::size(rows)))?;
        let launch = Launch::new(totals.len(), THREADS);
        let arguments = (Passed(&self.arguments), len, Passed(op), &mut totals);
        // SAFETY: `len` is the length of the inputs, and there is a block for each tile.
        unsafe { self.queue.launch_unsafe(launch, reduce_tiles::<S, T, O::Parameter>, arguments) }?;
        Ok(totals)
    }

    /// The total of each chunk of `size` items.
    pub(super) fn chunk_totals<T: Pod, O>(&self, op: &O, size: usize) -> Result<Buffer<T>>
    where
        S: Yields<T>,
        O: Argument<Parameter: Operation<T>>,
    {
        let len = self.len.clone()?;
        let mut totals = self.queue.__for_output(len.div_ceil(size))?;
        let launch = self.plan.chunks(totals.len());
        let arguments = (Passed(&self.arguments), len, Passed(op), &mut totals, size);
        // SAFETY: `len` is the length of the inputs, and the launch is one-dimensional.
        unsafe {
            self.queue.launch_unsafe(launch, reduce_chunks::<S, T, O::Parameter>, arguments)
        }?;
        Ok(totals)
    }
}

/// Combines the totals of tiles or chunks, if there are any, and waits for the result.
pub(super) fn total_of<T: Pod, O: Argument<Parameter: Operation<T>>>(
    queue: &Queue,
    plan: Plan,
    mut totals: Buffer<T>,
    op: &O,
) -> Result<Option<T>> {
    // The totals are few, so the kernel for chunks is fast enough on any device, and the build
    // needs no kernel for tiles.
    let size = if plan.gpu { 32 } else { plan.chunk };
    while totals.len() > 1 {
        totals = queue.iter(&totals).__with_plan(plan).chunk_totals(op, size)?;
    }
    Ok(queue.download(&totals)?.pop())
}
