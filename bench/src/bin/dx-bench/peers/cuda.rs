//! CUDA's driver, and the library of CUDA C++, CUB and cuBLAS peers.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use libloading::Library;

use super::nvcc::CudaLibrary;
use super::{Argument, Driver, Handle, MAX_ARGUMENTS, Shape};

const NON_BLOCKING: u32 = 1;

type WithHandle = unsafe extern "C" fn(Handle) -> i32;
type CreateStream = unsafe extern "C" fn(*mut Handle, u32) -> i32;
type LoadModule = unsafe extern "C" fn(*mut Handle, *const c_char) -> i32;
type GetFunction = unsafe extern "C" fn(*mut Handle, Handle, *const c_char) -> i32;
type FindKernel = unsafe extern "C" fn(*const c_char, *mut Handle) -> *const c_char;
#[rustfmt::skip]
type LaunchKernel = unsafe extern "C" fn(
    Handle, u32, u32, u32, u32, u32, u32, u32, Handle, *const *const c_void, *const *const c_void,
) -> i32;

type RecordSaxpy =
    unsafe extern "C" fn(Handle, usize, usize, u32, u32, *mut Handle) -> *const c_char;
type RecordSweep =
    unsafe extern "C" fn(Handle, &[usize; 4], *const u32, u32, *mut Handle) -> *const c_char;
type RunGraph = unsafe extern "C" fn(Handle, Handle) -> *const c_char;
type AddThroughTemporary = unsafe extern "C" fn(Handle, usize, usize, u32) -> *const c_char;

/// A function of primitives.cu.
type Primitive = unsafe extern "C" fn(&mut Call) -> *const c_char;

/// The argument of a [`Primitive`], with the layout of `Call` in primitives.cu. Addresses are the
/// device's.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Call {
    pub scratch: usize,
    pub bytes: usize,
    pub stream: Handle,
    pub buffers: [usize; 4],
    pub n: i32,
}

/// The driver's API and the library of peers, in the context of one of dx's devices.
pub struct Cuda {
    context: Handle,
    stream: Handle,
    set_context: WithHandle,
    synchronize: WithHandle,
    launch: LaunchKernel,
    library: Rc<CudaLibrary>,
    driver: Library,
}

impl Cuda {
    /// Creates a stream in `context`, which must outlive the result. The stream is destroyed only
    /// with the context.
    pub fn new(context: Handle, library: Rc<CudaLibrary>) -> Result<Self> {
        // SAFETY: dx has loaded the driver already, and these are the types that cuda.h declares.
        unsafe {
            let driver = Library::new("libcuda.so.1")?;
            let set_context = *driver.get::<WithHandle>(b"cuCtxSetCurrent")?;
            let mut stream = ptr::null_mut();
            check_status(set_context(context))?;
            check_status(driver.get::<CreateStream>(b"cuStreamCreate")?(
                &mut stream,
                NON_BLOCKING,
            ))?;
            let synchronize = *driver.get(b"cuStreamSynchronize")?;
            let launch = *driver.get(b"cuLaunchKernel")?;
            Ok(Self { context, stream, set_context, synchronize, launch, library, driver })
        }
    }

    /// Loads a cubin, which stays loaded as long as the context lives.
    pub fn load_module(&self, file: &Path) -> Result<Handle> {
        self.bind()?;
        let (file, mut module) =
            (CString::new(file.as_os_str().as_encoded_bytes())?, ptr::null_mut());
        // SAFETY: that is the type that cuda.h declares.
        check_status(unsafe {
            self.driver.get::<LoadModule>(b"cuModuleLoad")?(&mut module, file.as_ptr())
        })?;
        Ok(module)
    }

    /// The kernel of this name in a module.
    ///
    /// # Safety
    ///
    /// The module must come from [`load_module`](Self::load_module) on this device.
    pub unsafe fn module_kernel(&self, module: Handle, name: &str) -> Result<Handle> {
        self.bind()?;
        let (name, mut kernel) = (CString::new(name)?, ptr::null_mut());
        // SAFETY: that is the type that cuda.h declares, and the caller vouches for the module.
        unsafe {
            let find = self.driver.get::<GetFunction>(b"cuModuleGetFunction")?;
            check_status(find(&mut kernel, module, name.as_ptr()))?;
        }
        Ok(kernel)
    }

    /// Calls a function of primitives.cu.
    ///
    /// # Safety
    ///
    /// The scratch memory must be null, or else `call` must have what that function expects.
    pub unsafe fn primitive(&self, name: &str, call: &mut Call) -> Result<()> {
        self.bind()?;
        // SAFETY: they all have this type, and the caller vouches for the rest.
        unsafe { check_message(self.library.function::<Primitive>(name)?(call)) }
    }

    /// Returns a closure that queues a graph of `count` launches of saxpy on the plain queue.
    ///
    /// # Safety
    ///
    /// Both addresses must have `len` floats, until the last run has ended.
    pub unsafe fn saxpy_graph(
        &self,
        [x, y]: [usize; 2],
        len: u32,
        count: u32,
    ) -> Result<impl Fn() -> Result<()>> {
        let mut graph = ptr::null_mut();
        self.bind()?;
        // SAFETY: those are their types in kernels.cu, and the caller vouches for the rest.
        unsafe {
            let record = self.library.function::<RecordSaxpy>("record_saxpy")?;
            check_message(record(self.stream, x, y, len, count, &mut graph))?;
            self.runner(graph)
        }
    }

    /// Returns a closure that queues one sweep of solver.cu on the plain queue. `ends` has the end
    /// of each colour.
    ///
    /// # Safety
    ///
    /// The addresses must be a solver's rows, terms, forces and accelerations, of the function's
    /// type, until the last run has ended.
    pub unsafe fn sweep_graph(
        &self,
        function: &str,
        buffers: [usize; 4],
        ends: &[u32],
    ) -> Result<impl Fn() -> Result<()> + use<'_>> {
        let mut graph = ptr::null_mut();
        self.bind()?;
        // SAFETY: that is its type in solver.cu, and the caller vouches for the rest.
        unsafe {
            let record = self.library.function::<RecordSweep>(function)?;
            check_message(record(
                self.stream,
                &buffers,
                ends.as_ptr(),
                ends.len() as u32,
                &mut graph,
            ))?;
            self.runner(graph)
        }
    }

    /// Returns a closure that queues `graph` on the plain queue.
    ///
    /// # Safety
    ///
    /// The graph must be safe to run whenever the result is called.
    unsafe fn runner(&self, graph: Handle) -> Result<impl Fn() -> Result<()>> {
        // SAFETY: that is its type in kernels.cu, and the caller vouches for the rest.
        unsafe {
            let run = self.library.function::<RunGraph>("run_graph")?;
            Ok(move || check_message(run(self.stream, graph)))
        }
    }

    /// Returns a closure that queues `add_through_temporary` of kernels.cu on the plain queue.
    ///
    /// # Safety
    ///
    /// As [`saxpy_graph`](Self::saxpy_graph).
    pub unsafe fn temporary(
        &self,
        [x, y]: [usize; 2],
        len: u32,
    ) -> Result<impl Fn() -> Result<()>> {
        self.bind()?;
        // SAFETY: that is its type in kernels.cu, and the caller vouches for the rest.
        unsafe {
            let add = self.library.function::<AddThroughTemporary>("add_through_temporary")?;
            Ok(move || check_message(add(self.stream, x, y, len)))
        }
    }

    /// Makes the context current, since CUDA's runtime works in the thread's current context.
    fn bind(&self) -> Result<()> {
        // SAFETY: the context is live.
        check_status(unsafe { (self.set_context)(self.context) })
    }
}

impl Driver for Cuda {
    fn kernel(&self, name: &str) -> Result<Handle> {
        self.bind()?;
        let (name, mut kernel) = (CString::new(name)?, ptr::null_mut());
        // SAFETY: that is its type in kernels.cu.
        unsafe {
            let find = self.library.function::<FindKernel>("find_kernel")?;
            check_message(find(name.as_ptr(), &mut kernel))?;
        }
        Ok(kernel)
    }

    fn plain_queue(&self) -> Handle {
        self.stream
    }

    unsafe fn launch(
        &self,
        queue: Handle,
        kernel: Handle,
        shape: Shape,
        arguments: &[Argument],
    ) -> Result<()> {
        let mut list = [ptr::null(); MAX_ARGUMENTS];
        for (i, argument) in arguments.iter().enumerate() {
            list[i] = argument.pointer();
        }
        let [[gx, gy], [bx, by]] = [shape.grid, shape.block].map(|axes| axes.map(|n| n as u32));
        let gz = shape.layers as u32;
        // SAFETY: passed on from the caller.
        check_status(unsafe {
            (self.launch)(kernel, gx, gy, gz, bx, by, 1, 0, queue, list.as_ptr(), ptr::null())
        })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is live.
        check_status(unsafe { (self.synchronize)(self.stream) })
    }
}

fn check_status(status: i32) -> Result<()> {
    ensure!(status == 0, "CUDA's driver gave error {status}");
    Ok(())
}

/// Turns the message that one of the library's functions returned into an error.
///
/// # Safety
///
/// `error` must be null or a C string, as the library's functions return.
unsafe fn check_message(error: *const c_char) -> Result<()> {
    if !error.is_null() {
        // SAFETY: passed on from the caller.
        bail!("{}", unsafe { CStr::from_ptr(error) }.to_string_lossy());
    }
    Ok(())
}
