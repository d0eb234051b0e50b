//! Compiling OpenCL C with the driver.

use std::ptr;

use dx_ptx::opencl::{Needs, Target};
use opencl3::kernel::{create_kernel, release_kernel};
use opencl3::program::{
    CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
    release_program,
};

use super::Context;
use super::api::{Checked, Owned};
use super::memory::host_has_room;
use crate::Result;
use crate::backend::gpu::c_string;
use crate::error::fail;

/// The host memory that must be free before a CPU device compiles a kernel.
const COMPILER_BYTES: usize = 256 << 20;

/// Builds a program, and gives its kernel `entry`, which keeps the program alive.
pub fn build(
    context: &Context,
    source: &str,
    entry: &str,
    needs: Needs,
    options: &str,
) -> Result<Owned> {
    let (features, device) = (&context.features, context.device.id());
    if features.is_cpu {
        check_compiler_memory()?;
    }
    let exact =
        if features.rounds_division { "-cl-fp32-correctly-rounded-divide-sqrt" } else { "" };
    // PoCL shares one kernel between equal programs of two contexts, and may abort if that runs on
    // two queues at once. The context's number keeps their programs apart.
    let number = if features.is_cpu { context.number } else { 0 };
    let needs_newer = needs.sub_groups || needs.device_fence && features.target == Target::Gpu;
    let language = features.newer_language.filter(|_| needs_newer).unwrap_or("CL1.2");
    let on_cpu = if features.is_cpu { "-DDX_ON_CPU" } else { "" };
    let options = format!("-cl-std={language} -w -DDX_CONTEXT={number} {on_cpu} {exact} {options}");
    let options = c_string(&Vec::from_iter(options.split_whitespace()).join(" "))?;

    let program = create_program_with_source(context.raw.get(), &[source]).checked()?;
    // SAFETY: the program is new, so this is its one owner.
    let program = unsafe { Owned::new(program, release_program) };
    let built = build_program(program.get(), &[device], &options, None, ptr::null_mut());
    if let Err(error) = built.checked() {
        let log = get_program_build_info(program.get(), device, CL_PROGRAM_BUILD_LOG);
        return Err(error.with_build_log(&log.map(String::from).unwrap_or_default()));
    }
    let kernel = create_kernel(program.get(), &c_string(entry)?).checked()?;
    // SAFETY: the kernel is new, so this is its one owner.
    Ok(unsafe { Owned::new(kernel, release_kernel) })
}

/// A CPU device's buffers share the address space with its LLVM, which aborts the process when an
/// allocation fails.
fn check_compiler_memory() -> Result<()> {
    if !host_has_room(COMPILER_BYTES) {
        fail!(
            OutOfMemory,
            "the OpenCL driver needs {} MiB of host memory to compile a kernel, and less is free; \
             drop some buffers, or raise `ulimit -v`",
            COMPILER_BYTES >> 20
        );
    }
    Ok(())
}
