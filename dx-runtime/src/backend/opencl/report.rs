//! The record in which a queue's kernels report a panic.

use std::mem::{MaybeUninit, offset_of};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{self, Ordering};

use dx_std::__private::Fault;
use opencl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer, finish};
use opencl3::types::CL_BLOCKING;

use super::api::{Checked, Owned, queued};
use super::host_memory::{self, Page};
use super::{Buffer, Context};
use crate::{Result, lock};

#[repr(C)]
struct Record {
    claim: u32,
    fault: Fault,
}

const BYTES: usize = size_of::<Record>();
const _: () = assert!(BYTES <= host_memory::BYTES);

pub struct Report {
    place: Place,
    /// Held while the host looks at the record.
    reading: Mutex<()>,
}

enum Place {
    /// A launch then takes no buffer for it, and a wait needs no copy.
    Host(Page),
    Device(Buffer),
}

impl Report {
    pub fn new(context: &Context, queue: &Owned) -> Result<Self> {
        let place = match &context.host_memory {
            Some(memory) => Place::Host(memory.page(context)?),
            None => {
                let buffer = Buffer::new(context, BYTES)?;
                clear(&buffer, queue)?;
                Place::Device(buffer)
            }
        };
        Ok(Self { place, reading: Mutex::new(()) })
    }

    /// The header's `claim` and `fault`.
    pub fn addresses(&self) -> (usize, usize) {
        let start = if let Place::Host(page) = &self.place { page.address } else { 0 };
        (start + offset_of!(Record, claim), start + offset_of!(Record, fault))
    }

    /// The buffer that those are offsets in, if they are not addresses.
    pub fn buffer(&self) -> Option<&Buffer> {
        if let Place::Device(buffer) = &self.place { Some(buffer) } else { None }
    }

    /// Waits for the queue, and gives a panic once.
    pub fn take(&self, queue: &Owned) -> Result<Option<Fault>> {
        let _reading = lock(&self.reading);
        match &self.place {
            Place::Host(page) => take_from_host(page, queue),
            Place::Device(buffer) => take_from_device(buffer, queue),
        }
    }
}

fn take_from_host(page: &Page, queue: &Owned) -> Result<Option<Fault>> {
    let record = page.host.cast::<Record>();
    finish(queue.get()).checked()?;
    // SAFETY: the page holds a record. The read is volatile because the device writes it.
    if unsafe { (&raw const (*record).fault.raised).read_volatile() } == 0 {
        return Ok(None);
    }
    // The writer may be a kernel that another thread has launched since.
    finish(queue.get()).checked()?;
    // SAFETY: it has ended, and no other writes until the claim is released.
    unsafe {
        let fault = (&raw const (*record).fault).read_volatile();
        (&raw mut (*record).fault).write_bytes(0, 1);
        atomic::fence(Ordering::SeqCst);
        (&raw mut (*record).claim).write_volatile(0);
        Ok(Some(fault))
    }
}

fn take_from_device(buffer: &Buffer, queue: &Owned) -> Result<Option<Fault>> {
    let mut record = MaybeUninit::<Record>::uninit();
    // SAFETY: the buffer holds a record, whose fields take any bits. The read waits for all work.
    let record = unsafe {
        let (from, to) = (buffer.0.get(), record.as_mut_ptr().cast());
        queued(enqueue_read_buffer(queue.get(), from, CL_BLOCKING, 0, BYTES, to, 0, ptr::null()))?;
        record.assume_init()
    };
    if record.fault.raised == 0 {
        return Ok(None);
    }
    clear(buffer, queue).map(|()| Some(record.fault))
}

fn clear(buffer: &Buffer, queue: &Owned) -> Result<()> {
    let (to, zeros) = (buffer.0.get(), [0u8; BYTES]);
    let from = zeros.as_ptr().cast();
    // SAFETY: both have that size, and the call blocks until it has taken the bytes.
    queued(unsafe {
        enqueue_write_buffer(queue.get(), to, CL_BLOCKING, 0, BYTES, from, 0, ptr::null())
    })
}
