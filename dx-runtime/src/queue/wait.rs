//! Waiting for a queue, which shows what its kernels printed and reports their panics.

use std::sync::atomic::Ordering::Relaxed;

use super::QueueCore;
use super::callbacks::Callbacks;
use super::trace::{Track, Work};
use crate::error::Doing;
use crate::memory::allocation::RegionRef;
use crate::memory::reports::Read;
use crate::support::console;
use crate::{ErrorKind, Operation, Result};

impl QueueCore {
    /// Waits for the work and the callbacks given so far.
    pub fn wait(&self) -> Result<()> {
        self.wait_for_callbacks();
        let outcome = self.wait_for_kernels(None).and_then(|()| self.report_callbacks());
        outcome.doing(Operation::Wait)
    }

    /// Waits only if that would report a panic which has already happened.
    pub fn poll(&self) -> Result<()> {
        let has_panicked = self.stream.has_panicked().doing(Operation::Wait)?;
        if has_panicked || self.timeline.owes_error() { self.wait() } else { Ok(()) }
    }

    /// The wait before the host reads a region, which also fails with the region's poison. It
    /// leaves out the callbacks, which may need a lock that the reader holds.
    pub fn wait_to_read(&self, region: RegionRef<'_>) -> Result<()> {
        let read = Read::new(region);
        self.submit(&[region], Work::Nothing, |_| Ok(()))?;
        self.wait_for_kernels(Some(&read))
    }

    fn wait_for_kernels(&self, read: Option<&Read<'_>>) -> Result<()> {
        let outstanding = self.timeline.outstanding();
        self.finish()?;
        self.stream.show_printed()?;
        self.timeline.report(&outstanding, read)
    }

    /// Waits for the device alone, and reports no panic.
    pub fn finish(&self) -> Result<()> {
        if let Err(error) = self.timeline.finish() {
            self.context.loss_reported.fetch_or(error.kind() == ErrorKind::DeviceLost, Relaxed);
            return Err(error);
        }
        self.exit_order.note_finish();
        self.flush_trace()
    }

    /// Shows what is pending when the process exits. Callbacks may wait for anything, so they are
    /// left to their thread.
    pub(super) fn drain_at_exit(&self) {
        let drained = self.timeline.drain();
        self.note_unreported("the process is exiting", drained.and(self.flush_output()));
    }

    fn wait_for_callbacks(&self) {
        if let Some(callbacks) = self.callbacks.get() {
            callbacks.wait();
        }
    }

    fn report_callbacks(&self) -> Result<()> {
        self.callbacks.get().map_or(Ok(()), Callbacks::report)
    }

    fn flush_trace(&self) -> Result<()> {
        self.track.as_ref().map_or(Ok(()), Track::flush)
    }

    fn flush_output(&self) -> Result<()> {
        self.stream.show_printed().and(self.flush_trace())
    }

    fn note_unreported(&self, occasion: &str, outcome: Result<()>) {
        if let Err(error) = outcome
            && !self.context.loss_reported.load(Relaxed)
        {
            console::note(format_args!(
                "{occasion} with an error that nothing waited for: {error}"
            ));
        }
    }
}

/// A panic that nobody waited for must not vanish.
impl Drop for QueueCore {
    fn drop(&mut self) {
        self.wait_for_callbacks();
        let closed = self.timeline.close();
        let outcome = closed.and(self.flush_output()).and(self.report_callbacks());
        if let Err(error) = &outcome {
            let _ = self.context.dropped_error.set(error.clone());
        }
        self.note_unreported("a queue was dropped", outcome);
    }
}
