//! Giving a queue a launch.

use super::arguments::Arguments;
use super::launch::Launch;
use super::loaded::Loaded;
use crate::Result;
use crate::driver::{ParameterBuffer, Program, Stream};
use crate::memory::allocation::RegionRef;
use crate::memory::pool::retry_with_empty_pools;
use crate::queue::QueueCore;
use crate::queue::trace::Work;
use crate::types::shape::Shape;

impl Loaded {
    /// # Safety
    ///
    /// The arguments must be the kernel's, and its safety conditions must hold.
    pub unsafe fn enqueue(
        &self,
        queue: &QueueCore,
        launch: Launch,
        args: &mut Arguments<'_>,
    ) -> Result<()> {
        queue.check_owners(args.buffers())?;
        let Some((program, shape)) = self.prepare(&queue.context, launch, args, false)? else {
            return Ok(());
        };
        retry_with_empty_pools(|| {
            // SAFETY: `prepare` has set the header.
            let (buffers, parameters) = unsafe { args.split() };
            let mut is_queued = false;
            let outcome = queue.submit(buffers, Work::Launch(&self.code.name, &shape), |stream| {
                // SAFETY: the shape is checked, the device reaches the buffers, and the caller
                // vouches for the rest.
                unsafe { launch_on(stream, &**program, &shape, parameters, buffers) }?;
                is_queued = true;
                Ok(())
            });
            // Once the kernel is queued, a failure must not be retried, or it would run twice.
            if is_queued { Ok(outcome) } else { outcome.map(Ok) }
        })?
    }
}

/// [`Stream::launch`] with the memory of these regions as its buffers.
///
/// # Safety
///
/// As for `Stream::launch`.
#[inline]
pub unsafe fn launch_on(
    stream: &dyn Stream,
    program: &dyn Program,
    shape: &Shape,
    parameters: ParameterBuffer<'_>,
    regions: &[RegionRef<'_>],
) -> Result<()> {
    let buffers = |index: usize| regions.get(index).map(|region| region.allocation.memory());
    // SAFETY: passed on from the caller.
    unsafe { stream.launch(program, shape, parameters, &buffers) }
}
