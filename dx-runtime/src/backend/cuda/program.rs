//! A kernel that is ready to launch.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock};

use cust::sys::CUDA_KERNEL_NODE_PARAMS;
use cust::sys::CUfunction_attribute::{
    CU_FUNC_ATTRIBUTE_BINARY_VERSION, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES,
    CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
    CU_FUNC_ATTRIBUTE_NUM_REGS, CU_FUNC_ATTRIBUTE_PTX_VERSION, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use dx_abi::{Header, MAX_BYTES};
use dx_ptx::{Arch, Nvidia, Processor};

use super::context::Context;
use super::module::{Function, Module};
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::driver::code::{Code, Foreign, LazyPlan, Source, Specialisation};
use crate::driver::{Limits, Program, SmallerBlocks};
use crate::error::fail;
use crate::types::cuda::CachePreference;
use crate::types::shape::{DEFAULT_THREADS, Shape, count};
use crate::{DeviceInfo, Resources, Result, Version, lock};

/// What a device's kernels are compiled for.
#[derive(Clone, Copy)]
pub struct Target {
    pub gpu: Nvidia,
    arch: Arch,
}

impl Target {
    pub fn new(gpu: Nvidia, driver: Version) -> Self {
        Self { gpu, arch: Arch::for_gpu(gpu.capability, (driver.major, driver.minor)) }
    }
}

pub struct CudaProgram {
    pub prints: bool,
    limits: Limits,
    /// The bytes at the start of dynamic shared memory that hold static arrays too large to
    /// declare.
    launch_shared_base: usize,
    /// The word of the parameter buffer at which each PTX parameter starts. dx's own kernels have
    /// one, which is the whole buffer.
    parameters: Box<[usize]>,
    /// The first build, with as many registers as the compiler and the kernel's own cap allow.
    uncapped: Function,
    /// The largest block that the registers of `uncapped` allow.
    uncapped_threads: usize,
    /// Built from `ptx` with fewer registers when a larger block is first asked for.
    capped: OnceLock<Function>,
    ptx: String,
    entry: String,
    cache: Mutex<CachePreference>,
}

impl CudaProgram {
    pub fn load(
        context: &Arc<Context>,
        device: &DeviceInfo,
        target: Target,
        kernel: &Code,
        plan: &LazyPlan,
        specialisation: Specialisation,
    ) -> Result<Self> {
        let limits = Limits::of(kernel, || device);
        match &kernel.source {
            Source::Foreign(ptx, index, _) => Self::foreign(context, ptx, *index, limits),
            _ => Self::from_plan(context, target, kernel, plan, specialisation, limits),
        }
    }

    fn from_plan(
        context: &Arc<Context>,
        target: Target,
        kernel: &Code,
        plan: &LazyPlan,
        specialisation: Specialisation,
        limits: Limits,
    ) -> Result<Self> {
        let (info, plan) = plan.get(kernel, specialisation)?;
        if info.shared_bytes > limits.shared_room {
            let (bytes, room) = (info.shared_bytes, limits.shared_room);
            fail!(
                Unsupported,
                "its shared arrays take {bytes} bytes, and this GPU has {room}; shrink them"
            );
        }
        let text = |registers| -> Result<String> {
            let processor = Processor::NvidiaGpu(target.gpu);
            let module = plan.module(specialisation.guards, processor, registers);
            let mut module = module.map_err(gpu::build_error)?;
            // A stored file may be for a newer GPU, and the driver then says so.
            if module.arch().is_some_and(|arch| arch.capability() <= target.gpu.capability) {
                module.retarget(target.arch);
            }
            Ok(module.to_string())
        };
        let is_kept = matches!(kernel.source, Source::Compiled(_)) && kernel.register_cap.is_none();
        let ptx = text(kernel.register_cap)?;
        let uncapped = Function::new(
            Module::load(context, &ptx, None, !is_kept)?,
            &info.entry,
            limits.shared_room,
        )?;
        // The kernel's own `.maxnreg` would override the cap that `capped` gives the driver.
        let ptx = if info.registers.is_some_and(|cap| cap as usize > FULL_BLOCK_REGISTERS) {
            text(Some(FULL_BLOCK_REGISTERS as u32))?
        } else {
            ptx
        };
        let smaller_blocks = SmallerBlocks::of(kernel, plan);
        let cover_threads = match smaller_blocks {
            SmallerBlocks::Split => best_threads(&uncapped)?,
            _ => DEFAULT_THREADS,
        };
        Ok(Self {
            prints: gpu::prints(info),
            limits: Limits {
                shared_bytes: info.shared_bytes,
                cover_threads,
                smaller_blocks,
                ..limits
            },
            launch_shared_base: info.launch_shared_base,
            parameters: [0].into(),
            uncapped_threads: uncapped.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            uncapped,
            capped: OnceLock::new(),
            ptx,
            entry: info.entry.clone(),
            cache: Mutex::new(CachePreference::None),
        })
    }

    fn foreign(
        context: &Arc<Context>,
        ptx: &Foreign,
        index: usize,
        limits: Limits,
    ) -> Result<Self> {
        let (entry, mut built) = (&ptx.entries[index], lock(&ptx.built));
        let module = match built.clone().and_then(|built| built.downcast().ok()) {
            Some(module) => module,
            None => Module::load(context, &ptx.text, None, true)?,
        };
        *built = Some(module.clone());
        let uncapped = Function::new(module, &entry.name, limits.shared_room)?;
        let threads = uncapped.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        let shared_bytes = uncapped.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let starts = entry.params.iter().scan(size_of::<Header>() / 8, |next, param| {
            Some(std::mem::replace(next, *next + param.bytes.div_ceil(8)))
        });
        Ok(Self {
            prints: false,
            // A second build would have its own copy of the module's variables.
            limits: Limits {
                threads,
                shared_bytes,
                smaller_blocks: SmallerBlocks::Cover,
                ..limits
            },
            launch_shared_base: 0,
            parameters: starts.collect(),
            uncapped,
            uncapped_threads: threads,
            capped: OnceLock::new(),
            ptx: String::new(),
            entry: String::new(),
            cache: Mutex::new(CachePreference::None),
        })
    }

    /// The build that can run blocks of `threads`.
    #[inline]
    fn function(&self, threads: usize) -> Result<&Function> {
        if threads <= self.uncapped_threads {
            return Ok(&self.uncapped);
        }
        self.capped()
    }

    #[cold]
    fn capped(&self) -> Result<&Function> {
        let (Module { context, is_transient, .. }, cache) =
            (&*self.uncapped.module, lock(&self.cache));
        if let Some(capped) = self.capped.get() {
            return Ok(capped);
        }
        let module = Module::load(context, &self.ptx, Some(FULL_BLOCK_REGISTERS), *is_transient)?;
        let function = Function::new(module, &self.entry, self.limits.shared_room)?;
        function.set_cache_preference(*cache)?;
        Ok(self.capped.get_or_init(|| function))
    }

    /// Gives `submit` a launch as the driver takes it, which points into `words`.
    #[inline]
    pub fn describe(
        &self,
        shape: &Shape,
        words: &[MaybeUninit<u64>],
        submit: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> Result<()>,
    ) -> Result<()> {
        let mut pointers = [MaybeUninit::<*const c_void>::uninit(); MAX_BYTES / 8];
        for (pointer, &start) in pointers.iter_mut().zip(&self.parameters) {
            pointer.write(words[start..].as_ptr().cast());
        }
        let Shape { grid, block, .. } = shape;
        submit(&CUDA_KERNEL_NODE_PARAMS {
            func: self.function(count(shape.block))?.raw.0,
            gridDimX: grid.x as u32,
            gridDimY: grid.y as u32,
            gridDimZ: grid.z as u32,
            blockDimX: block.x as u32,
            blockDimY: block.y as u32,
            blockDimZ: block.z as u32,
            sharedMemBytes: (self.launch_shared_base + shape.shared_bytes) as u32,
            kernelParams: pointers.as_mut_ptr().cast(),
            extra: ptr::null_mut(),
        })
    }
}

/// The block size with the best occupancy. A smaller block is chosen only if a multiprocessor then
/// holds an eighth more threads.
fn best_threads(function: &Function) -> Result<usize> {
    let mut best = DEFAULT_THREADS;
    let mut best_resident = best * function.occupancy(best, 0)?;
    for threads in [128, 64] {
        let resident = threads * function.occupancy(threads, 0)?;
        if 8 * resident >= 9 * best_resident {
            (best, best_resident) = (threads, resident);
        }
    }
    Ok(best)
}

impl Program for CudaProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn resources(&self) -> Result<Resources> {
        let get = |attribute| self.uncapped.attribute(attribute).map(Some);
        let version =
            |number: usize| Version { major: number as u32 / 10, minor: number as u32 % 10 };
        Ok(Resources {
            shared_bytes: Some(self.limits.shared_bytes),
            constant_bytes: get(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)?,
            private_bytes: get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            registers: get(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            ptx_version: get(CU_FUNC_ATTRIBUTE_PTX_VERSION)?.map(version),
            binary_version: get(CU_FUNC_ATTRIBUTE_BINARY_VERSION)?.map(version),
            ..Resources::UNKNOWN
        })
    }

    fn occupancy(&self, shape: &Shape) -> Result<Option<usize>> {
        let (threads, shared) = (count(shape.block), self.launch_shared_base + shape.shared_bytes);
        self.function(threads)?.occupancy(threads, shared).map(Some)
    }

    fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        let mut cache = lock(&self.cache);
        *cache = preference;
        let mut functions = self.capped.get().into_iter().chain([&self.uncapped]);
        functions.try_for_each(|function| function.set_cache_preference(preference))
    }
}
