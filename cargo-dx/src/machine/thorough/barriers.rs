//! The host's models of [`cargo_dx::probes::barriers`], which run a block barrier by barrier.

use anyhow::{Result, bail};
use cargo_dx::probes::barriers::POISON;
use dx_std::Dim3;

use super::Runner;
use super::compare::{self, Mismatch, Value};
use super::runner::zeros;
use crate::machine::job::Panic;

/// `model` takes the inputs of one block, and gives its outputs.
pub fn by_block<O: Value>(runner: &Runner<'_>, model: impl Fn(&[u32]) -> Vec<O>) -> Result<()> {
    let x = runner.words(5);
    compare::each(&x, &runner.map(&x)?, &Vec::from_iter(x.chunks(runner.threads).flat_map(model)))
}

pub fn barriers_in_a_loop(runner: &Runner<'_>) -> Result<()> {
    let threads = runner.threads;
    by_block(runner, |x| {
        let mut values = x.to_vec();
        for round in 0..3 + x[0] as usize % 8 {
            let next = |t: usize| values[t].rotate_left(1) ^ values[(t + 37 + round) % threads];
            values = (0..threads).map(next).collect();
        }
        values
    })
}

pub fn return_before_barrier(runner: &Runner<'_>) -> Result<()> {
    let threads = runner.threads;
    by_block(runner, |x| {
        let returns = |t: usize| x[t].is_multiple_of(3) || t / 32 == 1;
        (0..threads).map(|t| if returns(t) { 0 } else { x[threads - 1 - t] }).collect()
    })
}

pub fn panic_before_barrier(runner: &Runner<'_>) -> Result<()> {
    let threads = runner.threads;
    let (block, thread) = (2, 77 % threads);
    let (mut x, poisoned) = (runner.words(4), block * threads + thread);
    x[poisoned] = POISON;
    let mut got = zeros(x.len());
    let report = runner.run_to_panic(runner.job(&x, &mut got))?;

    let [block, thread] = [block, thread].map(|x| Dim3::new(x, 0, 0));
    let right_report = Panic { block, thread, message: "the input is poisoned".into() };
    if report.as_ref() != Some(&right_report) {
        let report = report.map_or("no panic".into(), |report| report.to_string());
        bail!(Mismatch(format!(
            "gave {report} instead of {right_report}\nfor input {poisoned}, which is {POISON:#x}"
        )));
    }
    // Every other thread must have passed the barrier.
    let mut right = x.clone();
    right.chunks_mut(threads).for_each(<[u32]>::reverse);
    right[poisoned] = 0;
    compare::each(&x, &got, &right)
}

pub fn divergent_barriers(runner: &Runner<'_>) -> Result<()> {
    let threads = runner.threads;
    by_block(runner, |x| {
        let (mut values, mut tile) = (x.to_vec(), vec![0; threads]);
        for round in 0..4 {
            let running = (0..threads).filter(|&t| round <= x[t] % 4);
            for t in running.clone() {
                tile[t] = if values[t] & 16 == 0 { values[t] } else { !values[t] };
            }
            for t in running {
                values[t] = match values[t] & 16 {
                    0 => values[t].wrapping_add(tile[(t + 1) % threads]),
                    _ => values[t].rotate_left(3) ^ tile[threads - 1 - t],
                };
            }
        }
        values
    })
}
