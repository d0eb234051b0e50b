//! A queue, and waiting for it.

use std::fmt;
use std::sync::Arc;

use crate::driver::Stream;
use crate::queue::QueueCore;
use crate::{Device, QueueOptions, Result};

/// Work for a device, which runs in the order in which it was given: a CUDA stream, or an OpenCL
/// command queue.
///
/// A buffer may be used on several queues of its device. Where one of two uses writes, dx makes the
/// later wait for the earlier. Clones are the same queue, and threads may share it.
///
/// Dropping the last clone waits for the queue, and so does the end of the process, for up to 10
/// seconds. Both show printed lines, and print a panic that no wait has returned to standard error.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let device = Device::open(Backend::Cpu, 0)?;
/// let (producer, consumer) = (device.queue()?, device.queue()?);
/// let mut values = producer.zeros::<u32>(3)?;
/// producer.fill(&mut values, 7)?;
/// // The download waits for the fill, with no event.
/// assert_eq!(consumer.download(&values)?, [7; 3]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    /// Dropping it waits for the kernels, whose code `device` keeps loaded, so it comes first.
    core: Arc<QueueCore>,
    device: Device,
}

impl Device {
    /// Makes a new queue.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) or [`Driver`](crate::ErrorKind::Driver) if
    /// the driver cannot make one, and [`Io`](crate::ErrorKind::Io) if the file that `DX_TRACE`
    /// names cannot be written.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let device = Device::open(Backend::Cpu, 0)?;
    /// let queue = device.queue()?;
    /// assert_eq!(queue.device(), &device);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn queue(&self) -> Result<Queue> {
        self.queue_with(QueueOptions::new())
    }

    /// Makes a new queue with a priority or CUDA's non-blocking flag. Only CUDA heeds them.
    ///
    /// # Errors
    ///
    /// Those of [`queue`](Self::queue).
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let device = Device::open(Backend::Cpu, 0)?;
    /// let urgent = device.queue_with(dx_runtime::QueueOptions::new().priority(1))?;
    /// assert_eq!(urgent.priority(), None); // The CPU backend has no priorities.
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn queue_with(&self, options: QueueOptions) -> Result<Queue> {
        self.queue_on(options, |options| self.driver().stream(options))
    }

    pub(super) fn queue_on(
        &self,
        options: QueueOptions,
        make_stream: impl Fn(QueueOptions) -> Result<Box<dyn Stream>>,
    ) -> Result<Queue> {
        let core = self.0.queues.open(self.context(), options, &make_stream)?;
        Ok(Queue(Arc::new(Inner { core, device: self.clone() })))
    }

    /// Calls [`Queue::wait`] on each of the device's queues.
    ///
    /// # Errors
    ///
    /// The first error of those waits. The other queues may then still be running, so call it
    /// again.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let device = Device::open(Backend::Cpu, 0)?;
    /// let queue = device.queue()?;
    /// let mut values = queue.zeros::<u32>(1000)?;
    /// queue.fill(&mut values, 1)?;
    /// let filled = queue.record_event()?;
    /// device.wait()?;
    /// assert!(filled.is_done()?);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn wait(&self) -> Result<()> {
        self.0.queues.wait()
    }

    /// [`wait`](Self::wait), and then any error that a queue was dropped with, for dx-mpi.
    #[doc(hidden)]
    pub fn __finish(&self) -> Result<()> {
        self.wait()?;
        self.context().dropped_error.get().cloned().map_or(Ok(()), Err)
    }
}

impl Queue {
    #[inline]
    pub(super) fn core(&self) -> &QueueCore {
        &self.0.core
    }

    /// The device that runs the work.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The queue's priority, or `None` on a backend that has no priorities.
    pub fn priority(&self) -> Option<u32> {
        let has_priorities = self.device().info().max_queue_priority.is_some();
        has_priorities.then_some(self.core().options.priority)
    }

    /// Whether the queue runs apart from CUDA's default stream, or `None` on a backend that has no
    /// such stream.
    pub fn is_non_blocking(&self) -> Option<bool> {
        let capabilities = self.device().context().capabilities;
        capabilities.has_default_stream.then_some(self.core().options.non_blocking)
    }

    /// Waits until all the work and callbacks given so far are done, and shows what the kernels
    /// printed.
    ///
    /// # Errors
    ///
    /// [`Panic`](crate::ErrorKind::Panic) if a kernel has panicked since the last wait, or if this
    /// queue has used the results of another queue's kernel whose panic is still unreported. The
    /// kernel's other threads and later work have still run, and the queue stays usable. Where host
    /// threads share the queue, each that launched in the same period is told too.
    ///
    /// [`Callback`](crate::ErrorKind::Callback) if a callback has panicked, and
    /// [`DeviceLost`](crate::ErrorKind::DeviceLost) if an unsafe kernel or the hardware has
    /// faulted.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// # use dx_std::prelude::*;
    /// #[dx_global]
    /// fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    ///     for (i, y) in y {
    ///         *y += a * x[i];
    ///     }
    /// }
    ///
    /// let (x, mut y) = (queue.upload(&[1.0f32; 2])?, queue.zeros::<f32>(3)?);
    /// queue.launch(Launch::cover(3), saxpy, (2.0, &x, &mut y))?;
    /// let error = queue.wait().unwrap_err();
    /// assert_eq!(error.panic().map(|panic| panic.thread.x), Some(2));
    /// // This thread has been told, so it may look at what the other threads wrote.
    /// assert_eq!(queue.download(&y)?, [2.0, 2.0, 0.0]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn wait(&self) -> Result<()> {
        self.core().wait()
    }

    /// Reports a panic that has already happened on this queue, and otherwise returns at once.
    ///
    /// It suits a loop that never waits. `Ok` says nothing of kernels that have not ended.
    ///
    /// # Errors
    ///
    /// If one of the queue's kernels has panicked, this is a [`wait`](Self::wait) and has its
    /// error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// #[dx_global]
    /// fn check(step: u32) {
    ///     assert!(step < 3);
    /// }
    ///
    /// let error = (0..).find_map(|step| {
    ///     queue.launch(Launch::new(1, 1), check, (step,)).and_then(|()| queue.poll()).err()
    /// });
    /// assert!(error.is_some_and(|error| error.panic().is_some()));
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn poll(&self) -> Result<()> {
        self.core().poll()
    }

    /// Calls a function on another thread once the work given so far is done.
    ///
    /// The function gets the error that a wait for that work would return, and the queue's next
    /// wait still returns it. A queue's callbacks run one at a time and in order, may call dx, and
    /// do not hold back later work on the device.
    ///
    /// [`wait`](Self::wait) and dropping the queue wait for them, unless a callback does it, so a
    /// callback must not block on a thread that does either. A panic in a callback is the error of
    /// the next `wait`.
    ///
    /// # Errors
    ///
    /// [`OutOfMemory`](crate::ErrorKind::OutOfMemory) if the queue's thread for callbacks cannot be
    /// started.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (sender, outcomes) = std::sync::mpsc::channel();
    /// queue.on_done(move |outcome| sender.send(outcome).unwrap())?;
    /// queue.wait()?;
    /// assert!(outcomes.try_recv().unwrap().is_ok());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn on_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.core().on_done(callback)
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(self.device()).finish()
    }
}
