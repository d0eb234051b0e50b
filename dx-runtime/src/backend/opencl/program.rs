//! A kernel lowered to OpenCL C and built by the driver.

use std::ffi::CString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use dx_abi::Header;
use dx_ptx::opencl::{Form, Lowered, Target, lower};
use dx_ptx::{KernelInfo, Processor};
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::{
    CL_KERNEL_PRIVATE_MEM_SIZE, CL_KERNEL_WORK_GROUP_SIZE, create_kernel,
    get_kernel_work_group_info, release_kernel, set_kernel_arg,
};
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, create_buffer, release_mem_object};
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
    release_program,
};
use opencl3::types::{cl_kernel, cl_mem};

use super::Context;
use super::api::{self, Checked, Owned};
use super::memory::Buffer;
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::backend::own;
use crate::driver::code::{Code, LazyPlan, Specialisation};
use crate::driver::{Buffers, Limits, ParameterBuffer, Program};
use crate::error::fail;
use crate::types::shape::{Shape, axes, count};
use crate::{Error, ErrorKind, Resources, Result, lock};

/// The queue that last ran a kernel, which is kept on a CPU device only. On every device its lock
/// guards the kernel's arguments, from setting the first until the launch is queued.
pub type LastQueue = Mutex<Option<Arc<Owned>>>;

pub struct ClProgram {
    context: Arc<Context>,
    info: KernelInfo,
    pub prints: bool,
    lowered: Lowered,
    limits: Limits,
    statics: Option<Owned>,
    last_queue: Arc<LastQueue>,
    free: Owned,
    /// Built when NVIDIA's driver first finds too few registers or too little local memory.
    capped: OnceLock<Owned>,
}

impl Program for ClProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn check(&self, shape: &Shape) -> Result<()> {
        self.local_arguments(shape).map(drop)
    }

    fn resources(&self) -> Result<Resources> {
        let (kernel, device) = (self.free.get(), self.context.device.id());
        let private = match self.lowered.form {
            // There the driver's work-item is a whole block.
            Form::WorkItemLoops => self.lowered.private_bytes,
            _ => {
                let bytes = get_kernel_work_group_info(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE);
                u64::from(bytes.checked()?) as usize
            }
        };
        let shared_bytes = Some(self.info.shared_bytes);
        Ok(Resources { shared_bytes, private_bytes: Some(private), ..Resources::UNTOLD })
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
        let mut threads = features.threads_with(lowered.private_bytes).min(kernel.max_threads());
        let option = match info.registers {
            _ if lowered.form == Form::WorkItemLoops => format!("-DDX_THREADS={}", threads.max(1)),
            Some(most) if features.target.is_nvidia() => format!("-cl-nv-maxrregcount={most}"),
            _ => String::new(),
        };
        // PoCL would take the programs for two kinds of launch, if their text is equal, for one
        // kernel.
        let option = format!("{option} -DDX_LAUNCH_KIND={}", specialisation.kind_number());
        let free = build(context, &lowered.source, &info.entry, &option)?;

        // NVIDIA's driver answers 256 whatever the kernel.
        if !features.target.is_nvidia() {
            let most = get_kernel_work_group_info(
                free.get(),
                context.device.id(),
                CL_KERNEL_WORK_GROUP_SIZE,
            );
            threads = threads.min(most.checked()?.into());
        }
        let upload = |bytes: &Vec<u8>| {
            let (flags, data) =
                (CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
            // SAFETY: the driver only copies the bytes, and the new buffer gets one owner.
            unsafe {
                create_buffer(context.raw.get(), flags, bytes.len(), data)
                    .map(|raw| Owned::new(raw, release_mem_object))
            }
        };
        let statics = lowered.statics.as_ref().map(upload).transpose().checked()?;
        let limits = Limits { threads, shared_bytes: info.shared_bytes, ..Limits::PORTABLE };
        // PoCL takes programs with equal text for one, as when a module is loaded twice.
        let mut text = DefaultHasher::new();
        lowered.source.hash(&mut text);
        let last_queue = if features.is_cpu {
            lock(&context.last_queues).entry(text.finish()).or_default().clone()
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
            last_queue,
            free,
            capped: OnceLock::new(),
        })
    }

    /// The sizes of the shared memory and of the exchange, where the kernel takes them.
    #[inline]
    fn local_arguments(&self, shape: &Shape) -> Result<(Option<usize>, Option<usize>)> {
        let shared = self.lowered.shared.map(|fixed| (fixed + shape.shared_bytes).max(1));
        let exchange = self.lowered.exchange.map(|each| each * count(shape.block));
        let local = shared.unwrap_or(self.info.shared_bytes)
            + exchange.unwrap_or(0)
            + self.lowered.scheduler_bytes();
        let most = self.context.features.local_bytes;
        if local > most {
            fail!(
                Unsupported,
                "with what emulating its waits takes, a block needs {local} bytes of shared \
                 memory, and this device has {most}; use smaller arrays or blocks"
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
        let mut last_queue = lock(&self.last_queue);
        // PoCL may abort if one kernel runs on two queues at once, and a CPU gains nothing by it.
        let is_same = last_queue.as_ref().is_some_and(|last| Arc::ptr_eq(last, queue));
        if features.is_cpu && !is_same {
            last_queue.as_deref().map(follow).transpose()?;
            *last_queue = Some(queue.clone());
        }
        let attempt = |kernel: cl_kernel, shared: Option<usize>| {
            let mut index = 0..;
            // SAFETY: the lowered kernel takes these in this order, and each pointer has that size.
            let mut set = |size, value| unsafe {
                set_kernel_arg(kernel, index.next().unwrap_or(0), size, value)
            };
            set(size_of_val(parameters.words()), parameters.words().as_ptr().cast())?;
            let buffers = (0..).map_while(buffers).map(|memory| own::<Buffer>(memory));
            let buffers = header.into_iter().flatten().chain(buffers).map(|buffer| &buffer.0);
            for buffer in buffers.chain(&self.statics).map(Owned::get) {
                set(size_of::<cl_mem>(), (&raw const buffer).cast())?;
            }
            shared.into_iter().chain(exchange).try_for_each(|bytes| set(bytes, ptr::null()))?;
            if self.lowered.form == Form::WorkItemLoops {
                let [x, y, z] = axes(shape.block);
                let size = [x, y, z, 0].map(|threads| threads as u16);
                set(size_of_val(&size), size.as_ptr().cast())?;
            }
            let group =
                if self.lowered.form == Form::WorkItemLoops { [1; 3] } else { axes(shape.block) };
            // SAFETY: the arguments are set, and the caller vouches for them.
            unsafe { api::launch(queue, kernel, axes(shape.grid), group) }
        };
        match attempt(self.free.get(), shared) {
            Err(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
                if features.target.is_nvidia() =>
            {
                let option =
                    format!("-cl-nv-maxrregcount={FULL_BLOCK_REGISTERS} -DDX_WHOLE_SHARED");
                let capped = match self.capped.get() {
                    Some(capped) => capped,
                    None => {
                        let built =
                            build(&self.context, &self.lowered.source, &self.info.entry, &option)?;
                        self.capped.get_or_init(|| built)
                    }
                };
                let shared = shared.filter(|_| !self.lowered.whole_shared);
                attempt(capped.get(), shared).checked()
            }
            result => result.checked(),
        }
    }
}

/// Gives the kernel, which keeps its program alive.
pub fn build(context: &Context, source: &str, entry: &str, option: &str) -> Result<Owned> {
    let exact = if context.features.rounds_division {
        "-cl-fp32-correctly-rounded-divide-sqrt"
    } else {
        ""
    };
    // PoCL takes equal programs of two contexts for one, which must not run twice at once either.
    let number = if context.features.is_cpu { context.number } else { 0 };
    let c_string =
        |text: &str| CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error));
    let (options, device) = (
        c_string(format!("-cl-std=CL1.2 -w -DDX_CONTEXT={number} {exact} {option}").trim_end())?,
        context.device.id(),
    );
    // SAFETY: the program is new, so this is its one owner.
    let program = unsafe {
        Owned::new(
            create_program_with_source(context.raw.get(), &[source]).checked()?,
            release_program,
        )
    };
    build_program(program.get(), &[device], &options, None, ptr::null_mut()).checked().map_err(
        |error| {
            let log = get_program_build_info(program.get(), device, CL_PROGRAM_BUILD_LOG)
                .map(String::from);
            error.with_build_log(&log.unwrap_or_default())
        },
    )?;
    // SAFETY: the kernel is new, so this is its one owner.
    Ok(unsafe {
        Owned::new(create_kernel(program.get(), &c_string(entry)?).checked()?, release_kernel)
    })
}
