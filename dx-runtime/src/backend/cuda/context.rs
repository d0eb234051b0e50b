//! A device's primary context, with its queries and settings. Each object in it keeps it alive.

use std::ffi::c_void;
use std::ptr;
use std::sync::{Arc, Mutex};

use cust::sys::{CUctx_st, CUdevice};

use super::api::{self, Handle, Status, answer};
use super::event::CudaEvent;
use super::foreign;
use super::stream::CudaStream;
use crate::driver::{CudaControls, Event, Owner, Stream};
use crate::types::cuda::{CachePreference, Flag, Limit};
use crate::{QueueOptions, Result, lock};

/// A retained primary context, which other CUDA libraries in the process share.
pub struct Context {
    pub raw: Handle<CUctx_st>,
    pub device: CUdevice,
}

impl Context {
    pub fn retain(device: CUdevice) -> Result<Arc<Self>> {
        // SAFETY: the driver listed the device.
        let raw = Handle::made(|raw| unsafe { api::cuDevicePrimaryCtxRetain(raw, device) })?;
        Ok(Arc::new(Self { raw, device }))
    }

    /// Makes a driver call in this context, and then restores the thread's own.
    ///
    /// A thread that had no context keeps this one, as it would after a call of CUDA's runtime API.
    /// Its later calls then need no switch.
    #[inline]
    pub fn call(&self, call: impl FnOnce() -> Status) -> Status {
        let mut previous = ptr::null_mut();
        // SAFETY: it only writes the handle.
        let queried = unsafe { api::cuCtxGetCurrent(&mut previous) };
        if !queried.is_success() {
            return queried;
        }
        if previous == self.raw.0 {
            return call();
        }
        // SAFETY: the context is retained.
        let bound = unsafe { api::cuCtxSetCurrent(self.raw.0) };
        if !bound.is_success() {
            return bound;
        }
        let status = call();
        if !previous.is_null() {
            // SAFETY: the driver has just given this handle. It refuses one that its owner has
            // destroyed, and then there is nothing to restore.
            unsafe { api::cuCtxSetCurrent(previous) }.ignore();
        }
        status
    }

    /// [`api::answer`] in this context.
    pub fn answer<T: Default>(&self, call: impl FnOnce(*mut T) -> Status) -> Result<T> {
        answer(|value| self.call(|| call(value)))
    }

    /// [`Handle::made`] in this context.
    pub fn made<T>(&self, call: impl FnOnce(*mut *mut T) -> Status) -> Result<Handle<T>> {
        Handle::made(|raw| self.call(|| call(raw)))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it undoes `retain`, and every object in the context is gone.
        unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device) }.ignore();
    }
}

pub fn attribute(device: CUdevice, attribute: i32) -> Result<i32> {
    // SAFETY: it only writes the value.
    answer(|value| unsafe { api::cuDeviceGetAttribute(value, attribute, device) })
}

impl CudaControls for Arc<Context> {
    fn attribute(&self, number: i32) -> Result<i32> {
        attribute(self.device, number)
    }

    fn flags(&self) -> Result<i32> {
        // SAFETY: it only writes the flags.
        let flags = self.answer(|flags| unsafe { api::cuCtxGetFlags(flags) })?;
        // A primary context can always map host memory, whether or not the driver says so.
        Ok(flags | Flag::MapHost.code())
    }

    fn change_flags(&self, mask: i32, bits: i32) -> Result<()> {
        static CHANGING: Mutex<()> = Mutex::new(());
        let _changing = lock(&CHANGING);
        let flags = (self.flags()? & !mask | bits) & !Flag::MapHost.code();
        // SAFETY: it takes only numbers.
        unsafe { api::cuDevicePrimaryCtxSetFlags_v2(self.device, flags) }.check()
    }

    fn limit(&self, limit: Limit) -> Result<usize> {
        // SAFETY: it only writes the value.
        self.answer(|value| unsafe { api::cuCtxGetLimit(value, limit.code()) })
    }

    fn set_limit(&self, limit: Limit, value: usize) -> Result<()> {
        // SAFETY: it takes only numbers.
        self.call(|| unsafe { api::cuCtxSetLimit(limit.code(), value) }).check()
    }

    fn cache_preference(&self) -> Result<i32> {
        // SAFETY: it only writes the value.
        self.answer(|value| unsafe { api::cuCtxGetCacheConfig(value) })
    }

    fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        // SAFETY: it takes only a number.
        self.call(|| unsafe { api::cuCtxSetCacheConfig(preference.code()) }).check()
    }

    fn make_current(&self) -> Result<()> {
        // SAFETY: the context is retained.
        unsafe { api::cuCtxSetCurrent(self.raw.0) }.check()
    }

    unsafe fn open_event(&self, handle: [u8; 64]) -> Result<Box<dyn Event>> {
        // SAFETY: passed on from the caller.
        Ok(Box::new(unsafe { CudaEvent::open(self, handle) }?))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        self.call(|| unsafe { api::cuCtxSynchronize() }).check()
    }

    fn while_current(&self, body: &mut dyn FnMut()) -> Result<()> {
        let call = || {
            body();
            Status::SUCCESS
        };
        self.call(call).check()
    }

    unsafe fn stream_options(&self, stream: *mut c_void) -> Result<QueueOptions> {
        // SAFETY: passed on from the caller.
        unsafe { foreign::stream_options(self, stream.cast()) }
    }

    unsafe fn adopt_stream(&self, stream: *mut c_void, owner: Owner) -> Result<Box<dyn Stream>> {
        // SAFETY: passed on from the caller.
        Ok(Box::new(unsafe { CudaStream::adopt(self, stream.cast(), owner) }?))
    }

    unsafe fn order_streams(&self, first: *mut c_void, second: *mut c_void) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { foreign::order_streams(self, first.cast(), second.cast()) }
    }

    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool> {
        // SAFETY: passed on from the caller.
        unsafe { foreign::is_capturing(self, stream.cast()) }
    }

    fn holds_address(&self, address: u64) -> Result<bool> {
        foreign::holds_address(self, address)
    }
}
