//! Rendering one hologram on several devices at once.
//!
//! The load is balanced dynamically: each device has a thread, which takes a strip of rows whenever
//! it is free. A pixel's bits do not depend on the device, so it does not matter which takes what.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Mutex;
use std::time::Instant;
use std::vec::Vec;
use std::{format, thread, vec};

use anyhow::{Context, Result, ensure};

use super::Size;
use super::kernel::Complex;

/// A device takes the rows that it can do in this time.
const STRIP_SECONDS: f64 = 0.2;
/// A strip is at most this many times the one before, whose rows may have been cheap.
const GROWTH: usize = 4;

/// Something that renders strips, such as a [`Renderer`](super::Renderer). It prints as its name.
pub trait Worker: Display + Send {
    /// Sets `pixels` to these rows of the field.
    fn fill(&mut self, rows: Range<usize>, pixels: &mut [Complex]) -> Result<()>;
}

/// What one worker did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    /// The strips that it rendered.
    pub strips: usize,
    /// The rows in them.
    pub rows: usize,
}

/// The whole field, and each worker's share. `progress` is given the number of rows in each strip
/// that is done.
///
/// When a worker fails, the others stop after their present strips, and the error names it.
pub fn spread(
    workers: &mut [impl Worker],
    size: Size,
    progress: impl Fn(usize) + Sync,
) -> Result<(Vec<Complex>, Vec<Share>)> {
    ensure!(!workers.is_empty(), "no device could render the hologram");
    let mut field = vec![[0.0; 2]; size.width * size.height];
    let speeds = vec![0.0; workers.len()];
    let rest = Mutex::new(Rest { size, top: 0, pixels: &mut field, speeds });
    let lock = || rest.lock().expect("no thread panics while it holds the lock");

    let work = |index: usize, worker: &mut dyn Worker| {
        let (mut share, mut max_rows, mut speed) = (Share::default(), 1, 0.0);
        loop {
            let Some((rows, pixels)) = lock().take(index, speed, max_rows) else {
                return Ok(share);
            };
            let start = Instant::now();
            // A failure leaves no rows to take, which stops the other workers.
            (worker.fill(rows.clone(), pixels))
                .inspect_err(|_| lock().top = size.height)
                .with_context(|| format!("cannot render rows {rows:?} on {worker}"))?;
            max_rows = GROWTH * rows.len();
            speed = rows.len() as f64 / start.elapsed().as_secs_f64();
            share = Share { strips: share.strips + 1, rows: share.rows + rows.len() };
            progress(rows.len());
        }
    };
    let shares = thread::scope(|scope| {
        let workers = workers.iter_mut().enumerate();
        let threads: Vec<_> = workers.map(|(i, it)| scope.spawn(move || work(i, it))).collect();
        threads.into_iter().map(|it| it.join().expect("a worker panicked")).collect::<Result<_>>()
    })?;
    Ok((field, shares))
}

/// The rows that nobody has taken.
struct Rest<'a> {
    size: Size,
    top: usize,
    pixels: &'a mut [Complex],
    /// Each worker's rows a second, in its last strip.
    speeds: Vec<f64>,
}

impl<'a> Rest<'a> {
    /// The next strip for a worker that renders `speed` rows a second, and its pixels.
    fn take(
        &mut self,
        worker: usize,
        speed: f64,
        max_rows: usize,
    ) -> Option<(Range<usize>, &'a mut [Complex])> {
        let left = self.size.height - self.top;
        self.speeds[worker] = speed;
        // Towards the end strips shrink, so that all the workers finish together.
        let seconds = STRIP_SECONDS.min(left as f64 / self.speeds.iter().sum::<f64>());
        let rows = ((speed * seconds).round() as usize).clamp(1, max_rows).min(left);
        let pixels = self.pixels.split_off_mut(..rows * self.size.width)?;
        self.top += rows;
        (rows > 0).then_some((self.top - rows..self.top, pixels))
    }
}
