//! PTX that the driver has compiled, and a function in it.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Arc;

use cust::sys::CUfunction_attribute::{
    self, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
};
use cust::sys::CUjit_option::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO,
    CU_JIT_MAX_REGISTERS,
};
use cust::sys::{CUfunc_st, CUmod_st};

use super::api::{self, Handle};
use super::context::Context;
use crate::Result;
use crate::backend::gpu::c_string;
use crate::types::cuda::CachePreference;
use crate::types::shape::MAX_SHARED_BYTES;

/// The room for the messages of the driver's compiler.
const LOG_BYTES: usize = 16 << 10;

pub struct Module {
    raw: Handle<CUmod_st>,
    /// Whether it may be dropped while its kernels run, and so must wait for them. Other modules
    /// go with their device, after all its queues have finished.
    pub is_transient: bool,
    pub context: Arc<Context>,
}

impl Module {
    pub fn load(
        context: &Arc<Context>,
        ptx: &str,
        registers: Option<usize>,
        is_transient: bool,
    ) -> Result<Arc<Self>> {
        let (ptx, mut log) = (c_string(ptx)?, vec![0u8; LOG_BYTES]);
        let number = ptr::without_provenance_mut::<c_void>;
        let (mut options, mut values): (Vec<_>, Vec<_>) = [
            (CU_JIT_ERROR_LOG_BUFFER, log.as_mut_ptr().cast()),
            (CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, number(log.len() - 1)),
            (CU_JIT_GENERATE_LINE_INFO, number(1)),
        ]
        .into_iter()
        .chain(registers.map(|registers| (CU_JIT_MAX_REGISTERS, number(registers))))
        .unzip();
        let (image, count) = (ptx.as_ptr().cast(), options.len() as u32);
        // SAFETY: the text ends in a NUL, each option has its value, and the log outlives the call.
        let raw = context.made(|raw| unsafe {
            api::cuModuleLoadDataEx(raw, image, count, options.as_mut_ptr(), values.as_mut_ptr())
        });
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
        let raw = raw.map_err(|error| error.with_build_log(&log))?;
        Ok(Arc::new(Self { raw, is_transient, context: context.clone() }))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        if self.is_transient {
            // SAFETY: it takes nothing.
            self.context.call(|| unsafe { api::cuCtxSynchronize() }).ignore();
        }
        // SAFETY: none of its kernels is running.
        self.context.call(|| unsafe { api::cuModuleUnload(self.raw.0) }).ignore();
    }
}

pub struct Function {
    pub raw: Handle<CUfunc_st>,
    pub module: Arc<Module>,
}

impl Function {
    /// Finds the module's entry `name`, and lets its blocks have `shared_room` bytes of shared
    /// memory in all.
    pub fn new(module: Arc<Module>, name: &str, shared_room: usize) -> Result<Self> {
        let (name, context) = (c_string(name)?, &module.context);
        // SAFETY: the module is loaded, and the name ends in a NUL.
        let raw = context
            .made(|raw| unsafe { api::cuModuleGetFunction(raw, module.raw.0, name.as_ptr()) })?;
        let function = Self { raw, module };
        if shared_room > MAX_SHARED_BYTES {
            let rest = shared_room - function.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            let attribute = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function is loaded.
            let set = || unsafe { api::cuFuncSetAttribute(function.raw.0, attribute, rest as i32) };
            function.module.context.call(set).check()?;
        }
        Ok(function)
    }

    pub fn attribute(&self, attribute: CUfunction_attribute) -> Result<usize> {
        // SAFETY: the function is loaded.
        let query = |value| unsafe { api::cuFuncGetAttribute(value, attribute, self.raw.0) };
        self.module.context.answer(query).map(|value| value as usize)
    }

    /// How many such blocks a multiprocessor holds.
    pub fn occupancy(&self, threads: usize, shared_bytes: usize) -> Result<usize> {
        // SAFETY: the function is loaded.
        let query = |blocks| unsafe {
            api::cuOccupancyMaxActiveBlocksPerMultiprocessor(
                blocks,
                self.raw.0,
                threads as i32,
                shared_bytes,
            )
        };
        self.module.context.answer(query).map(|blocks| blocks as usize)
    }

    pub fn set_cache_preference(&self, preference: CachePreference) -> Result<()> {
        // SAFETY: the function is loaded.
        let set = || unsafe { api::cuFuncSetCacheConfig(self.raw.0, preference.code()) };
        self.module.context.call(set).check()
    }
}
