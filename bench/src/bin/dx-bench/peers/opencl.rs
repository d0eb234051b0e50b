//! OpenCL's own calls, and the peers in OpenCL C.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::ffi::CString;
use std::ptr::{null, null_mut};

use anyhow::{Error, Result, anyhow};
use cl3::command_queue::{create_command_queue, finish, release_command_queue};
use cl3::error_codes::ClError;
use cl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use cl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
    release_program,
};

use super::nvcc::SHA256_HEADER;
use super::{Argument, Driver, Handle, Shape};

const SOURCE: &str = include_str!("../../../../peers/kernels.cl");

pub struct OpenCl {
    device: Handle,
    queue: Handle,
    program: Handle,
    built: OnceCell<Result<(), String>>,
    kernels: RefCell<HashMap<String, Handle>>,
    /// The raw entry points. Launches use them, because cl3's wrapper always asks for an event.
    api: &'static cl3::OpenClRuntime,
}

impl OpenCl {
    pub fn new(context: Handle, device: Handle) -> Result<Self> {
        let api = cl3::load_library().as_ref().map_err(|error| anyhow!("{error}"))?;
        let source = [SHA256_HEADER, SOURCE].concat();
        let program = create_program_with_source(context, &[&source]).map_err(failure)?;
        // SAFETY: the device is the context's.
        let queue = unsafe { create_command_queue(context, device, 0) }.map_err(failure)?;
        Ok(Self {
            device,
            queue,
            program,
            built: OnceCell::new(),
            kernels: RefCell::default(),
            api,
        })
    }

    fn build(&self) -> Result<(), String> {
        build_program(self.program, &[self.device], c"-w", None, null_mut()).map_err(|code| {
            let log = get_program_build_info(self.program, self.device, CL_PROGRAM_BUILD_LOG);
            format!("{}: {}", ClError(code), log.map(String::from).unwrap_or_default())
        })
    }
}

impl Driver for OpenCl {
    fn kernel(&self, name: &str) -> Result<Handle> {
        if let Some(&kernel) = self.kernels.borrow().get(name) {
            return Ok(kernel);
        }
        self.built.get_or_init(|| self.build()).clone().map_err(Error::msg)?;
        let kernel = create_kernel(self.program, &CString::new(name)?).map_err(failure)?;
        self.kernels.borrow_mut().insert(name.to_owned(), kernel);
        Ok(kernel)
    }

    fn plain_queue(&self) -> Handle {
        self.queue
    }

    unsafe fn launch(
        &self,
        queue: Handle,
        kernel: Handle,
        Shape { grid, block, layers }: Shape,
        arguments: &[Argument],
    ) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: passed on from the caller.
            unsafe { set_kernel_arg(kernel, index, argument.size, argument.pointer()) }
                .map_err(failure)?;
        }
        let global = [grid[0] * block[0], grid[1] * block[1], layers];
        let local = [block[0], block[1], 1];
        let (global, local) = (global.as_ptr(), local.as_ptr());
        let status = self.api.clEnqueueNDRangeKernel(
            queue,
            kernel,
            if layers == 1 { 2 } else { 3 },
            null(),
            global,
            local,
            0,
            null(),
            null_mut(),
        );
        match status {
            Some(0) => Ok(()),
            Some(code) => Err(failure(code)),
            None => Err(anyhow!("OpenCL's loader has no clEnqueueNDRangeKernel")),
        }
    }

    fn finish(&self) -> Result<()> {
        finish(self.queue).map_err(failure)
    }
}

impl Drop for OpenCl {
    fn drop(&mut self) {
        // SAFETY: each handle has this one owner.
        unsafe {
            for &kernel in self.kernels.get_mut().values() {
                let _ = release_kernel(kernel);
            }
            let _ = release_program(self.program);
            let _ = release_command_queue(self.queue);
        }
    }
}

fn failure(code: i32) -> Error {
    anyhow!("OpenCL gave {}", ClError(code))
}
