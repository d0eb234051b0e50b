//! An in-order command queue, with the record in which its kernels report a panic.

use std::ptr;
use std::sync::Arc;

use opencl3::command_queue::{
    enqueue_barrier_with_wait_list, enqueue_copy_buffer, enqueue_fill_buffer,
    enqueue_marker_with_wait_list, enqueue_read_buffer, enqueue_write_buffer, finish, flush,
};
use opencl3::types::{CL_BLOCKING, cl_mem};

use super::api::{Checked, Owned, event, queued};
use super::event::Marker;
use super::program::ClProgram;
use super::report::Report;
use super::{Buffer, Context};
use crate::Result;
use crate::arguments::Arguments;
use crate::backend::{Mark, Program, Shape, Span, Stream, gpu, own};
use crate::interop::RawQueue;

pub struct ClStream {
    /// A kernel on a CPU device remembers the last queue that ran it.
    raw: Arc<Owned>,
    report: Report,
    log: gpu::DeviceLog<Buffer>,
    context: Arc<Context>,
}

impl ClStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let raw = Arc::new(context.queue()?);
        let report = Report::new(context, &raw)?;
        Ok(Self { raw, report, log: gpu::DeviceLog::new(), context: context.clone() })
    }

    /// Holds later work back until that queue has done all that it was given so far.
    fn follow_queue(&self, other: &Owned) -> Result<()> {
        let marker = marker(other)?;
        // SAFETY: both queues are in one context, and the list holds one live event.
        queued(unsafe { enqueue_barrier_with_wait_list(self.raw.get(), 1, &marker.get()) })
    }
}

/// It is flushed, or a wait for it elsewhere might never end.
fn marker(queue: &Owned) -> Result<Owned> {
    // SAFETY: the queue is live, and the list is empty.
    let marker = event(unsafe { enqueue_marker_with_wait_list(queue.get(), 0, ptr::null()) });
    flush(queue.get()).and(marker).checked()
}

fn raw(span: Span<'_>) -> cl_mem {
    own::<Buffer>(span.memory).0.get()
}

impl Stream for ClStream {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller, and the call blocks.
        queued(unsafe {
            enqueue_read_buffer(
                self.raw.get(),
                raw(from),
                CL_BLOCKING,
                from.offset,
                bytes,
                to.cast(),
                0,
                ptr::null(),
            )
        })
    }

    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller, and the call blocks until it has taken the bytes.
        queued(unsafe {
            enqueue_write_buffer(
                self.raw.get(),
                raw(to),
                CL_BLOCKING,
                to.offset,
                bytes,
                from.cast(),
                0,
                ptr::null(),
            )
        })?;
        // The driver may still be copying them, and no later queue has been made to wait for that.
        finish(self.raw.get()).checked()
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        queued(unsafe {
            enqueue_copy_buffer(
                self.raw.get(),
                raw(from),
                raw(to),
                from.offset,
                to.offset,
                bytes,
                0,
                ptr::null(),
            )
        })
    }

    unsafe fn clear(&self, to: Span<'_>, bytes: usize) -> Result<()> {
        // PoCL fills one pattern at a time, so take the widest that fits.
        let (zero, width) = (0u128, 1 << (to.offset | bytes | 16).trailing_zeros());
        let pattern = (&raw const zero).cast();
        // SAFETY: passed on from the caller, and the driver copies the pattern.
        queued(unsafe {
            enqueue_fill_buffer(
                self.raw.get(),
                raw(to),
                pattern,
                width,
                to.offset,
                bytes,
                0,
                ptr::null(),
            )
        })
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        arguments: &mut Arguments<'_>,
    ) -> Result<()> {
        let (header, program) = (arguments.header(), own::<ClProgram>(program));
        (header.claim, header.fault) = self.report.addresses();
        let open = || self.log.open(self, |bytes| Buffer::new(&self.context, bytes));
        let log = program.prints.then(open).transpose()?;
        let log = log.as_ref().and_then(|log| log.memory.as_ref());
        let header = [self.report.buffer(), self.report.buffer(), log];
        // SAFETY: passed on from the caller.
        unsafe {
            program.launch(&self.raw, shape, header, arguments, |last| self.follow_queue(last))
        }
    }

    fn follow(&self, other: &dyn Stream) -> Result<()> {
        self.follow_queue(&own::<Self>(other).raw)
    }

    fn mark(&self) -> Result<Box<dyn Mark>> {
        Ok(Box::new(Marker(marker(&self.raw)?)))
    }

    fn raw(&self) -> RawQueue {
        RawQueue::OpenCl { queue: self.raw.get() }
    }

    fn wait(&self) -> Result<()> {
        self.log.drain(self)?;
        self.report.take(&self.raw)?.map_or(Ok(()), |fault| Err(gpu::panic_of(&fault)))
    }
}

impl Drop for ClStream {
    fn drop(&mut self) {
        // A driver whose workers are still busy when the process exits may crash.
        let _ = finish(self.raw.get());
    }
}
