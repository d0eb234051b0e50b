//! Keeps the host from running far ahead of a device whose driver has no backpressure.
//!
//! Such a driver takes any number of commands, and holds memory for each until it has run.

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::trace::Work;
use crate::driver::{Event, Stream};
use crate::{EventOptions, Result, lock};

/// A queue holds up to twice this many commands.
const BATCH: usize = 2048;

#[derive(Default)]
pub struct Backlog {
    commands: AtomicUsize,
    end_of_last_batch: Mutex<Option<Box<dyn Event>>>,
}

impl Backlog {
    /// Counts the work. At the end of a batch it waits for the batch before.
    #[inline]
    pub fn add(&self, stream: &dyn Stream, work: Work<'_>) -> Result<()> {
        let new = if let Work::Replay { steps, .. } = work { steps } else { 1 };
        let before = self.commands.fetch_add(new, Relaxed);
        if before / BATCH == (before + new) / BATCH {
            return Ok(());
        }
        let end = stream.record_event(EventOptions::new().timing(false))?;
        let earlier = lock(&self.end_of_last_batch).replace(end);
        earlier.map_or(Ok(()), |earlier| earlier.wait())
    }
}
