//! `histogram`.

use core::ops::RangeBounds;

use dx_runtime::{AsView, AsViewMut, Launch, Result};

use super::{Destination, Primitives, refuse};
use crate::Sample;
use crate::kernels::histogram::{BATCH, JobArgs, THREADS, histogram_by_edges, histogram_chunks};
use crate::number::Sealed;
use crate::sample::Binned;

/// As many counters as fit in the shared memory that every OpenCL device has, with some to spare.
const SHARED_BINS: usize = 7 << 10;

impl<D: Destination> Primitives<D> {
    /// Divides `range` into one even bin for each of `counts`, and sets those to how many samples
    /// lie in each. Samples outside it, and NaNs, are not counted.
    ///
    /// With `n` bins over `low..high`, a sample `x` is in bin `(x - low) * n / (high - low)`,
    /// rounded down. For integers that is exact, and `low..=last` is `low..last + 1`. For floats it
    /// is worked out in `f64`, from left to right, and is at most `n - 1`.
    ///
    /// A range of floats needs both of its ends.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` unless `counts` has 1 to 2^32 - 1 elements, or if the range is empty or is
    /// one of floats without a finite width, and those of [every primitive](Primitives#errors).
    pub fn histogram<T: Sample>(
        &mut self,
        samples: impl AsView<T>,
        range: impl RangeBounds<T>,
        mut counts: impl AsViewMut<u64>,
    ) -> Result<()> {
        let ((mut on, _), mut counts) = (self.0.__parts()?, counts.to_view_mut());
        let Ok(bins @ 1..) = u32::try_from(counts.len()) else {
            return refuse(format_args!(
                "`histogram` takes 1 to 2^32 - 1 bins, and `counts` has {}",
                counts.len()
            ));
        };
        let bins = T::__bins((range.start_bound().cloned(), range.end_bound().cloned()), bins)
            .or_else(|why| refuse(format_args!("the range of a `histogram` {why}")))?;
        // SAFETY: neither type has padding.
        let samples = unsafe { samples.to_view().cast::<T::__Binned>() }?;
        on.check_device(samples)?;
        on.fill(counts.view_mut(..)?, 0)?;

        let size = on.plan.run_size(samples.len(), 4 * BATCH * THREADS);
        // `histogram_bytes` has a fixed shared array, and needs no dynamic shared memory.
        let counts_bytes = on.plan.gpu && size_of::<T>() == 1;
        let shared_bins = if counts_bytes { 0 } else { counts.len().min(SHARED_BINS) };
        let blocks = samples.len().div_ceil(size);
        let launch = |threads| Launch::new(blocks, threads).shared::<u32>(shared_bins);
        // SAFETY: neither type has padding.
        let halves = unsafe { counts.cast::<u32>() }?;
        if !on.queue.device().info().f64
            && let Some(edges) = T::__edges(&bins)
        {
            // SAFETY: as above.
            let job = JobArgs { samples: unsafe { samples.cast::<u32>() }?, size, halves };
            let arguments = (job, f32::__ORDER, &on.queue.upload(&edges)?);
            return on.launch(launch(THREADS), histogram_by_edges, arguments);
        }
        let arguments = (JobArgs { samples, size, halves }, bins);
        if on.plan.gpu {
            on.launch(launch(THREADS), T::__Binned::tiles(), arguments)
        } else {
            on.launch(launch(1), histogram_chunks::<T::__Binned>, arguments)
        }
    }
}
