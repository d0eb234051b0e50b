//! The context, and the memory that lives in it. Each object keeps the context alive.

use std::ffi::c_void;
use std::sync::Arc;

use cust::device::Device;
use cust::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CUctx_st, CUdeviceptr};

use super::api::{self, Handle, Status};
use crate::Result;
use crate::backend::Memory;
use crate::interop::{RawDevice, RawMemory};

/// The device's primary context, which other CUDA libraries in the process share.
pub struct Context {
    raw: Handle<CUctx_st>,
    device: Device,
}

impl Context {
    pub fn retain(device: Device) -> Result<Arc<Self>> {
        // SAFETY: the driver listed the device.
        let raw =
            Handle::made(|raw| unsafe { api::cuDevicePrimaryCtxRetain(raw, device.as_raw()) })?;
        Ok(Arc::new(Self { raw, device }))
    }

    pub fn raw(&self) -> RawDevice {
        RawDevice::Cuda { context: self.raw.0.cast(), device: self.device.as_raw() }
    }

    /// Makes a driver call in this context, from whichever thread.
    #[inline]
    pub fn call(&self, call: impl FnOnce() -> Status) -> Status {
        // SAFETY: the context is retained.
        let bound = unsafe { api::cuCtxSetCurrent(self.raw.0) };
        if bound.check().is_ok() { call() } else { bound }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it undoes `retain`, and every object in the context is gone.
        unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device.as_raw()) }.ignore();
    }
}

pub struct DeviceMemory {
    pub address: CUdeviceptr,
    context: Arc<Context>,
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let mut address = 0;
        // SAFETY: it only writes the address.
        context.call(|| unsafe { api::cuMemAlloc_v2(&mut address, bytes) }).check()?;
        Ok(Self { address, context: context.clone() })
    }
}

impl Memory for DeviceMemory {
    fn address(&self) -> *mut u8 {
        std::ptr::without_provenance_mut(self.address as usize)
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::Cuda { address: self.address + offset as u64 }
    }
}

impl Drop for DeviceMemory {
    fn drop(&mut self) {
        // SAFETY: its owner has waited for the work that used it.
        self.context.call(|| unsafe { api::cuMemFree_v2(self.address) }).ignore();
    }
}

/// Zeroed host memory that kernels can write, so that reading it takes no copy.
pub struct MappedMemory {
    pub host: Handle<c_void>,
    pub address: CUdeviceptr,
    context: Arc<Context>,
}

impl MappedMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let host = Handle::made(|host| {
            // SAFETY: it only writes the address.
            context.call(|| unsafe { api::cuMemHostAlloc(host, bytes, CU_MEMHOSTALLOC_DEVICEMAP) })
        })?;
        let mut memory = Self { host, address: 0, context: context.clone() };
        // SAFETY: the allocation is mapped, and has this size.
        unsafe {
            memory.host.0.cast::<u8>().write_bytes(0, bytes);
            api::cuMemHostGetDevicePointer_v2(&mut memory.address, memory.host.0, 0).check()?;
        }
        Ok(memory)
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        // SAFETY: its owner has waited for the work that used it.
        self.context.call(|| unsafe { api::cuMemFreeHost(self.host.0) }).ignore();
    }
}
