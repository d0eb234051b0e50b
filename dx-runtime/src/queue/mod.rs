//! A queue: giving it work in order with that of other queues, and waiting for it.

mod backlog;
mod callbacks;
pub mod event;
pub mod lane;
mod launchers;
mod options;
pub mod replay;
pub mod trace;

use std::borrow::Borrow;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock, Weak};

pub use options::QueueOptions;

use crate::backend::Stream;
use crate::error::Doing;
use crate::memory::allocation::{Allocation, Origin, Region, Touch};
use crate::memory::pool::retry_with_empty_pools;
use crate::memory::uses::{Access, Claims};
use crate::{Backend, Device, ErrorKind, EventOptions, Operation, Result, lock};
use backlog::Backlog;
use callbacks::Callbacks;
use lane::{ALL_WORK, Lane};
use trace::{Track, Work};

/// Work for a device, which runs in the order in which it was given.
///
/// A buffer may be used on several queues of its device. Where one of two uses writes, dx makes
/// the later wait for the earlier. Clones are the same queue, and dropping the last one waits.
#[derive(Clone)]
pub struct Queue(Arc<Inner>);

pub(crate) struct Inner {
    stream: Arc<dyn Stream>,
    lane: Arc<Lane>,
    callbacks: OnceLock<Callbacks>,
    track: Option<Track>,
    backlog: Option<Backlog>,
    options: QueueOptions,
    backend: Backend,
    device: Device,
}

impl Device {
    /// Makes a new queue.
    pub fn queue(&self) -> Result<Queue> {
        self.queue_with(QueueOptions::new())
    }

    /// Makes a new queue with a priority or CUDA's flag.
    pub fn queue_with(&self, options: QueueOptions) -> Result<Queue> {
        let (device, backend) = (self.clone(), self.backend());
        let options = options.within(self.info());
        let stream = retry_with_empty_pools(|| self.driver().stream(options));
        let stream = stream.map_err(|error| error.during("cannot make a queue"));
        let stream = Arc::from(stream.doing(Operation::Open)?);
        let track = Track::open(self, &*stream).doing(Operation::Open)?;
        // Two threads may hold parts of what OpenCL takes as one buffer, so its queues take turns.
        let turn = if backend == Backend::OpenCl { self.0.turn.clone() } else { Arc::default() };
        let (lane, callbacks) = (Lane::new(&stream, turn), OnceLock::new());
        let backlog = (backend == Backend::OpenCl).then(Backlog::default);
        let inner =
            Arc::new(Inner { stream, lane, callbacks, track, backlog, options, backend, device });
        let mut queues = lock(&self.0.queues);
        queues.retain(|queue| queue.strong_count() != 0);
        queues.push(Arc::downgrade(&inner));
        Ok(Queue(inner))
    }

    /// [`Queue::wait`] on each of its queues, up to the first error. The rest may then still be
    /// running, so call it again.
    pub fn wait(&self) -> Result<()> {
        let queues: Vec<_> = lock(&self.0.queues).iter().filter_map(Weak::upgrade).collect();
        queues.into_iter().try_for_each(|queue| Queue(queue).wait())
    }
}

impl Queue {
    /// The device that it feeds.
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The priority that it has, where queues have any.
    pub fn priority(&self) -> Option<u32> {
        self.device().info().max_queue_priority.and(Some(self.0.options.priority))
    }

    /// Whether it runs apart from CUDA's default stream, where there is one.
    pub fn is_non_blocking(&self) -> Option<bool> {
        (self.0.backend == Backend::Cuda).then_some(self.0.options.non_blocking)
    }

    /// Waits until all the work and callbacks given so far are done, and shows what was printed.
    ///
    /// If a kernel has panicked since the last wait, that is the error. So is an unreported panic
    /// on a queue that wrote a buffer which this one then used. The kernel's other threads and
    /// later work have still run, and the queue stays usable.
    ///
    /// Where host threads share the queue, each that has launched since its own last wait is told.
    pub fn wait(&self) -> Result<()> {
        let callbacks = self.0.callbacks.get();
        callbacks.inspect(|callbacks| callbacks.wait());
        let outcome =
            self.wait_for_kernels().and_then(|()| callbacks.map_or(Ok(()), Callbacks::report));
        outcome.doing(Operation::Wait)
    }

    /// All of a wait but the callbacks, which may need a lock that a reader holds.
    pub(crate) fn wait_for_kernels(&self) -> Result<()> {
        let doubts = self.0.lane.doubts();
        let finished = self.finish()?;
        self.stream().show_printed()?;
        self.0.lane.report(&doubts, finished)
    }

    /// Waits for the device alone, and reports no panic.
    pub(crate) fn finish(&self) -> Result<u64> {
        let finished = self.0.lane.finish().inspect_err(|error| {
            self.device().0.told_of_loss.fetch_or(error.kind() == ErrorKind::DeviceLost, Relaxed);
        })?;
        self.0.track.as_ref().map_or(Ok(()), Track::flush).and(Ok(finished))
    }

    pub(crate) fn stream(&self) -> &dyn Stream {
        &*self.0.stream
    }

    pub(crate) fn lane(&self) -> &Arc<Lane> {
        &self.0.lane
    }

    #[inline]
    pub(crate) fn check_owners(&self, regions: &[Touch<'_>]) -> Result<()> {
        let mut allocations = regions.iter().map(|region| region.allocation);
        let Some(stray) = allocations.find(|it| !self.device().reaches(it.device())) else {
            return Ok(());
        };
        let (thing, fix) = match stray.origin() {
            Origin::Pinned => ("the pinned array", "make it with this device's `pinned`"),
            _ => ("a buffer", "bring the data here with `Queue::copy_across`"),
        };
        self.device().refuse(thing, stray.device(), fix)
    }

    /// Has `give` queue a piece of work on these regions, behind their earlier uses that conflict
    /// with it.
    #[inline]
    pub(crate) fn submit<A: Borrow<Allocation>>(
        &self,
        regions: &[Region<A>],
        work: Work<'_>,
        give: impl FnOnce(&dyn Stream) -> Result<()>,
    ) -> Result<()> {
        let (_claims, lane) = (Claims::take(regions)?, self.lane());
        if matches!(work, Work::Launch(..) | Work::Replay(_)) {
            lane.note_launcher();
        }
        let give = || match &self.0.track {
            Some(track) => track.time(self.stream(), work, give),
            None => give(self.stream()),
        };
        if self.0.backend == Backend::Cpu {
            // It runs within the call, and rayon may start another launch on this thread meanwhile.
            give()?;
            let turn = lane.turn();
            lane.note_finished(turn.number);
            return self.add_uses(regions, turn.number).map(drop);
        }
        let turn = lane.turn();
        // Foreign work is queued after this call, so dx cannot tell which wait ends it.
        let number = if matches!(work, Work::Foreign) { ALL_WORK } else { turn.number };
        let wants_event = self.add_uses(regions, number)?;
        give()?;
        if wants_event && !matches!(work, Work::Foreign | Work::Nothing) {
            let done = self.stream().mark(EventOptions::new().timing(false))?.into();
            let allocations = regions.iter().map(|region| region.allocation.borrow());
            allocations.for_each(|it| lock(it.uses()).set_event(lane, number, &done));
        }
        drop(turn);
        self.0.backlog.as_ref().map_or(Ok(()), |backlog| backlog.add(self.stream(), work))
    }

    #[inline]
    fn add_uses<A: Borrow<Allocation>>(&self, regions: &[Region<A>], number: u64) -> Result<bool> {
        let (lane, mut wants_event) = (self.lane(), false);
        for region in regions {
            let (allocation, mut access) = (region.allocation.borrow(), Access::of(region));
            // The host waits for one copy of a pinned array, and not for all that came after.
            let is_pinned = allocation.origin() == Origin::Pinned;
            // OpenCL leaves it undefined what happens when two queues change one buffer at once.
            if self.0.backend == Backend::OpenCl && !is_pinned {
                access.bytes = 0..usize::MAX;
            }
            let follow = |earlier: &_| lane.follow(self.stream(), earlier);
            wants_event |= is_pinned | lock(allocation.uses()).add(access, lane, number, follow)?;
        }
        Ok(wants_event)
    }
}

/// A panic that nobody waited for must not vanish.
impl Drop for Inner {
    fn drop(&mut self) {
        let callbacks = self.callbacks.get();
        callbacks.inspect(|callbacks| callbacks.wait());
        let closed = self.lane.close();
        let shown = self.stream.show_printed();
        let traced = self.track.as_ref().map_or(Ok(()), Track::flush);
        let outcome =
            closed.and(shown).and(traced).and(callbacks.map_or(Ok(()), Callbacks::report));
        if let Err(error) = outcome
            && !self.device.0.told_of_loss.load(Relaxed)
        {
            eprintln!("dx: a queue was dropped with an error that nothing waited for: {error}");
        }
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Queue").field(self.device()).finish()
    }
}
