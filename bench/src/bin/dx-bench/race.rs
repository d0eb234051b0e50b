//! A *race*: checking the results of dx and a peer, and then timing them in turn.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use dx_runtime::{Buffer, Event, Pod};

use crate::report::Peer;
use crate::target::Target;
use crate::{check, data};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Dx,
    Peer,
}

/// The most rounds that a race takes, however quick its sides are.
const MAX_ROUNDS: usize = 200;

pub const BOTH: &[Side] = &[Side::Dx, Side::Peer];

/// What a race asks of a row.
#[derive(Clone, Copy)]
pub enum Step {
    /// Fill the outputs with [`check::poison`], so that neither side can pass with the other's
    /// results.
    Poison,
    /// Put back what a run has changed in place. This is not timed.
    Restore,
    Run(Side),
    Check(Side),
}

/// The medians of a race.
pub struct Times {
    pub dx_ms: f64,
    pub peer: Peer,
    /// `None` if dx ran alone.
    pub peer_ms: Option<f64>,
    /// How long the host took to enqueue dx's first run, which compiles its kernels.
    pub first_launch_ms: Option<f64>,
}

impl Times {
    /// Names the peer, where it is not [`Target::kernel_peer`].
    pub fn against(self, peer: Peer) -> Self {
        Self { peer, ..self }
    }

    /// The times for one of `count` things.
    pub fn per(self, count: usize) -> Self {
        let each = |ms| ms / count as f64;
        Self { dx_ms: each(self.dx_ms), peer_ms: self.peer_ms.map(each), ..self }
    }
}

/// One timed run, which may still be in the queue.
pub enum Lap {
    Host(Duration),
    Device(Event, Event),
}

impl Lap {
    fn milliseconds(&self) -> Result<f64> {
        let time = match self {
            Self::Host(time) => *time,
            Self::Device(start, end) => end.since(start)?,
        };
        Ok(time.as_secs_f64() * 1e3)
    }
}

impl Target {
    /// A race in which both sides write all of one buffer of `len` elements.
    pub fn race_into<T: Pod + Send + Sync>(
        &self,
        len: usize,
        dx: impl FnMut(&mut Buffer<T>) -> dx_runtime::Result<()>,
        peer: impl Fn(&mut Buffer<T>) -> Result<()>,
        check: impl Fn(&[T]) -> Result<()>,
    ) -> Result<Times> {
        self.race(BOTH, self.steps_into(len, dx, peer, check)?)
    }

    /// The steps of [`race_into`](Self::race_into).
    pub fn steps_into<T: Pod + Send + Sync>(
        &self,
        len: usize,
        mut dx: impl FnMut(&mut Buffer<T>) -> dx_runtime::Result<()>,
        peer: impl Fn(&mut Buffer<T>) -> Result<()>,
        check: impl Fn(&[T]) -> Result<()>,
    ) -> Result<impl FnMut(Step) -> Result<()>> {
        let (mut out, mut found) = (self.queue.zeros(len)?, data::poisoned(len));
        Ok(move |step| match step {
            Step::Poison => Ok(self.queue.fill(&mut out, check::poison())?),
            Step::Restore => Ok(()),
            Step::Run(Side::Dx) => Ok(dx(&mut out)?),
            Step::Run(Side::Peer) => peer(&mut out),
            Step::Check(_) => {
                self.queue.read(&out, &mut found)?;
                check(&found)
            }
        })
    }

    /// Checks the sides, and times them on the device's clock.
    pub fn race(&self, sides: &[Side], mut step: impl FnMut(Step) -> Result<()>) -> Result<Times> {
        let mut first_launch_ms = None;
        for &side in sides {
            let who = if side == Side::Dx { "dx" } else { "the peer" };
            step(Step::Poison).context(who)?;
            step(Step::Restore).context(who)?;
            self.queue.wait()?;
            let start = Instant::now();
            step(Step::Run(side)).context(who)?;
            if side == Side::Dx {
                first_launch_ms = Some(start.elapsed().as_secs_f64() * 1e3);
            }
            step(Step::Check(side)).context(who)?;
        }
        // Nothing waits between laps, so a GPU's queue stays full and no lap includes the latency
        // of a launch.
        let times = self.interleave(sides, |side| {
            step(Step::Restore)?;
            let start = self.queue.record_event()?;
            step(Step::Run(side))?;
            Ok(Lap::Device(start, self.queue.record_event()?))
        })?;
        Ok(Times { first_launch_ms, ..times })
    }

    /// Runs as many rounds as fit in the row's time, with the sides' order changing in each.
    pub fn interleave(
        &self,
        sides: &[Side],
        mut lap: impl FnMut(Side) -> Result<Lap>,
    ) -> Result<Times> {
        let start = Instant::now();
        sides.iter().try_for_each(|&side| lap(side).map(drop))?;
        self.queue.wait()?;
        let (seconds, min_rounds) = self.scale.pick([(0.1, 8), (1.0, 4), (0.0, 2)]);
        let rounds =
            ((seconds / start.elapsed().as_secs_f64()) as usize).clamp(min_rounds, MAX_ROUNDS);

        let mut laps = [Vec::new(), Vec::new()];
        for round in 0..rounds {
            for turn in 0..sides.len() {
                let side = sides[(round + turn) % sides.len()];
                laps[side as usize].push(lap(side)?);
            }
        }
        self.queue.wait()?;
        let [dx, peer] = laps.map(|laps| median(&laps));
        Ok(Times {
            dx_ms: dx?.context("dx has not run")?,
            peer: self.kernel_peer(),
            peer_ms: peer?,
            first_launch_ms: None,
        })
    }
}

/// The median time in milliseconds. The first quarter of the laps is warm-up, and is left out.
fn median(laps: &[Lap]) -> Result<Option<f64>> {
    let mut times: Vec<_> =
        laps[laps.len() / 4..].iter().map(Lap::milliseconds).collect::<Result<_>>()?;
    times.sort_by(f64::total_cmp);
    // One order of the sides may be quicker than the other, so an even count takes the mean.
    let middle = times.get(times.len() / 2);
    Ok(middle.map(|upper| (upper + times[(times.len() - 1) / 2]) / 2.0))
}
