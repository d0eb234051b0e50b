//! Queueing one launch of a program.

use std::sync::Arc;

use dx_ptx::opencl::{Form, MIN_LAUNCH_WORDS};
use dx_std::warp;
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::types::cl_int;

use super::api::{self, Checked, Owned};
use super::arguments::{Argument, ArgumentCache};
use super::memory::Buffer;
use super::program::ClProgram;
use super::statics::Statics;
use crate::backend::own;
use crate::driver::{Buffers, ParameterBuffer};
use crate::error::fail;
use crate::types::shape::{Shape, axes, count};
use crate::{Result, lock};

/// ROCm refuses an NDRange with 2^32 work-items along an axis, so a longer grid takes several.
const MAX_WORK_ITEMS: usize = 1 << 31;

/// What a launch of a kernel leaves for the next. Its lock is held from setting the first argument
/// until the launch is queued.
#[derive(Default)]
pub struct LastLaunch {
    /// The queue that ran it, which only a CPU device keeps.
    queue: Option<Arc<Owned>>,
    arguments: ArgumentCache,
}

impl ClProgram {
    /// The bytes of the two local-memory arguments, each if the kernel takes it: its shared memory,
    /// and the array through which emulated warp collectives exchange values.
    #[inline]
    pub(super) fn local_arguments(&self, shape: &Shape) -> Result<(Option<usize>, Option<usize>)> {
        let shared = self.lowered.shared.map(|fixed| (fixed + shape.shared_bytes).max(1));
        let exchange = self
            .lowered
            .exchange
            .map(|each| each * count(shape.block).next_multiple_of(warp::SIZE));
        let local = shared.unwrap_or(self.origin.info.shared_bytes)
            + exchange.unwrap_or(0)
            + self.lowered.scheduler_bytes;
        let room = self.context.features.local_bytes;
        if local > room {
            fail!(
                Unsupported,
                "with what emulating its barriers and warps takes, a block needs {local} bytes of \
                 shared memory, and this device has {room}; use smaller arrays or blocks"
            );
        }
        Ok((shared, exchange))
    }

    /// Queues a launch. `header` has the buffers for the header's `claim`, `fault` and `log`, each
    /// if the kernel takes it. `follow` makes `queue` wait for another queue.
    ///
    /// # Safety
    ///
    /// The arguments must be the kernel's, and meet its safety conditions.
    pub unsafe fn launch(
        &self,
        queue: &Arc<Owned>,
        shape: &Shape,
        header: [Option<&Buffer>; 3],
        (parameters, buffers): (ParameterBuffer<'_>, Buffers<'_>),
        follow: impl FnOnce(&Owned) -> Result<()>,
    ) -> Result<()> {
        let ((shared, exchange), features) = (self.local_arguments(shape)?, &self.context.features);
        let last = &mut *lock(&self.last_launch);
        // PoCL may abort if one kernel runs on two queues at once, and a CPU gains nothing by it.
        let is_same_queue = last.queue.as_ref().is_some_and(|last| Arc::ptr_eq(last, queue));
        if features.is_cpu && !is_same_queue {
            if let Some(other) = &last.queue {
                follow(other)?;
            }
            last.queue = Some(queue.clone());
        }

        let (statics_buffer, statics_address) = match &self.statics {
            Some(Statics::Buffer(buffer)) => (Some(buffer), 0),
            Some(Statics::Host(address)) => (None, *address as u64),
            None => (None, 0),
        };
        // SAFETY: every byte is written, and on this backend an address is only a number.
        let words = unsafe { parameters.words().assume_init_ref() };
        let ([x, y, z], [width, height, depth]) = (axes(shape.block), axes(shape.grid));
        let threads = count(shape.block);
        let (work_group, trailer_words) = match self.lowered.form {
            Form::WorkItemLoops => ([1; 3], MIN_LAUNCH_WORDS.saturating_sub(words.len()).max(2)),
            _ if self.lowered.needs.sub_groups => ([threads, 1, 1], 2),
            _ => ([x, y, z], if features.target.is_portable_gpu() { 2 } else { 0 }),
        };
        // The trailer follows the parameter buffer. Its first word is the block's shape. Its second
        // is the address of the statics, or on a portable GPU the NDRange's position in the grid.
        let mut trailer = [0; MIN_LAUNCH_WORDS];
        (trailer[0], trailer[1]) = ((x | y << 16 | z << 32) as u64, statics_address);
        let cache = &mut last.arguments;
        // SAFETY: the lowered kernel takes these arguments in this order, the lock is held, and the
        // caller vouches for their values.
        let mut enqueue = |kernel: &Owned,
                           shared: Option<usize>,
                           spill: Option<&Buffer>,
                           trailer: &[u64],
                           width| unsafe {
            cache.start(kernel, words, trailer)?;
            for buffer in header.into_iter().flatten() {
                cache.push(kernel, Argument::Buffer(&buffer.0))?;
            }
            for memory in (0..).map_while(buffers) {
                cache.push(kernel, Argument::Buffer(&own::<Buffer>(memory).0))?;
            }
            let optional = [
                statics_buffer.map(Argument::Buffer),
                shared.map(Argument::Local),
                exchange.map(Argument::Local),
                spill.map(|spill| Argument::Buffer(&spill.0)),
            ];
            for &argument in optional.iter().flatten() {
                cache.push(kernel, argument)?;
            }
            api::launch(queue, kernel.get(), [width, height, depth], work_group)
        };
        let mut attempt = |kernel: &Owned, shared, spill: Option<&Buffer>| -> Result<(), cl_int> {
            if !features.target.is_portable_gpu() {
                return enqueue(kernel, shared, spill, &trailer[..trailer_words], width);
            }
            let step = MAX_WORK_ITEMS / work_group[0];
            for first in (0..width).step_by(step) {
                trailer[1] = (width as u64) << 32 | first as u64;
                enqueue(kernel, shared, spill, &trailer[..trailer_words], step.min(width - first))?;
            }
            Ok(())
        };

        if threads > self.stack_threads {
            let build = |threads, options: &str| {
                self.build(&format!("-DDX_THREADS={threads} {options} {}", self.options))
            };
            let private_bytes = self.lowered.private_bytes;
            let spilling = self.spilling.get(&self.context, threads, private_bytes, build)?;
            let spill = spilling.buffer(&self.context, queue)?;
            return attempt(&spilling.kernel, shared, Some(&spill)).checked();
        }
        // NVIDIA's driver finds out only at the launch that a block has too few registers or too
        // little local memory.
        match attempt(&self.kernel, shared, None) {
            Err(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
                if features.target.is_nvidia() =>
            {
                let shared = shared.filter(|_| !self.lowered.whole_shared);
                attempt(self.capped()?, shared, None).checked()
            }
            result => result.checked(),
        }
    }
}
