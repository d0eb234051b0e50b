//! Choosing where to render.

use std::vec::Vec;
use std::{env, eprintln, vec};

use dx_runtime::{Backend, Device, Result};

const GPU_BACKENDS: [(Backend, bool); 2] =
    [(Backend::Cuda, cfg!(feature = "cuda")), (Backend::OpenCl, cfg!(feature = "opencl"))];

/// Every device, or only the one that `DX_BACKEND` picks.
///
/// A backend that is turned on but has no device gets a warning that says why.
pub fn devices() -> Result<Vec<Device>> {
    if env::var_os("DX_BACKEND").is_some_and(|name| !name.is_empty()) {
        return Ok(vec![Device::best()?]);
    }
    let devices = Device::all()?;
    for (backend, is_on) in GPU_BACKENDS {
        if is_on
            && devices.iter().all(|device| device.backend() != backend)
            && let Err(why) = Device::open(backend, 0)
        {
            eprintln!("warning: skipped {backend}: {why}");
        }
    }
    Ok(devices)
}
