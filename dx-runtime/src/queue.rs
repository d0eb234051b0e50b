//! A queue: launching, waiting, and ordering work against other queues.

use std::fmt;
use std::sync::Arc;

use dx_std::__private::{Handle, Header, Instance};
use dx_std::{Args, IntoKernel, IntoUnsafeKernel, Kernel, UnsafeKernel};

use crate::arguments::Arguments;
use crate::backend::{Limits, Program, Shape, Stream};
use crate::buffer::Allocation;
use crate::error::fail;
use crate::variant::Variant;
use crate::{Backend, Device, Launch, Result, lock, programs};

/// Work for a device, which runs in the order in which it was given.
///
/// A buffer may be used on several queues of its device; dx then orders that work too. Clones are
/// the same queue.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    stream: Box<dyn Stream>,
    device: Device,
}

impl Queue {
    pub(crate) fn new(device: &Device) -> Result<Self> {
        let stream =
            device.0.driver.stream().map_err(|error| error.during("cannot make a queue"))?;
        Ok(Self(Arc::new(Inner { stream, device: device.clone() })))
    }

    /// The device that it feeds.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// Queues a kernel, with a tuple of its arguments.
    ///
    /// A wrong shape or argument is an error at once, and nothing runs. A panic in the kernel is
    /// the error of the next [`wait`](Self::wait), [`download`](Self::download) or
    /// [`read`](Self::read) on this queue.
    pub fn launch<P>(
        &self,
        launch: Launch,
        kernel: impl IntoKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        // SAFETY: a safe kernel asks nothing of its caller.
        unsafe { self.launch_any(launch, Kernel::of(kernel).__handle(), &args) }
    }

    /// [`launch`](Self::launch) for a kernel that is an `unsafe fn`.
    ///
    /// # Safety
    ///
    /// The launch must meet the kernel's own safety conditions, in every thread.
    pub unsafe fn launch_unsafe<P>(
        &self,
        launch: Launch,
        kernel: impl IntoUnsafeKernel<P>,
        args: impl Args<P>,
    ) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { self.launch_any(launch, UnsafeKernel::of(kernel).__handle(), &args) }
    }

    /// # Safety
    ///
    /// The kernel must take `P`, and its safety conditions must hold.
    unsafe fn launch_any<P>(
        &self,
        launch: Launch,
        kernel: Handle,
        args: &impl Args<P>,
    ) -> Result<()> {
        let instance = programs::instance(kernel)?;
        let mut arguments = Arguments::new();
        arguments.encode(args);
        // SAFETY: passed on from the caller.
        unsafe { self.launch_encoded(launch, instance, &mut arguments) }
            .map_err(|error| error.during(format_args!("cannot launch `{}`", instance.path)))
    }

    /// # Safety
    ///
    /// As `launch_any`, whose part that needs no generics this is.
    unsafe fn launch_encoded(
        &self,
        launch: Launch,
        instance: &'static Instance,
        arguments: &mut Arguments<'_>,
    ) -> Result<()> {
        arguments.check()?;
        let device = self.device();
        if instance.entry.is_none() && device.backend() != Backend::Cuda {
            fail!(
                Unsupported,
                "it is `cuda_only`, and this queue is on {device}; use a CUDA device"
            );
        }
        arguments.buffers().try_for_each(|buffer| self.check_owner(buffer))?;
        let Some((program, shape)) = self.program(launch, instance, arguments)? else {
            return Ok(());
        };
        let _turn = self.order(arguments.buffers())?;
        // SAFETY: the shape is checked, the buffers are this device's, and the caller vouches for
        // the rest.
        unsafe { self.stream().launch(program, &shape, arguments) }
    }

    /// Fills in the header, and gives the build and the shape for a launch that has threads.
    #[inline]
    fn program(
        &self,
        launch: Launch,
        instance: &'static Instance,
        arguments: &mut Arguments<'_>,
    ) -> Result<Option<(&dyn Program, Shape)>> {
        // A build can take seconds, which a launch that is empty or wrong anywhere should not cost.
        let Some(shape) = launch.resolve(instance.block, &Limits::NONE)? else { return Ok(None) };
        let (device, kernel) = (self.device(), programs::number(instance));
        let compiles = device.backend() != Backend::Cpu;
        let variant =
            if compiles { Variant::of(launch, instance, arguments) } else { Variant::ANY };
        let (Shape { shared_bytes, offset, .. }, single) = (shape, variant.single.into());
        *arguments.header() =
            Header { claim: 0, fault: 0, log: 0, kernel, shared_bytes, offset, single };

        let (slot, driver) = (device.0.programs.slot(kernel, variant), &*device.0.driver);
        let proves = compiles && Variant::is_worth_proving(&shape);
        let proven = if proves { slot.prove(instance, variant, &shape, arguments) } else { 0 };
        let program = slot.load(driver, instance, Variant { proven, ..variant })?;
        if program.limits().admit(&shape) {
            return Ok(Some((program, shape)));
        }
        // `cover` may find a smaller block, of which nothing has been proven.
        let program = slot.load(driver, instance, variant)?;
        Ok(launch.resolve(instance.block, program.limits())?.map(|shape| (program, shape)))
    }

    /// Waits until all the work given so far is done, and shows what its kernels printed.
    ///
    /// If a kernel has panicked since the last wait, that is the error. Its other threads and
    /// later work have still run, and the queue stays usable.
    pub fn wait(&self) -> Result<()> {
        self.stream().wait()
    }

    pub(crate) fn stream(&self) -> &dyn Stream {
        &*self.0.stream
    }

    pub(crate) fn check_owner(&self, buffer: &Allocation) -> Result<()> {
        let (owner, device) = (&buffer.device, self.device());
        if owner != device {
            let same = (owner.backend(), owner.index()) == (device.backend(), device.index());
            let again = if same { ", which was opened separately" } else { "" };
            fail!(
                WrongDevice,
                "a buffer belongs to {owner}, and this queue is on another device, {device}{again}; \
                 download the data there and upload it here"
            );
        }
        Ok(())
    }

    /// Makes this queue wait for the last users of the buffers, and become their last user. Work
    /// that outlasts its borrows must be queued before the result is dropped.
    pub(crate) fn order<'a, Buffers: IntoIterator<Item = &'a Allocation>>(
        &self,
        buffers: Buffers,
    ) -> Result<Option<std::sync::MutexGuard<'_, ()>>> {
        // The CPU backend has finished each piece of work by the time its call returns.
        if self.device().backend() == Backend::Cpu {
            return Ok(None);
        }
        let turn = lock(&self.device().0.submitting);
        for buffer in buffers {
            let mut last = lock(&buffer.last_queue);
            match &*last {
                Some(last) if Arc::ptr_eq(&last.0, &self.0) => continue,
                Some(last) => self.stream().follow(last.stream())?,
                None => {}
            }
            *last = Some(self.clone());
        }
        Ok(Some(turn))
    }
}

/// A panic that nobody waited for must not vanish.
impl Drop for Inner {
    fn drop(&mut self) {
        if let Err(error) = self.stream.wait() {
            eprintln!("dx: a queue was dropped with an error that nothing waited for: {error}");
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(self.device()).finish()
    }
}
