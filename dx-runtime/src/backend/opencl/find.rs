//! Listing the devices of every platform that answers.

use std::sync::Mutex;

use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{
    CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::platform::{Platform, get_platforms};

use super::api::Checked;
use crate::driver::Found;
use crate::error::fail;
use crate::{ErrorKind, Result, lock};

const INSTALL: &str = "install your GPU's OpenCL driver, or PoCL (`apt install pocl-opencl-icd`)";
const FIX: &str = "install that driver again, or take its file out of /etc/OpenCL/vendors";

pub fn find() -> Result<Vec<Found>> {
    // Some loaders crash when two threads start them at once. The flag says that a note was
    // printed.
    static FINDING: Mutex<bool> = Mutex::new(false);
    let mut has_noted = lock(&FINDING);
    let platforms = match get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED | DLOPEN_FUNCTION_NOT_AVAILABLE)) => fail!(
            NoDevice,
            "the OpenCL loader (libOpenCL) is missing or does not load; install it (`apt install \
             ocl-icd-libopencl1`), and {INSTALL}"
        ),
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        listed => listed.checked().map_err(|error| {
            let error = error.with_kind(ErrorKind::NoDevice);
            error.during("OpenCL cannot list its platforms, so install its drivers again")
        })?,
    };
    if platforms.is_empty() {
        fail!(NoDevice, "OpenCL has no platform; {INSTALL}");
    }

    // A platform that fails must not hide the others.
    let (mut devices, mut broken) = (Vec::new(), Vec::new());
    for platform in platforms {
        match devices_of(platform) {
            Ok(found) => devices.extend(found),
            Err(error) => {
                let name = platform.name().unwrap_or_else(|_| "with no name".into());
                broken.push(format!("the OpenCL platform `{name}` is broken: {error}; {FIX}"));
            }
        }
    }
    match &broken[..] {
        [] if devices.is_empty() => fail!(NoDevice, "OpenCL has no device; {INSTALL}"),
        _ if devices.is_empty() => fail!(NoDevice, "{}", broken.join("; and ")),
        _ => {}
    }
    if !*has_noted {
        *has_noted = true;
        broken.iter().for_each(|note| eprintln!("dx: {note}"));
    }
    devices.sort_by_key(|device| !device.gpu);
    Ok(devices)
}

fn devices_of(platform: Platform) -> Result<Vec<Found>> {
    let describe = |device: Device| {
        let name = device.name().checked()?.trim().to_owned();
        let gpu = device.dev_type().checked()? & CL_DEVICE_TYPE_GPU != 0;
        let open = move |bits| {
            super::open(device, bits).map_err(|error| match error.kind() {
                ErrorKind::Driver => error
                    .with_kind(ErrorKind::NoDevice)
                    .during("its driver is broken, so install that again or set DX_DEVICE"),
                _ => error,
            })
        };
        Ok(Found { name, gpu, is_exact: super::features::is_exact(device)?, open: Box::new(open) })
    };
    let ids = platform.get_devices(CL_DEVICE_TYPE_ALL).checked()?;
    ids.into_iter().map(Device::new).map(describe).collect()
}
