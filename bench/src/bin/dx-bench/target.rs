//! A device under test, with the peers that run on it.

use std::rc::Rc;
use std::slice;

use anyhow::{Result, bail};
use dx_runtime::interop::{RawDevice, RawMemory, RawQueue};
use dx_runtime::{AsView, Buffer, Device, Pod, Queue};

use crate::peers::cuda::Cuda;
use crate::peers::nvcc::CudaLibrary;
use crate::peers::opencl::OpenCl;
use crate::peers::{Argument, Driver, Handle, Shape};
use crate::report::Peer;
use crate::suite::Scale;

pub enum Peers {
    Cuda(Cuda),
    OpenCl(OpenCl),
    Rayon,
}

pub struct Target {
    /// Dropped before the queue, whose context it uses.
    pub peers: Peers,
    pub queue: Queue,
    pub scale: Scale,
}

impl Target {
    pub fn new(device: &Device, scale: Scale, library: &Rc<CudaLibrary>) -> Result<Self> {
        let peers = match device.raw() {
            RawDevice::Cuda { context, .. } => Peers::Cuda(Cuda::new(context, library.clone())?),
            RawDevice::OpenCl { context, device, .. } => {
                Peers::OpenCl(OpenCl::new(context, device)?)
            }
            _ => Peers::Rayon,
        };
        Ok(Self { peers, queue: device.queue()?, scale })
    }

    /// What a kernel is compared with here.
    pub fn kernel_peer(&self) -> Peer {
        match self.peers {
            Peers::Cuda(_) => Peer::CudaCpp,
            Peers::OpenCl(_) if self.queue.device().is_gpu() => Peer::OpenClGpu,
            Peers::OpenCl(_) => Peer::OpenClCpu,
            Peers::Rayon => Peer::Rayon,
        }
    }

    /// The driver under the device, with its handle for the queue.
    pub fn driver(&self) -> Option<(&dyn Driver, Handle)> {
        match (&self.peers, self.queue.raw()) {
            (Peers::Cuda(cuda), RawQueue::Cuda { stream, .. }) => Some((cuda, stream)),
            (Peers::OpenCl(opencl), RawQueue::OpenCl { queue, .. }) => Some((opencl, queue)),
            _ => None,
        }
    }

    /// Queues the kernel `name` of `peers/`. The CPU backend's peer is `rayon` instead.
    ///
    /// # Safety
    ///
    /// As [`Driver::launch`].
    pub unsafe fn peer(
        &self,
        name: &str,
        shape: Shape,
        arguments: &[Argument],
        rayon: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some((driver, queue)) = self.driver() else { return rayon() };
        // SAFETY: passed on from the caller.
        unsafe { driver.launch(queue, driver.kernel(name)?, shape, arguments) }
    }

    /// The address or the handle by which a peer knows this memory.
    pub fn address<T: Pod>(&self, memory: impl AsView<T>) -> Result<usize> {
        Ok(match self.queue.raw_memory(memory)? {
            RawMemory::Cuda { address } => address as usize,
            RawMemory::OpenCl { memory, offset: 0 } => memory.expose_provenance(),
            RawMemory::Cpu { address } => address.expose_provenance(),
            other => bail!("a peer cannot take {other:?}"),
        })
    }

    /// A buffer as a peer kernel's argument.
    pub fn memory<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Argument> {
        self.address(buffer).map(Argument::of)
    }

    /// The contents of a buffer of the CPU backend, with no copy.
    pub fn host<'a, T: Pod>(&self, buffer: &'a Buffer<T>) -> Result<&'a [T]> {
        // SAFETY: the CPU backend runs all work within its call, so none is in flight, and the
        // buffer stays borrowed.
        Ok(unsafe { slice::from_raw_parts(self.start(buffer)?, buffer.len()) })
    }

    pub fn host_mut<'a, T: Pod>(&self, buffer: &'a mut Buffer<T>) -> Result<&'a mut [T]> {
        // SAFETY: as in `host`, and the borrow is exclusive.
        Ok(unsafe { slice::from_raw_parts_mut(self.start(buffer)?, buffer.len()) })
    }

    fn start<T: Pod>(&self, buffer: &Buffer<T>) -> Result<*mut T> {
        match self.queue.raw_memory(buffer)? {
            RawMemory::Cpu { address } => Ok(address.cast()),
            _ => bail!("the buffer is not in the host's memory"),
        }
    }
}
