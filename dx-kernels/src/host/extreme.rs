//! `min`, `max`, `argmin` and `argmax`: the best element of each run, and then the best of those.

use dx_runtime::{AsView, AsViewMut, Launch, Result, View, ViewMut};

use super::destination::Sealed;
use super::scratch::bits;
use super::{Destination, Primitives, Scratch, Target, expect_len};
use crate::Number;
use crate::kernels::extreme::{BATCH, Best, THREADS, extreme_chunks, extreme_index, extreme_tiles};
use crate::number::{Bits, Order};

/// Chunks grow so that there are about this many at most, as one thread compares their results.
const MAX_CHUNKS: usize = 1 << 16;

impl Primitives {
    /// The element that [`argmin`](Self::argmin) finds.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn min<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<T>> {
        Ok(self.argmin(x)?.map(|(_, value)| value))
    }

    /// The element that [`argmax`](Self::argmax) finds.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn max<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<T>> {
        Ok(self.argmax(x)?.map(|(_, value)| value))
    }

    /// As [`argmax`](Self::argmax), for the smallest element.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn argmin<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<(usize, T)>> {
        self.extreme(x.to_view(), T::__ORDER.reversed())
    }

    /// The index and the value of the first largest element, if there is one.
    ///
    /// NaNs are ignored, and -0.0 counts as less than 0.0.
    ///
    /// # Errors
    ///
    /// Those of [every primitive](Primitives#errors).
    pub fn argmax<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<(usize, T)>> {
        self.extreme(x.to_view(), T::__ORDER)
    }

    fn extreme<T: Number>(
        &mut self,
        x: View<'_, T>,
        order: Order<T::__Word>,
    ) -> Result<Option<(usize, T)>> {
        let (mut on, workspace) = self.0.__parts()?;
        let bests = on.best_of_each_run(bits(x)?, order, &mut workspace.partials)?;
        let best = on.queue.download(&bests)?.into_iter().fold(Best::NONE, Best::or);
        Ok((best.index != usize::MAX).then(|| (best.index, T::__number(order.bits(best.key)))))
    }
}

impl<D: Destination> Primitives<D> {
    /// As [`argmax_into`](Self::argmax_into), for the smallest element.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `index` has one element, and those of [every
    /// primitive](Primitives#errors).
    pub fn argmin_into<T: Number>(
        &mut self,
        x: impl AsView<T>,
        mut index: impl AsViewMut<usize>,
    ) -> Result<()> {
        expect_len("argmin_into", "index", index.to_view().len(), 1)?;
        self.extreme_into(bits(x.to_view())?, T::__ORDER.reversed(), index.to_view_mut())
    }

    /// Sets one element on the device to the index that [`argmax`](Primitives::argmax) finds, or to
    /// `usize::MAX` if it finds none. It does not wait.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `index` has one element, and those of [every
    /// primitive](Primitives#errors).
    pub fn argmax_into<T: Number>(
        &mut self,
        x: impl AsView<T>,
        mut index: impl AsViewMut<usize>,
    ) -> Result<()> {
        expect_len("argmax_into", "index", index.to_view().len(), 1)?;
        self.extreme_into(bits(x.to_view())?, T::__ORDER, index.to_view_mut())
    }

    fn extreme_into<B: Bits>(
        &mut self,
        x: View<'_, B>,
        order: Order<B>,
        index: ViewMut<'_, usize>,
    ) -> Result<()> {
        let (mut on, workspace) = self.0.__parts()?;
        let bests = on.best_of_each_run(x, order, &mut workspace.partials)?;
        let threads = if on.plan.gpu { THREADS } else { 1 };
        on.launch(Launch::new(1, threads), extreme_index::<B>, (&bests, index))
    }
}

impl Target<'_> {
    /// The first pass: splits `x` into runs, and finds the element of each whose key in `order` is
    /// the largest.
    fn best_of_each_run<'s, B: Bits>(
        &mut self,
        x: View<'_, B>,
        order: Order<B>,
        scratch: &'s mut Scratch,
    ) -> Result<ViewMut<'s, Best<B>>> {
        let size = if self.plan.gpu {
            self.plan.run_size(x.len(), BATCH * THREADS)
        } else {
            self.plan.chunk.max(x.len() / MAX_CHUNKS)
        };
        let count = x.len().div_ceil(size);
        let mut bests = scratch.array(self.queue, count)?;
        let arguments = (x, order, size, &mut bests);
        if self.plan.gpu {
            self.launch(Launch::new(count, THREADS), extreme_tiles::<B>, arguments)?;
        } else {
            self.launch(self.plan.chunks(count), extreme_chunks::<B>, arguments)?;
        }
        Ok(bests)
    }
}
