//! The record in which a queue's kernels report a panic.

use std::mem::{MaybeUninit, offset_of};
use std::ptr;
use std::sync::atomic::{self, Ordering};

use dx_abi::Fault;
use opencl3::command_queue::{enqueue_read_buffer, enqueue_write_buffer};
use opencl3::types::CL_BLOCKING;

use super::Context;
use super::api::{Owned, completed};
use super::host_memory::{self, Page};
use super::memory::Buffer;
use crate::Result;

#[repr(C)]
struct Record {
    claim: u32,
    fault: Fault,
}

const BYTES: usize = size_of::<Record>();
const _: () = assert!(BYTES <= host_memory::BYTES);

pub enum FaultRecord {
    /// In host memory, so that a launch takes no buffer for it and a wait needs no copy.
    Host(Page),
    Device(Buffer),
}

impl FaultRecord {
    pub fn new(context: &Context, queue: &Owned) -> Result<Self> {
        Ok(match &context.host_memory {
            Some(memory) => Self::Host(memory.page(context)?),
            None => {
                let buffer = Buffer::new(context, BYTES)?;
                clear(&buffer, queue)?;
                Self::Device(buffer)
            }
        })
    }

    /// The header's `claim` and `fault`.
    pub fn addresses(&self) -> (usize, usize) {
        let start = if let Self::Host(page) = self { page.address } else { 0 };
        (start + offset_of!(Record, claim), start + offset_of!(Record, fault))
    }

    /// The buffer in which `claim` and `fault` are offsets, unless they are addresses.
    pub fn buffer(&self) -> Option<&Buffer> {
        if let Self::Device(buffer) = self { Some(buffer) } else { None }
    }

    /// Whether a kernel has filled it. If the record is a buffer, that takes a wait.
    pub fn is_raised(&self, queue: &Owned) -> Result<bool> {
        let raised = match self {
            // SAFETY: the page holds a record. The read is volatile because the device writes it.
            Self::Host(page) => unsafe {
                (&raw const (*page.host.cast::<Record>()).fault.raised).read_volatile()
            },
            Self::Device(buffer) => read(buffer, queue)?.raised,
        };
        Ok(raised != 0)
    }

    /// Clears the record, and returns what it held.
    ///
    /// # Safety
    ///
    /// The queue must be idle, and be given nothing meanwhile.
    pub unsafe fn take(&self, queue: &Owned) -> Result<Fault> {
        match self {
            Self::Host(page) => {
                // SAFETY: the page holds a record, and no kernel is running.
                unsafe {
                    let record = page.host.cast::<Record>();
                    let fault = record.read_volatile().fault;
                    record.write_bytes(0, 1);
                    atomic::fence(Ordering::SeqCst);
                    Ok(fault)
                }
            }
            Self::Device(buffer) => {
                let fault = read(buffer, queue)?;
                clear(buffer, queue).and(Ok(fault))
            }
        }
    }
}

fn read(buffer: &Buffer, queue: &Owned) -> Result<Fault> {
    let mut record = MaybeUninit::<Record>::uninit();
    // SAFETY: the buffer holds a record, whose fields take any bits. The read waits for all work.
    unsafe {
        let (from, to) = (buffer.0.get(), record.as_mut_ptr().cast());
        completed(enqueue_read_buffer(
            queue.get(),
            from,
            CL_BLOCKING,
            0,
            BYTES,
            to,
            0,
            ptr::null(),
        ))?;
        Ok(record.assume_init().fault)
    }
}

fn clear(buffer: &Buffer, queue: &Owned) -> Result<()> {
    let (to, zeros) = (buffer.0.get(), [0u8; BYTES]);
    let from = zeros.as_ptr().cast();
    // SAFETY: both have that size, and the call blocks until it has taken the bytes.
    completed(unsafe {
        enqueue_write_buffer(queue.get(), to, CL_BLOCKING, 0, BYTES, from, 0, ptr::null())
    })
}
