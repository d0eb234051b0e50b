//! The host's models of [`cargo_dx::probes::atomics`], which take the threads one after another.

use anyhow::Result;

use super::barriers::by_block;
use super::runner::zeros;
use super::{Runner, compare, inputs};
use crate::machine::job::{Extra, Job};

/// Enough that they contend, and few enough that retry loops on one address end soon.
const BLOCKS: usize = 8;

pub fn atomics_32(runner: &Runner<'_>) -> Result<()> {
    let (x, mut got) = (runner.words(BLOCKS), [0u32, 0, 0, 1, 0, 0]);
    let [mut sum, mut greatest, mut parity, mut product, ..] = got;
    for &x in &x {
        (sum, greatest, parity) = (sum.wrapping_add(x), greatest.max(x), parity ^ x);
        product = product.wrapping_mul(x | 1);
    }
    runner.run(runner.job(&x, &mut got))?;
    got[4] = got[4].wrapping_add(got[5]);
    compare::totals(&x, &got[..5], &[sum, greatest, parity, product, sum])
}

pub fn atomics_64(runner: &Runner<'_>) -> Result<()> {
    let (x, mut got) =
        (Vec::from_iter(inputs::random().take(BLOCKS * runner.threads)), [0u64, 0, 0, 1]);
    let [mut sum, mut greatest, mut parity, mut product] = got;
    for &x in &x {
        (sum, greatest, parity) = (sum.wrapping_add(x), greatest.max(x), parity ^ x);
        product = product.wrapping_mul(x | 1);
    }
    runner.run(runner.job(&x, &mut got))?;
    compare::totals(&x, &got, &[sum, greatest, parity, product])
}

pub fn atomics_f32(runner: &Runner<'_>) -> Result<()> {
    let x = Vec::from_iter(runner.words(BLOCKS).into_iter().map(|word| f32::from(word as i8)));
    // A number must beat the NaNs.
    let mut got = [0.0, 0.0, f32::NAN, f32::NAN];
    runner.run(runner.job(&x, &mut got))?;
    let sum: f32 = x.iter().sum();
    let [least, greatest] = [f32::min, f32::max].map(|pick| x.iter().copied().fold(x[0], pick));
    compare::totals(&x, &got, &[sum, sum * f32::from_bits(1), least, greatest])
}

pub fn shared_atomics(runner: &Runner<'_>) -> Result<()> {
    by_block(runner, |x| {
        let mut bins = [[0, i32::MAX]; 8];
        for &x in x {
            let [count, least] = &mut bins[x as usize % 8];
            (*count, *least) = (*count + 1, x.cast_signed().min(*least));
        }
        x.iter().map(|&x| bins[x as usize % 8].map(i32::cast_unsigned)).collect()
    })
}

pub fn fence_between_blocks(runner: &Runner<'_>) -> Result<()> {
    // A GPU spreads this many blocks over all of its caches.
    let x = runner.words(256);
    let sum = |values: &[u32]| values.iter().copied().fold(0, u32::wrapping_add);
    let right = Vec::from_iter(x.chunks(runner.threads).map(sum).chain([sum(&x)]));
    let mut got = zeros(right.len());
    runner.run(Job { extra: Extra::Counter, ..runner.job(&x, &mut got) })?;
    compare::totals(&x, &got, &right)
}
