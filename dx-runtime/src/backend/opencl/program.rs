//! A kernel lowered to OpenCL C and built by the driver.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::offset_of;
use std::sync::{Arc, Mutex, OnceLock};

use dx_abi::Header;
use dx_ptx::opencl::{Form, Lowered, Options, lower};
use dx_ptx::{KernelInfo, Module};
use dx_std::warp;
use opencl3::kernel::{
    CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, CL_KERNEL_PRIVATE_MEM_SIZE,
    CL_KERNEL_WORK_GROUP_SIZE, get_kernel_sub_group_info, get_kernel_work_group_info,
};

use super::Context;
use super::api::{Checked, Owned};
use super::build::build;
use super::features::has_fixed_size;
use super::launch::LastLaunch;
use super::spill::SpillingKernels;
use super::statics::Statics;
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::driver::code::{Code, LazyPlan, Specialisation};
use crate::driver::{Limits, Program, SmallerBlocks};
use crate::types::shape::Shape;
use crate::{Error, ErrorKind, Resources, Result, lock};

/// What a program is made from, apart from its module.
#[derive(Clone)]
pub struct Origin {
    pub info: KernelInfo,
    kind_number: usize,
    max_threads: usize,
    smaller_blocks: SmallerBlocks,
}

pub struct ClProgram {
    pub(super) context: Arc<Context>,
    pub(super) origin: Origin,
    pub prints: bool,
    pub(super) lowered: Lowered,
    limits: Limits,
    pub(super) statics: Option<Statics>,
    pub(super) last_launch: Arc<Mutex<LastLaunch>>,
    /// The build options that `kernel` and `spilling` have in common.
    pub(super) options: String,
    /// The first build, which serves most launches.
    pub(super) kernel: Owned,
    /// Built when NVIDIA's driver first finds too few registers or too little local memory.
    capped: OnceLock<Owned>,
    /// The largest block whose state `kernel` can keep on a CPU driver's stack.
    pub(super) stack_threads: usize,
    /// The builds for larger blocks than that.
    pub(super) spilling: SpillingKernels,
    /// If `lowered` needs whole warps in each row of a block: the module, and its program for other
    /// blocks once one has been launched.
    any_width: Option<(Module, OnceLock<Box<ClProgram>>)>,
}

impl Program for ClProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn check(&self, shape: &Shape) -> Result<()> {
        self.for_shape(shape)?.local_arguments(shape).map(drop)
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
        let shared_bytes = Some(self.origin.info.shared_bytes);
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
        let module = plan.module(specialisation.guards, features.processor, kernel.register_cap);
        let mut module = module.map_err(gpu::build_error)?;
        // Each buffer that a kernel takes adds to the cost of a launch.
        if context.host_memory.is_some() {
            module.pass_as_number(offset_of!(Header, claim));
            module.pass_as_number(offset_of!(Header, fault));
        }
        if !gpu::prints(info) {
            module.pass_as_number(offset_of!(Header, log));
        }
        let origin = Origin {
            info: info.clone(),
            kind_number: specialisation.kind_number(),
            max_threads: kernel.max_threads(),
            smaller_blocks: SmallerBlocks::of(kernel, plan),
        };
        Self::of_module(context, origin, &module, features.options)
    }

    fn of_module(
        context: &Arc<Context>,
        origin: Origin,
        module: &Module,
        lowering: Options,
    ) -> Result<Self> {
        let (features, info) = (&context.features, &origin.info);
        let lowered = lower(module, features.target, lowering);
        let lowered = lowered.map_err(|error| Error::new(ErrorKind::Unsupported, error))?;
        features.check(lowered.needs)?;
        let statics = lowered.statics.as_ref().map(|it| Statics::new(context, it)).transpose()?;

        // PoCL shares one kernel between programs with equal text and options, so this keeps those
        // for two kinds of launch apart.
        let mut options = format!("-DDX_LAUNCH_KIND={}", origin.kind_number);
        if let Some(Statics::Host(_)) = statics {
            options += " -DDX_HOST_STATICS";
        }
        let has_loops = lowered.form == Form::WorkItemLoops;
        let stack_threads = features.threads_on_stack(lowered.private_bytes);
        let limit = match info.registers {
            _ if has_loops => {
                format!("-DDX_THREADS={}", stack_threads.min(origin.max_threads).max(1))
            }
            Some(cap) if features.target.is_nvidia() => format!("-cl-nv-maxrregcount={cap}"),
            _ => String::new(),
        };
        let built = build(
            context,
            &lowered.source,
            &info.entry,
            lowered.needs,
            &format!("{limit} {options}"),
        )?;

        let threads = if context.shares_address_space() {
            // A block that does not fit on the stack spills.
            features.info.max_block_threads
        } else if has_loops || features.target.is_nvidia() {
            // Work-item loops have one work-item, and NVIDIA's driver answers 256 for any kernel.
            stack_threads
        } else {
            let device = context.device.id();
            let answer = get_kernel_work_group_info(built.get(), device, CL_KERNEL_WORK_GROUP_SIZE);
            match usize::from(answer.checked()?) {
                // Mesa 22.3 answers 32 for every kernel.
                32 if features.is_mesa => stack_threads,
                threads => stack_threads.min(threads),
            }
        };
        let threads = threads.min(origin.max_threads);
        if lowered.needs.sub_groups
            && !lowering.sub_groups.is_some_and(has_fixed_size)
            && !(1..=threads).all(|threads| sub_groups_hold_warps(context, &built, threads))
        {
            return Self::of_module(
                context,
                origin,
                module,
                Options { sub_groups: None, ..lowering },
            );
        }
        let limits = Limits {
            threads,
            smaller_blocks: origin.smaller_blocks,
            shared_bytes: info.shared_bytes,
            ..Limits::PORTABLE
        };
        // PoCL shares one kernel between programs with equal text, as when a module is loaded
        // twice. They share a `LastLaunch` too, which keeps that kernel to one queue at a time.
        let last_launch = if features.is_cpu {
            let mut text = DefaultHasher::new();
            lowered.source.hash(&mut text);
            lock(&context.last_launches).entry(text.finish()).or_default().clone()
        } else {
            Arc::default()
        };
        Ok(Self {
            context: context.clone(),
            prints: gpu::prints(info),
            any_width: lowered.needs.whole_warps.then(|| (module.clone(), OnceLock::new())),
            origin,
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

    pub(super) fn build(&self, options: &str) -> Result<Owned> {
        build(
            &self.context,
            &self.lowered.source,
            &self.origin.info.entry,
            self.lowered.needs,
            options,
        )
    }

    #[cold]
    pub(super) fn capped(&self) -> Result<&Owned> {
        if let Some(capped) = self.capped.get() {
            return Ok(capped);
        }
        let options = format!("-cl-nv-maxrregcount={FULL_BLOCK_REGISTERS} -DDX_WHOLE_SHARED");
        let built = self.build(&options)?;
        Ok(self.capped.get_or_init(|| built))
    }

    /// This program, unless it needs whole warps in each row and the launch's blocks have none.
    #[inline]
    pub fn for_shape(&self, shape: &Shape) -> Result<&Self> {
        match &self.any_width {
            Some((module, program)) if !shape.block.x.is_multiple_of(warp::SIZE) => {
                if let Some(built) = program.get() {
                    return Ok(built);
                }
                let lowering =
                    Options { may_assume_whole_warps: false, ..self.context.features.options };
                let built = Self::of_module(&self.context, self.origin.clone(), module, lowering)?;
                Ok(program.get_or_init(|| Box::new(built)))
            }
            _ => Ok(self),
        }
    }
}

/// Whether no warp spans two sub-groups, in a work-group of this many work-items along x.
fn sub_groups_hold_warps(context: &Context, kernel: &Owned, threads: usize) -> bool {
    let (query, size) = (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [threads, 1, 1]);
    let (bytes, input) = (size_of_val(&size), size.as_ptr().cast());
    let answer = get_kernel_sub_group_info(kernel.get(), context.device.id(), query, bytes, input);
    answer
        .map(usize::from)
        .is_ok_and(|width| width <= 128 && (width >= threads || width % warp::SIZE == 0))
}
