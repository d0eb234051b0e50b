//! What a backend provides. Every check that is the same on all of them happens above this.
//!
//! A new backend is a folder here that implements [`Driver`], and a line in [`find`].

#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
mod cuda;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod gpu;
#[cfg(feature = "opencl")]
mod opencl;

use std::any::Any;
use std::time::Duration;

use dx_std::__private::Instance;
use dx_std::Dim3;

use crate::arguments::Arguments;
use crate::error::fail;
use crate::interop::{RawDevice, RawMemory, RawQueue};
use crate::launch::{MAX_SHARED_BYTES, count};
use crate::variant::{Proven, Variant};
use crate::{Backend, DeviceInfo, Result};

/// Of the start of a buffer, where the driver lets dx choose.
pub(crate) const ALIGNMENT: usize = 256;

pub(crate) fn enabled(backend: Backend) -> bool {
    match backend {
        Backend::Cuda => cfg!(feature = "cuda"),
        Backend::OpenCl => cfg!(feature = "opencl"),
        Backend::Cpu => cfg!(feature = "cpu"),
    }
}

/// The backend's devices. If there are none, the error is `NoDevice` and says why.
pub(crate) fn find(backend: Backend) -> Result<Vec<Found>> {
    match backend {
        #[cfg(feature = "cuda")]
        Backend::Cuda => cuda::find(),
        #[cfg(feature = "opencl")]
        Backend::OpenCl => opencl::find(),
        #[cfg(feature = "cpu")]
        Backend::Cpu => Ok(vec![cpu::find()]),
        #[allow(unreachable_patterns)]
        _ => fail!(
            NoDevice,
            "this program was built without the {backend} backend; turn on dx-runtime's feature `{backend}`"
        ),
    }
}

pub(crate) type Prover = Box<dyn Fn(&Shape, &Arguments<'_>) -> Proven + Send + Sync>;

/// What finds the claims that hold in a launch, for the backends that run PTX.
pub(crate) fn prover(kernel: &Instance, variant: Variant) -> Option<Prover> {
    cfg_select! {
        any(feature = "cuda", feature = "opencl") => gpu::prover(kernel, variant),
        _ => {
            let _ = (kernel, variant);
            None
        }
    }
}

/// A device that is not open yet.
pub(crate) struct Found {
    pub name: String,
    pub gpu: bool,
    pub open: Box<dyn FnOnce() -> Result<Box<dyn Driver>>>,
}

/// An open device. It is only ever handed back the objects that it made.
pub(crate) trait Driver: Send + Sync {
    /// `bytes` is not zero. The contents are unspecified.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;
    fn stream(&self) -> Result<Box<dyn Stream>>;
    fn load(&self, kernel: &'static Instance, variant: Variant) -> Result<Box<dyn Program>>;
    fn info(&self) -> &DeviceInfo;
    fn raw(&self) -> RawDevice;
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
    /// Both are done.
    fn since(&self, earlier: &dyn Mark) -> Result<Duration>;
}

/// A kernel that is ready to launch.
pub(crate) trait Program: Any + Send + Sync {
    fn limits(&self) -> &Limits;
}

pub(crate) struct Limits {
    /// The most that a block may have on this device.
    pub threads: usize,
    /// What its static shared arrays take, where that is known before it runs.
    pub shared_bytes: usize,
}

impl Limits {
    /// No more than those that hold everywhere.
    pub const NONE: Self = Self { threads: usize::MAX, shared_bytes: 0 };

    /// Whether they allow a shape that is within those.
    pub fn admit(&self, shape: &Shape) -> bool {
        count(shape.block) <= self.threads
            && shape.shared_bytes + self.shared_bytes <= MAX_SHARED_BYTES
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

/// An in-order queue.
///
/// The unsafe methods need `bytes`, which is not zero, to fit at each place, and the places not
/// to overlap. `read` and `write` are done with the host's memory when they return.
pub(crate) trait Stream: Any + Send + Sync {
    unsafe fn read(&self, from: Span<'_>, to: *mut u8, bytes: usize) -> Result<()>;
    unsafe fn write(&self, from: *const u8, to: Span<'_>, bytes: usize) -> Result<()>;
    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>, bytes: usize) -> Result<()>;
    unsafe fn clear(&self, to: Span<'_>, bytes: usize) -> Result<()>;

    /// # Safety
    ///
    /// The arguments must be the program's, and meet its safety conditions.
    unsafe fn launch(
        &self,
        program: &dyn Program,
        shape: &Shape,
        arguments: &mut Arguments<'_>,
    ) -> Result<()>;

    /// Holds later work back until `other` has done all that it was given so far.
    fn follow(&self, other: &dyn Stream) -> Result<()>;

    /// Waits for all work, shows what was printed, and reports a panic once.
    fn wait(&self) -> Result<()>;

    fn mark(&self) -> Result<Box<dyn Mark>>;
    fn raw(&self) -> RawQueue;

    /// Called before memory that this stream used last is dropped.
    fn before_free(&self) {}
}

/// The backend's own type behind one of the traits above.
fn own<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("a backend is only given its own objects")
}
