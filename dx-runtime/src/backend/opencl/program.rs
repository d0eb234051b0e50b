//! A kernel lowered to OpenCL C and built by the driver.

use std::ffi::CString;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use dx_ptx::KernelInfo;
use dx_ptx::opencl::{Form, Lowered, Target, lower};
use dx_std::__private::Instance;
use opencl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES};
use opencl3::kernel::{
    CL_KERNEL_WORK_GROUP_SIZE, create_kernel, get_kernel_work_group_info, release_kernel,
    set_kernel_arg,
};
use opencl3::memory::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_ONLY, create_buffer, release_mem_object};
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
    release_program,
};
use opencl3::types::{cl_int, cl_kernel, cl_mem};

use super::api::{Checked, Owned};
use super::{Buffer, Context};
use crate::arguments::Arguments;
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::backend::{Limits, Program, Shape, own};
use crate::error::fail;
use crate::launch::{MAX_THREADS, axes, count};
use crate::variant::Variant;
use crate::{Error, ErrorKind, Result, lock};

pub struct ClProgram {
    context: Arc<Context>,
    pub info: KernelInfo,
    lowered: Lowered,
    limits: Limits,
    statics: Option<Owned>,
    /// An event, kept on a CPU device only. The lock is held from setting the first argument until the launch is queued.
    last_launch: Mutex<Option<Owned>>,
    free: Owned,
    /// Built when NVIDIA's driver first finds too few registers or too little local memory.
    capped: OnceLock<Result<Owned>>,
}

impl Program for ClProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }
}

impl ClProgram {
    pub fn load(context: &Arc<Context>, kernel: &Instance, variant: Variant) -> Result<Self> {
        let (features, (info, mut module)) = (&context.features, gpu::module(kernel, variant)?);
        if features.target != Target::Cpu {
            module.overlap_loads();
        }
        let lowered = lower(&module, features.target);
        let lowered = lowered.map_err(|error| Error::new(ErrorKind::Unsupported, error))?;
        features.check(lowered.needs)?;
        let mut threads = features.threads_with(lowered.private_bytes).min(MAX_THREADS);
        let option = match info.registers {
            _ if lowered.form == Form::Block => format!("-DDX_THREADS={}", threads.max(1)),
            Some(most) if features.target.is_nvidia() => format!("-cl-nv-maxrregcount={most}"),
            _ => String::new(),
        };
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
        let (limits, last_launch) =
            (Limits { threads, shared_bytes: info.shared_bytes }, Mutex::new(None));
        Ok(Self {
            context: context.clone(),
            info,
            lowered,
            limits,
            statics,
            last_launch,
            free,
            capped: OnceLock::new(),
        })
    }

    /// The work-items that run one block.
    pub fn group(&self, shape: &Shape) -> [usize; 3] {
        if self.lowered.form == Form::Block { [1; 3] } else { axes(shape.block) }
    }

    /// Sets the arguments, and calls `enqueue` with the kernel and an event to wait for.
    /// `header` has the header's buffers.
    pub fn launch(
        &self,
        shape: &Shape,
        header: &[cl_mem],
        arguments: &Arguments<'_>,
        enqueue: impl Fn(cl_kernel, Option<&Owned>) -> Result<Owned, cl_int>,
    ) -> Result<()> {
        let shared = self.lowered.shared.map(|fixed| (fixed + shape.shared_bytes).max(1));
        let exchange = self.lowered.exchange.map(|each| each * count(shape.block));
        let local = shared.unwrap_or(self.info.shared_bytes)
            + exchange.unwrap_or(0)
            + self.lowered.scheduler_bytes();
        let (features, most) = (&self.context.features, self.context.features.local_bytes);
        if local > most {
            fail!(
                Unsupported,
                "with what emulating its waits takes, a block needs {local} bytes of shared memory, and \
                 this device has {most}; use smaller arrays or blocks"
            );
        }
        let mut last_launch = lock(&self.last_launch);
        let mut attempt = |kernel: cl_kernel, shared: Option<usize>| {
            let mut index = 0..;
            // SAFETY: the lowered kernel takes these in this order, and each pointer has that size.
            let mut set = |size, value| unsafe {
                set_kernel_arg(kernel, index.next().unwrap_or(0), size, value)
            };
            set(size_of_val(arguments.words()), arguments.words().as_ptr().cast())?;
            let buffers = arguments.buffers().map(|buffer| own::<Buffer>(&*buffer.memory).0.get());
            for buffer in
                header.iter().copied().chain(buffers).chain(self.statics.as_ref().map(Owned::get))
            {
                set(size_of::<cl_mem>(), (&raw const buffer).cast())?;
            }
            shared.into_iter().chain(exchange).try_for_each(|bytes| set(bytes, ptr::null()))?;
            if self.lowered.form == Form::Block {
                let [x, y, z] = axes(shape.block);
                let size = [x, y, z, 0].map(|threads| threads as u16);
                set(size_of_val(&size), size.as_ptr().cast())?;
            }
            // PoCL may abort if one kernel runs on two queues at once, and a CPU gains nothing by it.
            let event = enqueue(kernel, last_launch.as_ref())?;
            *last_launch = (features.target == Target::Cpu).then_some(event);
            Ok(())
        };
        match attempt(self.free.get(), shared) {
            Err(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
                if features.target.is_nvidia() =>
            {
                let option =
                    format!("-cl-nv-maxrregcount={FULL_BLOCK_REGISTERS} -DDX_WHOLE_SHARED");
                let capped = self.capped.get_or_init(|| {
                    build(&self.context, &self.lowered.source, &self.info.entry, &option)
                });
                let shared = shared.filter(|_| !self.lowered.whole_shared);
                attempt(capped.as_ref().map_err(Error::clone)?.get(), shared).checked()
            }
            result => result.checked(),
        }
    }
}

/// Gives the kernel, which keeps its program alive.
fn build(context: &Context, source: &str, entry: &str, option: &str) -> Result<Owned> {
    let exact = if context.features.rounds_division {
        "-cl-fp32-correctly-rounded-divide-sqrt"
    } else {
        ""
    };
    // PoCL takes equal programs of two contexts for one, which must not run twice at once either.
    let number = if context.features.target == Target::Cpu { context.number } else { 0 };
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
            Error::new(error.kind(), format!("{error}\n{}", log.unwrap_or_default()).trim_end())
        },
    )?;
    // SAFETY: the kernel is new, so this is its one owner.
    Ok(unsafe {
        Owned::new(create_kernel(program.get(), &c_string(entry)?).checked()?, release_kernel)
    })
}
