//! A kernel lowered to OpenCL C and built by the driver.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;
use std::sync::{Arc, Mutex, OnceLock};

use dx_abi::Header;
use dx_ptx::opencl::{Form, Lowered, MIN_LAUNCH_WORDS, Target, lower};
use dx_ptx::{KernelInfo, Processor};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::{
    CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE, get_kernel_work_group_info,
};

use super::Context;
use super::api::{self, Checked, Owned};
use super::arguments::{Argument, ArgumentCache};
use super::build::build;
use super::memory::Buffer;
use super::spill::SpillingKernels;
use super::statics::Statics;
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::backend::own;
use crate::driver::code::{Code, LazyPlan, Specialisation};
use crate::driver::{Buffers, Limits, ParameterBuffer, Program, SmallerBlocks};
use crate::error::fail;
use crate::types::shape::{Shape, axes, count};
use crate::{Error, ErrorKind, Resources, Result, lock};

/// What a launch of a kernel leaves for the next. Its lock is held from setting the first argument
/// until the launch is queued.
#[derive(Default)]
pub struct LastLaunch {
    /// The queue that ran it, which only a CPU device keeps.
    queue: Option<Arc<Owned>>,
    arguments: ArgumentCache,
}

pub struct ClProgram {
    context: Arc<Context>,
    info: KernelInfo,
    pub prints: bool,
    lowered: Lowered,
    limits: Limits,
    statics: Option<Statics>,
    last_launch: Arc<Mutex<LastLaunch>>,
    /// The build options that `kernel` and `spilling` have in common.
    options: String,
    /// The first build, which serves most launches.
    kernel: Owned,
    /// Built when NVIDIA's driver first finds too few registers or too little local memory.
    capped: OnceLock<Owned>,
    /// The largest block whose state `kernel` can keep on a CPU driver's stack.
    stack_threads: usize,
    /// The builds for larger blocks than that.
    spilling: SpillingKernels,
}

impl Program for ClProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn check(&self, shape: &Shape) -> Result<()> {
        self.local_arguments(shape).map(drop)
    }

    fn resources(&self) -> Result<Resources> {
        let (kernel, device) = (self.kernel.get(), self.context.device.id());
        let private = match self.lowered.form {
            // The driver's figure would be that of a whole block.
            Form::WorkItemLoops => self.lowered.private_bytes,
            _ => {
                let bytes = get_kernel_work_group_info(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE);
                u64::from(bytes.checked()?) as usize
            }
        };
        let shared_bytes = Some(self.info.shared_bytes);
        Ok(Resources { shared_bytes, private_bytes: Some(private), ..Resources::UNKNOWN })
    }
}

impl ClProgram {
    pub fn load(
        context: &Arc<Context>,
        kernel: &Code,
        plan: &LazyPlan,
        specialisation: Specialisation,
    ) -> Result<Self> {
        let (features, (info, plan)) = (&context.features, plan.get(kernel, specialisation)?);
        let processor =
            if features.target == Target::Cpu { Processor::Cpu } else { Processor::Gpu };
        let module = plan.module(specialisation.guards, processor, kernel.register_cap);
        let mut module = module.map_err(|error| Error::new(ErrorKind::Build, error))?;
        let prints = gpu::prints(info);
        // Each buffer that a kernel takes adds to the cost of a launch.
        if context.host_memory.is_some() {
            module.pass_as_number(offset_of!(Header, claim));
            module.pass_as_number(offset_of!(Header, fault));
        }
        if !prints {
            module.pass_as_number(offset_of!(Header, log));
        }
        let lowered = lower(&module, features.target);
        let lowered = lowered.map_err(|error| Error::new(ErrorKind::Unsupported, error))?;
        features.check(lowered.needs)?;
        let statics = lowered.statics.as_ref().map(|it| Statics::new(context, it)).transpose()?;

        // PoCL would take the programs for two kinds of launch, if their text is equal, for one
        // kernel.
        let mut options = format!("-DDX_LAUNCH_KIND={}", specialisation.kind_number());
        if let Some(Statics::Host(_)) = statics {
            options += " -DDX_HOST_STATICS";
        }
        let has_loops = lowered.form == Form::WorkItemLoops;
        let stack_threads = features.threads_on_stack(lowered.private_bytes);
        let limit = match info.registers {
            _ if has_loops => {
                format!("-DDX_THREADS={}", stack_threads.min(kernel.max_threads()).max(1))
            }
            Some(cap) if features.target.is_nvidia() => format!("-cl-nv-maxrregcount={cap}"),
            _ => String::new(),
        };
        let built = build(context, &lowered.source, &info.entry, &format!("{limit} {options}"))?;

        let threads = if context.shares_address_space() {
            // A block that does not fit on the stack spills.
            features.info.max_block_threads
        } else if has_loops || features.target.is_nvidia() {
            // Work-item loops have one work-item, and NVIDIA's driver answers 256 for any kernel.
            stack_threads
        } else {
            let device = context.device.id();
            let answer = get_kernel_work_group_info(built.get(), device, CL_KERNEL_WORK_GROUP_SIZE);
            stack_threads.min(answer.checked()?.into())
        };
        let limits = Limits {
            threads: threads.min(kernel.max_threads()),
            smaller_blocks: SmallerBlocks::of(kernel, plan),
            shared_bytes: info.shared_bytes,
            ..Limits::PORTABLE
        };
        // PoCL takes programs with equal text for one, as when a module is loaded twice.
        let last_launch = if features.is_cpu {
            let mut text = DefaultHasher::new();
            lowered.source.hash(&mut text);
            lock(&context.last_launches).entry(text.finish()).or_default().clone()
        } else {
            Arc::default()
        };
        Ok(Self {
            context: context.clone(),
            info: info.clone(),
            prints,
            lowered,
            limits,
            statics,
            last_launch,
            options,
            kernel: built,
            capped: OnceLock::new(),
            stack_threads,
            spilling: SpillingKernels::default(),
        })
    }

    fn build(&self, options: &str) -> Result<Owned> {
        build(&self.context, &self.lowered.source, &self.info.entry, options)
    }

    #[cold]
    fn capped(&self) -> Result<&Owned> {
        if let Some(capped) = self.capped.get() {
            return Ok(capped);
        }
        let options = format!("-cl-nv-maxrregcount={FULL_BLOCK_REGISTERS} -DDX_WHOLE_SHARED");
        let built = self.build(&options)?;
        Ok(self.capped.get_or_init(|| built))
    }

    /// The sizes of the shared memory and of the exchange, where the kernel takes them.
    #[inline]
    fn local_arguments(&self, shape: &Shape) -> Result<(Option<usize>, Option<usize>)> {
        let shared = self.lowered.shared.map(|fixed| (fixed + shape.shared_bytes).max(1));
        let exchange = self.lowered.exchange.map(|each| each * count(shape.block));
        let local = shared.unwrap_or(self.info.shared_bytes)
            + exchange.unwrap_or(0)
            + self.lowered.scheduler_bytes();
        let room = self.context.features.local_bytes;
        if local > room {
            fail!(
                Unsupported,
                "with what emulating its waits takes, a block needs {local} bytes of shared \
                 memory, and this device has {room}; use smaller arrays or blocks"
            );
        }
        Ok((shared, exchange))
    }

    /// `header` has those of the header's buffers that the kernel takes. `follow` makes the queue
    /// wait for another.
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
        let mut padded = [0; MIN_LAUNCH_WORDS];
        let (trailer, work_group) = if self.lowered.form == Form::WorkItemLoops {
            let [x, y, z] = axes(shape.block).map(|threads| threads as u64);
            (padded[0], padded[1]) = (x | y << 16 | z << 32, statics_address);
            (&padded[..MIN_LAUNCH_WORDS.saturating_sub(words.len()).max(2)], [1; 3])
        } else {
            (&[][..], axes(shape.block))
        };
        let cache = &mut last.arguments;
        // SAFETY: the lowered kernel takes these arguments in this order, the lock is held, and the
        // caller vouches for their values.
        let mut attempt = |kernel: &Owned, shared: Option<usize>, spill: Option<&Buffer>| unsafe {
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
            api::launch(queue, kernel.get(), axes(shape.grid), work_group)
        };

        let threads = count(shape.block);
        if threads > self.stack_threads {
            let build = |threads, options: &str| {
                self.build(&format!("-DDX_THREADS={threads} {options} {}", self.options))
            };
            let private_bytes = self.lowered.private_bytes;
            let spilling = self.spilling.get(&self.context, threads, private_bytes, build)?;
            let spill = spilling.buffer(&self.context, queue)?;
            return attempt(&spilling.kernel, shared, Some(&spill)).checked();
        }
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
