//! The backend traits. Every check that is the same on all backends happens above them.
//!
//! A backend implements [`Driver`], [`Stream`], [`Memory`], [`Event`] and [`Program`], and states
//! how it differs from the others in its [`Capabilities`].

mod capabilities;
pub mod code;
mod limits;
mod parameters;

use std::any::Any;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::Duration;

pub use capabilities::{Capabilities, PtxSupport};
pub use limits::{Limits, SmallerBlocks};
pub use parameters::{Buffers, ParameterBuffer};

use crate::types::cuda::{CachePreference, Limit};
use crate::types::raw::{RawDevice, RawMemory, RawQueue};
use crate::types::shape::Shape;
use crate::{DeviceInfo, Error, EventOptions, QueueOptions, Resources, Result};
use code::{Code, LazyPlan, Specialisation};

/// The alignment of the start of a buffer, where the driver lets dx choose.
pub const ALIGNMENT: usize = 256;
/// The largest alignment of an element, which every OpenCL device gives a buffer.
pub const MAX_ALIGNMENT: usize = 128;

/// A value that keeps another library's memory or stream alive.
pub type Owner = Arc<dyn Any + Send + Sync>;

/// A device that is not open yet.
pub struct Found {
    pub name: String,
    pub gpu: bool,
    /// Whether it can give the same bits as every other device.
    pub is_exact: bool,
    pub open: Box<dyn FnOnce(Bits) -> Result<Box<dyn Driver>>>,
}

/// What a device does with a kernel whose bits it cannot give.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bits {
    /// It refuses the kernel.
    Exact,
    /// It runs the kernel with its own arithmetic.
    Inexact,
}

/// An open device. It is only ever handed back the objects that its backend made.
pub trait Driver: Any + Send + Sync {
    /// Allocates device memory with unspecified contents. `bytes` is not zero.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;
    /// Allocates pinned host memory, whose [`Memory::address`] is the host's. `bytes` is not zero.
    fn allocate_pinned(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// Foreign memory as an aligned allocation and an offset in it, unless it is null or another
    /// backend's.
    ///
    /// # Safety
    ///
    /// As `Device::foreign_buffer`.
    unsafe fn adopt(
        &self,
        raw: RawMemory,
        bytes: usize,
    ) -> Result<Option<(Box<dyn Memory>, usize)>>;

    fn stream(&self, options: QueueOptions) -> Result<Box<dyn Stream>>;
    fn load(
        &self,
        kernel: &Code,
        plan: &LazyPlan,
        specialisation: Specialisation,
    ) -> Result<Box<dyn Program>>;
    fn capabilities(&self) -> Capabilities;
    fn info(&self) -> &DeviceInfo;
    fn raw(&self) -> RawDevice;

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Whether its kernels can use the memory of another device of this backend.
    fn can_reach(&self, peer: &dyn Driver) -> Result<bool>;

    /// Enables that access.
    fn reach(&self, _peer: &dyn Driver) -> Result<()> {
        Ok(())
    }

    fn cuda(&self) -> Option<&dyn CudaControls> {
        None
    }
}

/// Whether two devices are of one backend, so that each may be given the other's objects.
pub fn is_same_backend(a: &dyn Driver, b: &dyn Driver) -> bool {
    (a as &dyn Any).type_id() == (b as &dyn Any).type_id()
}

/// What [`crate::cuda`] needs, in the driver's numbers.
pub trait CudaControls: Sync {
    fn attribute(&self, attribute: i32) -> Result<i32>;
    fn flags(&self) -> Result<i32>;
    fn change_flags(&self, mask: i32, bits: i32) -> Result<()>;
    fn limit(&self, limit: Limit) -> Result<usize>;
    fn set_limit(&self, limit: Limit, value: usize) -> Result<()>;
    fn cache_preference(&self) -> Result<i32>;
    fn set_cache_preference(&self, preference: CachePreference) -> Result<()>;
    fn make_current(&self) -> Result<()>;

    /// # Safety
    ///
    /// As `CudaDevice::open_event`.
    unsafe fn open_event(&self, handle: [u8; 64]) -> Result<Box<dyn Event>>;

    /// Waits for all work in the context, other libraries' too.
    fn synchronize(&self) -> Result<()>;
    /// Calls `body` with the context current, and then restores the thread's own.
    #[cfg(dx_cuda)]
    fn while_current(&self, body: &mut dyn FnMut()) -> Result<()>;
    /// Whether kernels in this context may use the allocation at a device address as their own.
    #[cfg(dx_cuda)]
    fn holds_address(&self, address: u64) -> Result<bool>;

    /// The settings of a foreign stream. It fails if a queue cannot adopt the stream.
    ///
    /// # Safety
    ///
    /// The stream must be live.
    unsafe fn stream_options(&self, stream: *mut c_void) -> Result<QueueOptions>;

    /// # Safety
    ///
    /// The stream must have passed `stream_options`, and live for as long as `owner` does.
    unsafe fn adopt_stream(&self, stream: *mut c_void, owner: Owner) -> Result<Box<dyn Stream>>;

    /// # Safety
    ///
    /// As `CudaDevice::order_streams`.
    unsafe fn order_streams(&self, first: *mut c_void, second: *mut c_void) -> Result<()>;

    /// # Safety
    ///
    /// As `CudaDevice::is_capturing`.
    unsafe fn is_capturing(&self, stream: *mut c_void) -> Result<bool>;
}

pub trait Memory: Any + Send + Sync {
    /// What a kernel is given for the first byte.
    fn address(&self) -> *mut u8;
    fn raw(&self, offset: usize) -> RawMemory;
}

/// A point in a stream's work.
pub trait Event: Any + Send + Sync {
    fn wait(&self) -> Result<()>;
    fn is_done(&self) -> Result<bool>;
    /// The time since `earlier`. Both events must have happened, and have timing.
    fn since(&self, earlier: &dyn Event) -> Result<Duration>;

    /// The inter-process handle, if the event has one.
    fn handle(&self) -> Option<[u8; 64]> {
        None
    }
}

/// A kernel that is ready to launch. It may be dropped while it runs.
pub trait Program: Any + Send + Sync {
    fn limits(&self) -> &Limits;
    /// The kernel's resources. The caller fills in `max_block_threads` from the limits.
    fn resources(&self) -> Result<Resources>;

    /// Refuses what a launch within the limits would refuse, so that a replay never stops half way.
    fn check(&self, _shape: &Shape) -> Result<()> {
        Ok(())
    }

    fn occupancy(&self, _shape: &Shape) -> Result<Option<usize>> {
        Ok(None)
    }

    fn set_cache_preference(&self, _preference: CachePreference) -> Result<()> {
        Ok(())
    }
}

/// The start of a copy's or a fill's bytes, as an offset in an allocation.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub memory: &'a dyn Memory,
    pub offset: usize,
}

/// One step of a recording, as [`Stream::graph`] takes it. The fields are the arguments of the
/// stream's method of that name.
#[cfg_attr(not(dx_cuda), allow(dead_code, reason = "only CUDA has graphs"))]
pub enum Command<'a> {
    /// `words` is a parameter buffer whose header has been written.
    Launch {
        program: &'a dyn Program,
        shape: &'a Shape,
        words: &'a [MaybeUninit<u64>],
    },
    Copy {
        from: Span<'a>,
        to: Span<'a>,
        bytes: usize,
    },
    Fill {
        to: Span<'a>,
        word: u32,
        bytes: usize,
    },
}

/// An in-order queue. Its work has ended by the time it is dropped.
///
/// The unsafe methods need `bytes`, which is not zero, to fit in each span, and the spans not
/// to overlap. `read` and `write` may use the host's memory until their work has ended.
pub trait Stream: Any + Send + Sync {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()>;
    /// Repeats `word`. If the span is aligned to only 1 or 2 bytes, the word's bytes must repeat
    /// with that period.
    unsafe fn fill(&self, to: Span<'_>, word: u32, bytes: usize) -> Result<()>;

    /// # Safety
    ///
    /// The arguments must be the program's, and meet its safety conditions.
    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        parameters: ParameterBuffer<'_>,
        buffers: Buffers<'_>,
    ) -> Result<()>;

    /// The commands as one piece of work for this stream, if the driver has such a thing.
    fn graph(&self, _commands: &[Command<'_>]) -> Result<Option<Box<dyn Graph>>> {
        Ok(None)
    }

    fn record_event(&self, options: EventOptions) -> Result<Box<dyn Event>>;

    fn record_event_again(&self, event: &mut Box<dyn Event>, options: EventOptions) -> Result<()> {
        self.record_event(options).map(|new| *event = new)
    }

    /// Holds later work back until an event has happened. The event is this device's, or with
    /// [`Capabilities::spans_devices`] that of any device of the backend.
    fn wait_for(&self, event: &dyn Event) -> Result<()>;
    fn finish(&self) -> Result<()>;
    fn show_printed(&self) -> Result<()>;

    /// Whether the fault record holds a panic. It may miss that of a kernel which has not ended.
    fn has_panicked(&self) -> Result<bool>;
    /// Waits, and takes the panic out of the fault record. The caller launches nothing meanwhile.
    fn take_panic(&self) -> Result<Option<Error>>;

    fn raw(&self) -> RawQueue;
}

/// A recording that the driver runs with one call.
pub trait Graph: Send + Sync {
    /// # Safety
    ///
    /// The stream must be the one that made it, and the commands' buffers must be alive.
    unsafe fn launch(&self, stream: &dyn Stream) -> Result<()>;
}
