//! The driver's calls, which are looked up when CUDA is first asked for.
//!
//! cust names the driver's types, but its calls return an enum from CUDA 11.4, for which a newer
//! code is undefined behaviour. These return an integer. And because they are not linked, a driver
//! that is missing or old gives an error, where the program would otherwise not start.

#![allow(non_snake_case, reason = "these are the driver's own")]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::ptr;
use std::sync::OnceLock;

use cust::sys::{
    CUDA_KERNEL_NODE_PARAMS, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUcontext, CUdevice,
    CUdeviceptr, CUevent, CUfunction, CUfunction_attribute, CUgraph, CUgraphExec, CUgraphNode,
    CUipcEventHandle, CUjit_option, CUmodule, CUstream,
};
use libloading::Library;

pub use super::status::Status;
use crate::error::nvidia;
use crate::{Error, Result, Version};

static LOADED: OnceLock<Result<(Library, Version)>> = OnceLock::new();
static CALLS: OnceLock<Calls> = OnceLock::new();

/// Loads the driver, and gives the newest CUDA that it supports. It must succeed before any other
/// call of this module.
pub fn load() -> Result<Version> {
    let loaded = LOADED.get_or_init(|| {
        // SAFETY: NVIDIA's driver runs nothing harmful when it is loaded.
        let library = unsafe { Library::new(nvidia::LIBRARY) }.or_else(nvidia::absent)?;
        let mut number = 0;
        // SAFETY: that is its type, and it only writes the number.
        unsafe {
            let get: unsafe extern "C" fn(*mut c_int) -> Status =
                symbol(&library, "cuDriverGetVersion")?;
            get(&mut number).check()?;
        }
        let version = nvidia::version(number)?;
        let calls = Calls::find(&library)?;
        CALLS.get_or_init(|| calls);
        Ok((library, version))
    });
    loaded.as_ref().map(|(_, version)| *version).map_err(Error::clone)
}

/// # Safety
///
/// `T` must be its type, and the library must stay loaded while the result is used.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    // SAFETY: passed on from the caller.
    match unsafe { library.get::<T>(name.as_bytes()) } {
        Ok(symbol) => Ok(*symbol),
        Err(_) => nvidia::lacks(name),
    }
}

pub fn is_loaded() -> bool {
    CALLS.get().is_some()
}

macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {
        struct Calls {
            $($name: unsafe extern "C" fn($($type),*) -> Status,)*
        }

        impl Calls {
            fn find(library: &Library) -> Result<Self> {
                // SAFETY: these are their types in cuda.h, and `load` keeps the library.
                unsafe { Ok(Self { $($name: symbol(library, stringify!($name))?,)* }) }
            }
        }

        $(
            #[inline]
            pub unsafe fn $name($($argument: $type),*) -> Status {
                // SAFETY: passed on from the caller.
                unsafe { (CALLS.get().expect("`load` comes first").$name)($($argument),*) }
            }
        )*
    };
}

calls! {
    fn cuInit(flags: c_uint);
    fn cuGetErrorName(status: c_int, name: *mut *const c_char);

    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, index: c_int);
    fn cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: c_int, device: CUdevice);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);
    fn cuDeviceCanAccessPeer(can: *mut c_int, device: CUdevice, peer: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    fn cuDevicePrimaryCtxSetFlags_v2(device: CUdevice, flags: c_int);

    fn cuCtxGetCurrent(context: *mut CUcontext);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuCtxSynchronize();
    fn cuCtxGetFlags(flags: *mut c_int);
    fn cuCtxGetLimit(value: *mut usize, limit: c_int);
    fn cuCtxSetLimit(limit: c_int, value: usize);
    fn cuCtxGetCacheConfig(config: *mut c_int);
    fn cuCtxSetCacheConfig(config: c_int);
    fn cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
    fn cuCtxEnablePeerAccess(peer: CUcontext, flags: c_uint);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuPointerGetAttribute(value: *mut c_void, attribute: c_int, address: CUdeviceptr);
    fn cuMemHostAlloc(address: *mut *mut c_void, bytes: usize, flags: c_uint);
    fn cuMemHostGetDevicePointer_v2(address: *mut CUdeviceptr, host: *mut c_void, flags: c_uint);
    fn cuMemFreeHost(address: *mut c_void);
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuMemsetD8Async(to: CUdeviceptr, value: u8, count: usize, stream: CUstream);
    fn cuMemsetD16Async(to: CUdeviceptr, value: u16, count: usize, stream: CUstream);
    fn cuMemsetD32Async(to: CUdeviceptr, value: u32, count: usize, stream: CUstream);

    fn cuStreamCreateWithPriority(stream: *mut CUstream, flags: c_uint, priority: c_int);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuStreamGetCtx(stream: CUstream, context: *mut CUcontext);
    fn cuStreamGetFlags(stream: CUstream, flags: *mut c_uint);
    fn cuStreamGetPriority(stream: CUstream, priority: *mut c_int);
    fn cuStreamIsCapturing(stream: CUstream, status: *mut c_int);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuEventQuery(event: CUevent);
    fn cuEventSynchronize(event: CUevent);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: CUevent, end: CUevent);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuIpcGetEventHandle(handle: *mut CUipcEventHandle, event: CUevent);
    fn cuIpcOpenEventHandle(event: *mut CUevent, handle: CUipcEventHandle);

    fn cuModuleLoadDataEx(
        module: *mut CUmodule, image: *const c_void, count: c_uint, options: *mut CUjit_option,
        values: *mut *mut c_void
    );
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, function: CUfunction);
    fn cuFuncSetAttribute(function: CUfunction, attribute: CUfunction_attribute, value: c_int);
    fn cuFuncSetCacheConfig(function: CUfunction, config: c_int);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, function: CUfunction, threads: c_int, shared_bytes: usize
    );
    fn cuLaunchKernelEx(
        config: *const LaunchConfig, function: CUfunction, params: *mut *mut c_void,
        extra: *mut *mut c_void
    );

    fn cuGraphCreate(graph: *mut CUgraph, flags: c_uint);
    fn cuGraphDestroy(graph: CUgraph);
    fn cuGraphAddKernelNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const CUDA_KERNEL_NODE_PARAMS
    );
    fn cuGraphAddMemcpyNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const CUDA_MEMCPY3D, context: CUcontext
    );
    fn cuGraphAddMemsetNode(
        node: *mut CUgraphNode, graph: CUgraph, after: *const CUgraphNode, count: usize,
        params: *const CUDA_MEMSET_NODE_PARAMS, context: CUcontext
    );
    fn cuGraphInstantiateWithFlags(executable: *mut CUgraphExec, graph: CUgraph, flags: u64);
    fn cuGraphLaunch(executable: CUgraphExec, stream: CUstream);
    fn cuGraphExecDestroy(executable: CUgraphExec);
}

/// `CUlaunchConfig`, which is newer than cust.
#[repr(C)]
pub struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: CUstream,
    pub attributes: *mut c_void,
    pub attribute_count: c_uint,
}

/// A handle of the driver's.
#[derive(Clone, Copy)]
pub struct Handle<T>(pub *mut T);

// SAFETY: the driver API may be called with any handle from any thread. A graph is the exception,
// and each is launched through `&mut Replay`.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// Makes a call that writes a handle through its out-parameter, and gives that handle.
    pub fn made(call: impl FnOnce(*mut *mut T) -> Status) -> Result<Self> {
        let mut raw = ptr::null_mut();
        call(&mut raw).check().map(|()| Self(raw))
    }
}

/// Makes a call that writes a number through its out-parameter, and gives that number.
pub fn answer<T: Default>(call: impl FnOnce(*mut T) -> Status) -> Result<T> {
    let mut value = T::default();
    call(&mut value).check().map(|()| value)
}
