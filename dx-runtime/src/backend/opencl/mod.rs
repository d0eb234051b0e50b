//! The OpenCL backend: each kernel is lowered from its PTX and built when it is first launched.

mod api;
mod event;
mod features;
mod host_memory;
mod program;
mod report;
mod stream;

use std::ptr;
use std::sync::{Arc, Mutex, Weak};

use dx_std::__private::Instance;
use opencl3::command_queue::{
    CL_QUEUE_PROFILING_ENABLE, create_command_queue, release_command_queue,
};
use opencl3::context::context::{create_context, release_context};
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::DLOPEN_RUNTIME_LOAD_FAILED;
use opencl3::memory::{CL_MEM_READ_WRITE, create_buffer, release_mem_object};
use opencl3::platform::get_platforms;

use super::{Driver, Found, Memory, Program, Stream};
use crate::error::fail;
use crate::interop::{RawDevice, RawMemory};
use crate::variant::Variant;
use crate::{DeviceInfo, Result, lock};
use api::{Checked, Owned};
use features::Features;
use host_memory::HostMemory;

const INSTALL: &str = "install your GPU's OpenCL driver, or PoCL (`apt install pocl-opencl-icd`)";

pub fn find() -> Result<Vec<Found>> {
    // Some loaders crash when two threads start them at once.
    static FINDING: Mutex<()> = Mutex::new(());
    let _finding = lock(&FINDING);
    let platforms = match get_platforms() {
        Ok(platforms) => platforms,
        Err(error) if error.0 == DLOPEN_RUNTIME_LOAD_FAILED => {
            fail!(NoDevice, "the OpenCL loader (libOpenCL) is missing; {INSTALL}")
        }
        Err(_) => Vec::new(),
    };
    // A platform that fails must not hide the others.
    let ids = platforms
        .iter()
        .flat_map(|platform| platform.get_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
    let describe = |device: Device| {
        let (name, gpu) = (
            device.name().ok()?.trim().to_owned(),
            device.dev_type().ok()? & CL_DEVICE_TYPE_GPU != 0,
        );
        Some(Found { name, gpu, open: Box::new(move || open(device)) })
    };
    let mut devices: Vec<_> = ids.map(Device::new).filter_map(describe).collect();
    if devices.is_empty() {
        fail!(NoDevice, "OpenCL has no device; {INSTALL}");
    }
    devices.sort_by_key(|device| !device.gpu);
    Ok(devices)
}

fn open(device: Device) -> Result<Box<dyn Driver>> {
    let features = Features::of(device)?;
    let raw = create_context(&[device.id()], ptr::null(), None, ptr::null_mut()).checked()?;
    // SAFETY: the context is new, so this is its one owner.
    let raw = unsafe { Owned::new(raw, release_context) };
    static OPEN: Mutex<Vec<Weak<Context>>> = Mutex::new(Vec::new());
    let mut open = lock(&OPEN);
    open.retain(|context| context.strong_count() != 0);
    let same =
        open.iter().filter_map(Weak::upgrade).filter(|context| context.device.id() == device.id());
    let taken: Vec<_> = same.map(|context| context.number).collect();
    let number = (0..).find(|number| !taken.contains(number)).unwrap_or_default();
    let mut context = Context { raw, device, features, number, host_memory: None };
    context.host_memory = HostMemory::of(&context);
    let context = Arc::new(context);
    open.push(Arc::downgrade(&context));
    Ok(Box::new(OpenCl(context)))
}

struct Context {
    raw: Owned,
    device: Device,
    features: Features,
    /// The lowest that no other open context of this device has.
    number: usize,
    host_memory: Option<HostMemory>,
}

impl Context {
    fn queue(&self) -> Result<Owned> {
        let (context, device) = (self.raw.get(), self.device.id());
        // SAFETY: the device is the context's, and the new queue gets one owner.
        unsafe {
            let raw = create_command_queue(context, device, CL_QUEUE_PROFILING_ENABLE).checked()?;
            Ok(Owned::new(raw, release_command_queue))
        }
    }
}

/// OpenCL keeps a released buffer until the work that uses it is done.
struct Buffer(Owned);

impl Buffer {
    fn new(context: &Context, bytes: usize) -> Result<Self> {
        // SAFETY: no host memory is given, and the new buffer gets one owner.
        unsafe {
            let raw = create_buffer(context.raw.get(), CL_MEM_READ_WRITE, bytes, ptr::null_mut())
                .checked()?;
            Ok(Self(Owned::new(raw, release_mem_object)))
        }
    }
}

impl Memory for Buffer {
    /// The host cannot know it. The kernel gets an offset, and adds the buffer's address itself.
    fn address(&self) -> *mut u8 {
        ptr::null_mut()
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::OpenCl { memory: self.0.get(), offset }
    }
}

struct OpenCl(Arc<Context>);

impl Driver for OpenCl {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Buffer::new(&self.0, bytes)?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::ClStream::new(&self.0)?))
    }

    fn load(&self, kernel: &'static Instance, variant: Variant) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::ClProgram::load(&self.0, kernel, variant)?))
    }

    fn info(&self) -> &DeviceInfo {
        &self.0.features.info
    }

    fn raw(&self) -> RawDevice {
        RawDevice::OpenCl { context: self.0.raw.get(), device: self.0.device.id() }
    }
}
