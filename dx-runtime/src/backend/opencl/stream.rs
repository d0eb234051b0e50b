//! An in-order command queue, with the record in which its kernels report a panic.

use std::mem::{MaybeUninit, offset_of};
use std::ptr;
use std::sync::{Arc, Mutex};

use dx_ptx::opencl::Target;
use dx_std::__private::Fault;
use opencl3::command_queue::{
    CL_QUEUE_PROFILING_ENABLE, create_command_queue, enqueue_barrier_with_wait_list,
    enqueue_copy_buffer, enqueue_fill_buffer, enqueue_marker_with_wait_list,
    enqueue_nd_range_kernel, enqueue_read_buffer, enqueue_write_buffer, finish, flush,
    release_command_queue,
};
use opencl3::event::release_event;
use opencl3::types::{CL_BLOCKING, cl_event, cl_int, cl_mem};

use super::api::{Checked, Owned};
use super::event::Marker;
use super::program::ClProgram;
use super::{Buffer, Context};
use crate::arguments::Arguments;
use crate::backend::{Mark, Program, Shape, Span, Stream, gpu, own};
use crate::interop::RawQueue;
use crate::launch::axes;
use crate::{Result, lock};

#[repr(C)]
struct Report {
    claim: u32,
    fault: Fault,
}

pub struct ClStream {
    raw: Owned,
    /// Holds a `Report`.
    report: Buffer,
    /// Held while the host looks at it.
    reporting: Mutex<()>,
    log: gpu::DeviceLog<Buffer>,
    context: Arc<Context>,
}

impl ClStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // SAFETY: the device is the context's, and the new queue gets one owner.
        let raw = unsafe {
            Owned::new(
                create_command_queue(
                    context.raw.get(),
                    context.device.id(),
                    CL_QUEUE_PROFILING_ENABLE,
                )
                .checked()?,
                release_command_queue,
            )
        };
        let stream = Self {
            raw,
            report: Buffer::new(context, size_of::<Report>())?,
            reporting: Mutex::new(()),
            log: gpu::DeviceLog::new(),
            context: context.clone(),
        };
        stream.clear_report()?;
        Ok(stream)
    }

    /// It is flushed, or a wait for it elsewhere might never end.
    fn marker(&self) -> Result<Owned> {
        // SAFETY: the queue is live, and the list is empty.
        let marker =
            event(unsafe { enqueue_marker_with_wait_list(self.raw.get(), 0, ptr::null()) });
        flush(self.raw.get()).and(marker).checked()
    }

    fn clear_report(&self) -> Result<()> {
        // SAFETY: that is the buffer's size.
        unsafe { self.clear(Span { memory: &self.report, offset: 0 }, size_of::<Report>()) }
    }
}

fn raw(span: Span<'_>) -> cl_mem {
    own::<Buffer>(span.memory).0.get()
}

/// Every command gives an event, wanted or not.
fn event(command: Result<cl_event, cl_int>) -> Result<Owned, cl_int> {
    // SAFETY: the event is new, so this is its one owner.
    command.map(|event| unsafe { Owned::new(event, release_event) })
}

fn queued(command: Result<cl_event, cl_int>) -> Result<()> {
    event(command).map(drop).checked()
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
        let header = arguments.header();
        (header.claim, header.fault) = (offset_of!(Report, claim), offset_of!(Report, fault));
        let program = own::<ClProgram>(program);
        let (grid, local) = (axes(shape.grid), program.group(shape));
        let global = [0, 1, 2].map(|axis| grid[axis] * local[axis]);
        let open = || self.log.open(self, |bytes| Buffer::new(&self.context, bytes));
        let log = gpu::prints(&program.info).then(open).transpose()?;
        // A kernel that never prints still has the parameter.
        let log = log.as_ref().and_then(|log| log.memory.as_ref()).unwrap_or(&self.report);
        program.launch(
            shape,
            &[&self.report, &self.report, log].map(|buffer| buffer.0.get()),
            arguments,
            |kernel, after| {
                let after = after.map(Owned::get);
                let (count, events) = after.as_ref().map_or((0, ptr::null()), |event| (1, event));
                let (global, local) = (global.as_ptr(), local.as_ptr());
                // SAFETY: the arguments are set, and the caller vouches for them.
                let launched = event(unsafe {
                    enqueue_nd_range_kernel(
                        self.raw.get(),
                        kernel,
                        3,
                        ptr::null(),
                        global,
                        local,
                        count,
                        events,
                    )
                })?;
                // Another queue may come to wait for it.
                if self.context.features.target == Target::Cpu {
                    flush(self.raw.get())?;
                }
                Ok(launched)
            },
        )
    }

    fn follow(&self, other: &dyn Stream) -> Result<()> {
        let marker = own::<Self>(other).marker()?;
        // SAFETY: both queues are in one context, and the list holds one live event.
        queued(unsafe { enqueue_barrier_with_wait_list(self.raw.get(), 1, &marker.get()) })
    }

    fn mark(&self) -> Result<Box<dyn Mark>> {
        Ok(Box::new(Marker(self.marker()?)))
    }

    fn raw(&self) -> RawQueue {
        RawQueue::OpenCl { queue: self.raw.get() }
    }

    fn wait(&self) -> Result<()> {
        self.log.drain(self)?;
        let _reporting = lock(&self.reporting);
        let mut report = MaybeUninit::<Report>::uninit();
        // SAFETY: the buffer holds a report, whose fields take any bits. The read waits for all work.
        let report = unsafe {
            self.read(
                Span { memory: &self.report, offset: 0 },
                report.as_mut_ptr().cast(),
                size_of::<Report>(),
            )?;
            report.assume_init()
        };
        if report.fault.raised == 0 {
            return Ok(());
        }
        self.clear_report()?;
        Err(gpu::panic_of(&report.fault))
    }
}

impl Drop for ClStream {
    fn drop(&mut self) {
        // A driver whose workers are still busy when the process exits may crash.
        let _ = finish(self.raw.get());
    }
}
