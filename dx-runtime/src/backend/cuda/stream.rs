//! A CUDA stream, with the record in which its kernels report a panic.

use std::sync::Arc;

use cust::sys::CUstream_flags::{CU_STREAM_DEFAULT, CU_STREAM_NON_BLOCKING};
use cust::sys::{CUstream, CUstream_st};
use dx_abi::{Fault, Header};

use super::api::{self, Handle, Status};
use super::context::Context;
use super::event::CudaEvent;
use super::foreign::is_default_stream;
use super::graph::CudaGraph;
use super::memory::{DeviceMemory, HostMemory, at};
use super::program::CudaProgram;
use crate::backend::gpu::{self, DeviceLog, OpenLog};
use crate::backend::{fill_width, own};
use crate::driver::{
    Buffers, Command, Event, Graph, Memory, Owner, ParameterBuffer, Program, Span, Stream,
};
use crate::types::raw::RawQueue;
use crate::types::shape::Shape;
use crate::{Error, EventOptions, QueueOptions, Result};

pub struct CudaStream {
    pub raw: Handle<CUstream_st>,
    /// The word that panicking threads swap to decide which fills `fault`. It is in device memory,
    /// because every thread of a launch may do so.
    claim: DeviceMemory,
    fault: HostMemory,
    log: DeviceLog<DeviceMemory>,
    /// What keeps another library's stream alive, or `None` for a stream that dx must destroy.
    owner: Option<Owner>,
    pub context: Arc<Context>,
}

impl CudaStream {
    pub fn new(context: &Arc<Context>, options: QueueOptions) -> Result<Self> {
        let flags = if options.non_blocking { CU_STREAM_NON_BLOCKING } else { CU_STREAM_DEFAULT };
        // SAFETY: it only writes the handle.
        let create = |raw| unsafe {
            api::cuStreamCreateWithPriority(raw, flags as u32, -(options.priority as i32))
        };
        Self::around(context, None, || context.made(create))
    }

    /// # Safety
    ///
    /// The stream must be of this context, and live for as long as `owner` does.
    pub unsafe fn adopt(context: &Arc<Context>, raw: CUstream, owner: Owner) -> Result<Self> {
        Self::around(context, Some(owner), || Ok(Handle(raw)))
    }

    /// Wraps the stream that `raw` gives. It is called last, so that no failure leaks a new stream.
    fn around(
        context: &Arc<Context>,
        owner: Option<Owner>,
        raw: impl FnOnce() -> Result<Handle<CUstream_st>>,
    ) -> Result<Self> {
        let (claim, fault) =
            (DeviceMemory::new(context, 4)?, HostMemory::new(context, size_of::<Fault>())?);
        let log = DeviceLog::new();
        let stream = Self { raw: raw()?, claim, fault, log, owner, context: context.clone() };
        stream.clear_fault().and(Ok(stream))
    }

    fn fault(&self) -> *mut Fault {
        self.fault.address().cast()
    }

    /// Resets the fault record and the claim. No kernel may be running.
    fn clear_fault(&self) -> Result<()> {
        // SAFETY: the record and the claim have these sizes.
        unsafe {
            self.fault().write_bytes(0, 1);
            self.fill(Span { memory: &self.claim, offset: 0 }, 0, 4)
        }
    }

    pub fn open_log(&self) -> Result<OpenLog<'_, DeviceMemory>> {
        self.log.open(self, |bytes| DeviceMemory::new(&self.context, bytes))
    }

    /// Writes the addresses of this stream's fault record and log into a header. The launch must be
    /// queued before the returned guard of the log is dropped.
    #[inline]
    pub fn complete(
        &self,
        header: &mut Header,
        prints: bool,
    ) -> Result<Option<OpenLog<'_, DeviceMemory>>> {
        let log = if prints { Some(self.open_log()?) } else { None };
        header.log =
            log.as_ref().and_then(|log| log.memory.as_ref()).map_or(0, |log| log.address as usize);
        (header.claim, header.fault) = (self.claim.address as usize, self.fault.on_device as usize);
        Ok(log)
    }

    fn call(&self, call: impl FnOnce() -> Status) -> Result<()> {
        self.context.call(call).check()
    }

    fn record(&self, event: &CudaEvent) -> Result<()> {
        // SAFETY: both are live, and of this context.
        self.call(|| unsafe { api::cuEventRecord(event.raw.0, self.raw.0) })
    }
}

impl Stream for CudaStream {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.call(|| unsafe { api::cuMemcpyDtoHAsync_v2(to.cast(), at(from), bytes, self.raw.0) })
    }

    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.call(|| unsafe { api::cuMemcpyHtoDAsync_v2(at(to), from.cast(), bytes, self.raw.0) })
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller. The driver knows from an address which GPU it is on.
        self.call(|| unsafe { api::cuMemcpyAsync(at(to), at(from), bytes, self.raw.0) })
    }

    unsafe fn fill(&self, to: Span<'_>, word: u32, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        self.call(|| unsafe {
            match fill_width(to, bytes, 4) {
                1 => api::cuMemsetD8Async(at(to), word as u8, bytes, self.raw.0),
                2 => api::cuMemsetD16Async(at(to), word as u16, bytes / 2, self.raw.0),
                _ => api::cuMemsetD32Async(at(to), word, bytes / 4, self.raw.0),
            }
        })
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        mut parameters: ParameterBuffer<'_>,
        _: Buffers<'_>,
    ) -> Result<()> {
        let program = own::<CudaProgram>(program);
        let _log = self.complete(parameters.header(), program.prints)?;
        program.describe(shape, parameters.words(), |it| {
            // This form of the call takes about 2% less than `cuLaunchKernel`.
            let config = api::LaunchConfig {
                grid: [it.gridDimX, it.gridDimY, it.gridDimZ],
                block: [it.blockDimX, it.blockDimY, it.blockDimZ],
                shared_bytes: it.sharedMemBytes,
                stream: self.raw.0,
                attributes: std::ptr::null_mut(),
                attribute_count: 0,
            };
            // SAFETY: passed on from the caller; the driver copies the arguments during the call.
            let launch =
                || unsafe { api::cuLaunchKernelEx(&config, it.func, it.kernelParams, it.extra) };
            if is_default_stream(self.raw.0) {
                return self.call(launch);
            }
            // Making the context current would add up to 3% to each launch. The function and the
            // stream name their context, so a driver that needs it to be current refuses, and
            // queues nothing.
            let status = launch();
            if status.is_about_context() { self.call(launch) } else { status.check() }
        })
    }

    fn graph(&self, commands: &[Command<'_>]) -> Result<Option<Box<dyn Graph>>> {
        Ok(Some(Box::new(CudaGraph::new(self, commands)?)))
    }

    fn record_event(&self, options: EventOptions) -> Result<Box<dyn Event>> {
        let event = CudaEvent::new(&self.context, options)?;
        self.record(&event).and(Ok(Box::new(event)))
    }

    fn record_event_again(&self, event: &mut Box<dyn Event>, _: EventOptions) -> Result<()> {
        self.record(own(&**event))
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        // SAFETY: both are live, and the event may be of any context.
        self.call(|| unsafe {
            api::cuStreamWaitEvent(self.raw.0, own::<CudaEvent>(event).raw.0, 0)
        })
    }

    fn finish(&self) -> Result<()> {
        // SAFETY: the stream is live.
        self.call(|| unsafe { api::cuStreamSynchronize(self.raw.0) })
    }

    fn show_printed(&self) -> Result<()> {
        self.log.drain(self)
    }

    fn has_panicked(&self) -> Result<bool> {
        // SAFETY: the record is mapped. The read is volatile because the device writes it.
        Ok(unsafe { (&raw const (*self.fault()).raised).read_volatile() } != 0)
    }

    fn take_panic(&self) -> Result<Option<Error>> {
        self.finish()?;
        // SAFETY: the record is mapped, and its writer has ended.
        let report = unsafe { self.fault().read_volatile() };
        self.clear_fault().and(Ok(Some(gpu::panic_of(&report))))
    }

    fn raw(&self) -> RawQueue {
        RawQueue::Cuda { stream: self.raw.0.cast() }
    }
}

impl Drop for CudaStream {
    fn drop(&mut self) {
        // A failure here is the context's, which the queue has reported.
        let _ = self.finish();
        if self.owner.is_none() {
            // SAFETY: nothing uses the stream any more.
            self.context.call(|| unsafe { api::cuStreamDestroy_v2(self.raw.0) }).ignore();
        }
    }
}
