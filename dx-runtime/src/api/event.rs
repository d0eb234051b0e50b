//! Points in a queue's work, to wait for and to time.

use std::fmt;
use std::time::Duration;

use crate::error::fail;
use crate::{Device, EventOptions, Operation, Queue, Result, driver};

/// The moment at which a queue finishes the work that came before [`Queue::record_event`].
///
/// An event neither reports a panic nor shows printed lines: [`Queue::wait`] does.
pub struct Event {
    pub(super) inner: Box<dyn driver::Event>,
    pub(super) options: EventOptions,
    pub(super) device: Device,
}

impl Queue {
    /// Marks the end of the work given so far.
    pub fn record_event(&self) -> Result<Event> {
        self.record_event_with(EventOptions::new())
    }

    /// [`record_event`](Self::record_event) with CUDA's flags.
    pub fn record_event_with(&self, options: EventOptions) -> Result<Event> {
        let (device, options) =
            (self.device().clone(), options.timing(options.timing && !options.inter_process));
        Operation::Event.run(|| {
            if options.inter_process && !device.context().capabilities.inter_process_events {
                fail!(Unsupported, "only CUDA shares events between processes, not {device}");
            }
            Ok(Event { inner: self.core().stream().record_event(options)?, options, device })
        })
    }

    /// Moves an event to the end of the work given so far. Queues that were already told to wait
    /// for it keep its old position.
    pub fn record_event_again(&self, event: &mut Event) -> Result<()> {
        Operation::Event.run(|| {
            if event.device != *self.device() {
                let owner = event.device.context();
                return self.device().context().refuse("the event", owner, "record a new one");
            }
            self.core().stream().record_event_again(&mut event.inner, event.options)
        })
    }

    /// Holds later work back until the event has happened.
    ///
    /// It returns at once for an event of this device, or between CUDA devices. For any other the
    /// host itself waits.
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
    /// Waits until it has happened.
    pub fn wait(&self) -> Result<()> {
        Operation::Wait.run(|| self.inner.wait())
    }

    /// Whether it has happened.
    pub fn is_done(&self) -> Result<bool> {
        Operation::Event.run(|| self.inner.is_done())
    }

    /// Waits for both events, and gives the time between them on the device's clock. That is zero
    /// if `earlier` happened later.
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

    /// The bytes from which another process [opens](crate::cuda::CudaDevice::open_event) it, if it
    /// was recorded here as [`inter_process`](EventOptions::inter_process).
    pub fn inter_process_handle(&self) -> Option<[u8; 64]> {
        self.inner.handle()
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.device).finish()
    }
}
