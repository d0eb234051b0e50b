//! `cargo xtask setup`.

use anyhow::{Context, Result};
use dx_build::__private as build;
use opencl3::device::CL_DEVICE_TYPE_ALL;
use xshell::{Shell, cmd};

use crate::install;
use crate::workspace::Workspace;

/// Only rust-src is a must: with no OpenCL device, the other backends still run.
pub fn run(workspace: &Workspace) -> Result<()> {
    rust_src(&workspace.shell)?;
    if let Err(error) = opencl(&workspace.shell) {
        eprintln!("xtask: {error:#}");
    }
    Ok(())
}

/// Gets the source of `core`, which dx compiles for the GPU.
pub fn rust_src(shell: &Shell) -> Result<()> {
    if build::rust_src().is_ok() {
        return Ok(());
    }
    if install::has(shell, "rustup") {
        eprintln!("xtask: installing rust-src with rustup");
        let output = cmd!(shell, "rustup component add rust-src").ignore_status().output()?;
        if build::rust_src().is_ok() {
            return Ok(());
        }
        let errors = String::from_utf8_lossy(&output.stderr);
        let cause = errors.lines().find(|line| line.starts_with("error")).unwrap_or("no effect");
        eprintln!("xtask: rustup did not get it ({cause})");
    }
    let package = format!("rust-src={}", build::rustc_version()?);
    install::conda(shell, &build::rust_src_prefix()?, &[package])
        .context("rust-src is missing; run `rustup component add rust-src`, or set DX_RUST_SRC")?;
    build::rust_src()?;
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
