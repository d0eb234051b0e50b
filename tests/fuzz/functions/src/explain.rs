//! Finds the input for which a device's results differ from the oracle's.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::batch;
use crate::inputs::{self, THREADS};
use crate::interface::Row;
use crate::oracle::Oracle;
use crate::rows::ROWS;

/// Describes the first input whose result is wrong in `file`, which is a
/// [`results_file`](crate::device::results_file).
pub fn explain(file: &Path) -> Result<String> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let seed = name.split('.').next().and_then(|seed| seed.parse::<u64>().ok());
    let seed = seed.context("the name of a file of results starts with its seed")?;
    let words = batch::read_words(file)?;
    ensure!(size_of_val(&*words) == ROWS * size_of::<Row>(), "{name} has the wrong size");
    let rows: Vec<_> = words.chunks(size_of::<Row>() / 8).map(Row::from_words).collect();

    let trials = inputs::trials(seed);
    let expected = Oracle::build(seed..seed + 1)?.run(seed, &trials);
    let mut wrong = (0..ROWS).filter(|&i| rows[i].observable(seed) != expected[i].observable(seed));
    let first = wrong.next().context("the results are right, so the batch's digest is stale")?;
    let (trial, thread) = (&trials[first / THREADS], first % THREADS);
    let build = if trial.is_specialised { "specialised" } else { "plain" };
    Ok(format!(
        "{} of {ROWS} inputs give a wrong result. The first, in the {build} build, is\n  \
         x = {:?}\n  s = {:?}\n  t = {}, and slices of {} elements\n  \
         the device gives {}\n  the oracle gives {}",
        wrong.count() + 1,
        trial.threads[thread],
        trial.arguments,
        trial.offset + thread,
        trial.len,
        rows[first],
        expected[first],
    ))
}
