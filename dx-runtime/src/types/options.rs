//! How a queue or an event is made.

use crate::DeviceInfo;

/// The settings for [`Device::queue_with`](crate::Device::queue_with). Only CUDA heeds them.
///
/// # Examples
///
/// ```
/// use dx_runtime::QueueOptions;
///
/// # let device = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?;
/// let urgent = device.queue_with(QueueOptions::new().priority(1))?;
/// assert_eq!(urgent.download(&urgent.upload(&[1u8])?)?, [1]);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct QueueOptions {
    pub(crate) priority: u32,
    pub(crate) non_blocking: bool,
}

impl QueueOptions {
    /// The options of [`Device::queue`](crate::Device::queue): priority 0, and non-blocking.
    pub const fn new() -> Self {
        Self { priority: 0, non_blocking: true }
    }

    /// A hint to start the queue's blocks ahead of those of queues with a lower number.
    ///
    /// It is limited to the device's [`max_queue_priority`](DeviceInfo::max_queue_priority).
    pub const fn priority(self, priority: u32) -> Self {
        Self { priority, ..self }
    }

    /// With `false`, its work takes turns with that on CUDA's default stream, which other libraries
    /// use unless they are given one.
    pub const fn non_blocking(self, non_blocking: bool) -> Self {
        Self { non_blocking, ..self }
    }

    pub(crate) fn within(self, info: &DeviceInfo) -> Self {
        self.priority(self.priority.min(info.max_queue_priority.unwrap_or(0)))
    }
}

impl Default for QueueOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// The settings for [`Queue::record_event_with`](crate::Queue::record_event_with).
///
/// # Examples
///
/// ```
/// use dx_runtime::EventOptions;
///
/// # let queue = dx_runtime::Device::open(dx_runtime::Backend::Cpu, 0)?.queue()?;
/// let start = queue.record_event()?;
/// let untimed = queue.record_event_with(EventOptions::new().timing(false))?;
/// untimed.wait()?;
/// assert!(untimed.since(&start).is_err());
/// # Ok::<(), dx_runtime::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct EventOptions {
    pub(crate) blocking: bool,
    pub(crate) timing: bool,
    pub(crate) inter_process: bool,
}

impl EventOptions {
    /// The options of [`Queue::record_event`](crate::Queue::record_event): timed, and nothing else.
    pub const fn new() -> Self {
        Self { blocking: false, timing: true, inter_process: false }
    }

    /// A hint that a thread which waits for it should sleep, and not spin. Only CUDA heeds it.
    pub const fn blocking(self, blocking: bool) -> Self {
        Self { blocking, ..self }
    }

    /// With `false`, [`Event::since`](crate::Event::since) refuses it, and on CUDA it costs less.
    pub const fn timing(self, timing: bool) -> Self {
        Self { timing, ..self }
    }

    /// Lets another process open it from its
    /// [`inter_process_handle`](crate::Event::inter_process_handle). Such an event has no
    /// timing, and backends other than CUDA refuse it.
    pub const fn inter_process(self, inter_process: bool) -> Self {
        Self { inter_process, ..self }
    }
}

impl Default for EventOptions {
    fn default() -> Self {
        Self::new()
    }
}
