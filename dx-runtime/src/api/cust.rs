//! Safe conversions between cust's streams and buffers and dx's.
//!
//! Each function is generic, so a program that calls none of them links none of cust's calls.

use std::sync::Arc;

use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::stream::Stream;

use super::cuda::CudaDevice;
use crate::driver::ALIGNMENT;
use crate::error::fail;
use crate::interop::RawMemory;
use crate::{AsView, AsViewMut, Buffer, Device, Operation, Pod, Queue, Result};

/// The owner of an adopted buffer's memory.
struct Adopted<T: DeviceCopy> {
    buffer: Option<DeviceBuffer<T>>,
    device: Device,
}

/// cust frees memory in whichever context is current, and any thread may drop a dx buffer.
impl<T: DeviceCopy> Drop for Adopted<T> {
    fn drop(&mut self) {
        if let Some(cuda) = self.device.cuda() {
            // A failure here is the device's, and the next wait reports it.
            let _ = cuda.controls.while_current(&mut || self.buffer = None);
        }
    }
}

impl CudaDevice<'_> {
    /// Makes a queue whose work goes on a stream of cust's, in order with cust's own launches.
    ///
    /// The queue keeps the stream alive. Pass a clone of an `Arc` to go on using it with cust.
    ///
    /// # Errors
    ///
    /// Those of [`adopt_stream`](Self::adopt_stream).
    ///
    /// # Examples
    ///
    /// ```
    /// # use {cust::stream::Stream, dx_runtime::cuda::CudaDevice, std::sync::Arc};
    /// fn wait_for_both(cuda: CudaDevice<'_>, stream: &Arc<Stream>) -> dx_runtime::Result<()> {
    ///     cuda.adopt_cust_stream(stream.clone())?.wait()
    /// }
    /// ```
    pub fn adopt_cust_stream(self, stream: impl Into<Arc<Stream>>) -> Result<Queue> {
        let stream = stream.into();
        // SAFETY: the stream lives as long as its `Arc`, and cust has no safe call that captures.
        unsafe { self.adopt_owned_stream(stream.as_inner().cast(), stream) }
    }

    /// Makes a buffer of cust's into one of dx's, with no copy.
    ///
    /// It first waits for the GPU, since dx does not know what work cust has queued on the memory.
    /// [`Queue::cust_ptr`] lends it to cust's kernels, and [`Queue::into_cust_buffer`] gives it
    /// back.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the memory is not in this GPU's primary
    /// context.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {cust::memory::DeviceBuffer, dx_runtime::Queue};
    /// fn clear(queue: &Queue, x: DeviceBuffer<f32>) -> dx_runtime::Result<DeviceBuffer<f32>> {
    ///     let cuda = queue.device().cuda().expect("the queue is on CUDA");
    ///     let mut x = cuda.adopt_cust_buffer(x)?;
    ///     queue.fill(&mut x, 0.0)?;
    ///     queue.into_cust_buffer(x)
    /// }
    /// ```
    pub fn adopt_cust_buffer<T: Pod + DeviceCopy>(
        self,
        buffer: DeviceBuffer<T>,
    ) -> Result<Buffer<T>> {
        Operation::Allocate.run(|| {
            let (mut address, len) = (buffer.as_device_ptr().as_raw(), buffer.len());
            if len == 0 || size_of::<T>() == 0 {
                // cust has a null pointer for no bytes, which no slice may have.
                address = ALIGNMENT as u64;
            } else if !self.controls.holds_address(address)? {
                let device = self.device;
                fail!(
                    WrongDevice,
                    "cust's buffer is not in the primary context of {device}; open the GPU that it \
                     was made on"
                );
            }
            self.controls.synchronize()?;
            let owner = Arc::new(Adopted { buffer: Some(buffer), device: self.device.clone() });
            // SAFETY: the memory is this context's and has `len` elements, nothing but `owner` has
            // it, and the work on it has ended.
            unsafe {
                self.device.foreign_buffer_with_owner(RawMemory::Cuda { address }, len, owner)
            }
        })
    }
}

impl Queue {
    /// The address of a buffer or view, for a kernel that cust launches on this queue's stream to
    /// read.
    ///
    /// It is [`raw_memory`](Self::raw_memory) with cust's type, so call it again for each launch.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the buffer belongs to another device, or
    /// the queue is not on CUDA.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {cust::prelude::*, dx_runtime::{Buffer, Queue}};
    /// fn square(queue: &Queue, stream: &Stream, module: &Module, x: &Buffer<f32>) -> Buffer<f32> {
    ///     let mut y = queue.zeros(x.len()).unwrap();
    ///     let (from, to) = (queue.cust_ptr(x).unwrap(), queue.cust_ptr_mut(&mut y).unwrap());
    ///     // SAFETY: the kernel takes two such arrays, and the queue has adopted the stream.
    ///     unsafe { launch!(module.square<<<x.len() as u32, 1, 0, stream>>>(from, to)) }.unwrap();
    ///     y
    /// }
    /// ```
    pub fn cust_ptr<T: Pod + DeviceCopy>(
        &self,
        memory: impl AsView<T>,
    ) -> Result<DevicePointer<T>> {
        self.as_cust_ptr(self.raw_memory(memory)?)
    }

    /// [`cust_ptr`](Self::cust_ptr) for a kernel that writes the memory. That has an example.
    ///
    /// # Errors
    ///
    /// Those of [`cust_ptr`](Self::cust_ptr).
    pub fn cust_ptr_mut<T: Pod + DeviceCopy>(
        &self,
        memory: impl AsViewMut<T>,
    ) -> Result<DevicePointer<T>> {
        self.as_cust_ptr(self.raw_memory_mut(memory)?)
    }

    fn as_cust_ptr<T: DeviceCopy>(&self, memory: RawMemory) -> Result<DevicePointer<T>> {
        Operation::Query.run(|| match memory {
            RawMemory::Cuda { address } => Ok(DevicePointer::from_raw(address)),
            _ => fail!(WrongDevice, "cust needs a queue on CUDA, not on {}", self.device()),
        })
    }

    /// Waits as [`download`](Self::download) does, and gives cust back a buffer that dx has
    /// adopted.
    ///
    /// [`CudaDevice::adopt_cust_buffer`] has an example.
    ///
    /// # Errors
    ///
    /// Those of [`download`](Self::download), [`InUse`](crate::ErrorKind::InUse) if a replay uses
    /// the buffer, and [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if it did not come
    /// from cust. The buffer is then dropped.
    pub fn into_cust_buffer<T: Pod + DeviceCopy>(
        &self,
        buffer: Buffer<T>,
    ) -> Result<DeviceBuffer<T>> {
        Operation::Read.run(|| {
            let region = buffer.as_view().reading();
            self.core().check_owners(&[region])?;
            let owner = region.allocation.owner().cloned();
            let Some(owner) = owner.and_then(|owner| owner.downcast::<Adopted<T>>().ok()) else {
                fail!(
                    InvalidArgument,
                    "the buffer did not come from `adopt_cust_buffer`; lend it to cust with \
                     `cust_ptr`"
                );
            };
            self.core().wait_to_read(region)?;
            // This waits for the other queues that read it, and leaves one handle to the owner.
            drop(buffer);
            match Arc::into_inner(owner).and_then(|mut adopted| adopted.buffer.take()) {
                Some(buffer) => Ok(buffer),
                None => fail!(InUse, "a replay still uses the buffer; drop the replay first"),
            }
        })
    }
}
