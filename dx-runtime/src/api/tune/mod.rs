//! Autotuning: finding the fastest of several ways to do one piece of work.

mod cache;
mod outputs;

use std::fmt::Debug;
use std::time::{Duration, Instant};

use crate::error::fail;
use crate::memory::allocation::Allocation;
use crate::{Error, ErrorKind, Queue, Recording, Replay, Result};
use cache::Entry;
use outputs::Outputs;

/// Each candidate is timed at least this often, and its best time counts.
const MIN_ROUNDS: usize = 3;
const MAX_ROUNDS: usize = 30;
/// Further rounds stop once the trials have taken this long for each candidate.
const TIME_PER_CANDIDATE: Duration = Duration::from_millis(30);

/// The outcome of [`Queue::tune`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Tuned<C> {
    /// The fastest candidate.
    pub choice: C,
    /// That candidate's work, which has not run yet.
    pub replay: Replay,
    /// The candidates that the device could not launch, and why. It is empty for a cached choice.
    pub refused: Vec<(C, Error)>,
}

struct Trial {
    /// The candidate's index.
    index: usize,
    replay: Replay,
    best_time: Duration,
}

impl Queue {
    /// Finds the fastest of several candidates, such as kernels or block sizes, for this device.
    ///
    /// `record` adds one candidate's work to a recording. Every candidate then runs on the real
    /// buffers, which are put back as they were after each trial, and all must write the same bits.
    /// A buffer that `record` allocates is that candidate's own temporary, and is not compared.
    /// A candidate that the device cannot launch is left out, unless all are.
    ///
    /// The choice is cached on disk, for `name`, the device, the candidates' `Debug` texts, and the
    /// class of `sizes`: each rounded up to a power of two. A rebuilt program tunes again. With a
    /// cached choice it only records that candidate. Otherwise it waits for the queue, and needs
    /// room for a copy of what the candidates write, on both the device and the host.
    ///
    /// # Errors
    ///
    /// [`Disagreement`](ErrorKind::Disagreement) if two candidates' results differ, and
    /// [`Panic`](ErrorKind::Panic) if one panics. The buffers are put back in both cases. Errors of
    /// `record` are passed on.
    ///
    /// # Examples
    ///
    /// ```
    /// # use {dx_runtime::prelude::*, dx_std::prelude::*};
    /// #[dx_global]
    /// fn double(y: Split<f32>) {
    ///     for (_, y) in y {
    ///         *y *= 2.0;
    ///     }
    /// }
    ///
    /// # let queue = Device::open(Backend::Cpu, 0)?.queue()?;
    /// let (len, mut y) = (1000usize, queue.upload(&[1.0f32; 1000])?);
    /// let mut tuned = queue.tune("double", &[len], &[64, 128, 256], |recording, &threads| {
    ///     recording.launch(Launch::new(len.div_ceil(threads), threads), double, (&mut y,))
    /// })?;
    /// tuned.replay.run()?;
    /// assert_eq!(queue.download(&y)?, [2.0; 1000]);
    /// # Ok::<(), dx_runtime::Error>(())
    /// ```
    pub fn tune<C: Clone + Debug>(
        &self,
        name: &str,
        sizes: &[usize],
        candidates: &[C],
        mut record: impl FnMut(&mut Recording, &C) -> Result<()>,
    ) -> Result<Tuned<C>> {
        let labels = Vec::from_iter(candidates.iter().map(|candidate| format!("{candidate:?}")));
        let mut replay_of = |index: usize| {
            let mut recording = self.recording();
            record(&mut recording, &candidates[index])?;
            recording.finish()
        };
        let entry = Entry::new(self.device(), name, sizes, &labels);
        let Tuned { choice, replay, refused } = self
            .choose(&entry, &labels, &mut replay_of)
            .map_err(|error| error.during(format_args!("cannot tune `{name}`")))?;
        let refused = refused.into_iter().map(|(index, error)| (candidates[index].clone(), error));
        Ok(Tuned { choice: candidates[choice].clone(), replay, refused: refused.collect() })
    }

    /// [`tune`](Self::tune), with each candidate known by its index.
    fn choose(
        &self,
        entry: &Entry,
        labels: &[String],
        replay_of: &mut dyn FnMut(usize) -> Result<Replay>,
    ) -> Result<Tuned<usize>> {
        if let Some(index) = entry.load().filter(|&index| index < labels.len()) {
            match replay_of(index) {
                // It was chosen for another size of the same class.
                Err(error) if cannot_launch(error.kind()) => {}
                outcome => {
                    return Ok(Tuned { choice: index, replay: outcome?, refused: Vec::new() });
                }
            }
        }

        let first_temporary = Allocation::next_serial();
        let (mut trials, mut refused) = (Vec::new(), Vec::new());
        for index in 0..labels.len() {
            match replay_of(index) {
                Ok(replay) => trials.push(Trial { index, replay, best_time: Duration::MAX }),
                Err(error) if cannot_launch(error.kind()) => refused.push((index, error)),
                Err(error) => return Err(error),
            }
        }
        if trials.is_empty() {
            let Some((_, error)) = refused.into_iter().next() else {
                fail!(InvalidArgument, "there are no candidates; pass at least one")
            };
            return Err(error);
        }

        let written = trials.iter().flat_map(|trial| trial.replay.written());
        let outputs = Outputs::save(self, written, first_temporary)?;
        // An earlier panic must not be taken for a candidate's. The wait also confirms the launches
        // that saved strided outputs, whose copies a candidate's panic would otherwise poison.
        self.wait()?;
        let outcome = self
            .compare(&mut trials, labels, &outputs)
            .and_then(|()| self.time(&mut trials, &outputs));
        outcome.and(outputs.restore())?;

        let fastest = trials.into_iter().min_by_key(|trial| trial.best_time);
        let Trial { index, replay, .. } = fastest.expect("there is a trial");
        entry.store(index);
        Ok(Tuned { choice: index, replay, refused })
    }

    /// Runs each candidate once, which also warms it up, and compares its result with the first's.
    fn compare(
        &self,
        trials: &mut [Trial],
        labels: &[String],
        outputs: &Outputs<'_>,
    ) -> Result<()> {
        let (first_label, mut expected) = (&labels[trials[0].index], None);
        for Trial { index, replay, .. } in trials {
            let label = &labels[*index];
            outputs.restore()?;
            let run = replay.run().and_then(|()| self.wait());
            run.map_err(|error| error.during(format_args!("candidate {label} has failed")))?;
            let Some(expected) = &expected else {
                expected = Some(outputs.download()?);
                continue;
            };
            if let Some(difference) = outputs.first_difference(expected)? {
                fail!(
                    Disagreement,
                    "candidates {first_label} and {label} give different results, at {difference}; \
                     make them combine floats in one order, and allocate any temporary buffer \
                     inside the closure"
                );
            }
        }
        Ok(())
    }

    /// Times the candidates in turns, so that a change of the device's clock rate affects them all.
    fn time(&self, trials: &mut [Trial], outputs: &Outputs<'_>) -> Result<()> {
        if trials.len() == 1 {
            return Ok(());
        }
        let deadline = Instant::now() + TIME_PER_CANDIDATE * trials.len() as u32;
        for round in 0..MAX_ROUNDS {
            if round >= MIN_ROUNDS && Instant::now() > deadline {
                break;
            }
            for trial in trials.iter_mut() {
                outputs.restore()?;
                let start = self.record_event()?;
                trial.replay.run()?;
                let end = self.record_event()?;
                self.wait()?;
                trial.best_time = trial.best_time.min(end.since(&start)?);
            }
        }
        Ok(())
    }
}

/// Whether an error says that a candidate does not suit this device or this size.
fn cannot_launch(kind: ErrorKind) -> bool {
    matches!(kind, ErrorKind::InvalidLaunch | ErrorKind::Unsupported)
}
