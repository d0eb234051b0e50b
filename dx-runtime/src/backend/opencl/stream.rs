//! An in-order command queue, with the record in which its kernels report a panic.

use std::ptr;
use std::sync::{Arc, Mutex, MutexGuard};

use opencl3::command_queue::{
    enqueue_barrier_with_wait_list, enqueue_copy_buffer, enqueue_fill_buffer,
    enqueue_marker_with_wait_list, enqueue_read_buffer, enqueue_write_buffer, finish, flush,
};
use opencl3::types::{CL_NON_BLOCKING, cl_event, cl_int, cl_mem};

use super::Context;
use super::api::{Checked, Owned, event, queued};
use super::event::Marker;
use super::fault::FaultRecord;
use super::memory::{Buffer, FILL_BYTES};
use super::program::ClProgram;
use crate::backend::{fill_width, gpu, own};
use crate::driver::{Buffers, Event, ParameterBuffer, Program, Span, Stream};
use crate::types::raw::RawQueue;
use crate::types::shape::Shape;
use crate::{Error, EventOptions, Result, lock};

pub struct ClStream {
    /// A kernel on a CPU device remembers the last queue that ran it.
    raw: Arc<Owned>,
    last: Mutex<Last>,
    fault: FaultRecord,
    log: gpu::DeviceLog<Buffer>,
    context: Arc<Context>,
}

/// On NVIDIA's driver a marker waits for the kernels of every queue, so one after a copy would keep
/// the copy from overlapping with them. The copy's own event serves instead.
#[derive(Default)]
struct Last {
    /// The event of the queue's last command, if that was a copy to or from the host.
    copy: Option<Marker>,
    /// Another library may give commands that dx does not see.
    is_shared: bool,
}

impl ClStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let raw = Arc::new(context.queue()?);
        let fault = FaultRecord::new(context, &raw)?;
        let (last, log) = (Mutex::default(), gpu::DeviceLog::new());
        Ok(Self { raw, last, fault, log, context: context.clone() })
    }

    /// Forgets the last copy. The guard must be held while the next command is queued.
    fn next_command(&self) -> MutexGuard<'_, Last> {
        let mut last = lock(&self.last);
        last.copy = None;
        last
    }

    /// Gives a copy to or from the host, which a driver need not start until it is flushed.
    fn transfer(&self, command: impl FnOnce() -> Result<cl_event, cl_int>) -> Result<()> {
        let mut last = self.next_command();
        let copy = Marker(event(command()).checked()?.into());
        if !last.is_shared {
            last.copy = Some(copy);
        }
        flush(self.raw.get()).checked()
    }

    fn follow(&self, marker: &Marker) -> Result<()> {
        // SAFETY: the list holds one live event, of this context.
        queued(unsafe { enqueue_barrier_with_wait_list(self.raw.get(), 1, &marker.0.get()) })
    }
}

/// Queues a marker, and flushes it, or a wait for it on another queue might never end.
fn marker(queue: &Owned) -> Result<Marker> {
    // SAFETY: the queue is live, and the list is empty.
    let marker = event(unsafe { enqueue_marker_with_wait_list(queue.get(), 0, ptr::null()) });
    flush(queue.get()).and(marker).map(|event| Marker(event.into())).checked()
}

fn raw(span: Span<'_>) -> cl_mem {
    own::<Buffer>(span.memory).0.get()
}

impl Stream for ClStream {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        let (queue, to, none) = (self.raw.get(), to.cast(), ptr::null());
        // SAFETY: passed on from the caller.
        self.transfer(|| unsafe {
            enqueue_read_buffer(queue, raw(from), CL_NON_BLOCKING, from.offset, bytes, to, 0, none)
        })
    }

    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()> {
        let (queue, from, none) = (self.raw.get(), from.cast(), ptr::null());
        // SAFETY: passed on from the caller.
        self.transfer(|| unsafe {
            enqueue_write_buffer(queue, raw(to), CL_NON_BLOCKING, to.offset, bytes, from, 0, none)
        })
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        let (_last, queue, none) = (self.next_command(), self.raw.get(), ptr::null());
        // SAFETY: passed on from the caller.
        queued(unsafe {
            enqueue_copy_buffer(queue, raw(from), raw(to), from.offset, to.offset, bytes, 0, none)
        })
    }

    unsafe fn fill(&self, to: Span<'_>, word: u32, bytes: usize) -> Result<()> {
        // PoCL fills one pattern at a time, so take the widest that fits.
        let (_last, words, width) = (self.next_command(), [word; 4], fill_width(to, bytes, 16));
        let (queue, pattern, none) = (self.raw.get(), words.as_ptr().cast(), ptr::null());
        let piece = if self.context.features.fills_take_memory() { FILL_BYTES } else { usize::MAX };
        for start in (0..bytes).step_by(piece) {
            let (offset, bytes) = (to.offset + start, piece.min(bytes - start));
            // SAFETY: passed on from the caller, and the driver copies the pattern.
            queued(unsafe {
                enqueue_fill_buffer(queue, raw(to), pattern, width, offset, bytes, 0, none)
            })?;
        }
        Ok(())
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        mut parameters: ParameterBuffer<'_>,
        buffers: Buffers<'_>,
    ) -> Result<()> {
        let (header, program) = (parameters.header(), own::<ClProgram>(program).for_shape(shape)?);
        (header.claim, header.fault) = self.fault.addresses();
        let open = || self.log.open(self, |bytes| Buffer::new(&self.context, bytes));
        let log = if program.prints { Some(open()?) } else { None };
        let log = log.as_ref().and_then(|log| log.memory.as_ref());
        let header = [self.fault.buffer(), self.fault.buffer(), log];
        let (_last, follow) = (self.next_command(), |other: &Owned| self.follow(&marker(other)?));
        // SAFETY: passed on from the caller.
        unsafe { program.launch(&self.raw, shape, header, (parameters, buffers), follow) }
    }

    fn record_event(&self, options: EventOptions) -> Result<Box<dyn Event>> {
        // The copy may have ended long ago, so a timed event needs a marker of its own.
        let copy = lock(&self.last).copy.clone().filter(|_| !options.timing);
        Ok(Box::new(copy.map_or_else(|| marker(&self.raw), Ok)?))
    }

    fn wait_for(&self, event: &dyn Event) -> Result<()> {
        let _last = self.next_command();
        self.follow(own(event))
    }

    fn finish(&self) -> Result<()> {
        // Mesa 22.3 waits only for the commands that have not been flushed yet.
        if self.context.features.is_mesa {
            marker(&self.raw)?.wait()?;
        }
        finish(self.raw.get()).checked()
    }

    fn show_printed(&self) -> Result<()> {
        self.log.drain(self)
    }

    fn has_panicked(&self) -> Result<bool> {
        self.fault.is_raised(&self.raw)
    }

    fn take_panic(&self) -> Result<Option<Error>> {
        self.finish()?;
        // SAFETY: the queue is idle, and the caller gives it nothing meanwhile.
        Ok(Some(gpu::panic_of(&unsafe { self.fault.take(&self.raw) }?)))
    }

    fn raw(&self) -> RawQueue {
        self.next_command().is_shared = true;
        RawQueue::OpenCl { queue: self.raw.get() }
    }
}

impl Drop for ClStream {
    fn drop(&mut self) {
        // A driver whose workers are still busy when the process exits may crash.
        let _ = self.finish();
    }
}
