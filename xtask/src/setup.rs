//! `cargo xtask setup`.

use anyhow::{Context, Result};
use opencl3::device::CL_DEVICE_TYPE_ALL;
use xshell::Shell;

use crate::install;
use crate::workspace::Workspace;

/// Gets rust-src and an OpenCL device. A failure to get the device is only printed, because the
/// other backends run without it.
pub fn run(workspace: &Workspace) -> Result<()> {
    rust_src(workspace)?;
    if let Err(error) = opencl(&workspace.shell) {
        eprintln!("xtask: {error:#}");
    }
    Ok(())
}

/// As [`run`], and also tries to get MPI, which only dx-mpi needs.
pub fn with_mpi(workspace: &Workspace) -> Result<()> {
    run(workspace)?;
    if let Err(error) = mpi(&workspace.shell) {
        eprintln!("xtask: {error:#}");
    }
    Ok(())
}

/// Gets Open MPI, and the libclang with which the `mpi` crate reads its header.
pub fn mpi(shell: &Shell) -> Result<()> {
    if install::has(shell, "mpicc") && install::has(shell, "mpirun") {
        return Ok(());
    }
    install::apt(shell, &["libopenmpi-dev", "openmpi-bin", "libclang-dev"])
        .context("there is no MPI")
}

/// Gets the source of `core`, which dx compiles for the GPU.
pub fn rust_src(workspace: &Workspace) -> Result<()> {
    if dx_build::__private::rust_src().is_err() {
        workspace.dx("setup").run()?;
    }
    Ok(())
}

/// Gets PoCL, an OpenCL driver for CPUs, unless there is an OpenCL device already.
pub fn opencl(shell: &Shell) -> Result<()> {
    let platforms = opencl3::platform::get_platforms().unwrap_or_default();
    let mut devices =
        platforms.iter().flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL));
    if devices.any(|devices| !devices.is_empty()) {
        return Ok(());
    }
    install::apt(shell, &["pocl-opencl-icd", "ocl-icd-libopencl1"])
        .context("there is no OpenCL device")
}
