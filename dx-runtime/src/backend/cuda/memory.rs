//! Memory on the device, and pinned on the host.

use std::ffi::c_void;
use std::sync::Arc;

use cust::sys::{CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE, CUdeviceptr};

use super::api::{self, Handle};
use super::context::Context;
use crate::Result;
use crate::driver::{Memory, Span};
use crate::types::raw::RawMemory;

pub fn at(span: Span<'_>) -> CUdeviceptr {
    (span.memory.address().addr() + span.offset) as CUdeviceptr
}

pub struct DeviceMemory {
    pub address: CUdeviceptr,
    /// The context in which to free it, or `None` for foreign memory.
    pub owner: Option<Arc<Context>>,
}

impl DeviceMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        // SAFETY: it only writes the address.
        let address = context.answer(|address| unsafe { api::cuMemAlloc_v2(address, bytes) })?;
        Ok(Self { address, owner: Some(context.clone()) })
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
        if let Some(context) = &self.owner {
            // SAFETY: its holder has waited for the work that used it.
            context.call(|| unsafe { api::cuMemFree_v2(self.address) }).ignore();
        }
    }
}

/// Pinned host memory. Kernels can write it too, and the host then needs no copy.
pub struct HostMemory {
    host: Handle<c_void>,
    pub on_device: CUdeviceptr,
    context: Arc<Context>,
}

impl HostMemory {
    pub fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let flags = CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_PORTABLE;
        // SAFETY: it only writes the address.
        let host = context.made(|host| unsafe { api::cuMemHostAlloc(host, bytes, flags) })?;
        let mut memory = Self { host, on_device: 0, context: context.clone() };
        let host = memory.host.0;
        // SAFETY: the allocation is mapped.
        let query = |address| unsafe { api::cuMemHostGetDevicePointer_v2(address, host, 0) };
        memory.on_device = context.answer(query)?;
        Ok(memory)
    }
}

impl Memory for HostMemory {
    fn address(&self) -> *mut u8 {
        self.host.0.cast()
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::Cuda { address: self.on_device + offset as u64 }
    }
}

impl Drop for HostMemory {
    fn drop(&mut self) {
        // SAFETY: its holder has waited for the work that used it.
        self.context.call(|| unsafe { api::cuMemFreeHost(self.host.0) }).ignore();
    }
}
