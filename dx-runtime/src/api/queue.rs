//! A queue, and waiting for it.

use std::fmt;
use std::sync::Arc;

use crate::queue::QueueCore;
use crate::{Device, QueueOptions, Result};

/// Work for a device, which runs in the order in which it was given.
///
/// A buffer may be used on several queues of its device. Where one of two uses writes, dx makes
/// the later wait for the earlier. Clones are the same queue, and dropping the last one waits.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

struct Inner {
    /// Dropping it waits for the kernels, whose code `device` keeps loaded, so it comes first.
    core: Arc<QueueCore>,
    device: Device,
}

impl Device {
    /// Makes a new queue.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_with(QueueOptions::new())
    }

    /// Makes a new queue with a priority or CUDA's flag.
    pub fn queue_with(&self, options: QueueOptions) -> Result<Queue> {
        let core = self.0.queues.open(self.context(), options)?;
        Ok(Queue(Arc::new(Inner { core, device: self.clone() })))
    }

    /// [`Queue::wait`] on each of its queues, up to the first error. The rest may then still be
    /// running, so call it again.
    pub fn wait(&self) -> Result<()> {
        self.0.queues.wait()
    }
}

impl Queue {
    #[inline]
    pub(super) fn core(&self) -> &QueueCore {
        &self.0.core
    }

    /// The device that it feeds.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The priority that it has, where queues have any.
    pub fn priority(&self) -> Option<u32> {
        self.device().info().max_queue_priority.and(Some(self.core().options.priority))
    }

    /// Whether it runs apart from CUDA's default stream, where there is one.
    pub fn is_non_blocking(&self) -> Option<bool> {
        let capabilities = self.device().context().capabilities;
        capabilities.has_default_stream.then_some(self.core().options.non_blocking)
    }

    /// Waits until all the work and callbacks given so far are done, and shows what was printed.
    ///
    /// If a kernel has panicked since the last wait, that is the error. So is an unreported panic
    /// on a queue that wrote a buffer which this one then used. The kernel's other threads and
    /// later work have still run, and the queue stays usable.
    ///
    /// Where host threads share the queue, each that has launched since its own last wait is told.
    pub fn wait(&self) -> Result<()> {
        self.core().wait()
    }

    /// Calls a function on another thread once the work given so far is done.
    ///
    /// It gets the error that a wait would then return. A queue's callbacks run one at a time and
    /// in order, may call dx, and do not hold back later work on the device.
    ///
    /// [`wait`](Self::wait) and dropping the queue wait for them, unless a callback does it, so one
    /// must not block on a thread that does either. A panic in one is the error of the next `wait`.
    pub fn on_done(&self, callback: impl FnOnce(Result<()>) + Send + 'static) -> Result<()> {
        self.core().on_done(callback)
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(self.device()).finish()
    }
}
