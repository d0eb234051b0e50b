//! `min`, `max`, `argmin` and `argmax`. The host compares the best of each run.

use dx_runtime::{AsView, Launch, Result, View};

use super::Primitives;
use super::scratch::bits;
use crate::Number;
use crate::kernels::extreme::{BATCH, Best, THREADS, extreme_chunks, extreme_tiles};
use crate::number::Order;

impl Primitives {
    /// The element that [`argmin`](Self::argmin) finds.
    pub fn min<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<T>> {
        Ok(self.argmin(x)?.map(|(_, value)| value))
    }

    /// The element that [`argmax`](Self::argmax) finds.
    pub fn max<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<T>> {
        Ok(self.argmax(x)?.map(|(_, value)| value))
    }

    /// As [`argmax`](Self::argmax), for the smallest element.
    pub fn argmin<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<(usize, T)>> {
        self.extreme(x.to_view(), T::__ORDER.reversed())
    }

    /// The index and the value of the first largest element, if there is one.
    ///
    /// NaNs are passed over, and -0.0 counts as less than 0.0.
    pub fn argmax<T: Number>(&mut self, x: impl AsView<T>) -> Result<Option<(usize, T)>> {
        self.extreme(x.to_view(), T::__ORDER)
    }

    fn extreme<T: Number>(
        &mut self,
        x: View<'_, T>,
        order: Order<T::__Word>,
    ) -> Result<Option<(usize, T)>> {
        let (Self { on, partials, .. }, x) = (self, bits(x)?);
        let size = match on.plan.gpu {
            true => on.plan.run_size(x.len(), BATCH * THREADS),
            false => on.plan.chunk.max(x.len() >> 16),
        };
        let count = x.len().div_ceil(size);
        let mut bests = partials.array::<Best<T::__Word>>(&on.queue, count)?;
        let arguments = (x, order, size, &mut bests);
        if on.plan.gpu {
            on.queue.launch(Launch::new(count, THREADS), extreme_tiles::<T::__Word>, arguments)?;
        } else {
            on.queue.launch(on.plan.chunks(count), extreme_chunks::<T::__Word>, arguments)?;
        }
        let best = on.queue.download(&bests)?.into_iter().fold(Best::NONE, Best::or);
        Ok((best.index != usize::MAX).then(|| (best.index, T::__number(order.bits(best.key)))))
    }
}
