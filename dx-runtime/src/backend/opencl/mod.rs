//! The OpenCL backend: each kernel is lowered from its PTX and built when it is first launched.

mod api;
mod arguments;
mod build;
mod event;
mod fault;
mod features;
mod find;
mod host_memory;
mod launch;
mod memory;
mod program;
mod spill;
mod statics;
mod stream;

use std::collections::HashMap;
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

pub use find::find;
use opencl3::command_queue::{
    CL_QUEUE_PROFILING_ENABLE, create_command_queue, release_command_queue,
};
use opencl3::context::context::{create_context, release_context};
use opencl3::device::Device;

use crate::driver::code::{Code, LazyPlan, Specialisation};
use crate::driver::{Bits, Capabilities, Driver, Memory, Program, PtxSupport, Stream};
use crate::types::raw::{RawDevice, RawMemory};
use crate::{DeviceInfo, QueueOptions, Result, lock};
use api::{Checked, Owned};
use features::Features;
use host_memory::HostMemory;
use launch::LastLaunch;
use memory::{Buffer, Mapped};
use statics::HostStatics;

fn open(device: Device, bits: Bits) -> Result<Box<dyn Driver>> {
    let features = Features::of(device, bits)?;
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
    let mut context = Context {
        raw,
        device,
        features,
        number,
        host_memory: None,
        statics: HostStatics::default(),
        last_launches: Mutex::default(),
    };
    context.host_memory = HostMemory::of(&context);
    let context = Arc::new(context);
    open.push(Arc::downgrade(&context));
    Ok(Box::new(OpenCl(context)))
}

struct Context {
    raw: Owned,
    device: Device,
    features: Features,
    /// The lowest number that no other open context of this device has.
    number: usize,
    host_memory: Option<HostMemory>,
    statics: HostStatics,
    /// On a CPU device, the last launch of each program, by the hash of its text.
    last_launches: Mutex<HashMap<u64, Arc<Mutex<LastLaunch>>>>,
}

impl Context {
    /// Whether a kernel's global and private pointers are addresses of the host's.
    fn shares_address_space(&self) -> bool {
        matches!(self.host_memory, Some(HostMemory::Heap))
    }

    fn queue(&self) -> Result<Owned> {
        let (context, device) = (self.raw.get(), self.device.id());
        // SAFETY: the device is the context's, and the new queue gets one owner.
        unsafe {
            let raw = create_command_queue(context, device, CL_QUEUE_PROFILING_ENABLE).checked()?;
            Ok(Owned::new(raw, release_command_queue))
        }
    }
}

struct OpenCl(Arc<Context>);

impl Driver for OpenCl {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Buffer::new(&self.0, bytes)?))
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Mapped::pinned(&self.0, bytes)?))
    }

    unsafe fn adopt(
        &self,
        raw: RawMemory,
        bytes: usize,
    ) -> Result<Option<(Box<dyn Memory>, usize)>> {
        match raw {
            RawMemory::OpenCl { memory, offset } if !memory.is_null() => {
                // SAFETY: passed on from the caller.
                let buffer = unsafe { Buffer::retain(&self.0, memory, offset, bytes) }?;
                Ok(Some((Box::new(buffer), offset)))
            }
            _ => Ok(None),
        }
    }

    fn stream(&self, _: QueueOptions) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::ClStream::new(&self.0)?))
    }

    fn load(
        &self,
        kernel: &Code,
        plan: &LazyPlan,
        specialisation: Specialisation,
    ) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::ClProgram::load(&self.0, kernel, plan, specialisation)?))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            ptx: PtxSupport::Translated,
            is_synchronous: false,
            // OpenCL leaves it undefined what happens when two queues change one buffer at once.
            concurrent_ranges: false,
            has_backpressure: false,
            spans_devices: false,
            inter_process_events: false,
            has_default_stream: false,
        }
    }

    fn info(&self) -> &DeviceInfo {
        &self.0.features.info
    }

    fn raw(&self) -> RawDevice {
        RawDevice::OpenCl { context: self.0.raw.get(), device: self.0.device.id() }
    }

    /// Each device has a context of its own.
    fn can_reach(&self, _: &dyn Driver) -> Result<bool> {
        Ok(false)
    }
}
