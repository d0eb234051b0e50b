//! Points in a queue's work, to wait for and to time.

use std::fmt;
use std::time::Duration;

use crate::backend::Mark;
use crate::error::fail;
use crate::{Device, Queue, Result};

/// The moment at which a queue finishes the work that it had when [`Queue::record`] was called.
///
/// An event neither reports a panic nor shows printed lines: [`Queue::wait`] does.
pub struct Event {
    mark: Box<dyn Mark>,
    device: Device,
}

impl Queue {
    /// Marks the end of the work given so far.
    pub fn record(&self) -> Result<Event> {
        let mark = self.stream().mark().map_err(|error| error.during("cannot record an event"))?;
        Ok(Event { mark, device: self.device().clone() })
    }
}

impl Event {
    /// Waits until it has happened.
    pub fn wait(&self) -> Result<()> {
        self.mark.wait()
    }

    /// Whether it has happened.
    pub fn is_done(&self) -> Result<bool> {
        self.mark.is_done()
    }

    /// Waits for both events, and gives the time between them on the device's clock. That is zero
    /// if `earlier` happened later.
    pub fn since(&self, earlier: &Self) -> Result<Duration> {
        if self.device != earlier.device {
            fail!(
                WrongDevice,
                "the events are on {} and {}, whose clocks differ; time each device apart",
                earlier.device,
                self.device
            );
        }
        earlier.wait()?;
        self.wait()?;
        self.mark.since(&*earlier.mark)
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Event").field(&self.device).finish()
    }
}
