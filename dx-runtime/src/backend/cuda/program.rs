//! A kernel compiled by the driver.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{Arc, OnceLock};

use cust::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
use cust::sys::CUjit_option::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_GENERATE_LINE_INFO,
    CU_JIT_MAX_REGISTERS,
};
use cust::sys::{CUfunc_st, CUfunction, CUmod_st};
use dx_std::__private::Instance;

use super::api::{self, Handle};
use super::context::Context;
use crate::backend::gpu::{self, FULL_BLOCK_REGISTERS};
use crate::backend::{Limits, Program};
use crate::variant::Variant;
use crate::{Error, ErrorKind, Result};

pub struct CudaProgram {
    ptx: String,
    entry: String,
    pub prints: bool,
    limits: Limits,
    free: Module,
    /// The largest block that the registers of `free` allow.
    free_threads: usize,
    /// Built with fewer registers when a larger block is first asked for.
    capped: OnceLock<Result<Module>>,
}

impl Program for CudaProgram {
    fn limits(&self) -> &Limits {
        &self.limits
    }
}

impl CudaProgram {
    pub fn load(context: &Arc<Context>, kernel: &Instance, variant: Variant) -> Result<Self> {
        let (info, mut module) = gpu::module(kernel, variant)?;
        module.overlap_loads();
        let ptx = module.to_string();
        let free = Module::load(context, &ptx, &info.entry, None)?;
        let mut threads = 0;
        // SAFETY: the function is loaded.
        let query = || unsafe {
            api::cuFuncGetAttribute(
                &mut threads,
                CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                free.function.0,
            )
        };
        context.call(query).check()?;
        let limits = Limits { threads: usize::MAX, shared_bytes: info.shared_bytes };
        Ok(Self {
            ptx,
            prints: gpu::prints(&info),
            entry: info.entry,
            limits,
            free,
            free_threads: threads as usize,
            capped: OnceLock::new(),
        })
    }

    #[inline]
    pub fn function(&self, threads: usize) -> Result<CUfunction> {
        if threads <= self.free_threads {
            return Ok(self.free.function.0);
        }
        let capped =
            || Module::load(&self.free.context, &self.ptx, &self.entry, Some(FULL_BLOCK_REGISTERS));
        self.capped
            .get_or_init(capped)
            .as_ref()
            .map(|module| module.function.0)
            .map_err(Error::clone)
    }
}

struct Module {
    raw: Handle<CUmod_st>,
    function: Handle<CUfunc_st>,
    context: Arc<Context>,
}

impl Module {
    fn load(
        context: &Arc<Context>,
        ptx: &str,
        entry: &str,
        registers: Option<usize>,
    ) -> Result<Self> {
        let c_string =
            |text| CString::new(text).map_err(|error| Error::new(ErrorKind::Build, error));
        let (ptx, entry) = (c_string(ptx)?, c_string(entry)?);
        let mut log = vec![0u8; 16 << 10];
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
        let load = |raw| unsafe {
            api::cuModuleLoadDataEx(raw, image, count, options.as_mut_ptr(), values.as_mut_ptr())
        };
        let raw = Handle::made(|raw| context.call(|| { load }(raw))).map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            Error::new(error.kind(), format!("{error}\n{log}").trim_end())
        })?;
        let mut module = Self { raw, function: Handle(ptr::null_mut()), context: context.clone() };
        // SAFETY: the module is loaded, and the name ends in a NUL.
        module.function = Handle::made(|function| unsafe {
            api::cuModuleGetFunction(function, module.raw.0, entry.as_ptr())
        })?;
        Ok(module)
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: programs go with their device, after all its queues have finished.
        self.context.call(|| unsafe { api::cuModuleUnload(self.raw.0) }).ignore();
    }
}
