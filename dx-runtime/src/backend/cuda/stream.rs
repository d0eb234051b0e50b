//! A CUDA stream, with the record in which its kernels report a panic.

use std::ptr;
use std::sync::{Arc, Mutex};

use cust::sys::CUevent_flags::{CU_EVENT_DEFAULT, CU_EVENT_DISABLE_TIMING};
use cust::sys::CUstream_flags::CU_STREAM_NON_BLOCKING;
use cust::sys::{CUdeviceptr, CUstream_st};
use dx_std::__private::Fault;

use super::api::{self, Handle};
use super::context::{Context, DeviceMemory, MappedMemory};
use super::event::CudaEvent;
use super::program::CudaProgram;
use crate::arguments::Arguments;
use crate::backend::{Mark, Program, Shape, Span, Stream, gpu, own};
use crate::interop::RawQueue;
use crate::launch::{axes, count};
use crate::{Result, lock};

pub struct CudaStream {
    raw: Handle<CUstream_st>,
    /// In device memory, because every panicking thread tries for it.
    claim: DeviceMemory,
    fault: MappedMemory,
    /// Held while the host looks at `fault`.
    reporting: Mutex<()>,
    log: gpu::DeviceLog<DeviceMemory>,
    context: Arc<Context>,
}

impl CudaStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let (claim, fault) =
            (DeviceMemory::new(context, 4)?, MappedMemory::new(context, size_of::<Fault>())?);
        let raw = Handle::made(|raw| {
            // SAFETY: it only writes the handle.
            context.call(|| unsafe { api::cuStreamCreate(raw, CU_STREAM_NON_BLOCKING as u32) })
        })?;
        let stream = Self {
            raw,
            claim,
            fault,
            reporting: Mutex::new(()),
            log: gpu::DeviceLog::new(),
            context: context.clone(),
        };
        stream.release_claim()?;
        Ok(stream)
    }

    fn release_claim(&self) -> Result<()> {
        // SAFETY: the claim is these four bytes.
        self.context
            .call(|| unsafe { api::cuMemsetD8Async(self.claim.address, 0, 4, self.raw.0) })
            .check()
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.context.call(|| unsafe { api::cuStreamSynchronize(self.raw.0) }).check()
    }
}

fn at(span: Span<'_>) -> CUdeviceptr {
    (span.memory.address().addr() + span.offset) as CUdeviceptr
}

impl Stream for CudaStream {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller, and the copy ends before this call does.
        let copy = || unsafe { api::cuMemcpyDtoHAsync_v2(to.cast(), at(from), bytes, self.raw.0) };
        self.context.call(copy).check()?;
        self.finish()
    }

    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller, and the copy ends before this call does.
        let copy = || unsafe { api::cuMemcpyHtoDAsync_v2(at(to), from.cast(), bytes, self.raw.0) };
        self.context.call(copy).check()?;
        self.finish()
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.context
            .call(|| unsafe { api::cuMemcpyDtoDAsync_v2(at(to), at(from), bytes, self.raw.0) })
            .check()
    }

    unsafe fn clear(&self, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.context.call(|| unsafe { api::cuMemsetD8Async(at(to), 0, bytes, self.raw.0) }).check()
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        arguments: &mut Arguments<'_>,
    ) -> Result<()> {
        let program = own::<CudaProgram>(program);
        let function = program.function(count(shape.block))?;
        let open = || self.log.open(self, |bytes| DeviceMemory::new(&self.context, bytes));
        let (header, log) = (arguments.header(), program.prints.then(open).transpose()?);
        header.log =
            log.as_ref().and_then(|log| log.memory.as_ref()).map_or(0, |log| log.address as usize);
        (header.claim, header.fault) = (self.claim.address as usize, self.fault.address as usize);
        let mut block = arguments.words().as_ptr().cast_mut().cast();
        let ([gx, gy, gz], [bx, by, bz]) =
            (axes(shape.grid).map(|n| n as u32), axes(shape.block).map(|n| n as u32));
        let (shared, stream) = (shape.shared_bytes as u32, self.raw.0);
        // SAFETY: the entry takes this one block, which the driver copies during the call.
        let mut launch = || unsafe {
            api::cuLaunchKernel(
                function,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                shared,
                stream,
                &mut block,
                ptr::null_mut(),
            )
        };
        // Binding would add up to 3% to each launch. The function and the stream name their context, so
        // a driver that needs it to be current refuses, and queues nothing.
        let status = launch();
        if status.is_about_context() { self.context.call(launch) } else { status }.check()
    }

    fn follow(&self, other: &dyn Stream) -> Result<()> {
        let other = own::<Self>(other).raw.0;
        // SAFETY: both streams are live, and in this context.
        unsafe {
            let event = CudaEvent::record(&self.context, other, CU_EVENT_DISABLE_TIMING)?;
            api::cuStreamWaitEvent(self.raw.0, event.raw.0, 0).check()
        }
    }

    fn mark(&self) -> Result<Box<dyn Mark>> {
        // SAFETY: the stream is live.
        Ok(Box::new(unsafe { CudaEvent::record(&self.context, self.raw.0, CU_EVENT_DEFAULT) }?))
    }

    fn raw(&self) -> RawQueue {
        RawQueue::Cuda { stream: self.raw.0.cast() }
    }

    fn wait(&self) -> Result<()> {
        self.finish()?;
        self.log.drain(self)?;
        let (_reporting, fault) = (lock(&self.reporting), self.fault.host.0.cast::<Fault>());
        // SAFETY: the record is mapped. The read is volatile because the device writes it.
        if unsafe { (&raw const (*fault).raised).read_volatile() } == 0 {
            return Ok(());
        }
        // The writer may be a kernel that another thread has launched since.
        self.finish()?;
        // SAFETY: it has ended, and no other writes until the claim is released.
        let report = unsafe {
            let report = fault.read_volatile();
            (&raw mut (*fault).raised).write_volatile(0);
            report
        };
        self.release_claim()?;
        Err(gpu::panic_of(&report))
    }

    fn before_free(&self) {
        // A failure here is the context's, and the next wait reports it.
        let _ = self.finish();
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        self.before_free();
        // SAFETY: nothing uses the stream any more.
        self.context.call(|| unsafe { api::cuStreamDestroy_v2(self.raw.0) }).ignore();
    }
}
