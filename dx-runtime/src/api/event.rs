//! Points in a queue's work, to wait for and to time.

use std::fmt;
use std::time::Duration;

use crate::error::fail;
use crate::{Device, EventOptions, Operation, Queue, Result, driver};

/// The moment at which a queue finishes the work that came before [`Queue::record_event`].
///
/// An event neither reports a panic nor shows printed lines: [`Queue::wait`] does.
///
/// # Examples
///
/// ```
/// # use dx_runtime::prelude::*;
/// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
/// let mut values = queue.zeros::<u32>(1 << 16)?;
/// let start = queue.record_event()?;
/// queue.fill(&mut values, 1)?;
/// let end = queue.record_event()?;
/// println!("the fill took {:?}", end.since(&start)?);
/// assert!(start.is_done()? && end.is_done()?);
/// # Ok::<(), dx_runtime::Error>(())
/// ```
pub struct Event {
    pub(super) inner: Box<dyn driver::Event>,
    pub(super) options: EventOptions,
    pub(super) device: Device,
}

impl Queue {
    /// Records an [`Event`] at the end of the work given so far.
    ///
    /// # Errors
    ///
    /// [`DeviceLost`](crate::ErrorKind::DeviceLost) or [`Driver`](crate::ErrorKind::Driver) if the
    /// driver fails.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let event = queue.record_event()?;
    /// event.wait()?;
    /// assert!(event.is_done()?);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn record_event(&self) -> Result<Event> {
        self.record_event_with(EventOptions::new())
    }

    /// Records an [`Event`] with CUDA's flags.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for an inter-process event on any backend but
    /// CUDA.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let event = queue.record_event_with(dx_runtime::EventOptions::new().timing(false))?;
    /// assert!(event.since(&event).is_err());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn record_event_with(&self, options: EventOptions) -> Result<Event> {
        let device = self.device().clone();
        let options = options.timing(options.timing && !options.inter_process);
        Operation::Event.run(|| {
            if options.inter_process && !device.context().capabilities.inter_process_events {
                fail!(Unsupported, "only CUDA shares events between processes, not {device}");
            }
            Ok(Event { inner: self.core().stream().record_event(options)?, options, device })
        })
    }

    /// Moves an event to the end of the work given so far. Queues that were already told to wait
    /// for it keep its old position.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the event is another device's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (mut moved, fixed) = (queue.record_event()?, queue.record_event()?);
    /// queue.record_event_again(&mut moved)?;
    /// assert!(fixed.since(&moved)?.is_zero());
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn record_event_again(&self, event: &mut Event) -> Result<()> {
        Operation::Event.run(|| {
            if event.device != *self.device() {
                let owner = event.device.context();
                return self.device().context().refuse("the event", owner, "record a new one");
            }
            self.core().stream().record_event_again(&mut event.inner, event.options)
        })
    }

    /// Holds later work back until the event has happened. Work on dx's buffers is ordered without
    /// it.
    ///
    /// It returns at once for an event of this device, or between CUDA devices. For any other event
    /// the host itself waits.
    ///
    /// # Errors
    ///
    /// [`DeviceLost`](crate::ErrorKind::DeviceLost) or [`Driver`](crate::ErrorKind::Driver) if the
    /// driver fails.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let other = queue.device().queue()?;
    /// let event = other.record_event()?;
    /// queue.wait_for(&event)?;
    /// queue.wait()?;
    /// assert!(event.is_done()?);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        Operation::Event.run(|| {
            if self.device().context().spans(event.device.context()) {
                self.core().stream().wait_for(&*event.inner)
            } else {
                event.wait()
            }
        })
    }
}

impl Event {
    /// Waits until the event has happened. [`Queue::record_event`] has an example.
    ///
    /// # Errors
    ///
    /// [`DeviceLost`](crate::ErrorKind::DeviceLost) or [`Driver`](crate::ErrorKind::Driver) if the
    /// driver fails.
    pub fn wait(&self) -> Result<()> {
        Operation::Wait.run(|| self.inner.wait())
    }

    /// Whether the event has happened. It does not wait.
    ///
    /// # Errors
    ///
    /// [`DeviceLost`](crate::ErrorKind::DeviceLost) or [`Driver`](crate::ErrorKind::Driver) if the
    /// driver fails.
    pub fn is_done(&self) -> Result<bool> {
        Operation::Event.run(|| self.inner.is_done())
    }

    /// Waits for both events, and gives the time between them on the device's clock. That is zero
    /// if `earlier` happened later.
    ///
    /// # Errors
    ///
    /// [`WrongDevice`](crate::ErrorKind::WrongDevice) if the events are on different devices, and
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) if either has no timing.
    ///
    /// # Examples
    ///
    /// ```
    /// # use dx_runtime::prelude::*;
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let start = queue.record_event()?;
    /// let end = queue.record_event()?;
    /// assert!(start.since(&end)? <= end.since(&start)?);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        Operation::Event.run(|| {
            if self.device != earlier.device {
                fail!(
                    WrongDevice,
                    "the events are on {} and {}, whose clocks differ; time each device apart",
                    earlier.device,
                    self.device
                );
            }
            if !self.options.timing || !earlier.options.timing {
                fail!(
                    InvalidArgument,
                    "an event has no timing; make both with `Queue::record_event`"
                );
            }
            earlier.wait()?;
            self.wait()?;
            self.inner.since(&*earlier.inner)
        })
    }

    /// The bytes from which another process [opens](crate::cuda::CudaDevice::open_event) the event,
    /// if this process recorded it as [`inter_process`](EventOptions::inter_process).
    pub fn inter_process_handle(&self) -> Option<[u8; 64]> {
        self.inner.handle()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.device).finish()
    }
}
