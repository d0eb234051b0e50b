//! Running a block whose threads' state does not fit on the stack of a CPU driver's worker.
//!
//! Another build of the kernel keeps that state in a buffer. The buffer has a *slot* for each block
//! that can run at once, and a block claims one for as long as it runs.

use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex};

use dx_ptx::opencl::SPILL_HEAD_BYTES;
use opencl3::command_queue::enqueue_fill_buffer;

use super::Context;
use super::api::{Owned, queued};
use super::memory::Buffer;
use crate::{Result, lock};

/// Past this size a buffer has fewer slots than the device has workers, which then take turns.
const MAX_BYTES: usize = 1 << 30;

/// The spilling builds of one program, by the most threads that their blocks may have.
#[derive(Default)]
pub struct SpillingKernels(Mutex<HashMap<usize, Arc<SpillingKernel>>>);

pub struct SpillingKernel {
    pub kernel: Owned,
    buffer_bytes: usize,
}

impl SpillingKernels {
    /// The build for blocks of `threads`, with about `private_bytes` each. If there is none yet,
    /// `build` makes it, given the most threads in a block and further options.
    #[cold]
    pub fn get(
        &self,
        context: &Context,
        threads: usize,
        private_bytes: usize,
        build: impl FnOnce(usize, &str) -> Result<Owned>,
    ) -> Result<Arc<SpillingKernel>> {
        let (mut kernels, threads) = (lock(&self.0), threads.next_power_of_two());
        if let Some(known) = kernels.get(&threads) {
            return Ok(known.clone());
        }
        // The margin is for padding. The build asserts that it is enough.
        let slot_bytes = threads * private_bytes / 4 * 5 + (1 << 20);
        let info = &context.features.info;
        let room = info.max_buffer_bytes.unwrap_or(usize::MAX).min(MAX_BYTES);
        let slots = info.compute_units.min(SPILL_HEAD_BYTES / size_of::<u32>());
        let slots = slots.min(room.saturating_sub(SPILL_HEAD_BYTES) / slot_bytes).max(1);
        let options = format!("-DDX_SPILL_SLOTS={slots} -DDX_SPILL_BYTES={slot_bytes}UL");
        let kernel = build(threads, &options)?;
        let buffer_bytes = SPILL_HEAD_BYTES + slots * slot_bytes;
        let new = Arc::new(SpillingKernel { kernel, buffer_bytes });
        kernels.insert(threads, new.clone());
        Ok(new)
    }
}

impl SpillingKernel {
    /// A buffer for the queue's next launch, in which every slot is free.
    pub fn buffer(&self, context: &Context, queue: &Owned) -> Result<Buffer> {
        let buffer = Buffer::new(context, self.buffer_bytes)?;
        let (memory, zero) = (buffer.0.get(), ptr::from_ref(&0u32).cast());
        // SAFETY: the buffer starts with a head of that size, and the driver copies the pattern.
        queued(unsafe {
            enqueue_fill_buffer(queue.get(), memory, zero, 4, 0, SPILL_HEAD_BYTES, 0, ptr::null())
        })?;
        Ok(buffer)
    }
}
