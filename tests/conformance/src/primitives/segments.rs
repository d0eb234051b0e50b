//! Segmented reduce and scan, which give each segment the bits that it would get alone.

use core::fmt::Debug;

use dx_kernels::{Compiled, Index};
use dx_runtime::Pod;

use super::operators::Then;
use super::setup::*;
use crate::harness::*;

cases![floats_keep_their_order, wide_numbers, extremes, operators_that_do_not_commute];
cases![no_segments, wrong_offsets_are_a_panic];

/// The offsets of segments with these lengths, after a few elements that are in none.
fn offsets_of(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut offsets = vec![3];
    lengths.into_iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
    offsets
}

/// Lengths around those of a leaf and of each size of piece, with short ones between.
fn mixed_lengths() -> Vec<usize> {
    let mut lengths = seeded(150, |rng| rng.usize(..12));
    for size in [8, 32, 64, 128, 256, 512, 1024] {
        lengths.extend([size - 1, size, size + 1, 2 * size + 1]);
    }
    lengths.push(16_385);
    inputs::rng().shuffle(&mut lengths);
    lengths
}

type Combine<T> = fn(T, T) -> T;

/// `same` compares results, and `combine` is the operator in plain Rust.
fn check<T: Pod + Debug, I: Index + TryFrom<usize, Error: Debug>, O: Compiled<T>>(
    queue: &Queue,
    offsets: &[usize],
    make: fn(&mut fastrand::Rng) -> T,
    (operator, combine): (fn() -> O, Combine<T>),
    same: fn(&[T], Vec<T>),
) -> Check {
    let x = seeded(offsets[offsets.len() - 1] + 2, make);
    let (mut totals, mut exclusive, mut inclusive) = (Vec::new(), x.clone(), x.clone());
    for segment in offsets.windows(2).map(|pair| pair[0]..pair[1]) {
        totals.push(total(&x[segment.clone()], O::IDENTITY, combine));
        for (i, before) in segment.clone().zip(prefixes(&x[segment], O::IDENTITY, combine)) {
            (exclusive[i], inclusive[i]) = (before, combine(before, x[i]));
        }
    }
    let offsets = Vec::from_iter(offsets.iter().map(|&offset| I::try_from(offset).unwrap()));
    let (on_device, offsets) = (queue.upload(&x)?, queue.upload(&offsets)?);
    each_plan(queue, |primitives| {
        let (mut reduced, mut out) = (queue.zeros(totals.len())?, queue.upload(&x)?);
        primitives.segmented_reduce(&on_device, &offsets, &mut reduced, operator())?;
        same(&queue.download(&reduced)?, totals.clone());
        primitives.segmented_exclusive_scan(&on_device, &offsets, &mut out, operator())?;
        same(&queue.download(&out)?, exclusive.clone());
        primitives.segmented_inclusive_scan(&on_device, &offsets, &mut out, operator())?;
        same(&queue.download(&out)?, inclusive.clone());
        Ok(())
    })
}

fn floats_keep_their_order(queue: &Queue) -> Check {
    // The mean length decides the size of a piece, and each of these has another.
    let with_mean = |mean: usize| {
        let mut lengths = seeded(60, |rng| rng.usize(..mean));
        lengths[17] = 20 * mean;
        lengths
    };
    let back_to_back = vec![33; 40];
    for lengths in [with_mean(30), with_mean(60), with_mean(120), back_to_back, vec![LONGEST]] {
        check::<f32, u32, _>(
            queue,
            &offsets_of(lengths),
            f32::term,
            (|| Sum, f32::plus),
            same_bits,
        )?;
    }
    let offsets = offsets_of(mixed_lengths());
    check::<f32, usize, _>(queue, &offsets, f32::term, (|| Sum, f32::plus), same_bits)
}

fn wide_numbers(queue: &Queue) -> Check {
    let offsets = offsets_of([5, 0, 700, 1, 40]);
    check::<i64, u64, _>(queue, &offsets, i64::term, (|| Sum, i64::plus), same_bits)?;
    check::<f64, u32, _>(queue, &offsets, f64::term, (|| Sum, f64::plus), same_bits)
}

fn extremes(queue: &Queue) -> Check {
    let offsets = offsets_of(mixed_lengths());
    check::<i32, u32, _>(queue, &offsets, i32::term, (|| Min, i32::min), same_bits)?;
    check::<f32, u32, _>(queue, &offsets, f32::term, (|| Max, f32::max), same_bits)
}

fn operators_that_do_not_commute(queue: &Queue) -> Check {
    use dx_kernels::Operator;
    let offsets = offsets_of(mixed_lengths());
    check::<_, u32, _>(queue, &offsets, permutation, (|| Then, Then::combine), same)?;
    let too_large_for_tiles = |rng: &mut fastrand::Rng| [(); 5].map(|()| rng.u64(..) | 1);
    let offsets = offsets_of([2, 0, 1100, 9]);
    check::<_, u32, _>(queue, &offsets, too_large_for_tiles, (|| Then, Then::combine), same)
}

fn no_segments(queue: &Queue) -> Check {
    check::<f32, u32, _>(queue, &[1000], f32::term, (|| Sum, f32::plus), same_bits)?;
    let (empty, offsets) = (queue.zeros::<f32>(0)?, queue.upload(&[0u32; 3])?);
    each_plan(queue, |primitives| {
        let mut out = queue.upload(&[7.0; 2])?;
        primitives.segmented_reduce(&empty, &offsets, &mut out, Sum)?;
        same_bits(&queue.download(&out)?, [0.0; 2]);
        Ok(())
    })
}

fn wrong_offsets_are_a_panic(queue: &Queue) -> Check {
    let (x, mut out) = (queue.upload(&[1.0f32; 2000])?, queue.zeros(2000)?);
    each_plan(queue, |primitives| {
        for offsets in [[0, 1500, 700], [0, 5, 2001], [u64::MAX, 0, 2000]] {
            let offsets = queue.upload(&offsets)?;
            primitives.segmented_reduce(&x, &offsets, out.view_mut(..2)?, Sum)?;
            rejected(queue.wait(), ErrorKind::Panic, "must never decrease");
            primitives.segmented_inclusive_scan(&x, &offsets, &mut out, Sum)?;
            rejected(queue.wait(), ErrorKind::Panic, "must never decrease");
        }
        let offsets = queue.upload(&[0u32, 700, 2000])?;
        primitives.segmented_reduce(&x, &offsets, out.view_mut(..2)?, Sum)?;
        same(&queue.download(out.view(..2)?)?, [700.0, 1300.0]);
        Ok(())
    })
}
