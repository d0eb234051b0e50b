//! Unrolling, if-conversion and merged checks, with which dx makes a GPU's loads overlap. The
//! inputs fill their buffers, so that Oclgrind sees any read past an end.

use dx_std::prelude::*;

const STOP: u32 = 99;

/// Each thread walks the slice from its own index, so one starts at every distance from the end.
#[dx_global]
fn walk(keys: &[u32], table: &[u32], out: Split<u32>) {
    for (i, out) in out {
        *out =
            keys[i..].iter().fold(1, |hash: u32, &key| hash.rotate_left(5) ^ table[key as usize]);
    }
}

/// Two slices with different strides, of which either may end first.
#[dx_global]
fn walk_two(keys: &[u8], weights: &[u64], table: &[u32], out: Split<u64>) {
    for (i, out) in out {
        let mut hash = 1u64;
        for (&key, &weight) in keys[i..].iter().zip(weights) {
            hash = hash.rotate_left(5) ^ weight ^ u64::from(table[usize::from(key)]);
        }
        *out = hash;
    }
}

/// A thread that has left the loop must not divide, store or count in the steps that remain. The
/// others meet at a barrier, whichever way they left.
#[dx_global]
fn walk_and_store(keys: &[u32], rows: &[DxCell<u32>], steps: &[DxAtomic<u32>]) {
    let (i, steps) = (dx_thread_idx_x!(), &steps[0]);
    // With a constant width, LLVM would unroll the loop first.
    let width = dx_block_dim_x!();
    let (row, mut last) = (&rows[i * width..][..width], 0);
    for &key in &keys[i..] {
        if key == STOP {
            break;
        }
        last += 1;
        row[last - 1].set(1000 / key);
        steps.fetch_add(1);
    }
    dx_syncthreads!();
    row[width - 1].set(last as u32);
}

/// Only its conditions keep each read inside the slice.
fn neighbours(i: usize, x: &[u32]) -> u32 {
    let mut sum = i as u32;
    dx_unroll!(for k in 0..4 {
        if i >> k & 1 == 0 {
            // LLVM joins two tests itself unless there is this much between them.
            sum = sum.rotate_left(3).wrapping_mul(5) ^ 9;
            let at = (i ^ i >> 2 ^ sum as usize & 3).wrapping_add(3 * k).wrapping_sub(4);
            if at < x.len() {
                sum ^= x[at];
            }
        }
    });
    sum
}

#[dx_global]
fn conditional_reads(x: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let sum = neighbours(i, x);
    if sum & 3 != 0 && i < out.len() {
        out[i].set(sum);
    }
}

/// Its indices come from one element, and two of them count only under a condition.
#[dx_global]
fn gather(links: &[[u32; 3]], table: &[u32], small: &[u32], out: &[DxCell<u32>]) {
    let i = dx_global_idx_x!();
    let Some(&[a, b, c]) = links.get(i) else { return };
    let mut sum = table[a as usize];
    if b != STOP {
        sum = sum.rotate_left(7) ^ table[b as usize];
    }
    let last = if c == STOP { 5 } else { small[small[c as usize] as usize] };
    out[i].set(sum.wrapping_sub(last));
}

#[dx_host]
mod check {
    use super::*;
    use crate::harness::*;
    use crate::specialisation::outcome::expect;

    cases![gathers, walks_from_every_distance, walks_two_slices, leaves_a_walk_midway, nested_ifs];

    const LEN: usize = 27;

    fn gathers(queue: &Queue) -> Check {
        let (table, small) = (inputs::random(16), [2, 0, 1, 3, 9]);
        let (on_device, small_on_device) = (queue.upload(&table)?, queue.upload(&small)?);
        let run = |links: &[[u32; 3]]| -> Check<Buffer<u32>> {
            let mut out = queue.upload(&vec![UNTOUCHED; links.len()])?;
            let arguments = (&queue.upload(links)?, &on_device, &small_on_device, &mut out);
            queue.launch(Launch::new(links.len().div_ceil(32), 32), gather, arguments)?;
            Ok(out)
        };
        let mut links = Vec::new();
        for (a, b) in [3, 15, 16, u32::MAX].into_iter().flat_map(|a| [0, STOP, 16].map(|b| (a, b)))
        {
            links.extend([0, 3, 4, 5, STOP].map(|c| [a, b, c]));
        }
        let want = links.iter().map(|&[a, b, c]| {
            let at = |list: &[u32], index: u32| list.get(index as usize).copied();
            let first = at(&table, a)?;
            let sum = if b == STOP { first } else { first.rotate_left(7) ^ at(&table, b)? };
            Some(sum.wrapping_sub(if c == STOP { 5 } else { at(&small, at(&small, c)?)? }))
        });
        expect(queue, &run(&links)?, UNTOUCHED, want)?;

        // Of several bad indices, the first in the source is the one reported.
        for (link, code) in [
            ([16, 16, 5], "table[a "),
            ([0, 16, 5], "table[b "),
            ([0, 0, 5], "small[c "),
            ([0, 0, 4], "small[small"),
        ] {
            run(&[link])?;
            source!("loads.rs").assert_at(&panic_of(queue), code);
        }
        Ok(())
    }

    /// Keys below 16, with a bad one at each index that matters, or with none.
    fn keys() -> impl Iterator<Item = Vec<u32>> {
        [LEN, 0, 7, 8, 13, LEN - 1].into_iter().map(|bad| {
            let keys = inputs::random(LEN).into_iter().enumerate();
            keys.map(|(i, key)| if i == bad { 16 } else { key % 16 }).collect()
        })
    }

    fn walks_from_every_distance(queue: &Queue) -> Check {
        let table = inputs::random(16);
        let on_device = queue.upload(&table)?;
        for all in keys() {
            let buffer = queue.upload(&all)?;
            // A view may end just ahead of a bad key, or start just past it.
            for range in [0..LEN, 1..LEN, 0..13, 8..LEN - 1, LEN..LEN] {
                let keys = &all[range.clone()];
                let mut out = queue.upload(&vec![UNTOUCHED; keys.len() + 1])?;
                let launch = Launch::new(1, 32);
                queue.launch(launch, walk, (buffer.view(range)?, &on_device, &mut out))?;
                let step = |hash: u32, &key| Some(hash.rotate_left(5) ^ table.get(key as usize)?);
                let want = (0..=keys.len()).map(|i| keys[i..].iter().try_fold(1, step));
                expect(queue, &out, UNTOUCHED, want)?;
            }
        }
        Ok(())
    }

    fn walks_two_slices(queue: &Queue) -> Check {
        let table = inputs::random(16);
        for (keys, len) in keys().zip([LEN + 9, 3, 8, 9, 12, 20]) {
            let keys: Vec<_> = keys.into_iter().map(|key| key as u8).collect();
            let weights: Vec<_> = inputs::random(len).into_iter().map(u64::from).collect();
            let mut out = queue.upload(&[0; LEN + 1])?;
            let arguments =
                (&queue.upload(&keys)?, &queue.upload(&weights)?, &queue.upload(&table)?, &mut out);
            queue.launch(Launch::new(1, 32), walk_two, arguments)?;
            let step = |hash: u64, (&key, weight): (&u8, &u64)| {
                Some(hash.rotate_left(5) ^ weight ^ u64::from(*table.get(usize::from(key))?))
            };
            let want = (0..=LEN).map(|i| keys[i..].iter().zip(&weights).try_fold(1, step));
            expect(queue, &out, 0, want)?;
        }
        Ok(())
    }

    fn leaves_a_walk_midway(queue: &Queue) -> Check {
        for [zero, stop] in [[3, 13], [13, 3], [8, 9], [9, 8], [25, 0]] {
            let mut keys: Vec<_> = (1..LEN as u32).collect();
            (keys[zero], keys[stop]) = (0, STOP);
            let (mut want, mut taken) = ([[UNTOUCHED; LEN]; LEN], 0);
            for (i, row) in want.iter_mut().enumerate() {
                let walked = keys[i..].iter().take_while(|&&key| key != 0 && key != STOP);
                let count = walked.zip(&mut *row).map(|(key, cell)| *cell = 1000 / key).count();
                taken += count as u32;
                if i + count != zero {
                    row[LEN - 1] = count as u32;
                }
            }
            let (mut rows, mut steps) = (queue.upload(&[UNTOUCHED; LEN * LEN])?, queue.zeros(1)?);
            let arguments = (&queue.upload(&keys)?, &mut rows, &mut steps);
            queue.launch(Launch::new(1, LEN), walk_and_store, arguments)?;
            assert_eq!(panic_of(queue).message.as_deref(), Some("attempt to divide by zero"));
            same(&queue.download(&rows)?, want.concat());
            same(&queue.download(&steps)?, [taken]);
        }
        Ok(())
    }

    fn nested_ifs(queue: &Queue) -> Check {
        for [read, written] in [[64, 64], [50, 60], [1, 33], [0, 1]] {
            let x = inputs::random(read);
            let mut out = queue.upload(&vec![UNTOUCHED; written])?;
            queue.launch(Launch::new(2, 32), conditional_reads, (&queue.upload(&x)?, &mut out))?;
            let sums = (0..written).map(|i| neighbours(i, &x));
            same(
                &queue.download(&out)?,
                sums.map(|sum| if sum & 3 != 0 { sum } else { UNTOUCHED }),
            );
        }
        Ok(())
    }
}
