//! `min_by_key`, `max_by_key` and `sort_by_key`.

use dx_runtime::{Buffer, Launch, Queue, Result};
use dx_std::__private::{Argument, Code, Env, Passed};
use dx_std::closure::{Captures, DxFn};
use dx_std::prelude::*;

use super::inputs::Writing;
use super::reduce::total_of;
use super::{Iter, QueueIter, assert_read_only};
use crate::host::{Plan, refuse};
use crate::kernels::chain::adaptors::Enumerate;
use crate::kernels::chain::for_each::fetch;
use crate::kernels::chain::inputs::Mutable;
use crate::kernels::chain::{Stage, Yields};
use crate::kernels::tree::Static;
use crate::number::{Bits, Sealed};
use crate::{Number, Operator, Primitives};

/// What items can be ordered by: an integer of up to 64 bits, a float, a `bool` or a `char`.
///
/// -0.0 is less than 0.0. Only dx implements this trait.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a key",
    note = "return an integer of up to 64 bits, a float, a `bool` or a `char`",
    note = "to order by two numbers, put the first in the high bits of a `u64`"
)]
pub trait Key: Copy + 'static {
    #[doc(hidden)]
    type __Unsigned: Number + Bits;

    /// An integer that is ordered as the key is, or `None` for a NaN.
    #[doc(hidden)]
    fn __unsigned(self) -> Option<Self::__Unsigned>;
}

macro_rules! keys {
    ($($type:ty => $number:ty: $unsigned:ty;)*) => {$(
        impl Key for $type {
            type __Unsigned = $unsigned;

            #[inline(always)]
            fn __unsigned(self) -> Option<$unsigned> {
                let (order, bits) = (<$number>::__ORDER, <$number>::from(self).__bits());
                (!order.is_nan(bits)).then_some(order.key(bits))
            }
        }
    )*};
}

keys! {
    bool => u32: u32; char => u32: u32;
    u8 => u32: u32; u16 => u32: u32; u32 => u32: u32; u64 => u64: u64; usize => usize: u64;
    i8 => i32: u32; i16 => i32: u32; i32 => i32: u32; i64 => i64: u64; isize => isize: u64;
    f32 => f32: u32; f64 => f64: u64;
}

/// What items are compared by: the key, and then a tie-break. The greatest rank wins.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
struct Rank {
    key: u64,
    /// The index plus 1 for a maximum, and the inverted index for a minimum, so that the last or
    /// the first item wins a tie. It is 0 for no item.
    tie_break: usize,
}

struct Greatest;

impl Operator<Rank> for Greatest {
    const IDENTITY: Rank = Rank { key: 0, tie_break: 0 };
    const __IS_EXACT: bool = true;

    #[inline(always)]
    fn combine(left: Rank, right: Rank) -> Rank {
        if (left.key, left.tie_break) < (right.key, right.tie_break) { right } else { left }
    }
}

/// The tie-break of the greatest rank. It is not generic, so that its kernel is built only once.
fn winner(queue: &Queue, plan: Plan, ranks: Buffer<Rank>) -> Result<Option<usize>> {
    let greatest = total_of(queue, plan, ranks, &Static::<Greatest>::NEW)?;
    Ok(greatest.map(|rank| rank.tie_break).filter(|&tie_break| tie_break != 0))
}

impl<S: Stage, A: Argument<Parameter = S::Parameter>> Iter<'_, S, A> {
    /// The first item with the smallest key, if there is one. NaN keys are ignored.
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
    /// let x = queue.upload(&[3.0f32, -1.0, -4.0])?;
    /// let nearest = queue.iter(&x).enumerate().min_by_key(dx_fn!(|(_, x)| x.abs()))?;
    /// assert_eq!(nearest, Some((1, -1.0)));
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn min_by_key<T: DxData, K: Key, C: Captures, F>(self, key: DxFn<C, F>) -> Result<Option<T>>
    where
        S: Yields<T>,
        F: Code + Fn(Env<'_, C::Parameter>, &T) -> K,
    {
        let () = F::IS_STATELESS;
        const { assert_read_only::<S::Parameter>() };
        self.extreme::<false, T, K, C, F>(key)
    }

    /// The last item with the largest key, if there is one. NaN keys are ignored.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    pub fn max_by_key<T: DxData, K: Key, C: Captures, F>(self, key: DxFn<C, F>) -> Result<Option<T>>
    where
        S: Yields<T>,
        F: Code + Fn(Env<'_, C::Parameter>, &T) -> K,
    {
        let () = F::IS_STATELESS;
        const { assert_read_only::<S::Parameter>() };
        self.extreme::<true, T, K, C, F>(key)
    }

    /// Reduces the items' ranks to an index, and then evaluates that one item again. Threads so
    /// exchange only ranks, and `T` need not be `Pod`.
    fn extreme<const IS_MAX: bool, T: DxData, K: Key, C: Captures, F>(
        self,
        key: DxFn<C, F>,
    ) -> Result<Option<T>>
    where
        S: Yields<T>,
        F: Code + Fn(Env<'_, C::Parameter>, &T) -> K,
    {
        let ranks = self.then::<Enumerate<S>, _>(()).map(dx_fn!(move |(i, item): (usize, T)| {
            match key.call(&item).__unsigned().map(Into::<u64>::into) {
                Some(key) if IS_MAX => Rank { key, tie_break: i + 1 },
                Some(key) => Rank { key: !key, tie_break: !i },
                None => Greatest::IDENTITY,
            }
        }));
        let (queue, totals) = (ranks.queue, ranks.totals(&Static::<Greatest>::NEW)?);
        let Some(tie_break) = winner(queue, ranks.plan, totals)? else { return Ok(None) };
        let index = if IS_MAX { tie_break - 1 } else { !tie_break };
        let (((chain, ()), _), mut item) = (&ranks.arguments, queue.__for_output::<T>(1)?);
        let arguments = (Passed(chain), ranks.len?, index, &mut item);
        // SAFETY: `ranks.len` is the length of the inputs, and there is one thread.
        unsafe { queue.launch_unsafe(Launch::new(1, 1), fetch::<S, T>, arguments) }?;
        Ok(queue.download(&item)?.pop())
    }
}

impl<T: DxData> Iter<'_, Mutable<T>, Writing<'_, T>> {
    /// Sorts the buffer from the smallest key to the largest, with NaN keys last. Elements with
    /// equal keys keep their order. It does not wait.
    ///
    /// It calls the closure once for each element, and needs room for a copy of the buffer, and for
    /// two each of the keys and of 32-bit indices.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if the buffer has 2^32 elements or more, and those of [every
    /// consumer](Iter#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let mut points = queue.upload(&[[1.0f32, 9.0], [2.0, 7.0], [3.0, 8.0]])?;
    /// queue.iter(&mut points).sort_by_key(dx_fn!(|point| point[1]))?;
    /// assert_eq!(queue.download(&points)?, [[2.0, 7.0], [3.0, 8.0], [1.0, 9.0]]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn sort_by_key<K: Key, C: Captures, F>(self, key: DxFn<C, F>) -> Result<()>
    where
        F: Code + Fn(Env<'_, C::Parameter>, &T) -> K,
    {
        let () = F::IS_STATELESS;
        let Self { queue, plan, arguments: Writing(mut elements), .. } = self;
        if u32::try_from(elements.len()).is_err() {
            return refuse(format_args!(
                "`sort_by_key` takes fewer than 2^32 elements, and there are {}; collect the keys \
                 and use `Primitives::sort_pairs`",
                elements.len()
            ));
        }
        // The sign of a computed NaN depends on the device, so all NaNs get one key.
        let unsigned = dx_fn!(move |element: T| {
            key.call(&element).__unsigned().unwrap_or(!<K::__Unsigned as Bits>::ZERO)
        });
        let mut keys = queue.iter(&elements).__with_plan(plan).map(unsigned).collect()?;
        let mut order = queue.__for_output::<u32>(keys.len())?;
        let mut primitives = Primitives::__with_plan(queue, plan);
        primitives.iota(&mut order)?;
        primitives.sort_pairs(&mut keys, &mut order)?;
        drop((keys, primitives));
        let gather = dx_fn!(|i: u32| elements[i as usize]);
        let sorted = queue.iter(&order).__with_plan(plan).map(gather).collect()?;
        queue.copy(&sorted, &mut elements)
    }
}
