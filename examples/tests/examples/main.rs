//! The examples' kernels on every device found, and their programs as a user runs them.

mod hologram;
mod hologram_program;
mod matmul;
mod ply;
mod saxpy;

use std::sync::LazyLock;

use dx_runtime::{Backend, Device};

/// Opened once, so that each kernel is built once.
static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let devices = Device::all().unwrap();
    if cfg!(feature = "opencl") && devices.iter().all(|device| device.backend() != Backend::OpenCl)
    {
        assert!(std::env::var("CI").as_deref() != Ok("true"), "CI needs an OpenCL device");
        eprintln!("skipped OpenCL: there is no device");
    }
    devices
});
