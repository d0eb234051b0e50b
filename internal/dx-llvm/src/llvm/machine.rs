//! The NVPTX target: running LLVM's passes for it, and generating PTX.

use std::ffi::{CStr, CString};
use std::ptr;

use super::{Module, copy_text, ffi, take_message};
use crate::{Error, Result};

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";
/// The oldest GPU whose threads are scheduled independently. The driver compiles for newer ones.
const GPU: &CStr = c"sm_70";
/// The first PTX ISA in which a static may hold an unaligned pointer.
const FEATURES: &CStr = c"+ptx71";

/// What LLVM itself uses for NVPTX, where calls are costly: 11 times its usual threshold at O3.
const INLINER_THRESHOLD: i32 = 2750;

pub struct TargetMachine(ffi::MachineRef);

impl TargetMachine {
    pub fn new() -> Result<Self> {
        const O3: u32 = 3;
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        let (triple, gpu, features) = (TRIPLE.as_ptr(), GPU.as_ptr(), FEATURES.as_ptr());
        // SAFETY: the texts are C strings. Zero is the default relocation mode and code model.
        unsafe {
            if ffi::LLVMGetTargetFromTriple(triple, &mut target, &mut message) != 0 {
                return Err(Error::Llvm(take_message(message)));
            }
            Ok(Self(ffi::LLVMCreateTargetMachine(target, triple, gpu, features, O3, 0, 0)))
        }
    }

    /// Runs a pipeline that is written as for `opt -passes`.
    pub fn run_passes(&self, module: &mut Module<'_>, pipeline: &str) -> Result<()> {
        Self::run(self.0, module, None, pipeline)
    }

    /// Runs a pipeline as for no target in particular.
    pub fn run_generic_passes(module: &mut Module<'_>, pipeline: &str) -> Result<()> {
        Self::run(ptr::null_mut(), module, None, pipeline)
    }

    /// Likewise, runs a pipeline of function passes on the function with this name.
    pub fn run_generic_passes_on(
        module: &mut Module<'_>,
        name: &str,
        pipeline: &str,
    ) -> Result<()> {
        let function = module.function(name).filter(|function| function.is_defined());
        let Some(raw) = function.map(|function| function.raw) else { return Ok(()) };
        Self::run(ptr::null_mut(), module, Some(raw), pipeline)
    }

    fn run(
        machine: ffi::MachineRef,
        module: &mut Module<'_>,
        function: Option<ffi::ValueRef>,
        pipeline: &str,
    ) -> Result<()> {
        let pipeline = CString::new(pipeline).expect("no pipeline holds a zero");
        // SAFETY: the module is borrowed mutably, so no handle sees a value freed. The options and
        // the error's message are each disposed of once.
        unsafe {
            let options = ffi::LLVMCreatePassBuilderOptions();
            ffi::LLVMPassBuilderOptionsSetInlinerThreshold(options, INLINER_THRESHOLD);
            let error = match function {
                Some(function) => {
                    ffi::LLVMRunPassesOnFunction(function, pipeline.as_ptr(), machine, options)
                }
                None => ffi::LLVMRunPasses(module.raw, pipeline.as_ptr(), machine, options),
            };
            ffi::LLVMDisposePassBuilderOptions(options);
            if !error.is_null() {
                let message = ffi::LLVMGetErrorMessage(error);
                let text = CStr::from_ptr(message).to_string_lossy().into_owned();
                ffi::LLVMDisposeErrorMessage(message);
                return Err(Error::Llvm(text));
            }
        }
        module.context.check(false)
    }

    /// The code generator's own passes change the module, so it is of no use afterwards.
    pub fn generate_ptx(&self, module: Module<'_>) -> Result<String> {
        const ASSEMBLY: u32 = 0;
        let (mut message, mut buffer) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: the module is owned. On success there is a buffer, which is disposed of once.
        let ptx = unsafe {
            if ffi::LLVMTargetMachineEmitToMemoryBuffer(
                self.0,
                module.raw,
                ASSEMBLY,
                &mut message,
                &mut buffer,
            ) != 0
            {
                return Err(Error::Llvm(take_message(message)));
            }
            let ptx = copy_text(ffi::LLVMGetBufferStart(buffer), ffi::LLVMGetBufferSize(buffer));
            ffi::LLVMDisposeMemoryBuffer(buffer);
            ptx
        };
        module.context.check(false)?;
        Ok(ptx)
    }
}

impl Drop for TargetMachine {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the machine.
        unsafe { ffi::LLVMDisposeTargetMachine(self.0) }
    }
}
