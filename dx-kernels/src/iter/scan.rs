//! `scan` and `exclusive_scan`.

use dx_runtime::{Buffer, Launch, Result};
use dx_std::__private::{Argument, Closure, Code, Copied, Env, Passed};
use dx_std::Pod;
use dx_std::closure::{Captures, DxFn};

use super::{Iter, QueueIter, assert_read_only};
use crate::kernels::chain::adaptors::Unfiltered;
use crate::kernels::chain::operation::Operation;
use crate::kernels::chain::scan::{scan_chunks, scan_tiles, scan_tiles_from, tile_rows};
use crate::kernels::chain::{Stage, Yields};
use crate::kernels::look_back::{self, Padded};
use crate::kernels::reduce::LEAF;
use crate::kernels::tile::{self, THREADS};

impl<S: Stage, A: Argument<Parameter = S::Parameter>> Iter<'_, S, A> {
    /// A new buffer whose element `i` combines the items up to and including item `i`. It does not
    /// wait, and cannot follow a `filter`.
    ///
    /// `op` must be associative, and `identity` must change no value. The order is that of
    /// [`Primitives::inclusive_scan`](crate::Primitives::inclusive_scan).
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
    /// let factorials = queue.iter(1..=4u32).scan(1, dx_fn!(|a, b| a * b))?;
    /// assert_eq!(queue.download(&factorials)?, [1, 2, 6, 24]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn scan<T: Pod, C: Captures, F>(self, identity: T, op: DxFn<C, F>) -> Result<Buffer<T>>
    where
        S: Yields<T> + Unfiltered,
        F: Code + Fn(Env<'_, C::Parameter>, T, T) -> T,
    {
        let () = F::IS_STATELESS;
        const { assert_read_only::<S::Parameter>() };
        self.scan_with(&(Copied(identity), Closure::new(op)), true)
    }

    /// As [`scan`](Self::scan), but element `i` combines only the items before item `i`.
    ///
    /// # Errors
    ///
    /// Those of [every consumer](Iter#errors).
    pub fn exclusive_scan<T: Pod, C: Captures, F>(
        self,
        identity: T,
        op: DxFn<C, F>,
    ) -> Result<Buffer<T>>
    where
        S: Yields<T> + Unfiltered,
        F: Code + Fn(Env<'_, C::Parameter>, T, T) -> T,
    {
        let () = F::IS_STATELESS;
        const { assert_read_only::<S::Parameter>() };
        self.scan_with(&(Copied(identity), Closure::new(op)), false)
    }

    fn scan_with<T: Pod, O>(&self, op: &O, inclusive: bool) -> Result<Buffer<T>>
    where
        S: Yields<T>,
        O: Argument<Parameter: Operation<T>>,
    {
        let (len, rows) = (self.len.clone()?, tile_rows::<T>());
        if !self.plan.gpu || rows == 0 {
            return self.scan_chunks(op, inclusive, self.plan.shared_chunk(len, LEAF));
        }
        let tiles = len.div_ceil(tile::size(rows));
        if !self.plan.cooperative {
            return self.scan_tiles_twice(op, inclusive, tiles);
        }
        let mut status = self.queue.zeros::<u64>(look_back::words(tiles))?;
        let mut out = self.queue.__for_output(len)?;
        let launch = Launch::new(tiles, THREADS).shared::<Padded<T>>(look_back::USERS);
        let arguments = (Passed(&self.arguments), Passed(op), &mut out, inclusive, &mut status);
        // SAFETY: `out` has the length of the inputs, and there is a block for each tile.
        unsafe { self.queue.launch_unsafe(launch, scan_tiles::<S, T, O::Parameter>, arguments) }?;
        Ok(out)
    }

    /// Reduce-then-scan: reduces each tile, scans those totals, and then scans each tile from its
    /// prefix.
    fn scan_tiles_twice<T: Pod, O>(
        &self,
        op: &O,
        inclusive: bool,
        tiles: usize,
    ) -> Result<Buffer<T>>
    where
        S: Yields<T>,
        O: Argument<Parameter: Operation<T>>,
    {
        let (Self { queue, plan, .. }, len) = (self, self.len.clone()?);
        let mut out = queue.__for_output(len)?;
        let mut pass = |starts: &Buffer<T>, totals: &mut Buffer<T>| {
            let (launch, kernel) =
                (Launch::new(tiles, THREADS), scan_tiles_from::<S, T, O::Parameter>);
            let arguments =
                (Passed(&self.arguments), Passed(op), &mut out, inclusive, starts, totals);
            // SAFETY: `out` has the length of the inputs, and there is a block for each tile.
            unsafe { queue.launch_unsafe(launch, kernel, arguments) }
        };
        let mut starts = queue.__for_output(0)?;
        if tiles > 1 {
            let mut totals = queue.__for_output(tiles)?;
            pass(&starts, &mut totals)?;
            // The totals are few, so the kernel for chunks is fast enough.
            starts = queue.iter(&totals).__with_plan(*plan).scan_chunks(op, false, 4 * LEAF)?;
        }
        pass(&starts, &mut queue.__for_output(0)?)?;
        Ok(out)
    }

    fn scan_chunks<T: Pod, O>(&self, op: &O, inclusive: bool, size: usize) -> Result<Buffer<T>>
    where
        S: Yields<T>,
        O: Argument<Parameter: Operation<T>>,
    {
        let (Self { queue, plan, .. }, len) = (self, self.len.clone()?);
        let starts = if len > size {
            let totals = self.chunk_totals(op, size)?;
            queue.iter(&totals).__with_plan(*plan).scan_chunks(op, false, plan.chunk)?
        } else {
            queue.__for_output(0)?
        };
        let mut out = queue.__for_output(len)?;
        let launch = plan.chunks(len.div_ceil(size));
        let arguments = (Passed(&self.arguments), Passed(op), &mut out, inclusive, &starts, size);
        // SAFETY: `out` has the length of the inputs.
        unsafe { queue.launch_unsafe(launch, scan_chunks::<S, T, O::Parameter>, arguments) }?;
        Ok(out)
    }
}
