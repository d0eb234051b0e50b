//! Choosing the panic that a wait or a read returns, and recording to whom it has been reported.

use std::sync::{Arc, Weak};

use super::allocation::RegionRef;
use super::epoch::{Dependency, Epoch};
use super::reader::{self, Author, Reader};
use super::taints::Taint;
use crate::{Error, Result, lock};

/// The most failed epochs that are kept for a queue or a reader that never waits. A wait returns
/// only the first, and the memory keeps its own poison.
const MAX_OWED: usize = 64;

/// The panics that a queue's waits have yet to return, and the launches that may add to them.
pub struct Reports {
    /// The taint of the last launch in the current epoch.
    pub launch: Taint,
    /// The epoch before the current one.
    previous: Option<Arc<Epoch>>,
    /// The failed epochs that no wait on this queue has returned.
    pending: Vec<Arc<Epoch>>,
    /// Threads may share a queue, and the first to wait must not leave the rest with no error.
    launchers: Vec<Launcher>,
    /// The other queues' launches whose results this queue has used, by the id of their epoch.
    inherited: Vec<Dependency>,
}

/// A reader that has launched on the queue.
struct Launcher {
    reader: Reader,
    lifetime: Weak<()>,
    /// Its last launch in the current epoch, or 0.
    number: u64,
    /// The failed epochs in which it has launched since its last wait.
    owed: Vec<Arc<Epoch>>,
}

impl Launcher {
    fn owe(&mut self, epoch: &Arc<Epoch>) {
        if self.owed.len() < MAX_OWED {
            self.owed.push(epoch.clone());
        }
    }
}

impl Reports {
    pub fn new(epoch: Arc<Epoch>) -> Self {
        Self {
            launch: Taint::new(epoch),
            previous: None,
            pending: Vec::new(),
            launchers: Vec::new(),
            inherited: Vec::new(),
        }
    }

    #[inline]
    pub fn note_launch(&mut self, number: u64) {
        let author = Author::current();
        self.launch.author = author;
        self.launch.dependency.number = number;
        self.launch.dependency.awaited = number;
        self.launcher(author.reader).number = number;
    }

    /// Counts the last launch in the previous epoch too, and gives its taint there.
    pub fn backdate_launch(&mut self) -> Option<Taint> {
        let (epoch, mut taint) = (self.previous.clone()?, self.launch.clone());
        self.launcher(taint.author.reader).owe(&epoch);
        epoch.note_user(taint.author.reader);
        taint.dependency.epoch = epoch;
        Some(taint)
    }

    #[inline]
    fn launcher(&mut self, reader: Reader) -> &mut Launcher {
        match self.launchers.iter().position(|launcher| launcher.reader == reader) {
            Some(index) => &mut self.launchers[index],
            None => self.add_launcher(reader),
        }
    }

    #[cold]
    fn add_launcher(&mut self, reader: Reader) -> &mut Launcher {
        self.launch.epoch().note_user(reader);
        self.launchers.retain(|launcher| launcher.lifetime.strong_count() != 0);
        let lifetime = reader::thread_lifetime();
        self.launchers.push_mut(Launcher { reader, lifetime, number: 0, owed: Vec::new() })
    }

    /// Notes that new work uses data with this taint, so that a wait on this queue returns its
    /// panic. It skips the queue's own taints, and panics that have been reported.
    pub fn inherit(&mut self, taint: &Taint) {
        let (dependency, epoch) = (&taint.dependency, taint.epoch());
        if epoch.has_same_queue(self.launch.epoch()) || epoch.is_reported() {
            return;
        }
        if dependency.has_failed() && taint.is_known() {
            return;
        }
        if self.inherited.len() == self.inherited.capacity() {
            self.prune_inherited();
            // The next pruning is then far enough away to cost constant time for each entry.
            self.inherited.reserve(self.inherited.len());
        }
        match self.inherited.binary_search_by_key(&epoch.id, |known| known.epoch.id) {
            Ok(index) => self.inherited[index].join(dependency),
            Err(index) => self.inherited.insert(index, dependency.clone()),
        }
    }

    fn prune_inherited(&mut self) {
        self.inherited.retain(|it| !it.is_confirmed() && !it.epoch.is_reported());
    }

    /// Fails the current epoch, and starts the next.
    pub fn fail(&mut self, error: Error) {
        let next = Taint::new(self.launch.epoch().next());
        let mut failed = std::mem::replace(&mut self.launch, next).dependency;
        failed.epoch.fail(error);
        for launcher in &mut self.launchers {
            failed.number = std::mem::take(&mut launcher.number);
            if failed.has_failed() {
                launcher.owe(&failed.epoch);
            }
        }
        if self.pending.len() < MAX_OWED {
            self.pending.push(failed.epoch.clone());
        }
        self.previous = Some(failed.epoch);
    }

    /// The first of the queue's own panics that no wait has returned.
    pub fn pending_error(&self) -> Option<Error> {
        self.pending.first()?.error().cloned()
    }

    /// Whether one of the queue's own panics has yet to be reported to the current reader.
    pub fn owes_error(&self) -> bool {
        let reader = Reader::current();
        let is_owed = |launcher: &Launcher| launcher.reader == reader && !launcher.owed.is_empty();
        !self.pending.is_empty() || self.launchers.iter().any(is_owed)
    }

    pub fn outstanding(&mut self, submitted: u64) -> Outstanding {
        self.prune_inherited();
        Outstanding {
            submitted,
            own: self.launch.dependency.clone(),
            pending: self.pending.clone(),
            inherited: self.inherited.clone(),
        }
    }

    /// Fails with the panic for a wait, or for a `read` that waits. The queue's own panics come
    /// first, and one error stands for all those of one queue.
    pub fn report(&mut self, read: Option<&Read<'_>>) -> Result<()> {
        let reader = Reader::current();
        let mut own = std::mem::take(&mut self.pending);
        if let Some(launcher) = self.launchers.iter_mut().find(|it| it.reader == reader) {
            own.append(&mut launcher.owed);
        }
        own.iter().for_each(|epoch| epoch.note_reported());
        self.prune_inherited();

        // Of a queue's panics, the one that has poisoned the memory says most to its reader.
        let mut failed = read.map(Read::unknown_poison).unwrap_or_default();
        failed.append(&mut own);
        failed
            .extend(self.inherited.iter().filter(|it| it.has_failed()).map(|it| it.epoch.clone()));
        let own = failed.iter().find(|epoch| epoch.has_same_queue(self.launch.epoch()));
        let Some(first) = own.or(failed.first()) else { return Ok(()) };
        self.inherited.retain(|it| {
            !failed.iter().any(|epoch| Arc::ptr_eq(epoch, &it.epoch) && epoch.has_same_queue(first))
        });
        deliver(first, &failed, read)
    }
}

/// Fails with the error of `first`. Each epoch in `failed` that is of the same queue then counts as
/// reported to the current reader.
fn deliver(first: &Epoch, failed: &[Arc<Epoch>], read: Option<&Read<'_>>) -> Result<()> {
    let failed_waits = if read.is_some() { 0 } else { reader::count_failed_wait() };
    for epoch in failed.iter().filter(|epoch| epoch.has_same_queue(first)) {
        epoch.note_reported_to_reader(failed_waits);
        if epoch.is_queue_dropped() {
            epoch.note_reported();
        }
    }
    // After an error about something else, the next read must still name the memory's own panic.
    if let Some(read) = read
        && read
            .taints
            .iter()
            .any(|it| it.dependency.has_failed() && it.epoch().has_same_queue(first))
    {
        lock(read.region.allocation.uses()).taints.note_reported_to_reader(&read.region.access());
    }
    first.error().cloned().map_or(Ok(()), Err)
}

/// A snapshot of what the work that a queue has been given so far depends on.
pub struct Outstanding {
    /// The number of the last piece of that work.
    pub submitted: u64,
    own: Dependency,
    pending: Vec<Arc<Epoch>>,
    inherited: Vec<Dependency>,
}

impl Outstanding {
    fn dependencies(&self) -> impl Iterator<Item = &Dependency> {
        std::iter::once(&self.own).chain(&self.inherited)
    }

    /// Checks the fault records, after the work has ended.
    pub fn check(&self) -> Result<()> {
        self.dependencies().try_for_each(Dependency::check)
    }

    /// Checks the fault records while some of the work may still be running.
    pub fn check_early(&self) -> Result<()> {
        self.dependencies().try_for_each(Dependency::check_early)
    }

    /// The failed epochs, those of the queue itself first.
    pub fn failed(&self) -> impl Iterator<Item = Arc<Epoch>> {
        let failed = self.dependencies().filter(|it| it.has_failed()).map(|it| &it.epoch);
        self.pending.iter().chain(failed).cloned()
    }

    /// Fails as a wait would, but leaves the panic for the queue's next wait too.
    pub fn preview(&self) -> Result<()> {
        let failed: Vec<_> = self.failed().collect();
        failed.first().map_or(Ok(()), |first| deliver(first, &failed, None))
    }
}

/// The host's read of a region.
pub struct Read<'a> {
    region: RegionRef<'a>,
    taints: Vec<Taint>,
}

impl<'a> Read<'a> {
    /// Takes a snapshot of the taints. The caller must then wait for the region's writers.
    pub fn new(region: RegionRef<'a>) -> Self {
        Self { region, taints: region.taints() }
    }

    /// Checks the fault records, after the region's writers have ended.
    pub fn check(&self) -> Result<()> {
        self.taints.iter().try_for_each(|taint| taint.dependency.check())
    }

    /// The failed epochs behind the poison that the reader does not know of, the earliest first.
    fn unknown_poison(&self) -> Vec<Arc<Epoch>> {
        let unknown = self.taints.iter().filter(|it| it.dependency.has_failed() && !it.is_known());
        let mut epochs: Vec<_> = unknown.map(|taint| taint.epoch().clone()).collect();
        epochs.sort_by_key(|epoch| epoch.id);
        epochs
    }

    /// Fails with the region's poison, or else with one of `others`, for a read that has no queue.
    pub fn report(&self, others: Vec<Arc<Epoch>>) -> Result<()> {
        let mut failed = self.unknown_poison();
        failed.extend(others.into_iter().filter(|epoch| !epoch.is_known(None)));
        failed.first().map_or(Ok(()), |first| deliver(first, &failed, Some(self)))
    }
}
