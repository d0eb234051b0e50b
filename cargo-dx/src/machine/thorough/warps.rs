//! The host's models of [`cargo_dx::probes::warps`].

use anyhow::Result;
use cargo_dx::probes::warps::{IDENTITY, SOME_LANES, compose};

use super::Runner;
use super::compare::{self, Value};

const WARP: usize = 32;

/// `model` takes the inputs of a warp or a block, as `size` says, and a thread's index among them.
fn by_group<O: Value>(
    runner: &Runner<'_>,
    size: usize,
    model: impl Fn(&[u32], usize) -> O,
) -> Result<()> {
    // With an even factor, `compose` would soon forget its earlier operands.
    let x = Vec::from_iter(runner.words(3).into_iter().map(|word| word | IDENTITY));
    let mut right = Vec::new();
    for group in x.chunks(runner.threads).flat_map(|block| block.chunks(size)) {
        right.extend((0..group.len()).map(|index| model(group, index)));
    }
    compare::each(&x, &runner.map(&x)?, &right)
}

fn composed(values: impl IntoIterator<Item = u32>) -> u32 {
    values.into_iter().fold(IDENTITY, compose)
}

/// The mask of the lanes whose input passes the test.
fn votes(x: &[u32], test: impl Fn(u32) -> bool) -> u32 {
    (0..x.len()).map(|lane| u32::from(test(x[lane])) << lane).sum()
}

/// Whether a thread with this input stays, in the kernels where some return early.
fn stays(x: u32) -> bool {
    !x.is_multiple_of(7)
}

pub fn shuffles(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, WARP, |x, lane| {
        let from = |source: usize| *x.get(source).unwrap_or(&x[lane]);
        let (chosen, partner) = (from(x[lane] as usize % 40), from(lane ^ 17));
        [chosen, from(lane.wrapping_sub(3)), from(lane + 5), partner << 20, partner >> 12]
    })
}

pub fn ballots(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, WARP, |x, lane| {
        if !stays(x[lane]) {
            return [0; 3];
        }
        let present = votes(x, stays);
        [
            present & votes(x, |x| x & 1 == 1),
            u32::from(present & votes(x, |x| x % 32 == 1) != 0),
            u32::from(present & votes(x, |x| x % 32 == 2) == 0),
        ]
    })
}

pub fn partial_masks(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, WARP, |x, lane| {
        let is_chosen = |lane: usize| lane < x.len() && SOME_LANES >> lane & 1 == 1;
        if is_chosen(lane) {
            let source = if is_chosen(lane + 1) { lane + 1 } else { lane };
            [SOME_LANES & votes(x, |x| x & 1 == 1), x[source]]
        } else {
            [0, composed((0..x.len()).filter(|&lane| !is_chosen(lane)).map(|lane| x[lane]))]
        }
    })
}

pub fn warp_reduce_and_scan(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, WARP, |x, lane| [x, &x[..=lane]].map(|part| composed(part.iter().copied())))
}

pub fn block_reduce(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, runner.threads, |x, _| composed(x.iter().copied()))
}

pub fn block_scan(runner: &Runner<'_>) -> Result<()> {
    by_group(runner, runner.threads, |x, t| {
        if stays(x[t]) { composed(x[..t].iter().copied().filter(|&x| stays(x))) } else { 0 }
    })
}
