//! The CPU backend: the kernel's host build, run at once, with rayon over the blocks.

mod catch;
mod coroutines;
mod crew;
mod grid;
mod shared;
mod stacks;
#[cfg(test)]
mod tests;
mod turns;

use std::alloc::{self, Layout};
use std::ptr::{self, NonNull};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use dx_std::__private::Instance;

use super::{ALIGNMENT, Driver, Found, Mark, Memory, Program, Shape, Span, Stream, own};
use crate::arguments::Arguments;
use crate::error::fail;
use crate::interop::{RawDevice, RawMemory, RawQueue};
use crate::print::Log;
use crate::variant::Variant;
use crate::{DeviceInfo, Error, Result, lock};

pub fn find() -> Found {
    let name = format!("{}, {} threads", std::env::consts::ARCH, rayon::current_num_threads());
    let info = DeviceInfo {
        compute_units: rayon::current_num_threads(),
        memory_bytes: None,
        native_warps: false,
        blocks_make_progress: true,
    };
    Found { name, gpu: false, open: Box::new(|| Ok(Box::new(Cpu(info)))) }
}

struct Cpu(DeviceInfo);

impl Driver for Cpu {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let layout = Layout::from_size_align(bytes, ALIGNMENT).expect("`Buffer` limits the size");
        // SAFETY: the size is not zero.
        match NonNull::new(unsafe { alloc::alloc(layout) }) {
            Some(start) => Ok(Box::new(Heap { start, layout })),
            None => {
                fail!(OutOfMemory, "the host is out of memory; drop some buffers or allocate less")
            }
        }
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Immediate::default()))
    }

    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn raw(&self) -> RawDevice {
        RawDevice::Cpu
    }

    fn load(&self, kernel: &'static Instance, _: Variant) -> Result<Box<dyn Program>> {
        catch::install_hook();
        Ok(Box::new(grid::Native::new(kernel)))
    }
}

struct Heap {
    start: NonNull<u8>,
    layout: Layout,
}

// SAFETY: it owns its bytes, and the borrows of `Buffer` govern access to them.
unsafe impl Send for Heap {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

impl Memory for Heap {
    fn address(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::Cpu { address: self.address().wrapping_add(offset).cast() }
    }
}

impl Mark for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, earlier: &dyn Mark) -> Result<Duration> {
        Ok(self.duration_since(*own(earlier)))
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        // SAFETY: `allocate` got it with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// Does everything at once, but keeps a panic and printed lines for the next wait, as a GPU would.
#[derive(Default)]
struct Immediate {
    failure: Mutex<Option<Error>>,
    log: Mutex<Log>,
}

fn at(span: Span<'_>) -> *mut u8 {
    span.memory.address().wrapping_add(span.offset)
}

impl Stream for Immediate {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { ptr::copy_nonoverlapping(at(from), to, bytes) };
        Ok(())
    }

    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { ptr::copy_nonoverlapping(from, at(to), bytes) };
        Ok(())
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.write(at(from), to, bytes) }
    }

    unsafe fn clear(&self, to: Span<'_>, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { at(to).write_bytes(0, bytes) };
        Ok(())
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        arguments: &mut Arguments<'_>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        let (failure, log) = unsafe { own::<grid::Native>(program).run(shape, arguments.words()) };
        if let Some(error) = failure {
            lock(&self.failure).get_or_insert(error);
        }
        lock(&self.log).append(&log);
        Ok(())
    }

    fn mark(&self) -> Result<Box<dyn Mark>> {
        Ok(Box::new(Instant::now()))
    }

    fn raw(&self) -> RawQueue {
        RawQueue::Cpu
    }

    fn follow(&self, _: &dyn Stream) -> Result<()> {
        Ok(())
    }

    fn wait(&self) -> Result<()> {
        std::mem::take(&mut *lock(&self.log)).show();
        lock(&self.failure).take().map_or(Ok(()), Err)
    }
}
