//! The CUDA backend, on NVIDIA's driver API.

mod api;
mod context;
mod event;
mod program;
mod stream;

use std::sync::Arc;

use cust::device::{Device, DeviceAttribute};
use dx_std::__private::Instance;

use super::{Driver, Found, Memory, Program, Stream};
use crate::error::fail;
use crate::interop::RawDevice;
use crate::variant::Variant;
use crate::{DeviceInfo, Error, ErrorKind, Result};
use context::{Context, DeviceMemory};

/// The PTX is for `sm_70`, the first with a barrier that threads may reach apart.
const OLDEST_MAJOR_VERSION: i32 = 7;

pub fn find() -> Result<Vec<Found>> {
    // SAFETY: the flags must be 0.
    let status = unsafe { api::cuInit(0) };
    if let Err(error) = status.check() {
        fail!(NoDevice, "CUDA did not start: {error}");
    }
    let found = |device: Result<Device, _>| {
        let device = device.map_err(from_cust)?;
        Ok(Found {
            name: device.name().map_err(from_cust)?,
            gpu: true,
            open: Box::new(move || open(device)),
        })
    };
    let devices: Vec<_> =
        Device::devices().map_err(from_cust)?.map(found).collect::<Result<_>>()?;
    if devices.is_empty() {
        fail!(NoDevice, "CUDA has no device; check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
    }
    Ok(devices)
}

/// cust's `Display` asks the driver, and fails if that does.
fn from_cust(error: cust::error::CudaError) -> Error {
    Error::new(ErrorKind::Driver, format_args!("the CUDA driver reported {error:?}"))
}

fn open(device: Device) -> Result<Box<dyn Driver>> {
    let major = device.get_attribute(DeviceAttribute::ComputeCapabilityMajor).map_err(from_cust)?;
    if major < OLDEST_MAJOR_VERSION {
        fail!(NoDevice, "dx needs compute capability 7.0 or later on CUDA; use the opencl backend");
    }
    let units = device.get_attribute(DeviceAttribute::MultiprocessorCount).map_err(from_cust)?;
    let info = DeviceInfo {
        compute_units: units as usize,
        memory_bytes: Some(device.total_memory().map_err(from_cust)?),
        native_warps: true,
        blocks_make_progress: true,
    };
    Ok(Box::new(Cuda(Context::retain(device)?, info)))
}

struct Cuda(Arc<Context>, DeviceInfo);

impl Driver for Cuda {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(DeviceMemory::new(&self.0, bytes)?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::CudaStream::new(&self.0)?))
    }

    fn load(&self, kernel: &'static Instance, variant: Variant) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CudaProgram::load(&self.0, kernel, variant)?))
    }

    fn info(&self) -> &DeviceInfo {
        &self.1
    }

    fn raw(&self) -> RawDevice {
        self.0.raw()
    }
}
