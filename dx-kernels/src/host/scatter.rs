//! `scatter_add`: a stable sort by index, and then a segmented sum.

use dx_runtime::{AsView, AsViewMut, Launch, Result, View, ViewMut};
use dx_std::math::Real;

use super::indices::IndexList;
use super::scratch::bits;
use super::sort::{Pairs, Sort};
use super::{Destination, Index, Primitives, Target, Workspace, expect_len};
use crate::Number;
use crate::kernels::scatter::{BucketsArgs, scatter_keys, scatter_offsets, scatter_sums};
use crate::number::{Bits, Order};

impl<D: Destination> Primitives<D> {
    /// Adds each value to `out[indices[i]]`, with bits that do not depend on the order of threads.
    ///
    /// An element of `out` gets one addition: the [`sum`](Primitives::sum) of its values, in the
    /// order that they have in `values`. An element that no index names is not written.
    ///
    /// An index past the end of `out` is a panic, which the queue's next wait reports. Nothing is
    /// added then.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if `values` and `indices` differ in length, and those of [every
    /// primitive](Primitives#errors).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_kernels::prelude::*, dx_runtime::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (charges, cells) = (queue.upload(&[1.0f32, 2.0, 4.0])?, queue.upload(&[2u32, 0, 2])?);
    /// let mut density = queue.upload(&[0.5f32; 3])?;
    /// Primitives::new(&queue).scatter_add(&charges, &cells, &mut density)?;
    /// assert_eq!(queue.download(&density)?, [2.5, 0.5, 5.5]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn scatter_add<T: Real + Number, I: Index>(
        &mut self,
        values: impl AsView<T>,
        indices: impl AsView<I>,
        mut out: impl AsViewMut<T>,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        let (values, out) = (values.to_view(), out.to_view_mut());
        let indices = IndexList::new(indices.to_view())?;
        expect_len("scatter_add", "indices", indices.len(), values.len())?;
        if values.is_empty() {
            Ok(())
        } else if u32::try_from(out.len()).is_ok() {
            on.scatter_add::<T, u32>(values, indices, out, workspace)
        } else {
            on.scatter_add::<T, u64>(values, indices, out, workspace)
        }
    }
}

impl Target<'_> {
    /// `K` is the type of the sort's keys, which must hold the length of `out`.
    fn scatter_add<T: Real + Number, K: Bits + Number>(
        &mut self,
        values: View<'_, T>,
        indices: IndexList<'_>,
        out: ViewMut<'_, T>,
        Workspace { partials, secondary, copy, pairs, .. }: &mut Workspace,
    ) -> Result<()> {
        let (len, out_len) = (values.len(), out.len());
        let (mut keys, mut own_values) = pairs.arrays::<K, T::__Word>(self.queue, len, len)?;
        self.launch(
            Launch::cover(len),
            scatter_keys::<K>,
            (indices.argument(), out_len, &mut keys),
        )?;
        self.copy(bits(values)?, own_values.view_mut(..)?)?;

        let (spare_keys, spare_values) = copy.arrays(self.queue, len, len)?;
        let mut sort = Sort {
            from: Pairs { keys, values: own_values },
            to: Pairs { keys: spare_keys, values: spare_values },
            order: Order::unsigned(),
            bits: 0..usize::BITS - out_len.leading_zeros(),
        };
        sort.run(self, partials, secondary)?;
        let sorted = IndexList::new(sort.from.keys.view(..)?)?;
        // SAFETY: these are the bits of the values.
        let values = unsafe { sort.from.values.view(..)?.cast::<T>() }?;

        let buckets = || BucketsArgs { sorted: sorted.argument(), out_len };
        let count = len.min(out_len);
        let (mut offsets, mut sums) = secondary.arrays::<usize, T>(self.queue, count + 1, count)?;
        self.launch(Launch::cover(count + 1), scatter_offsets, (buckets(), &mut offsets))?;
        let segments = IndexList::new(offsets.view(..)?)?;
        self.segmented_reduce::<T, T::__Sum>(values, segments, sums.view_mut(..)?, partials)?;
        // Even with no bucket, a thread must report that the indices are out of bounds.
        let launch = Launch::cover(count.max(1));
        self.launch(launch, scatter_sums::<T>, (buckets(), &offsets, &sums, out))
    }
}
