//! What a backend provides. Every check that is the same on all of them happens above this.
//!
//! A new backend is a folder here that implements [`Driver`], [`Stream`], [`Memory`], [`Mark`] and
//! [`Program`]; a feature; a [`Backend`] in `Backend::ALL`; and lines in [`enabled`] and [`find`].

#[cfg(dx_cpu)]
mod cpu;
#[cfg(dx_cuda)]
mod cuda;
#[cfg(any(dx_cuda, dx_opencl))]
mod gpu;
#[cfg(dx_opencl)]
mod opencl;

use std::any::Any;
use std::time::Duration;

use dx_std::Dim3;

use crate::cuda::{CachePreference, Limit};
use crate::error::fail;
use crate::interop::{RawDevice, RawMemory, RawQueue};
use crate::kernel::arguments::ArgBlock;
use crate::kernel::code::Code;
use crate::kernel::launch::{DEFAULT_THREADS, MAX_SHARED_BYTES, count};
use crate::kernel::specialisation::Specialisation;
use crate::memory::allocation::Touch;
use crate::queue::replay::Step;
use crate::{Backend, DeviceInfo, Error, EventOptions, QueueOptions, Resources, Result};

/// Of the start of a buffer, where the driver lets dx choose.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) fn enabled(backend: Backend) -> bool {
    match backend {
        Backend::Cuda => cfg!(dx_cuda),
        Backend::OpenCl => cfg!(dx_opencl),
        Backend::Cpu => cfg!(dx_cpu),
    }
}

/// The backend's devices. If there are none, the error is `NoDevice` and says why.
pub(crate) fn find(backend: Backend) -> Result<Vec<Found>> {
    match backend {
        #[cfg(dx_cuda)]
        Backend::Cuda => cuda::find(),
        #[cfg(dx_opencl)]
        Backend::OpenCl => opencl::find(),
        #[cfg(dx_cpu)]
        Backend::Cpu => Ok(vec![cpu::find()]),
        #[allow(unreachable_patterns)]
        _ => fail!(
            NoDevice,
            "this program was built without the {backend} backend; turn on dx-runtime's feature \
             `{backend}`"
        ),
    }
}

cfg_select! {
    any(dx_cuda, dx_opencl) => {
        pub(crate) use gpu::LazyPlan;
    }
    _ => {
        use crate::kernel::{arguments::Arguments, specialisation::GuardSet};

        /// The CPU backend runs the host's build, which has no guards.
        #[derive(Default)]
        pub(crate) struct LazyPlan {}

        impl LazyPlan {
            pub fn evaluate(
                &self,
                _: &Code,
                _: Specialisation,
                _: &Shape,
                _: &Arguments<'_>,
            ) -> GuardSet {
                0
            }
        }
    }
}

/// A device that is not open yet.
pub(crate) struct Found {
    pub name: String,
    pub gpu: bool,
    pub open: Box<dyn FnOnce() -> Result<Box<dyn Driver>>>,
}

/// An open device. It is only ever handed back the objects that its backend made.
pub(crate) trait Driver: Any + Send + Sync {
    /// `bytes` is not zero. The contents are unspecified.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;
    /// The same on the host, where the memory's `address` then is.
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
    fn info(&self) -> &DeviceInfo;
    fn raw(&self) -> RawDevice;

    fn free_bytes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// Whether its kernels can use the memory of another device of this backend.
    fn can_reach(&self, peer: &dyn Driver) -> Result<bool>;

    fn reach(&self, _peer: &dyn Driver) -> Result<()> {
        Ok(())
    }

    fn cuda(&self) -> Option<&dyn CudaControls> {
        None
    }
}

/// What [`crate::cuda`] needs, in the driver's numbers.
pub(crate) trait CudaControls: Sync {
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
    unsafe fn open_event(&self, handle: [u8; 64]) -> Result<Box<dyn Mark>>;
}

pub(crate) trait Memory: Any + Send + Sync {
    /// What a kernel is given for the first byte.
    fn address(&self) -> *mut u8;
    fn raw(&self, offset: usize) -> RawMemory;
}

/// A point in a stream's work.
pub(crate) trait Mark: Any + Send + Sync {
    fn wait(&self) -> Result<()>;
    fn is_done(&self) -> Result<bool>;
    /// Both are done, and have timing.
    fn since(&self, earlier: &dyn Mark) -> Result<Duration>;

    fn handle(&self) -> Option<[u8; 64]> {
        None
    }
}

/// A kernel that is ready to launch. It may be dropped while it runs.
pub(crate) trait Program: Any + Send + Sync {
    fn limits(&self) -> &Limits;
    /// All but the largest block, which follows from the limits.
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

pub(crate) struct Limits {
    /// The most that a block may have on this device.
    pub threads: usize,
    /// What `Launch::cover` should give it, unless the user has said otherwise.
    pub cover_threads: usize,
    /// What its static shared arrays take, where that is known before it runs.
    pub shared_bytes: usize,
    /// What those and the launch-sized array may take together.
    pub shared_room: usize,
}

impl Limits {
    /// No more than those that hold everywhere.
    pub const PORTABLE: Self = Self {
        threads: usize::MAX,
        cover_threads: DEFAULT_THREADS,
        shared_bytes: 0,
        shared_room: MAX_SHARED_BYTES,
    };

    /// What is known before the kernel is built.
    #[inline]
    pub fn of<'a>(kernel: &Code, device: impl FnOnce() -> &'a DeviceInfo) -> Self {
        let lifted = (kernel.cuda_only || kernel.is_foreign()).then(device);
        let room = lifted.and_then(|device| device.max_cuda_only_shared_bytes);
        Self { shared_room: room.unwrap_or(MAX_SHARED_BYTES), ..Self::PORTABLE }
    }

    /// Whether a build's limits allow a shape that has passed those of [`of`](Self::of).
    pub fn admit(&self, shape: &Shape) -> bool {
        count(shape.block) <= self.threads
            && shape.shared_bytes + self.shared_bytes <= self.shared_room
    }
}

/// A checked launch with at least one thread.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub grid: Dim3,
    pub block: Dim3,
    pub offset: Dim3,
    pub shared_bytes: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub memory: &'a dyn Memory,
    pub offset: usize,
}

/// An in-order queue. Its work has ended by the time it is dropped.
///
/// The unsafe methods need `bytes`, which is not zero, to fit at each place, and the places not
/// to overlap. `read` and `write` may use the host's memory until their work has ended.
pub(crate) trait Stream: Any + Send + Sync {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()>;
    /// Where the span is aligned to only 1 or 2 bytes, the word repeats with that period.
    unsafe fn fill(&self, to: Span<'_>, word: u32, bytes: usize) -> Result<()>;

    /// # Safety
    ///
    /// The arguments must be the program's, and meet its safety conditions.
    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        block: ArgBlock<'_>,
        buffers: &[Touch<'_>],
    ) -> Result<()>;

    /// The steps as one piece of work for this stream, if the driver has such a thing.
    fn graph(&self, _steps: &[Step]) -> Result<Option<Box<dyn Graph>>> {
        Ok(None)
    }

    fn mark(&self, options: EventOptions) -> Result<Box<dyn Mark>>;

    fn mark_again(&self, mark: &mut Box<dyn Mark>, options: EventOptions) -> Result<()> {
        self.mark(options).map(|new| *mark = new)
    }

    /// Holds later work back until a mark of this device, or of any on CUDA.
    fn wait_for(&self, mark: &dyn Mark) -> Result<()>;
    fn finish(&self) -> Result<()>;
    fn show_printed(&self) -> Result<()>;

    /// Whether the record holds a panic. It may miss that of a kernel which has not ended.
    fn has_panicked(&self) -> Result<bool>;
    /// Waits, and clears the record. Nothing is launched meanwhile.
    fn take_panic(&self) -> Result<Option<Error>>;

    fn raw(&self) -> RawQueue;
}

pub(crate) trait Graph: Send + Sync {
    /// # Safety
    ///
    /// The stream must be the one that made it, and the steps' buffers must be alive.
    unsafe fn launch(&self, stream: &dyn Stream) -> Result<()>;
}

/// The widest of 1, 2, 4 and so on up to `most` that a fill can step by.
#[cfg(any(dx_cuda, dx_opencl))]
fn fill_width(to: Span<'_>, bytes: usize, most: usize) -> usize {
    1 << (to.offset | bytes | most).trailing_zeros()
}

/// The backend's own type behind one of the traits above.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("a backend is only given its own objects")
}
