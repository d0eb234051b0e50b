//! Buffers, and host memory that the driver has pinned.

use std::{hint, ptr};

use opencl3::command_queue::{enqueue_map_buffer, enqueue_unmap_mem_object, finish};
use opencl3::error_codes::CL_OUT_OF_HOST_MEMORY;
use opencl3::memory::{
    CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_CONTEXT, CL_MEM_READ_WRITE,
    CL_MEM_SIZE, create_buffer, get_mem_object_info, release_mem_object, retain_mem_object,
};
use opencl3::types::{CL_BLOCKING, cl_mem, cl_mem_flags};

use super::Context;
use super::api::{Checked, Owned, queued};
use crate::Result;
use crate::driver::{MAX_ALIGNMENT, Memory};
use crate::error::fail;
use crate::types::raw::RawMemory;

/// The most that one command fills, on a device whose fills take memory.
pub const FILL_BYTES: usize = 4 << 20;

/// Whether so much of the host's memory is free. It touches no page, so it costs two system calls.
pub fn host_has_room(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let has_room = probe.try_reserve_exact(bytes).is_ok();
    // The compiler may remove an allocation that nothing uses, and take it to have succeeded.
    hint::black_box(probe);
    has_room
}

/// A `cl_mem`. OpenCL keeps a released buffer until the work that uses it is done.
pub struct Buffer(pub Owned);

fn create(context: &Context, flags: cl_mem_flags, bytes: usize) -> Result<Owned> {
    // SAFETY: no host memory is given, and the new buffer gets one owner.
    unsafe {
        let raw = create_buffer(context.raw.get(), flags, bytes, ptr::null_mut()).checked()?;
        Ok(Owned::new(raw, release_mem_object))
    }
}

impl Buffer {
    pub fn new(context: &Context, bytes: usize) -> Result<Self> {
        // The driver itself refuses a buffer that is past its limit.
        if context.features.fills_take_memory()
            && Some(bytes) <= context.features.info.max_buffer_bytes
            && !host_has_room(bytes.saturating_add(8 * FILL_BYTES))
        {
            return Err(CL_OUT_OF_HOST_MEMORY).checked();
        }
        // PoCL allocates any other buffer at its first use, and aborts the process if that fails.
        let eager = if context.features.is_cpu { CL_MEM_ALLOC_HOST_PTR } else { 0 };
        create(context, CL_MEM_READ_WRITE | eager, bytes).map(Self)
    }

    /// # Safety
    ///
    /// `raw` must be a live buffer.
    pub unsafe fn retain(
        context: &Context,
        raw: cl_mem,
        offset: usize,
        bytes: usize,
    ) -> Result<Self> {
        let owner = isize::from(get_mem_object_info(raw, CL_MEM_CONTEXT).checked()?);
        if owner as usize != context.raw.get().addr() {
            fail!(
                WrongDevice,
                "the `cl_mem` is of another context; make it in that of `Device::raw`"
            );
        }
        let size = usize::from(get_mem_object_info(raw, CL_MEM_SIZE).checked()?);
        if offset.saturating_add(bytes) > size {
            fail!(
                InvalidArgument,
                "the `cl_mem` has {size} bytes, too few for {bytes} at {offset}"
            );
        }
        // SAFETY: passed on from the caller, and the new reference gets one owner.
        unsafe { retain_mem_object(raw).map(|()| Self(Owned::new(raw, release_mem_object))) }
            .checked()
    }
}

impl Memory for Buffer {
    /// OpenCL hides a buffer's address from the host. The kernel gets an offset, and adds the
    /// buffer's address itself.
    fn address(&self) -> *mut u8 {
        ptr::null_mut()
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::OpenCl { memory: self.0.get(), offset }
    }
}

/// A buffer that stays mapped for all its life.
pub struct Mapped {
    pub host: *mut u8,
    /// The queue on which it is unmapped.
    pub queue: Owned,
    buffer: Owned,
}

// SAFETY: it owns its bytes, and its holder governs access to them.
unsafe impl Send for Mapped {}
// SAFETY: as above.
unsafe impl Sync for Mapped {}

impl Mapped {
    /// Allocates pinned host memory. Drivers pin a mapped `CL_MEM_ALLOC_HOST_PTR` buffer, and
    /// recognise its address in a copy.
    pub fn pinned(context: &Context, bytes: usize) -> Result<Self> {
        // A mapping may have any alignment.
        let bytes = bytes + MAX_ALIGNMENT;
        let buffer = create(context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes)?;
        // SAFETY: the buffer has that size.
        unsafe { Self::new(context, buffer, bytes) }
    }

    /// # Safety
    ///
    /// The buffer must be the context's, and have that size.
    pub unsafe fn new(context: &Context, buffer: Owned, bytes: usize) -> Result<Self> {
        let (queue, both, mut host) =
            (context.queue()?, CL_MAP_READ | CL_MAP_WRITE, ptr::null_mut());
        let (raw, none) = (buffer.get(), ptr::null());
        // SAFETY: passed on from the caller, and the call blocks.
        queued(unsafe {
            enqueue_map_buffer(queue.get(), raw, CL_BLOCKING, both, 0, bytes, &mut host, 0, none)
        })?;
        Ok(Self { host: host.cast(), queue, buffer })
    }
}

impl Memory for Mapped {
    fn address(&self) -> *mut u8 {
        self.host.map_addr(|address| address.next_multiple_of(MAX_ALIGNMENT))
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::Cpu { address: self.address().wrapping_add(offset).cast() }
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        let (queue, buffer, host) = (self.queue.get(), self.buffer.get(), self.host.cast());
        // SAFETY: it undoes the mapping. A failure means that the driver has lost it already.
        let _ = queued(unsafe { enqueue_unmap_mem_object(queue, buffer, host, 0, ptr::null()) });
        let _ = finish(queue);
    }
}
