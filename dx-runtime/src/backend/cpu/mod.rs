//! The CPU backend: the kernel's host build, run at once, with rayon over the blocks.

mod catch;
#[cfg(dx_check)]
mod check;
mod coroutines;
mod executor;
mod grid;
mod overflow;
mod pool;
mod scheduler;
mod shared;
mod stack;

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::own;
use super::print::Log;
use crate::driver::code::{Code, LazyPlan, Source, Specialisation};
use crate::driver::{
    ALIGNMENT, Buffers, Capabilities, Driver, Event, Found, Memory, ParameterBuffer, Program,
    PtxSupport, Span, Stream,
};
use crate::error::fail;
use crate::types::raw::{RawDevice, RawMemory, RawQueue};
use crate::types::shape::Shape;
use crate::{DeviceInfo, Error, EventOptions, QueueOptions, Result, lock};

pub fn find() -> Found {
    let name = format!("{}, {} threads", std::env::consts::ARCH, rayon::current_num_threads());
    let info = DeviceInfo::new(name.clone(), rayon::current_num_threads());
    Found { name, gpu: false, is_exact: true, open: Box::new(|_| Ok(Box::new(Cpu::open(info)))) }
}

static OPEN_DEVICES: AtomicUsize = AtomicUsize::new(0);

struct Cpu(DeviceInfo);

impl Cpu {
    fn open(info: DeviceInfo) -> Self {
        OPEN_DEVICES.fetch_add(1, Relaxed);
        Self(info)
    }
}

impl Drop for Cpu {
    fn drop(&mut self) {
        if OPEN_DEVICES.fetch_sub(1, Relaxed) == 1 {
            pool::release_all();
        }
    }
}

impl Driver for Cpu {
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        let layout = Layout::from_size_align(bytes, ALIGNMENT).expect("`Buffer` limits the size");
        // SAFETY: the size is not zero.
        match NonNull::new(unsafe { alloc::alloc(layout) }) {
            Some(start) => Ok(Box::new(Heap { start: start.as_ptr(), owned: Some(layout) })),
            None => {
                fail!(OutOfMemory, "the host is out of memory; drop some buffers or allocate less")
            }
        }
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        self.allocate(bytes)
    }

    unsafe fn adopt(&self, raw: RawMemory, _: usize) -> Result<Option<(Box<dyn Memory>, usize)>> {
        let RawMemory::Cpu { address } = raw else { return Ok(None) };
        if address.is_null() {
            return Ok(None);
        }
        let offset = address.addr() % ALIGNMENT;
        let memory = Heap { start: address.cast::<u8>().wrapping_sub(offset), owned: None };
        Ok(Some((Box::new(memory), offset)))
    }

    fn stream(&self, _: QueueOptions) -> Result<Box<dyn Stream>> {
        Ok(Box::new(CpuStream::default()))
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities {
            ptx: PtxSupport::None,
            is_synchronous: true,
            concurrent_ranges: true,
            has_backpressure: true,
            spans_devices: false,
            inter_process_events: false,
            has_default_stream: false,
        }
    }

    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn raw(&self) -> RawDevice {
        RawDevice::Cpu
    }

    fn can_reach(&self, _: &dyn Driver) -> Result<bool> {
        Ok(true)
    }

    fn load(&self, kernel: &Code, _: &LazyPlan, _: Specialisation) -> Result<Box<dyn Program>> {
        #[allow(irrefutable_let_patterns, reason = "only a GPU backend adds other sources")]
        let Source::Compiled(instance) = kernel.source else {
            unreachable!("a module refuses this backend")
        };
        catch::install_hook();
        Ok(Box::new(grid::CpuProgram::new(instance)))
    }
}

struct Heap {
    start: *mut u8,
    /// The layout with which to free it, or `None` for foreign memory.
    owned: Option<Layout>,
}

// SAFETY: the borrows of `Buffer`, and the claims of a replay, govern access to its bytes.
unsafe impl Send for Heap {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

impl Memory for Heap {
    fn address(&self) -> *mut u8 {
        self.start
    }

    fn raw(&self, offset: usize) -> RawMemory {
        RawMemory::Cpu { address: self.address().wrapping_add(offset).cast() }
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        if let Some(layout) = self.owned {
            // SAFETY: `allocate` got it with this layout.
            unsafe { alloc::dealloc(self.start, layout) };
        }
    }
}

impl Event for Instant {
    fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn since(&self, earlier: &dyn Event) -> Result<Duration> {
        Ok(self.duration_since(*own(earlier)))
    }
}

/// Does everything at once, but keeps a panic and printed lines for the next wait, as a GPU would.
#[derive(Default)]
struct CpuStream {
    failure: Mutex<Option<Error>>,
    log: Mutex<Log>,
}

fn at(span: Span<'_>) -> *mut u8 {
    span.memory.address().wrapping_add(span.offset)
}

impl Stream for CpuStream {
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

    unsafe fn fill(&self, to: Span<'_>, word: u32, bytes: usize) -> Result<()> {
        let pattern = word.to_ne_bytes().map(MaybeUninit::new);
        // SAFETY: passed on from the caller.
        let all =
            unsafe { std::slice::from_raw_parts_mut(at(to).cast::<MaybeUninit<u8>>(), bytes) };
        if word == word.rotate_left(8) {
            all.fill(pattern[0]);
        } else {
            let (words, rest) = all.as_chunks_mut();
            words.fill(pattern);
            rest.copy_from_slice(&pattern[..rest.len()]);
        }
        Ok(())
    }

    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        parameters: ParameterBuffer<'_>,
        _: Buffers<'_>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        let (failure, log) =
            unsafe { own::<grid::CpuProgram>(program).run(shape, parameters.words()) };
        if let Some(error) = failure {
            lock(&self.failure).get_or_insert(error);
        }
        if !log.words.is_empty() || log.dropped != 0 {
            lock(&self.log).append(&log);
        }
        Ok(())
    }

    fn record_event(&self, _: EventOptions) -> Result<Box<dyn Event>> {
        Ok(Box::new(Instant::now()))
    }

    fn wait_for(&self, _: &dyn Event) -> Result<()> {
        Ok(())
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn show_printed(&self) -> Result<()> {
        std::mem::take(&mut *lock(&self.log)).show();
        Ok(())
    }

    fn has_panicked(&self) -> Result<bool> {
        Ok(lock(&self.failure).is_some())
    }

    fn take_panic(&self) -> Result<Option<Error>> {
        Ok(lock(&self.failure).take())
    }

    fn raw(&self) -> RawQueue {
        RawQueue::Cpu
    }
}
