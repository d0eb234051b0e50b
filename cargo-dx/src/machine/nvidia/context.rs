//! Running a stored kernel through the bare driver, with the passes that the CUDA backend runs.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use anyhow::{Context as _, Result, ensure};
use dx_abi::{Cause, Fault, Header};
use dx_ptx::{File, KernelInfo, LaunchKind, Plan, Processor};
use dx_std::{Dim3, Pod};

use super::{Gpu, Handle, LIBRARY, driver};
use crate::machine::job::{Extra, Job, Panic};

/// A GPU's primary context, which is current on this thread. Releasing it frees every module and
/// allocation, and those of the probes are too small to free sooner.
pub struct Context(c_int);

impl Gpu {
    pub fn context(&self) -> Result<Context> {
        let mut handle = ptr::null_mut();
        // SAFETY: the first call only writes its answer, which the second takes.
        unsafe {
            call!(cuDevicePrimaryCtxRetain(&mut handle => *mut Handle, self.0 => c_int));
            let context = Context(self.0);
            call!(cuCtxSetCurrent(handle => Handle));
            Ok(context)
        }
    }
}

impl Context {
    /// Runs the kernel whose path ends in `name`, and gives the thread that panicked, if one did.
    pub fn run<I: Pod, O: Pod>(
        &self,
        file: &File,
        name: &str,
        job: Job<'_, I, O>,
    ) -> Result<Option<Panic>> {
        let kernel = file.kernels().iter().find(|it| it.path.rsplit("::").next() == Some(name));
        let kernel = kernel.context("the stored PTX lacks this kernel")?;
        let function = self.load(file, kernel)?;

        let mut record = [0u32; size_of::<Fault>() / 4];
        let (fault, out) = (self.upload(&record)?, self.upload(job.out)?);
        let header = Header {
            claim: self.upload(&[0u32])?,
            fault,
            kernel: 0,
            shared_bytes: 0,
            log: 0,
            offset: job.offset,
            single: 0,
        };
        let mut arguments = Arguments::default();
        arguments.push(header, size_of::<Header>());
        arguments.push([self.upload(job.x)?, job.x.len()], size_of::<I>());
        arguments.push([out, job.out.len()], size_of::<O>());
        match job.extra {
            Extra::None => {}
            Extra::Settings(settings) => arguments.push(settings, size_of_val(&settings)),
            Extra::Counter => arguments.push([self.upload(&[0u32])?, 1], size_of::<u32>()),
        }
        let sizes = kernel.slots.iter().skip(Header::SLOTS.len()).map(|slot| slot.size as usize);
        let end = kernel.slots.last().map(|slot| usize::from(slot.offset) + slot.bytes());
        ensure!(
            sizes.eq(arguments.sizes[1..].iter().copied())
                && end == Some(size_of_val(&*arguments.words)),
            "the stored PTX has other parameters for this kernel"
        );

        let [grid, block] = [job.grid, job.block].map(|it| [it.x, it.y, it.z].map(|n| n as c_uint));
        let (shared_bytes, null) = (kernel.launch_shared_base as c_uint, ptr::null_mut());
        // SAFETY: the arguments have the kernel's layout, and each buffer has its true length. No
        // probe prints, so none reads the header's `log`.
        unsafe {
            call!(cuLaunchKernel(
                function => Handle, grid[0] => c_uint, grid[1] => c_uint, grid[2] => c_uint,
                block[0] => c_uint, block[1] => c_uint, block[2] => c_uint,
                shared_bytes => c_uint, null => Handle,
                &arguments.words.as_ptr().cast() => *const *const c_void, null => Handle
            ));
        }
        self.download(out, job.out)?;
        self.download(fault, &mut record)?;
        // SAFETY: a `Fault` holds only integers, so any bits are valid.
        let fault = unsafe { std::mem::transmute::<[u32; size_of::<Fault>() / 4], Fault>(record) };
        Ok(panic_of(&fault))
    }

    /// Loads a kernel as a module of its own, so that a crash of the driver's compiler shows which
    /// kernel caused it.
    fn load(&self, file: &File, kernel: &KernelInfo) -> Result<Handle> {
        let plan = Plan::new(file.module(kernel)?, LaunchKind::GENERAL)?;
        let ptx = CString::new(
            plan.module(0, Processor::NvidiaGpu(dx_ptx::Nvidia::VOLTA), None)?.to_string(),
        )?;
        let entry = CString::new(&*kernel.entry)?;
        let [mut module, mut function] = [ptr::null_mut(); 2];
        // SAFETY: both texts end in a zero, and the second call gets the first one's handle.
        unsafe {
            call!(cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const c_char));
            call!(cuModuleGetFunction(
                &mut function => *mut Handle, module => Handle, entry.as_ptr() => *const c_char
            ));
        }
        Ok(function)
    }

    /// Gives the address of a new copy on the GPU.
    fn upload<T: Pod>(&self, values: &[T]) -> Result<usize> {
        let (mut address, bytes) = (0, size_of_val(values));
        // SAFETY: both sides of the copy have `bytes` bytes.
        unsafe {
            call!(cuMemAlloc_v2(&mut address => *mut usize, bytes => usize));
            call!(cuMemcpyHtoD_v2(
                address => usize, values.as_ptr().cast() => *const c_void, bytes => usize
            ));
        }
        Ok(address)
    }

    /// Waits for the GPU, and fills the slice that `address` was uploaded from.
    fn download<T: Pod>(&self, address: usize, values: &mut [T]) -> Result<()> {
        let bytes = size_of_val(values);
        // SAFETY: the driver writes only `values`, and any bits are a valid `Pod`.
        unsafe {
            call!(cuMemcpyDtoH_v2(
                values.as_mut_ptr().cast() => *mut c_void, address => usize, bytes => usize
            ));
        }
        Ok(())
    }

    fn release(&self) -> Result<()> {
        // SAFETY: this gives back the reference that `Gpu::context` took.
        unsafe {
            call!(cuDevicePrimaryCtxRelease_v2(self.0 => c_int));
        }
        Ok(())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // It fails only after an error that has been reported, and the process soon ends.
        let _ = self.release();
    }
}

/// A parameter buffer, in which each argument starts at a multiple of 8 bytes.
#[derive(Default)]
struct Arguments {
    words: Vec<MaybeUninit<u64>>,
    /// For each argument, the size of the value or of one of the buffer's elements.
    sizes: Vec<usize>,
}

impl Arguments {
    fn push<T: Copy>(&mut self, value: T, size: usize) {
        const { assert!(size_of::<T>().is_multiple_of(8) && align_of::<T>() == 8) };
        // SAFETY: the value is whole, aligned words, and `MaybeUninit` allows for its padding.
        let words = unsafe { slice::from_raw_parts((&raw const value).cast(), size_of::<T>() / 8) };
        self.words.extend_from_slice(words);
        self.sizes.push(size);
    }
}

/// The panic that a fault record holds, if it holds one.
fn panic_of(fault: &Fault) -> Option<Panic> {
    if fault.raised == 0 {
        return None;
    }
    let position = |[x, y, z]: [u32; 3]| Dim3::new(x as usize, y as usize, z as usize);
    let message = match fault.message.get(..fault.message_len as usize) {
        None | Some([]) => Cause::from_number(fault.cause).message().unwrap_or_default().into(),
        Some(literal) => String::from_utf8_lossy(literal).into(),
    };
    Some(Panic { block: position(fault.block), thread: position(fault.thread), message })
}
